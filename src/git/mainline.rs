//! A branch's first parents, which are the states that it has really been in.

use std::collections::HashMap;

use anyhow::Result;

use super::{Oid, Repo};

#[derive(Clone, Debug, Default)]
pub struct Mainline {
    /// Oldest first.
    commits: Vec<Oid>,
    positions: HashMap<Oid, usize>,
}

impl Mainline {
    pub fn of(repo: &Repo, tip: Oid) -> Result<Self> {
        let mut line = Self::default();
        line.move_to(repo, tip).map(|()| line)
    }

    /// Follows the branch to `tip`, forgetting whatever a rewrite has removed.
    pub fn move_to(&mut self, repo: &Repo, tip: Oid) -> Result<()> {
        let (mut fresh, mut next) = (Vec::new(), Some(tip));
        while let Some(commit) = next.filter(|commit| !self.positions.contains_key(commit)) {
            fresh.push(commit);
            next = repo.parents(commit)?.first().copied();
        }
        let kept = next
            .and_then(|known| self.position(known))
            .map_or(0, |position| position + 1);
        self.commits
            .drain(kept..)
            .for_each(|gone| _ = self.positions.remove(&gone));
        for commit in fresh.into_iter().rev() {
            self.positions.insert(commit, self.commits.len());
            self.commits.push(commit);
        }
        Ok(())
    }

    pub fn commits(&self) -> &[Oid] {
        &self.commits
    }

    pub fn position(&self, commit: Oid) -> Option<usize> {
        self.positions.get(&commit).copied()
    }

    /// The position of a commit named in a record.
    pub fn find(&self, commit: &str) -> Option<usize> {
        self.position(commit.parse().ok()?)
    }
}
