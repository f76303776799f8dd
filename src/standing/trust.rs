//! Which of the default branch's governance came by a bypass.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bypass::{Bypass, BypassId};
use crate::approval::{FileChange, Governance, governs};

/// The policy, keys, owners and rules, and how they got there.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Trust {
    /// As the default branch has it.
    pub branch: Arc<Governance>,
    /// The latest under which a committee could sign.
    pub with_committee: Arc<Governance>,
    bypasses: Vec<BypassId>,
}

impl Trust {
    /// The root of trust is taken as it is.
    pub fn new(root: Arc<Governance>) -> Self {
        Self {
            with_committee: root.clone(),
            branch: root,
            bypasses: Vec::new(),
        }
    }

    /// Follows a commit, which `bypass` names if it went round the gate.
    pub fn apply(&mut self, files: &[FileChange], bypass: Option<BypassId>) {
        self.branch = self.branch.after(files);
        if self.branch.has_a_committee() {
            self.with_committee = self.branch.clone();
        }
        if files.iter().any(|file| governs(&file.path)) {
            self.bypasses.extend(bypass);
        }
    }

    /// The bypasses of governance that nobody has excused.
    pub fn unexcused(&self, all: &[Arc<Bypass>]) -> Vec<BypassId> {
        self.bypasses
            .iter()
            .copied()
            .filter(|id| !all[*id].is_excused())
            .collect()
    }
}
