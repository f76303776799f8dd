//! Walks the default branch's first parents, and records each governed commit as merged or
//! unapproved. The walk needs no webhook, so it also covers outages and direct pushes.

use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Site, security};
use crate::approval::{
    Account, Change, Governance, Outcome, Proposal, Role, Signed, Snapshot, Withdrawal, committee_endorsement,
};
use crate::git::Oid;
use crate::log::Draft;
use crate::record::{Event, PullHistory, Record};
use crate::registry;

/// How often GitHub is asked which pull request made a commit, while one that matches looks open.
const ASKS: u32 = 4;

impl Site {
    pub(super) fn landings_are_recorded(&self, base: Oid) -> bool {
        let (walked, state) = (*self.walked.lock(), self.mirror.state.read());
        walked
            .and_then(|walked| state.line.position(walked))
            .zip(state.line.position(base))
            .is_some_and(|(walked, base)| walked >= base)
    }

    pub(super) async fn record_landings(self: &Arc<Self>, base: Oid) -> Result<()> {
        let _walking = self.walking.lock().await;
        let site = self.clone();
        let commits = self.mirror.repo.blocking(move |_| site.unwalked(base)).await?;
        let mut drafts = Vec::new();
        for pair in commits.windows(2) {
            let (parent, commit) = (pair[0], pair[1]);
            let files = self.mirror.repo.blocking(move |repo| registry::between(repo, Some(parent), commit)).await?;
            if !files.is_empty() {
                let before = self.snapshot(parent).await?;
                let reviewed = self.mirror.repo.blocking(move |_| Ok((Proposal::review(&before, &files), before)));
                let (proposal, before) = reviewed.await?;
                drafts.extend(self.account_for(commit, base, &proposal, &before, &drafts).await?);
            }
        }
        if !drafts.is_empty() {
            self.append(drafts).await?;
        }
        if !self.landings_are_recorded(base) {
            *self.walked.lock() = Some(base);
        }
        Ok(())
    }

    /// The last commit that is accounted for, and those after it up to `base`.
    fn unwalked(&self, base: Oid) -> Result<Vec<Oid>> {
        let (walked, state) = (*self.walked.lock(), self.mirror.state.read());
        let recorded = state.log.history.accounted_for.as_ref().and_then(|commit| state.line.find(commit));
        let start = match recorded.max(walked.and_then(|walked| state.line.position(walked))) {
            Some(known) => known,
            None => registry::root_of_trust(&self.mirror.repo, &state.line)?
                .context("the default branch has no policy with a log key; run `countersign setup`")?,
        };
        let end = state.line.position(base).context("the default branch was rewritten")?;
        Ok(state.line.commits().get(start..=end).unwrap_or_default().to_vec())
    }

    async fn account_for(
        &self,
        commit: Oid,
        base: Oid,
        proposal: &Proposal,
        before: &Snapshot,
        earlier: &[Draft],
    ) -> Result<Vec<Draft>> {
        let (sha, recomputed) = (commit.to_string(), Outcome::of(proposal));
        let number = self.pull_behind(&sha, &proposal.change).await?;
        let mut known = self.mirror.history(|history| history.pull(number?).cloned()).unwrap_or_default();
        known.merged |= number.is_some() && earlier.iter().any(|draft| draft.record.pull_request == number);
        let mut events = self.late_withdrawals(number, &mut known).await?;

        let proof = number.ok_or("it was pushed without a pull request".to_owned()).and_then(|number| {
            let seating = known.prove(&self.name, number, &proposal.change, &before.governance)?;
            // Under other rules a higher tier is today's opinion, which the audit gives as a notice.
            let review = known.review.as_ref().filter(|review| review.rules == proposal.rules.digest());
            match review.and_then(|review| review.understates(seating.tier, &recomputed)) {
                Some((path, tier)) => {
                    Err(format!("merged into this base, {path} is Tier {tier}, which nobody signed for"))
                }
                None => Ok(seating),
            }
        });
        let signed_tier = known
            .review
            .as_ref()
            .filter(|review| review.outcome.change == proposal.change)
            .map(|review| review.outcome.tier());
        let subject = Record {
            pull_request: number,
            agents: recomputed.names(),
            tier: Some(
                proof
                    .as_ref()
                    .map_or(recomputed.tier().max(signed_tier.unwrap_or(recomputed.tier())), |seating| seating.tier),
            ),
            ..Record::new(&self.name, base.to_string(), Timestamp::now(), Event::Opened {})
        };
        let retired = proposal
            .reviews()
            .filter(|review| proof.is_ok() && review.involvement == Some(crate::review::Involvement::Retired));
        let retired: Vec<_> = retired
            .filter_map(|review| review.name.clone())
            .map(|name| Record {
                agents: vec![name],
                tier: None,
                ..subject.with(Event::Retired { commit: sha.clone() })
            })
            .collect();
        events.push(match proof {
            Ok(seating) => {
                let (statements, signers) =
                    seating.counted.iter().map(|approval| (approval.id(), approval.account.login.clone())).unzip();
                Event::Merged { commit: sha, statements, signers }
            }
            Err(cause) => Event::Unapproved {
                pushed_by: self.pusher_of(commit).await?,
                commit: sha,
                change: proposal.change.clone(),
                cause,
            },
        });
        Ok(events.into_iter().map(|event| subject.with(event)).chain(retired).map(Draft::from).collect())
    }

