//! The keys that a registry listed at each commit.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use crate::approval::SIGNERS_PATH;
use crate::crypto::AllowedSigners;
use crate::document::{MAX_FILE_BYTES, decode};
use crate::git::{Kind, Oid, Repo};

/// `allowed_signers` at each commit. It seldom changes, so each version is parsed once.
#[derive(Clone, Default)]
pub(super) struct KeysByCommit {
    last: Option<(Oid, Arc<AllowedSigners>)>,
    by_blob: HashMap<Option<Oid>, Arc<AllowedSigners>>,
}

impl KeysByCommit {
    /// The keys at `commit`; none if the file is missing or unreadable.
    pub(super) fn at(&mut self, repo: &Repo, commit: Oid) -> Result<Arc<AllowedSigners>> {
        if let Some((_, signers)) = self.last.as_ref().filter(|(last, _)| *last == commit) {
            return Ok(signers.clone());
        }
        let blob = repo
            .entry(commit, SIGNERS_PATH)?
            .filter(|entry| entry.kind == Kind::File)
            .map(|entry| entry.id);
        if let std::collections::hash_map::Entry::Vacant(slot) = self.by_blob.entry(blob) {
            let bytes = blob
                .map(|blob| repo.blob(blob, MAX_FILE_BYTES))
                .transpose()?
                .flatten()
                .unwrap_or_default();
            slot.insert(Arc::new(AllowedSigners::parse(
                &decode(&bytes).unwrap_or_default(),
            )));
        }
        Ok(self
            .last
            .insert((commit, self.by_blob[&blob].clone()))
            .1
            .clone())
    }
}
