//! The log's key, the root of trust, and the log's first commit.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::installer::Installer;
use crate::approval::CODEOWNERS_PATHS;
use crate::cli::enroll::add_signer;
use crate::cli::refuse;
use crate::crypto::{LOG_PRINCIPAL, LogKey, Namespace};
use crate::git::{Oid, Remote};
use crate::log::{LOG_REF, Log};
use crate::record::{Event, Record};
use crate::registry;

/// Whether the key can now be read.
pub(super) fn ensure_key_file(installer: &Installer, file: Option<&Path>) -> Result<bool> {
    let Some(file) = file.filter(|file| !file.exists()) else {
        return Ok(true);
    };
    if installer.will(&format!("create the log's key, {}", file.display()))? {
        run(Command::new("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-C", LOG_PRINCIPAL, "-f"])
            .arg(file))?;
    }
    Ok(!installer.dry_run)
}

/// The tips of the default branch and the log; `None` in a dry run that would create either.
pub(super) async fn ensure_log(
    installer: &Installer,
    key: &LogKey,
    as_app: &Remote,
) -> Result<Option<(Oid, Oid)>> {
    let default_ref = format!("refs/heads/{}", installer.info.default_branch);
    let mut tips = as_app
        .fetch(&installer.repo, &[&default_ref, LOG_REF], usize::MAX)
        .await?;
    let signers = tips[0]
        .map(|base| registry::governance_at(&installer.repo, base))
        .transpose()?
        .filter(|governance| governance.has_policy() && governance.signers().has_log_key());
    match signers {
        Some(governance)
            if governance
                .signers()
                .allows(LOG_PRINCIPAL, Namespace::Git, key.public()) => {}
        Some(_) => {
            return refuse(
                "the registry lists another key for the log; add this one in a pull request, with `countersign enroll --log --key FILE`",
            );
        }
        None if installer.will(&format!(
            "list the log's key, commit the registry's files, and push them to {}",
            installer.info.default_branch
        ))? =>
        {
            tips[0] = Some(push_root(installer, key, &default_ref).await?)
        }
        None => tips[0] = None,
    }
    if tips[1].is_none() && installer.will("create the branch countersign/log")? {
        let base = tips[0]
            .context("the default branch is missing")?
            .to_string();
        let opened = Log::default().writer().write(
            &installer.repo,
            key,
            &Record::new(
                &installer.info.full_name,
                base,
                Timestamp::now(),
                Event::Opened {},
            )
            .into(),
        )?;
        as_app.push(&installer.repo, opened, LOG_REF).await?;
        tips[1] = Some(opened);
    }
    Ok(tips[0].zip(tips[1]))
}

async fn push_root(installer: &Installer, key: &LogKey, default_ref: &str) -> Result<Oid> {
    add_signer(&installer.root, LOG_PRINCIPAL, Namespace::Git, key.public())?;
    let scaffold = [
        ".countersign",
        "profiles/README.md",
        ".github/pull_request_template.md",
        ".vscode/settings.json",
        "schemas/profile.schema.json",
        "schemas/policy.schema.json",
        "schemas/rules.schema.json",
    ];
    let paths: Vec<_> = scaffold
        .into_iter()
        .chain(CODEOWNERS_PATHS)
        .filter(|path| installer.root.join(path).exists())
        .collect();
    let git = |arguments: &[&str]| {
        let mut command = Command::new("git");
        command
            .current_dir(&installer.root)
            .args(arguments)
            .arg("--")
            .args(&paths);
        command
    };
    run(&mut git(&["add", "--force"]))?;
    if !git(&["diff", "--cached", "--quiet"]).status()?.success() {
        run(&mut git(&[
            "commit",
            "--quiet",
            "--message",
            "Put this registry under Countersign",
        ]))?;
    }
    let head = installer.repo.resolve("HEAD")?;
    installer
        .access
        .remote(&installer.info)
        .push(&installer.repo, head, default_ref)
        .await
        .map(|()| head)
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    ensure!(
        command
            .status()
            .with_context(|| format!("cannot run {program}"))?
            .success(),
        "{program} failed"
    );
    Ok(())
}
