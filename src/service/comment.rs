//! Everything on a pull request but the check: the comment, review requests, the label and hints.

use anyhow::Result;

use super::RepoService;
use super::gather::Judged;
use crate::approval::{DenialReason, GateState, PullReview, Role};
use crate::github::{Repository, status_of};
use crate::report::{self, Comment};

const TIER_FOUR_LABEL: &str = "tier-4";
/// GitHub takes no more teams in one request.
const MOST_TEAMS: usize = 15;

impl RepoService {
    pub(super) async fn comment(&self, judged: &Judged) -> Result<()> {
        if !judged.is_settled() {
            return Ok(());
        }
        let connected = self.connect().await?;
        let (repository, number) = (&connected.repository, judged.pull.number);
        let is_ours = |review: &&PullReview| {
            review
                .account
                .as_ref()
                .is_some_and(|account| account.bot && account.login == connected.bot)
        };
        let ours: Vec<_> = judged.reviews.iter().filter(is_ours).collect();
        let mut results: Vec<_> = ours
            .iter()
            .filter(|review| report::is_result(&review.body))
            .collect();

        if !judged.outcome.change.0.is_empty() {
            let comment = self.render(judged, |view| view.comment());
            match results.pop_if(|latest| report::is_same_result(&latest.body, &comment.body)) {
                Some(current) if current.body.trim() == comment.body.trim() => {}
                Some(current) => {
                    repository
                        .edit_review(number, current.id, &comment.body)
                        .await?
                }
                None => post(repository, judged, &comment).await?,
            }
        }
        for earlier in results {
            repository
                .edit_review(number, earlier.id, report::superseded())
                .await?;
        }
        self.call_on_teams(repository, judged).await?;
        tell_those_who_did_not_sign(repository, judged, &ours).await
    }

    async fn call_on_teams(&self, repository: &Repository, judged: &Judged) -> Result<()> {
        let Judged {
            pull,
            tally,
            outcome,
            ..
        } = judged;
        let teams: Vec<_> = match judged.state {
            GateState::AwaitingSignatures => tally
                .approvals
                .next()
                .flat_map(|requirement| &requirement.teams)
                .collect(),
            _ if judged.goes_to_committee() && tally.committee.is_empty() => {
                judged.governance.teams_in(Role::Committee).iter().collect()
            }
            _ => Vec::new(),
        };
        if judged.goes_to_committee()
            && pull
                .labels
                .iter()
                .all(|label| label.name != TIER_FOUR_LABEL)
        {
            repository.add_label(pull.number, TIER_FOUR_LABEL).await?;
        }
        let mut slugs: Vec<_> = teams.iter().map(|team| team.parts().1).collect();
        slugs.sort_unstable();
        slugs.dedup();
        // GitHub clears a team's request when any member comments, which is no reason to ask again.
        let request = crate::crypto::Digest::of_json(&(
            pull.number,
            outcome.change.digest(),
            outcome.digest(),
            &slugs,
            tally.withdrawals.len(),
        ));
        slugs.retain(|slug| {
            pull.requested_teams
                .iter()
                .flatten()
                .all(|requested| requested.slug != *slug)
        });
        slugs.truncate(MOST_TEAMS);
        if !slugs.is_empty() && !self.done.lock().contains(&request) {
            match repository.request_teams(pull.number, &slugs).await {
                Err(error) if status_of(&error) == Some(422) => {
                    tracing::warn!(repository = self.name, %error, "a team cannot be asked to review")
                }
                requested => requested?,
            }
            self.done.lock().insert(request);
        }
        Ok(())
    }
}

/// If GitHub refuses the inline comments, the body still says everything.
async fn post(repository: &Repository, judged: &Judged, comment: &Comment) -> Result<()> {
    match repository
        .submit_review(&judged.pull, "COMMENT", &comment.body, &comment.inline)
        .await
    {
        Err(error) if status_of(&error) == Some(422) && !comment.inline.is_empty() => {
            repository
                .submit_review(&judged.pull, "COMMENT", &comment.body, &[])
                .await
        }
        posted => posted,
    }
}

/// An edit to the comment notifies nobody, so an approver who pressed Approve gets a comment of their own.
async fn tell_those_who_did_not_sign(
    repository: &Repository,
    judged: &Judged,
    ours: &[&PullReview],
) -> Result<()> {
    let teams = judged
        .tally
        .approvals
        .open
        .iter()
        .flat_map(|requirement| &requirement.teams);
    let awaited: Vec<_> = teams
        .filter_map(|team| judged.teams.get(team))
        .flatten()
        .collect();
    let pressed = |id: u64| {
        judged.tally.denials.iter().any(|denial| {
            denial.ground == DenialReason::Unsigned
                && denial
                    .account
                    .as_ref()
                    .is_some_and(|account| account.id == id)
        })
    };
    let has_signed = |id: u64| {
        judged
            .tally
            .approvals
            .counted
            .iter()
            .any(|approval| approval.account.id == id)
    };
    let unsigned = awaited.into_iter().filter(|member| {
        judged.state == GateState::AwaitingSignatures
            && pressed(member.id)
            && !has_signed(member.id)
    });
    let mut hints: std::collections::BTreeSet<_> = unsigned
        .map(|member| {
            report::unsigned_hint(member, judged.pull.number, judged.outcome.has_alarms())
        })
        .collect();
    hints.retain(|hint| {
        ours.iter()
            .all(|review| !report::is_same_result(&review.body, hint))
    });
    for hint in &hints {
        repository
            .submit_review(&judged.pull, "COMMENT", hint, &[])
            .await?;
    }
    Ok(())
}
