//! Walks the default branch's first parents, and records each governed commit as merged or
//! unapproved. The walk needs no webhook, so it also covers outages and direct pushes.

use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::RepoService;
use crate::approval::{
    Account, Approvals, Change, Governance, Objection, Outcome, Proposal, ReviewState, Role,
    Withdrawal,
};
use crate::git::Oid;
use crate::github::Pull;
use crate::log::Draft;
use crate::record::{Event, PullHistory, Record};
use crate::registry;
use crate::review::Involvement;

/// Each wait is twice the last, so by default they add up to about two minutes.
const MOST_WAITS: u32 = 7;

impl RepoService {
    pub(super) fn merges_are_recorded(&self, base: Oid) -> bool {
        let (walked, state) = (*self.walked.lock(), self.mirror.state.read());
        walked
            .and_then(|walked| state.line.position(walked))
            .zip(state.line.position(base))
            .is_some_and(|(walked, base)| walked >= base)
    }

    pub(super) async fn record_merges(self: &Arc<Self>, base: Oid) -> Result<()> {
        let _walking = self.walking.lock().await;
        let site = self.clone();
        let commits = self
            .mirror
            .repo
            .blocking(move |_| site.unwalked(base))
            .await?;
        let mut drafts = Vec::new();
        for pair in commits.windows(2) {
            let (parent, commit) = (pair[0], pair[1]);
            let files = self
                .mirror
                .repo
                .blocking(move |repo| registry::between(repo, Some(parent), commit))
                .await?;
            if !files.is_empty() {
                let before = self.snapshot(parent).await?;
                let reviewed = self
                    .mirror
                    .repo
                    .blocking(move |_| Ok((Proposal::review(&before, &files), before)));
                let (proposal, before) = reviewed.await?;
                drafts.extend(
                    self.account_for(commit, base, &proposal, &before.governance, &drafts)
                        .await?,
                );
            }
        }
        if !drafts.is_empty() {
            self.append(drafts).await?;
        }
        if !self.merges_are_recorded(base) {
            *self.walked.lock() = Some(base);
        }
        Ok(())
    }

    /// The last commit that is accounted for, and those after it up to `base`.
    fn unwalked(&self, base: Oid) -> Result<Vec<Oid>> {
        let (walked, state) = (*self.walked.lock(), self.mirror.state.read());
        let recorded = state
            .log
            .history
            .accounted_for
            .as_ref()
            .and_then(|commit| state.line.find(commit));
        let start = match recorded.max(walked.and_then(|walked| state.line.position(walked))) {
            Some(known) => known,
            None => registry::root_of_trust(&self.mirror.repo, &state.line)?.context(
                "the default branch has no policy with a log key; run `countersign setup`",
            )?,
        };
        let end = state
            .line
            .position(base)
            .context("the default branch was rewritten")?;
        Ok(state
            .line
            .commits()
            .get(start..=end)
            .unwrap_or_default()
            .to_vec())
    }

    async fn account_for(
        &self,
        commit: Oid,
        base: Oid,
        proposal: &Proposal,
        before: &Governance,
        earlier: &[Draft],
    ) -> Result<Vec<Draft>> {
        let (sha, recomputed) = (commit.to_string(), Outcome::of(proposal));
        let pull = self.pull_behind(&sha, &proposal.change).await?;
        let number = pull.as_ref().map(|pull| pull.number);
        let mut known = self
            .mirror
            .history(|history| history.pull(number?).cloned())
            .unwrap_or_default();
        known.merged |= number.is_some()
            && earlier
                .iter()
                .any(|draft| draft.record.pull_request == number);
        let mut events = self.last_words(pull.as_ref(), before, &mut known).await?;

        let proof = self.prove(number, &known, proposal, &recomputed, before);
        let reviewed = known
            .review
            .as_ref()
            .filter(|review| review.outcome.change == proposal.change);
        let unsigned_tier = reviewed.map_or(recomputed.tier(), |review| {
            review.outcome.tier().max(recomputed.tier())
        });
        let subject = Record {
            pull_request: number,
            agents: recomputed.names(),
            tier: Some(
                proof
                    .as_ref()
                    .map_or(unsigned_tier, |approvals| approvals.tier),
            ),
            ..Record::new(
                &self.name,
                base.to_string(),
                Timestamp::now(),
                Event::Opened {},
            )
        };
        let retirement = |name: &String| Record {
            agents: vec![name.clone()],
            tier: None,
            ..subject.with(Event::Retired {
                commit: sha.clone(),
            })
        };
        let retired = proposal
            .reviews()
            .filter(|review| proof.is_ok() && review.involvement == Some(Involvement::Retired));
        let retired: Vec<_> = retired
            .flat_map(|review| &review.name)
            .map(retirement)
            .collect();
        events.push(match proof {
            Ok(approvals) => {
                let (statements, signers) = approvals
                    .counted
                    .iter()
                    .map(|approval| (approval.id(), approval.account.login.clone()))
                    .unzip();
                Event::Merged {
                    commit: sha,
                    statements,
                    signers,
                }
            }
            Err(cause) => {
                let (pushed_by, opened_by) = (
                    self.pusher_of(commit).await?,
                    pull.and_then(|pull| pull.user).map(|user| user.account()),
                );
                Event::Unapproved {
                    commit: sha,
                    change: proposal.change.clone(),
                    cause,
                    pushed_by,
                    opened_by,
                }
            }
        });
        Ok(events
            .into_iter()
            .map(|event| subject.with(event))
            .chain(retired)
            .map(Draft::from)
            .collect())
    }

