//! Makes GitHub and the log match a pull request's present state. Running it twice changes nothing.
//!
//! ```text
//! gather -> review -> decide -> red check -> record -> green check -> comment
//! ```

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::Instant;

use super::gather::Judged;
use super::queue::{Job, Next};
use super::{RepoService, doctor, pending_records};
use crate::git::Oid;
use crate::github::{ApiError, Pull};
use crate::log::LOG_BRANCH;
use crate::report::{Check, PullView, pack_path};

const AGAIN: Next = Next::After(Duration::ZERO);
/// Facts that waited longer than this, behind a rate limit, are read again before a green check.
const STALE: Duration = Duration::from_secs(45);
/// A check that blocks already is left as it is through this many failures.
const QUIET_FAILURES: u32 = 2;

impl RepoService {
    pub(super) async fn reconcile(self: &Arc<Self>, number: u64, failures: u32) -> Result<Next> {
        let started = Instant::now();
        let repository = &self.connect().await?.repository;
        let branch = self.default_branch();
        let (open, base) = tokio::join!(self.open_pulls(repository), self.sync());
        let open = match open {
            Ok(open) => open,
            Err(error) => {
                return self
                    .fail(
                        self.checks.green_commit(number).as_deref(),
                        number,
                        error,
                        failures,
                    )
                    .await;
            }
        };
        let pull = open.iter().find(|pull| pull.number == number);
        let Some(pull) = pull.filter(|pull| pull.is_into_default_branch()) else {
            return self.leave(number, pull, &open).await;
        };
        if branch != pull.base.name {
            return Ok(AGAIN);
        }
        let gated = async {
            if let Some(earlier) = self
                .checks
                .green_commit(number)
                .filter(|green| *green != pull.head.sha)
            {
                self.revoke(&earlier, number, &open).await?;
            }
            self.gate(pull, &open, base?, started).await
        };
        match gated.await {
            Ok(Some(judged)) => self.comment(&judged).await.map(|()| judged.next),
            Ok(None) => Ok(AGAIN),
            Err(error) => {
                self.fail(Some(&pull.head.sha), number, error, failures)
                    .await
            }
        }
    }

    /// Publishes the check and writes the log. `None` if the pull request must be read again.
    async fn gate(
        self: &Arc<Self>,
        pull: &Pull,
        open: &[Pull],
        base: Oid,
        started: Instant,
    ) -> Result<Option<Judged>> {
        let (head, number) = (pull.head.sha.as_str(), pull.number);
        let merges_recorded = self.merges_are_recorded(base);
        if self
            .mirror
            .history(|history| history.pull(number).is_some_and(|known| known.merged))
        {
            return Err(anyhow::anyhow!("the log shows this pull request as merged"));
        }
        doctor::ensure_warnings(self).await?;
        let judged = self.judge(pull, open, base).await?;
        let is_green = judged.state.is_green();
        let records = self
            .mirror
            .history(|history| pending_records::news(&self.name, &judged, history));

        // Red goes out before the log is written, so that a failing log cannot keep a check green.
        if !is_green {
            self.publish(
                head,
                Some(number),
                &self.render(&judged, |view| view.check()),
            )
            .await?;
        } else if !records.is_empty() && self.is_green(head).await? {
            self.publish(head, Some(number), &Check::recording())
                .await?;
        }
        // What has landed bears on this review, and this pull request may be among it.
        if !merges_recorded {
            return self.record_merges(base).await.map(|()| None);
        }
        if !records.is_empty() {
            self.append(records).await?;
            // Green needs a pass that finds everything recorded; a referral needs its link.
            if is_green || judged.goes_to_committee() {
                return Ok(None);
            }
        }
        if is_green {
            ensure!(
                started.elapsed() < STALE || self.is_green(head).await?,
                "GitHub took too long to answer for its answers to be trusted"
            );
            if !self
                .publish_green(
                    head,
                    number,
                    &self.render(&judged, |view| view.check()),
                    started,
                )
                .await?
            {
                return Ok(None);
            }
        }
        Ok(Some(judged))
    }

