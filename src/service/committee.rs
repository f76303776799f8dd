//! Records the committee's outcomes for unapproved commits, which it signs in comments on them.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::{RepoService, security};
use crate::approval::{DenialReason, Endorsement, Role, Signed, committee_endorsement};
use crate::git::Oid;
use crate::log::Draft;
use crate::record::{Event, Record, Unapproved};
use crate::registry;

impl RepoService {
    pub(super) async fn record_rulings(self: &Arc<Self>, base: Oid) -> Result<()> {
        for (commit, bypass) in self.mirror.history(|history| history.unapproved.clone()) {
            let record = |outcome: Endorsement| Record {
                agents: bypass.agents.clone(),
                ..Record::new(
                    &self.name,
                    base.to_string(),
                    Timestamp::now(),
                    Event::Committee(outcome.into()),
                )
            };
            let outcomes = self.new_outcomes(&commit, &bypass).await?;
            if !outcomes.is_empty() {
                self.append(
                    outcomes
                        .into_iter()
                        .unique_by(Endorsement::id)
                        .map(record)
                        .map(Draft::from)
                        .collect(),
                )
                .await?;
            }
        }
        Ok(())
    }

    async fn new_outcomes(&self, commit: &str, bypass: &Unapproved) -> Result<Vec<Endorsement>> {
        let (repository, id) = (&self.connect().await?.repository, commit.parse()?);
        let mut comments = repository.commit_comments(commit).await?;
        let is_new = |signed: Signed| {
            !self
                .mirror
                .history(|history| history.has_heard(signed.id()))
        };
        comments.retain(|comment| {
            Signed::find(&comment.body).is_some_and(|found| found.map_or(true, is_new))
        });
        if comments.is_empty() {
            return Ok(Vec::new());
        }
        let before = self
            .mirror
            .repo
            .blocking(move |repo| registry::committee_before(repo, id))
            .await?;
        let committee = before.teams_of(&[Role::Committee]);
        // GitHub may not have named the pusher yet when the commit was recorded.
        let (teams, pusher) = tokio::try_join!(repository.teams(committee), self.pusher_of(id))?;
        let had_a_hand = |id: u64| {
            bypass.had_a_hand.contains(&id) || pusher.as_ref().is_some_and(|pusher| pusher.id == id)
        };
        let outcomes = comments.iter().filter_map(|comment| {
            let ground = match committee_endorsement(
                comment,
                &self.name,
                commit,
                bypass.change,
                &before,
                &teams,
            ) {
                Ok(outcome) if !had_a_hand(outcome.account.id) => return Some(outcome),
                judged => judged.err().unwrap_or(DenialReason::Contributed),
            };
            if self.is_first(&(commit, comment.id, &ground)) {
                security::denied(&self.name, None, comment.account.as_ref(), &ground);
            }
            None
        });
        Ok(outcomes.collect())
    }
}
