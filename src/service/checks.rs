//! Publishes check runs, and remembers what each commit's says. Only we can write ours, so that
//! memory spares a request; after a failed write, GitHub is asked instead.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::github_link::GitHubLink;
use crate::github::CheckRun;
use crate::report::Check;

const MOST_REMEMBERED: usize = 20_000;

#[derive(Default)]
struct OnCommit {
    /// `None` until GitHub has been asked; `Some(None)` if there is no run.
    run: Option<Option<CheckRun>>,
    /// When something last blocked this commit, and for which pull request.
    blocked: Option<(Instant, Option<u64>)>,
    /// A write that failed may still take effect later, so from then on GitHub is asked each time.
    is_doubtful: bool,
}

/// Our check runs on one repository.
pub(super) struct Checks {
    github: Arc<GitHubLink>,
    commits: Mutex<HashMap<String, Arc<tokio::sync::Mutex<OnCommit>>>>,
    /// The commit on which each pull request may have a green check.
    green: Mutex<BTreeMap<u64, String>>,
}

impl Checks {
    /// Knows of no run yet.
    pub(super) fn new(github: Arc<GitHubLink>) -> Self {
        Self {
            github,
            commits: Mutex::default(),
            green: Mutex::default(),
        }
    }

    /// The pull requests that are known to have a green check.
    pub(super) fn green_pulls(&self) -> Vec<u64> {
        self.green.lock().keys().copied().collect()
    }

    /// The commit on which a pull request's check is green.
    pub(super) fn green_commit(&self, number: u64) -> Option<String> {
        self.green.lock().get(&number).cloned()
    }

    /// Stops tracking a pull request's green check.
    pub(super) fn forget_green(&self, number: u64) {
        self.green.lock().remove(&number);
    }

    fn on(&self, commit: &str) -> Arc<tokio::sync::Mutex<OnCommit>> {
        let mut commits = self.commits.lock();
        if commits.len() >= MOST_REMEMBERED {
            commits.retain(|_, state| Arc::strong_count(state) > 1);
        }
        commits.entry(commit.into()).or_default().clone()
    }

    /// The conclusion of our latest run on `commit`: `None` if there is none, or it is in progress.
    pub(super) async fn conclusion(&self, commit: &str) -> Result<Option<String>> {
        let state = self.on(commit);
        Ok(self
            .current(commit, &mut *state.lock().await)
            .await?
            .and_then(|run| run.conclusion))
    }

    /// Whether our latest check on a commit is green.
    pub(super) async fn is_green(&self, commit: &str) -> Result<bool> {
        Ok(self.conclusion(commit).await?.as_deref() == Some("success"))
    }

    /// Publishes a check that blocks.
    pub(super) async fn publish(
        &self,
        commit: &str,
        number: Option<u64>,
        check: &Check,
    ) -> Result<()> {
        debug_assert!(!check.is_green());
        let state = self.on(commit);
        let mut state = state.lock().await;
        state.blocked = Some((Instant::now(), number));
        self.write(commit, &mut state, check).await?;
        self.green
            .lock()
            .retain(|_, green| green != commit || state.is_doubtful);
        Ok(())
    }

    /// Publishes a green check, unless another pull request has blocked the same commit `since`
    /// this one's facts were gathered.
    pub(super) async fn publish_green(
        &self,
        commit: &str,
        number: u64,
        check: &Check,
        since: Instant,
    ) -> Result<bool> {
        let state = self.on(commit);
        let mut state = state.lock().await;
        if state
            .blocked
            .is_some_and(|(at, by)| at >= since && by != Some(number))
        {
            return Ok(false);
        }
        // Noted first, since a write can fail and still take effect.
        self.green.lock().insert(number, commit.into());
        self.write(commit, &mut state, check).await.map(|()| true)
    }

    async fn current(&self, commit: &str, state: &mut OnCommit) -> Result<Option<CheckRun>> {
        if state.run.is_none() || state.is_doubtful {
            state.run = Some(
                self.github
                    .api()
                    .await?
                    .latest_check(commit, self.github.shared.app_id)
                    .await?,
            );
        }
        Ok(state.run.clone().flatten())
    }

    async fn write(&self, commit: &str, state: &mut OnCommit, check: &Check) -> Result<()> {
        let current = self.current(commit, state).await?;
        if current.as_ref().and_then(|run| run.external_id.clone()) != Some(check.fingerprint()) {
            let in_progress = current
                .filter(|run| run.conclusion.is_none())
                .map(|run| run.id);
            let repository = self.github.api().await?;
            let written = repository.publish_check(commit, check, in_progress).await;
            state.is_doubtful |= written.is_err();
            state.run = Some(Some(written?));
        }
        Ok(())
    }
}
