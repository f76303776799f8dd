//! Saves the replay, so that the next start reads only what is new. The file only saves time, and
//! the auditor never reads it.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::RegistryState;
use super::feed::Feed;
use crate::git::{Mainline, Oid, Repo};
use crate::log::Log;
use crate::standing::Replay;

/// What a cache was written by. Any other release reads the log afresh.
const MARK: &str = concat!("countersign replay ", env!("CARGO_PKG_VERSION"), "\n");
/// New log commits that make a command's cache worth writing again.
const WORTH_SAVING: usize = 50;

/// The state saved at `path`, or else the registry at its root of trust.
pub fn resume(repo: &Repo, head: Oid, path: &Path) -> Result<RegistryState> {
    let line = Arc::new(Mainline::of(repo, head)?);
    match load(path) {
        Some((log, feed)) => Ok(RegistryState { line, log, feed }),
        None => RegistryState::at_root(repo, line),
    }
}

fn load(path: &Path) -> Option<(Log, Feed)> {
    let bytes = std::fs::read(path).ok()?;
    let json = bytes.strip_prefix(MARK.as_bytes())?;
    let (log, replay, scanned): (Log, Replay, String) = serde_json::from_slice(json).ok()?;
    Some((log, Feed::new(replay, scanned.parse().ok()?)))
}

/// Writes `state` to `path`, whole or not at all.
pub fn save(state: &RegistryState, path: &Path) -> Result<()> {
    let scanned = if state.unrecorded().is_empty() {
        state.feed.scanned.to_string()
    } else {
        state.registry().last_commit.clone()
    };
    let folder = path.parent().context("a cache needs a folder")?;
    let mut file = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
    file.write_all(MARK.as_bytes())?;
    serde_json::to_writer(&mut file, &(&state.log, &state.feed.replay, scanned))?;
    file.into_inner()?.persist(path)?;
    Ok(())
}

/// The registry at `head` and `log_tip`, for a command in someone's clone. What was read is kept
/// under `name` in the git folder.
pub fn read_cached(repo: &Repo, head: Oid, log_tip: Oid, name: &str) -> Result<RegistryState> {
    let path = repo.git_dir().join(format!("countersign-{name}.json"));
    let mut state = resume(repo, head, &path)?;
    let known = state.log.length;
    state.advance(repo, head, log_tip, |_| {})?;
    if state.log.length >= known + WORTH_SAVING {
        let _ = save(&state, &path);
    }
    Ok(state)
}
