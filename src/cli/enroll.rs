use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::access::Access;
use super::keys::public_key_in;
use super::{Exit, output};
use crate::approval::SIGNERS_PATH;
use crate::crypto::{AllowedSigners, LOG_PRINCIPAL, Namespace, PublicKey, is_login, signer_line};
use crate::document::{Problem, decode};
use crate::git::Repo;
use crate::registry;

/// Add a signer's key to .countersign/allowed_signers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  countersign enroll octocat                       # their signing keys on GitHub
  countersign enroll octocat --key id_ed25519.pub
  countersign enroll --log --key new_log_key.pub   # a new key for the service")]
pub(super) struct Enroll {
    /// Their GitHub login
    #[arg(required_unless_present = "log", conflicts_with = "log")]
    login: Option<String>,
    /// Their public key [default: the SSH signing keys on their GitHub account]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The key is the service's, for signing the log
    #[arg(long, requires = "key")]
    log: bool,
}

impl Enroll {
    pub async fn run(self) -> Result<Exit> {
        let root = registry::enclosing(Path::new("."))
            .context("this is not a registry; run `countersign init` first")?;
        let (principal, namespace) = self
            .login
            .as_deref()
            .map_or((LOG_PRINCIPAL, Namespace::Git), |login| {
                (login.trim_start_matches('@'), Namespace::Countersign)
            });
        ensure!(
            self.log || is_login(principal),
            "`{principal}` is not a GitHub login"
        );
        let keys = match &self.key {
            Some(path) => vec![public_key_in(path)?],
            None => signing_keys(&root, principal).await?,
        };
        for key in keys {
            let verb = if add_signer(&root, principal, namespace, &key)? {
                "Added"
            } else {
                "Already listed:"
            };
            output::say(format!(
                "{verb} {} for {principal}.",
                key.fingerprint(Default::default())
            ))?;
        }
        Ok(Exit::Fine)
    }
}

async fn signing_keys(root: &Path, login: &str) -> Result<Vec<PublicKey>> {
    #[derive(Clone, Deserialize)]
    struct Listed {
        key: String,
    }
    let listed: Vec<Listed> = Access::of(&Repo::discover(root)?)?
        .repository
        .api
        .list(&format!("/users/{login}/ssh_signing_keys"))
        .await?;
    ensure!(
        !listed.is_empty(),
        "{login} has no SSH signing key on GitHub; have them add one, or pass --key"
    );
    listed
        .iter()
        .map(|listed| {
            PublicKey::from_openssh(listed.key.trim())
                .context("GitHub lists a key that cannot be read")
        })
        .collect()
}

/// Appends the key unless it is there, and says whether it did. Refuses one that would not count.
pub(super) fn add_signer(
    root: &Path,
    principal: &str,
    namespace: Namespace,
    key: &PublicKey,
) -> Result<bool> {
    let path = root.join(SIGNERS_PATH);
    let before =
        decode(&std::fs::read(&path).with_context(|| format!("cannot read {SIGNERS_PATH}"))?)
            .map_err(|problem| anyhow::anyhow!(Problem::list(SIGNERS_PATH, &[problem])))?;
    if AllowedSigners::parse(&before).allows(principal, namespace, key) {
        return Ok(false);
    }
    let after = format!(
        "{before}{}{}",
        if before.is_empty() || before.ends_with('\n') {
            ""
        } else {
            "\n"
        },
        signer_line(principal, namespace, key)?
    );
    if let Some((_, cause)) = AllowedSigners::parse(&after)
        .faults
        .iter()
        .find(|(line, _)| *line as usize == after.lines().count())
    {
        bail!("the key was not added: {cause}");
    }
    std::fs::write(&path, after)
        .with_context(|| format!("cannot write {SIGNERS_PATH}"))
        .map(|()| true)
}
