//! A statement with its signature, kept in the very bytes that were signed.

use serde::{Deserialize, Serialize};

use super::Statement;
use crate::crypto::Digest;

const SIGNATURE_START: &str = "-----BEGIN SSH SIGNATURE-----";
const SIGNATURE_END: &str = "-----END SSH SIGNATURE-----";

/// A statement and a signature that has not been checked yet.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "(String, String)", try_from = "(String, String)")]
pub struct Signed {
    text: String,
    statement: Statement,
    signature: String,
}

impl Signed {
    /// Reads the statement in `text`.
    pub fn new(text: String, signature: String) -> Result<Self, String> {
        Ok(Self {
            statement: text.parse()?,
            text,
            signature,
        })
    }

    /// Finds a signed statement in a review's body, however a browser indented it or ended its
    /// lines. `None` if the body makes no attempt at one.
    pub fn find(body: &str) -> Option<Result<Self, String>> {
        let lines = body.lines().map(str::trim);
        let mut lines = lines
            .skip_while(|line| !line.starts_with("Countersign statement"))
            .peekable();
        lines.peek()?;
        let mut text = String::new();
        while let Some(line) = lines.next_if(|line| *line != SIGNATURE_START) {
            if !line.is_empty() && !line.starts_with("```") {
                text += &format!("{line}\n");
            }
        }
        let mut signature = String::new();
        for line in lines {
            signature += &format!("{line}\n");
            if line == SIGNATURE_END {
                return Some(Self::new(text, signature));
            }
        }
        Some(Err("no SSH signature follows the statement".into()))
    }

    /// What was signed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the text says.
    pub fn statement(&self) -> &Statement {
        &self.statement
    }

    /// The signature, in OpenSSH's armour.
    pub fn signature(&self) -> &str {
        &self.signature
    }

    /// The digest by which other statements and the log refer to this one.
    pub fn id(&self) -> Digest {
        Digest::of(&self.text)
    }

    /// A review's body. Every line of a statement starts with its field's name, so none can close
    /// the fence.
    pub fn body(&self) -> String {
        format!("```text\n{}{}\n```\n", self.text, self.signature.trim())
    }
}

impl From<Signed> for (String, String) {
    fn from(signed: Signed) -> Self {
        (signed.text, signed.signature)
    }
}

impl TryFrom<(String, String)> for Signed {
    type Error = String;

    fn try_from((text, signature): (String, String)) -> Result<Self, String> {
        Self::new(text, signature)
    }
}
