//! Finds the default branch and the log in someone's clone.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::git::{Mainline, Oid, Repo};
use crate::log::{LOG_BRANCH, LOG_REF};

pub struct LocalClone {
    pub repo: Repo,
    /// The default branch.
    pub line: Arc<Mainline>,
    pub head: Oid,
    pub log_tip: Oid,
}

impl LocalClone {
    /// Reads what was fetched from `origin`, never the working tree or a local commit, unless `branch` says otherwise.
    pub fn open(folder: &Path, branch: Option<&str>) -> Result<Self> {
        let repo = Repo::discover(folder)?;
        let fetch_log = format!("git fetch origin '+{LOG_REF}:refs/remotes/origin/{LOG_BRANCH}'");
        let log_tip = Self::log_tip(&repo);
        let also = if log_tip.is_none() {
            format!(" && {fetch_log}")
        } else {
            String::new()
        };
        ensure!(
            !repo.is_shallow(),
            "this clone is shallow, and an audit needs all of history. Run: git fetch --unshallow{also}"
        );
        let log_tip =
            log_tip.with_context(|| format!("this clone has no decision log. Run: {fetch_log}"))?;
        let usual = [
            "refs/remotes/origin/HEAD",
            "refs/remotes/origin/main",
            "refs/remotes/origin/master",
            "HEAD",
        ];
        let head = match branch {
            Some(branch) => repo
                .first_ref(&[
                    &format!("refs/remotes/origin/{branch}"),
                    &format!("refs/heads/{branch}"),
                ])
                .map_or_else(|| repo.resolve(branch), Ok)?,
            None => repo
                .first_ref(&usual)
                .context("cannot tell which branch is the default; name it with --branch")?,
        };
        Ok(Self {
            line: Arc::new(Mainline::of(&repo, head)?),
            repo,
            head,
            log_tip,
        })
    }

    pub fn log_tip(repo: &Repo) -> Option<Oid> {
        repo.first_ref(&[&format!("refs/remotes/origin/{LOG_BRANCH}"), LOG_REF])
    }
}
