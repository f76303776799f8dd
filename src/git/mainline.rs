//! A branch's first parents, which are the states that it has really been in.

use std::collections::HashMap;

use anyhow::Result;

use super::{Oid, Repo};

/// The first-parent chain of a branch, with each commit's position in it.
#[derive(Clone, Debug, Default)]
pub struct Mainline {
    /// Oldest first.
    commits: Vec<Oid>,
    positions: HashMap<Oid, usize>,
}

impl Mainline {
    /// The chain from the root to `tip`.
    pub fn of(repo: &Repo, tip: Oid) -> Result<Self> {
        let mut line = Self::default();
        line.move_to(repo, tip)?;
        Ok(line)
    }

    /// Follows the branch to `tip`, forgetting whatever a rewrite has removed.
    pub fn move_to(&mut self, repo: &Repo, tip: Oid) -> Result<()> {
        let mut fresh = Vec::new();
        let mut kept = 0;
        let mut next = Some(tip);
        while let Some(commit) = next {
            if let Some(position) = self.position(commit) {
                kept = position + 1;
                break;
            }
            fresh.push(commit);
            next = repo.parents(commit)?.first().copied();
        }
        for gone in self.commits.drain(kept..) {
            self.positions.remove(&gone);
        }
        for commit in fresh.into_iter().rev() {
            self.positions.insert(commit, self.commits.len());
            self.commits.push(commit);
        }
        Ok(())
    }

    /// The chain, oldest first.
    pub fn commits(&self) -> &[Oid] {
        &self.commits
    }

    /// How many commits come before this one; `None` if it is not on the chain.
    pub fn position(&self, commit: Oid) -> Option<usize> {
        self.positions.get(&commit).copied()
    }

    /// The position of a commit named in a record.
    pub fn find(&self, commit: &str) -> Option<usize> {
        self.position(commit.parse().ok()?)
    }
}
