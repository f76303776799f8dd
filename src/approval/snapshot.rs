//! A registry at one moment: its agents, and what governs them.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Content, FileChange, Governance, is_profile};
use crate::document::Problem;
use crate::review::Edit;
use crate::rules::{ProfileIndex, Subject};

/// The governed files at one commit, parsed.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub profiles: Arc<ProfileIndex>,
    pub governance: Arc<Governance>,
}

impl Snapshot {
    /// Makes it the registry after `files` have changed.
    pub fn apply(&mut self, files: &[FileChange]) {
        self.governance = self.governance.after(files);
        let profiles = Arc::make_mut(&mut self.profiles);
        for (path, subject) in edits(files) {
            profiles.set(&path, subject);
        }
    }
}

/// The profiles among `files`, parsed.
pub(super) fn edits(files: &[FileChange]) -> Vec<Edit> {
    let read = |path: &str, content: &Content| match content {
        Content::File(bytes) => Subject::read(path, bytes),
        Content::Irregular { fault, .. } => Subject::unreadable(path, Problem::on_line(1, fault)),
    };
    let profiles = files.par_iter().filter(|file| is_profile(&file.path));
    profiles
        .map(|file| {
            (
                file.path.clone(),
                file.new
                    .as_ref()
                    .map(|content| Arc::new(read(&file.path, content))),
            )
        })
        .collect()
}