    /// Approvals that were dismissed before the merge, while no webhook told us.
    async fn late_withdrawals(&self, number: Option<u64>, known: &mut PullHistory) -> Result<Vec<Event>> {
        let Some(number) = number.filter(|_| !known.approvals.is_empty()) else { return Ok(Vec::new()) };
        let reviews = self.connect().await?.repository.reviews(number).await?;
        let withdrawals = Withdrawal::among(&reviews, &known.recorded).into_iter().map(Event::Withdrawn);
        Ok(withdrawals.filter(|event| known.take_in(event)).collect())
    }

    async fn pull_behind(&self, commit: &str, change: &Change) -> Result<Option<u64>> {
        let repository = &self.connect().await?.repository;
        let is_alike =
            |known: &PullHistory| known.review.as_ref().is_some_and(|review| review.outcome.change == *change);
        let alike: Vec<_> = self.mirror.history(|history| {
            history.unmerged().filter(|(_, known)| is_alike(known)).map(|(number, _)| number).collect()
        });
        for asks in 1..=ASKS {
            let mut candidates = repository.pulls_of_commit(commit).await?;
            for number in
                alike.iter().filter(|_| !candidates.iter().any(|pull| pull.was_merged_as(commit))).collect::<Vec<_>>()
            {
                candidates.extend(repository.pull(*number).await?);
            }
            // If two pull requests were merged by one commit, the approved one speaks for it only if GitHub says it was merged.
            let mut merged: Vec<_> =
                candidates.iter().filter(|pull| pull.was_merged_as(commit)).map(|pull| pull.number).collect();
            merged.sort_by_key(|number| !alike.contains(number));
            if !merged.is_empty()
                || asks == ASKS
                || candidates.iter().all(|pull| pull.state != "open" || !alike.contains(&pull.number))
            {
                return Ok(merged.first().copied());
            }
            tokio::time::sleep(self.shared.queue.first_retry * asks).await;
        }
        Ok(None)
    }

    /// The account behind the first push that brought `commit`, if it is among the last hundred.
    async fn pusher_of(&self, commit: Oid) -> Result<Option<Account>> {
        let pushes =
            self.connect().await?.repository.pushes(&self.name, &self.default_branch(), 1).await?.unwrap_or_default();
        let line = &self.mirror.state.read().line;
        let position = line.position(commit);
        let push = pushes.iter().find(|push| line.find(&push.before) < position && position <= line.find(&push.after));
        Ok(push.and_then(|push| push.actor.as_ref()).map(|actor| actor.account()))
    }

    /// Records the committee's outcomes for unapproved commits, which it signs in comments on them.
    pub(super) async fn hear_committee(self: &Arc<Self>, base: Oid) -> Result<()> {
        let repository = &self.connect().await?.repository;
        for (commit, unapproved) in self.mirror.history(|history| history.unapproved.clone()) {
            let mut comments = repository.commit_comments(&commit).await?;
            comments.retain(|comment| Signed::find(&comment.body).is_some());
            if comments.is_empty() {
                continue;
            }
            let id = commit.parse()?;
            let before: Arc<Governance> = self
                .mirror
                .repo
                .blocking(move |repo| {
                    registry::governance_at(repo, *repo.parents(id)?.first().context("the commit has no parent")?)
                })
                .await?;
            let teams = repository
                .teams(before.policy().iter().flat_map(|policy| policy.teams(Role::Committee)).cloned().collect())
                .await?;
            let mut drafts = Vec::new();
            for comment in comments {
                let judged = committee_endorsement(&comment, &self.name, &commit, unapproved.change, &before, &teams);
                let is_pusher =
                    |account: &Account| unapproved.pushed_by.as_ref().is_some_and(|pusher| pusher.id == account.id);
                match judged.and_then(|outcome| {
                    if is_pusher(&outcome.account) { Err(crate::approval::Ground::Contributed) } else { Ok(outcome) }
                }) {
                    Ok(outcome) => drafts.push(Record {
                        agents: unapproved.agents.clone(),
                        ..Record::new(&self.name, base.to_string(), Timestamp::now(), Event::Committee(outcome.into()))
                    }),
                    Err(ground) if self.is_first(&(&commit, comment.id, &ground)) => {
                        security::denied(&self.name, None, comment.account.as_ref(), &ground)
                    }
                    Err(_) => {}
                }
            }
            drafts.dedup_by_key(|record| record.signed().map(|signed| signed.statement.id()));
            drafts.retain(|record| self.mirror.history(|history| history.is_news(record)));
            if !drafts.is_empty() {
                self.append(drafts.into_iter().map(Draft::from).collect()).await?;
            }
        }
        Ok(())
    }
}
