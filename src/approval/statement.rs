//! The text that a person signs. `docs/formats.md` fixes its bytes.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;

use super::Role;
use crate::crypto::Digest;
use crate::rules::Tier;
use crate::text::is_invisible;

const HEADING: &str = "Countersign statement v1";
const LONGEST_REASON: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Approve,
    Reject,
    /// The committee allows what the gate does not, until the end of a day (UTC).
    Exception {
        expires: Date,
        conditions: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    PullRequest {
        number: u64,
        review: Digest,
        tier: Tier,
    },
    /// A commit that reached the default branch unapproved.
    Commit(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub decision: Decision,
    pub repository: String,
    pub target: Target,
    pub change: Digest,
    pub role: Role,
    pub signer: String,
    pub time: Timestamp,
    /// The AppSec statements that a Model Risk approval countersigns.
    pub follows: Vec<Digest>,
    pub reason: String,
}

impl fmt::Display for Statement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let decision = match self.decision {
            Decision::Approve => "approve",
            Decision::Reject => "reject",
            Decision::Exception { .. } => "exception",
        };
        writeln!(
            out,
            "{HEADING}\nDecision: {decision}\nRepository: {}",
            self.repository
        )?;
        match &self.target {
            Target::PullRequest {
                number,
                review,
                tier,
            } => writeln!(
                out,
                "Pull-Request: {number}\nChange: {}\nReview: {review}\nTier: {tier}",
                self.change
            )?,
            Target::Commit(commit) => writeln!(out, "Commit: {commit}\nChange: {}", self.change)?,
        }
        writeln!(
            out,
            "Role: {}\nSigner: {}\nTime: {}",
            self.role, self.signer, self.time
        )?;
        self.follows
            .iter()
            .try_for_each(|followed| writeln!(out, "Follows: {followed}"))?;
        if let Decision::Exception {
            expires,
            conditions,
        } = &self.decision
        {
            writeln!(out, "Expires: {expires}")?;
            optional(out, "Conditions", conditions)?;
        }
        optional(out, "Reason", &self.reason)
    }
}

fn optional(out: &mut fmt::Formatter, name: &str, value: &str) -> fmt::Result {
    if value.is_empty() {
        Ok(())
    } else {
        writeln!(out, "{name}: {value}")
    }
}

struct Fields<'a>(std::iter::Peekable<std::str::Lines<'a>>);

impl<'a> Fields<'a> {
    fn optional(&mut self, name: &str) -> Option<&'a str> {
        let value = self.0.peek()?.strip_prefix(name)?.strip_prefix(": ")?;
        self.0.next().map(|_| value)
    }

    fn required<T: FromStr>(&mut self, name: &str) -> Result<T, String> {
        let value = self
            .optional(name)
            .ok_or_else(|| format!("the `{name}` line is missing or out of order"))?;
        value
            .parse()
            .map_err(|_| format!("the `{name}` line is not valid"))
    }
}

impl FromStr for Statement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut fields = Fields(text.lines().peekable());
        fields
            .0
            .next_if_eq(&HEADING)
            .ok_or(format!("a statement starts with `{HEADING}`"))?;
        let (decision, repository): (String, _) =
            (fields.required("Decision")?, fields.required("Repository")?);
        let (target, change) = match fields.optional("Commit") {
            Some(commit) => (Target::Commit(commit.into()), fields.required("Change")?),
            None => {
                let (number, change) =
                    (fields.required("Pull-Request")?, fields.required("Change")?);
                (
                    Target::PullRequest {
                        number,
                        review: fields.required("Review")?,
                        tier: fields.required("Tier")?,
                    },
                    change,
                )
            }
        };
        let (role, signer, time) = (
            fields.required("Role")?,
            fields.required("Signer")?,
            fields.required("Time")?,
        );
        let follows = std::iter::from_fn(|| fields.optional("Follows"))
            .map(str::parse)
            .collect::<Result<_, &str>>()?;
        let decision = match decision.as_str() {
            "approve" => Decision::Approve,
            "reject" => Decision::Reject,
            "exception" => Decision::Exception {
                expires: fields.required("Expires")?,
                conditions: fields.optional("Conditions").unwrap_or_default().into(),
            },
            _ => return Err("the decision is approve, reject or exception".into()),
        };
        let reason = fields.optional("Reason").unwrap_or_default().into();
        let statement = Self {
            decision,
            repository,
            target,
            change,
            role,
            signer,
            time,
            follows,
            reason,
        };
        // One meaning has one spelling, so a statement's digest identifies it.
        if statement.to_string() != text
            || text
                .lines()
                .any(|line| line.trim_end() != line || line.contains(char::is_control))
        {
            return Err("the statement has extra lines, spaces or control characters".into());
        }
        if text
            .lines()
            .any(|line| line.chars().count() > LONGEST_REASON + "Conditions: ".len())
        {
            return Err(format!(
                "a reason is limited to {LONGEST_REASON} characters"
            ));
        }
        Ok(statement)
    }
}

impl Statement {
    /// Free text as a statement holds it: one line, with nothing that a reader cannot see.
    pub fn one_line(text: &str) -> String {
        let visible: String = text
            .chars()
            .filter(|c| !is_invisible(*c) || matches!(c, '\u{200C}' | '\u{200D}'))
            .collect();
        visible.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn id(&self) -> Digest {
        Digest::of(self.to_string())
    }

    pub fn tier(&self) -> Option<Tier> {
        if let Target::PullRequest { tier, .. } = self.target {
            Some(tier)
        } else {
            None
        }
    }
}
