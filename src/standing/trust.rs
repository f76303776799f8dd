//! Which of the default branch's governance came by a bypass, and what stands in for it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bypass::{Bypass, BypassId, Cover, Part};
use crate::approval::{Content, Distrust, FileChange, Governance, governs};

/// The policy, keys, owners and rules, and how they got there.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Trust {
    /// As the default branch has it.
    pub branch: Arc<Governance>,
    /// Without anything that a bypass brought and nobody has ratified.
    pub for_good: Arc<Governance>,
    /// The latest on the branch under which a committee could sign.
    pub with_committee: Arc<Governance>,
    /// For each path, the bypasses that changed it and have not been undone, oldest first.
    edits: BTreeMap<String, Vec<UnsignedEdit>>,
}

/// What one bypass did to one path. A later signed edit to that path does not vouch for it.
#[derive(Clone, Serialize, Deserialize)]
struct UnsignedEdit {
    bypass: BypassId,
    before: Option<Content>,
    /// Under version 1, an exception never ran out once the path had changed again or was gone.
    is_settled: bool,
}

impl UnsignedEdit {
    /// Whether it counts at `time`, or for good if that is `None`.
    fn is_trusted(&self, bypasses: &[Arc<Bypass>], time: Option<Timestamp>) -> bool {
        let bypass = &bypasses[self.bypass];
        match (bypass.cover(&Part::Settings), time) {
            (Cover::Exception(_), _) if self.is_settled => true,
            (Cover::Exception(_), None) => false,
            (_, time) => bypass.settings_count_at(time.unwrap_or(Timestamp::MAX)),
        }
    }
}

impl Trust {
    /// The root of trust is taken as it is.
    pub(super) fn new(root: Arc<Governance>) -> Self {
        Self {
            with_committee: root.clone(),
            for_good: root.clone(),
            branch: root,
            edits: BTreeMap::new(),
        }
    }

    /// Follows a commit. `unsigned` names it if nobody signed for what it does to governance.
    pub(super) fn apply(
        &mut self,
        files: &[FileChange],
        unsigned: Option<BypassId>,
        is_version_one: bool,
        bypasses: &[Arc<Bypass>],
    ) {
        let branch = self.branch.after(files);
        if Arc::ptr_eq(&branch, &self.branch) {
            return;
        }
        self.branch = branch;
        if self.branch.has_a_committee() {
            self.with_committee = self.branch.clone();
        }
        for file in files.iter().filter(|file| governs(&file.path)) {
            let undone = self.undone_by(file, bypasses);
            let edits = self.edits.entry(file.path.clone()).or_default();
            if let Some(first_undone) = undone {
                edits.truncate(first_undone);
                continue;
            }
            for earlier in edits.iter_mut() {
                earlier.is_settled |= is_version_one;
            }
            if let Some(bypass) = unsigned {
                edits.push(UnsignedEdit {
                    bypass,
                    before: file.old.clone(),
                    is_settled: is_version_one && file.new.is_none(),
                });
            }
        }
        self.refresh(bypasses);
    }

    /// Takes in a change to the rulings on `bypasses`.
    pub(super) fn refresh(&mut self, bypasses: &[Arc<Bypass>]) {
        self.for_good = self.governance(bypasses, None);
    }

    /// The governance that counts at `time`, or for good if that is `None`.
    pub(super) fn governance(
        &self,
        bypasses: &[Arc<Bypass>],
        time: Option<Timestamp>,
    ) -> Arc<Governance> {
        self.branch.after(&self.restoration(bypasses, time))
    }

    /// The change that would put the trusted bytes back.
    fn restoration(&self, bypasses: &[Arc<Bypass>], time: Option<Timestamp>) -> Vec<FileChange> {
        let mut files = Vec::new();
        for (path, edits) in &self.edits {
            if let Some(first) = edits.iter().find(|edit| !edit.is_trusted(bypasses, time)) {
                files.push(FileChange {
                    path: path.clone(),
                    old: None,
                    new: first.before.clone(),
                });
            }
        }
        files
    }

    /// The place of the earliest edit that `file` takes back. Taking back a ratified one is a
    /// change like any other.
    fn undone_by(&self, file: &FileChange, bypasses: &[Arc<Bypass>]) -> Option<usize> {
        let mut edits = self.edits.get(&file.path)?.iter();
        edits.position(|edit| edit.before == file.new && !edit.is_trusted(bypasses, None))
    }

    /// The bypasses whose governance does not count at `time`, or for good if that is `None`.
    pub(super) fn untrusted(
        &self,
        bypasses: &[Arc<Bypass>],
        time: Option<Timestamp>,
    ) -> BTreeSet<BypassId> {
        let edits = self.edits.values().flatten();
        let untrusted = edits.filter(|edit| !edit.is_trusted(bypasses, time));
        untrusted.map(|edit| edit.bypass).collect()
    }

    /// What blocks a change to `files` at `time`. Nothing does if it restores all that is not
    /// trusted, or if all that it does is to restore.
    pub(super) fn distrust(
        &self,
        bypasses: &[Arc<Bypass>],
        time: Timestamp,
        files: &[FileChange],
    ) -> Option<Distrust> {
        let needed = self.restoration(bypasses, Some(time));
        let is_made = |step: &FileChange| {
            files
                .iter()
                .any(|file| file.path == step.path && file.new == step.new)
        };
        let only_restores = files
            .iter()
            .all(|file| self.undone_by(file, bypasses).is_some());
        if only_restores || needed.iter().all(is_made) {
            return None;
        }
        let commits = self.untrusted(bypasses, Some(time)).into_iter();
        Some(Distrust {
            commits: commits.map(|id| bypasses[id].commit.clone()).collect(),
            paths: needed.into_iter().map(|step| step.path).collect(),
        })
    }

    /// The bypasses of governance that nobody has ever excused: all that version 1 distrusted.
    pub(super) fn unexcused(&self, bypasses: &[Arc<Bypass>]) -> Vec<BypassId> {
        let untrusted = self.untrusted(bypasses, Some(Timestamp::MIN));
        untrusted.into_iter().collect()
    }

    /// Whether a path still holds governance that `bypass` brought and that is not ratified.
    pub(super) fn holds(&self, bypass: BypassId, bypasses: &[Arc<Bypass>]) -> bool {
        let mut edits = self.edits.values().flatten();
        edits.any(|edit| {
            edit.bypass == bypass && !edit.is_settled && !edit.is_trusted(bypasses, None)
        })
    }
}