    pub(super) fn render<T>(&self, judged: &Judged, render: impl FnOnce(&PullView) -> T) -> T {
        let number = judged.pull.number;
        let recorded = self
            .mirror
            .history(|history| history.pull(number)?.pack.clone());
        let pack = recorded.filter(|pack| *pack == pack_path(number, &judged.outcome));
        let pack_url = pack.zip(self.connected.get()).map(|(pack, connected)| {
            format!(
                "{}/blob/refs/heads/{LOG_BRANCH}/{pack}",
                connected.info.html_url
            )
        });
        let unenforced = self.unenforced.lock().clone().unwrap_or_default();
        let Judged {
            proposal,
            outcome,
            tally,
            state,
            ..
        } = judged;
        render(&PullView {
            number,
            proposal,
            outcome,
            tally,
            state,
            unenforced: &unenforced,
            pack_url,
        })
    }

    /// Missing proof blocks, and says why.
    async fn fail(
        &self,
        commit: Option<&str>,
        number: u64,
        error: anyhow::Error,
        failures: u32,
    ) -> Result<Next> {
        let Some(commit) =
            commit.filter(|_| !matches!(error.downcast_ref(), Some(ApiError::RateLimited(_))))
        else {
            return Err(error);
        };
        // If even our own check cannot be read, it may be green.
        let conclusion = self.conclusion(commit).await.ok().flatten();
        if failures >= QUIET_FAILURES || conclusion.is_none_or(|conclusion| conclusion == "success")
        {
            let next = "the service tries again by itself. If this stays, mend the cause above, or ask the operator to run `countersign doctor`.";
            let _ = self
                .publish(
                    commit,
                    Some(number),
                    &Check::failure(
                        "Blocked: this pull request cannot be evaluated",
                        &format!("{error:#}"),
                        next,
                    ),
                )
                .await;
        }
        Err(error)
    }

    /// A pull request that is closed, or into another branch, gets no check and keeps no green one.
    async fn leave(
        self: &Arc<Self>,
        number: u64,
        listed: Option<&Pull>,
        open: &[Pull],
    ) -> Result<Next> {
        let repository = &self.connect().await?.repository;
        let pull = match listed {
            Some(pull) => Some(pull.clone()),
            None => repository.pull(number).await?,
        };
        let Some(pull) = pull else {
            return Ok(Next::Rest);
        };
        ensure!(
            listed.is_some() || pull.state != "open",
            "GitHub's list of pull requests is behind"
        );
        let mut heads: Vec<_> = self
            .checks
            .green_commit(number)
            .into_iter()
            .chain([pull.head.sha.clone()])
            .collect();
        heads.retain(|head| {
            pull.merged_at.is_none()
                || *head != pull.head.sha
                || open.iter().any(|other| other.head.sha == *head)
        });
        for head in &heads {
            self.revoke(head, number, open).await?;
        }
        if pull.merged_at.is_some() {
            self.ask_for(Job::Branches);
        }
        self.checks.forget_green(number);
        repository.forget_pull(number);
        Ok(Next::Rest)
    }

    /// A check belongs to a commit, so a green one left behind would pass for any pull request on it.
    async fn revoke(self: &Arc<Self>, commit: &str, number: u64, open: &[Pull]) -> Result<()> {
        let heirs: Vec<_> = open
            .iter()
            .filter(|other| {
                other.head.sha == commit && other.number != number && other.is_into_default_branch()
            })
            .collect();
        let is_ours = self.checks.green_commit(number).as_deref() == Some(commit);
        if (is_ours || heirs.is_empty()) && self.is_green(commit).await? {
            let check = Check::failure(
                "No longer approved",
                "This commit is no longer the head of an approved pull request.",
                "nothing, unless it is proposed again.",
            );
            self.publish(commit, Some(number), &check).await?;
        }
        heirs
            .iter()
            .for_each(|heir| _ = self.ask_for(Job::Pull(heir.number)));
        Ok(())
    }
}
