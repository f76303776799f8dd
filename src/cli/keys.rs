//! A person's SSH key. Signing goes through `ssh-keygen`, so agents, passphrases and hardware keys all work.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::Refusal;
use crate::approval::{Signed, Statement};
use crate::crypto::{AllowedSigners, Namespace, PublicKey, Signature};
use crate::document::decode;
use crate::git::Repo;

/// Where the private half of a key is.
pub(super) enum Key {
    File(PathBuf),
    InAgent(PublicKey),
}

/// Options for a file that only its owner can read.
pub(super) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// The public key in a public or a private key file. No passphrase is needed for it.
pub(super) fn public_key_in(path: &Path) -> Result<PublicKey> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = decode(&bytes).unwrap_or_default();
    let key = PublicKey::from_openssh(text.trim()).or_else(|_| {
        ssh_key::PrivateKey::from_openssh(text.trim()).map(|key| key.public_key().clone())
    });
    key.ok().with_context(|| {
        format!(
            "{}:1: not an OpenSSH key; expected one line such as `ssh-ed25519 AAAA...`",
            path.display()
        )
    })
}

/// The keys that the SSH agent offers; none if there is no agent.
fn keys_in_agent() -> Vec<PublicKey> {
    let Ok(output) = Command::new("ssh-add").arg("-L").output() else {
        return Vec::new();
    };
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| PublicKey::from_openssh(line).ok())
        .collect()
}

/// The file that git signs with, and then everything in `~/.ssh`.
fn possible_key_files(repo: &Repo) -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let mut paths = Vec::new();
    if let Some(configured) = repo.config("user.signingkey") {
        paths.push(match configured.strip_prefix("~/") {
            Some(rest) => home.join(rest),
            None => PathBuf::from(configured),
        });
    }
    if let Ok(entries) = std::fs::read_dir(home.join(".ssh")) {
        paths.extend(entries.flatten().map(|entry| entry.path()));
    }
    paths
}

impl Key {
    /// One of `login`'s listed keys: in the agent, named by git's `user.signingkey`, or in `~/.ssh`.
    pub(super) fn find(repo: &Repo, signers: &AllowedSigners, login: &str) -> Result<Self> {
        let is_listed = |key: &PublicKey| signers.allows(login, Namespace::Countersign, key);
        if let Some(key) = keys_in_agent().into_iter().find(is_listed) {
            return Ok(Self::InAgent(key));
        }
        for mut path in possible_key_files(repo) {
            if !path.is_file() || !public_key_in(&path).is_ok_and(|key| is_listed(&key)) {
                continue;
            }
            if path.extension().is_some_and(|extension| extension == "pub") {
                path = path.with_extension("");
            }
            if path.is_file() {
                return Ok(Self::File(path));
            }
        }
        bail!(
            "none of {login}'s listed keys is in the SSH agent or in ~/.ssh; name its file with --key"
        )
    }

    /// Signs, and checks the result as the service will.
    pub(super) fn sign(&self, statement: Statement, signers: &AllowedSigners) -> Result<Signed> {
        let folder = tempfile::tempdir()?;
        let message = folder.path().join("statement");
        let text = statement.to_string();
        std::fs::write(&message, &text)?;
        let key = match self {
            Self::File(path) => path.clone(),
            Self::InAgent(key) => {
                let path = folder.path().join("key.pub");
                std::fs::write(&path, key.to_openssh()?)?;
                path
            }
        };
        let mut command = Command::new("ssh-keygen");
        command
            .args([
                "-Y",
                "sign",
                "-q",
                "-n",
                Namespace::Countersign.into(),
                "-f",
            ])
            .arg(key)
            .arg(&message)
            .stdout(Stdio::null());
        let status = command
            .status()
            .context("cannot run ssh-keygen; install OpenSSH 8.1 or later")?;
        ensure!(status.success(), "ssh-keygen could not sign");
        let signature = std::fs::read_to_string(message.with_extension("sig"))?.replace('\r', "");
        let used = Signature::verify(&signature, Namespace::Countersign, text.as_bytes())?;
        let is_listed = signers.allows(&statement.signer, Namespace::Countersign, used.key());
        ensure!(
            is_listed,
            Refusal(format!(
                "the key {} is not listed for {} in .countersign/allowed_signers",
                used.fingerprint(),
                statement.signer
            ))
        );
        Signed::new(text, signature).map_err(anyhow::Error::msg)
    }
}