    fn prove(
        &self,
        number: Option<u64>,
        known: &PullHistory,
        proposal: &Proposal,
        recomputed: &Outcome,
        before: &Governance,
    ) -> Result<Approvals, String> {
        let approvals = known.prove(
            &self.name,
            number.ok_or("it was pushed without a pull request")?,
            &proposal.change,
            before,
        )?;
        let review = known
            .review
            .as_ref()
            .filter(|review| review.is_by_this_release());
        match review.and_then(|review| review.understates(approvals.tier, recomputed)) {
            Some((path, tier)) => Err(format!(
                "merged into this base, {path} is Tier {tier}, which nobody signed for"
            )),
            None => Ok(approvals),
        }
    }

    /// Dismissals and objections from before the merge that no webhook told us of.
    async fn last_words(
        &self,
        pull: Option<&Pull>,
        before: &Governance,
        known: &mut PullHistory,
    ) -> Result<Vec<Event>> {
        let Some(pull) = pull.filter(|_| !known.approvals.is_empty()) else {
            return Ok(Vec::new());
        };
        let repository = &self.connect().await?.repository;
        let reviews = repository.reviews(pull).await?;
        let objects = reviews
            .iter()
            .any(|review| review.state == ReviewState::ChangesRequested);
        let teams = repository
            .teams(before.teams_of(if objects { Role::ALL } else { &[] }))
            .await?;
        let withdrawals = Withdrawal::among(&reviews, &known.recorded)
            .into_iter()
            .map(Event::Withdrawn);
        let objections = Objection::among(&reviews, &known.objections, before, &teams)
            .into_iter()
            .map(|objection| Event::Rejected(objection.into()));
        Ok(withdrawals
            .chain(objections)
            .filter(|event| known.take_in(event))
            .collect())
    }

    /// The pull request that GitHub merged as `commit`. Its API can trail git, and "unapproved" is
    /// for ever, so while a signed one with this very change still looks open, it is asked again.
    async fn pull_behind(&self, commit: &str, change: &Change) -> Result<Option<Pull>> {
        let repository = &self.connect().await?.repository;
        let is_alike = |known: &PullHistory| {
            !known.approvals.is_empty()
                && known
                    .review
                    .as_ref()
                    .is_some_and(|review| review.outcome.change == *change)
        };
        let alike: Vec<_> = self.mirror.history(|history| {
            history
                .unmerged()
                .filter(|(_, known)| is_alike(known))
                .map(|(number, _)| number)
                .collect()
        });
        for asked in 0..=MOST_WAITS {
            let mut candidates = repository.pulls_of_commit(commit).await?;
            if !candidates.iter().any(|pull| pull.was_merged_as(commit)) {
                for number in &alike {
                    candidates.extend(repository.pull(*number).await?);
                }
            }
            let may_trail = candidates
                .iter()
                .any(|pull| pull.state == "open" && alike.contains(&pull.number));
            // One commit can merge two pull requests with the same head.
            let merged = candidates
                .into_iter()
                .filter(|pull| pull.was_merged_as(commit))
                .max_by_key(|pull| alike.contains(&pull.number));
            if merged.is_some() || !may_trail || asked == MOST_WAITS {
                return Ok(merged);
            }
            tokio::time::sleep(self.shared.queue.first_retry * (1 << asked)).await;
        }
        Ok(None)
    }

    /// The account whose push brought `commit`, if it is among the last hundred.
    pub(super) async fn pusher_of(&self, commit: Oid) -> Result<Option<Account>> {
        let pushes = self
            .connect()
            .await?
            .repository
            .pushes(&self.name, &self.default_branch(), 1)
            .await?
            .unwrap_or_default();
        let line = &self.mirror.state.read().line;
        let position = line.position(commit);
        let push = pushes
            .iter()
            .find(|push| line.find(&push.before) < position && position <= line.find(&push.after));
        Ok(push
            .and_then(|push| push.actor.as_ref())
            .map(|actor| actor.account()))
    }
}
