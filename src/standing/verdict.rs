//! Whether a commit had its signatures.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::approval::{Approvals, Change, Governance, Outcome, Proposal, Raises, least_tier};
use crate::record::{History, LastReview, PullHistory, ReviewedAgent};
use crate::review::Affected;
use crate::rules::Tier;

/// A governed commit, reviewed again and held against what the log says was signed.
pub struct Verdict {
    pub proposal: Proposal,
    /// What the review comes to when it is run again.
    pub outcome: Outcome,
    /// The recorded review of exactly this change, if there is one.
    pub review: Option<Arc<LastReview>>,
    /// The approvals that justify the commit, or why none do.
    pub approvals: Result<Approvals, String>,
    /// The raises that signers made on it, which hold even if it went round the gate.
    pub raises: Raises,
    /// The governance that judged it.
    pub governance: Arc<Governance>,
    pub(super) partial: Option<PartialApprovals>,
}

/// In a Tier 4 change, the paths that were signed for as usual, and by whom.
pub(super) struct PartialApprovals {
    pub approvals: Approvals,
    pub paths: BTreeSet<String>,
}

impl Verdict {
    /// The approvals of all of it, or else of a part.
    pub(super) fn any_approvals(&self) -> Option<&Approvals> {
        let partial = self.partial.as_ref().map(|partial| &partial.approvals);
        self.approvals.as_ref().ok().or(partial)
    }

    /// Whether `path` was signed for, in a change that as a whole was not.
    pub(super) fn is_signed_in_part(&self, path: &str) -> bool {
        self.partial
            .as_ref()
            .is_some_and(|partial| partial.paths.contains(path))
    }

    /// The approvals of one agent, in a change that as a whole was not signed for.
    pub(super) fn partial_approvals_of(&self, agent: &Affected) -> Option<&Approvals> {
        let is_signed = self.is_signed_in_part(&agent.review.path)
            && agent
                .previous
                .iter()
                .all(|old| self.is_signed_in_part(&old.path));
        if is_signed {
            self.any_approvals()
        } else {
            None
        }
    }

    /// What the recorded review found in an agent, without any alarm that the signed digest lacks.
    pub(super) fn reviewed(&self, name: &str) -> Option<ReviewedAgent> {
        let review = self.review.as_ref()?;
        let (mut agent, signed) = (
            review.agents.get(name)?.clone(),
            review.outcome.agent(name)?,
        );
        agent
            .alarms
            .retain(|identity, _| signed.alarms.contains(identity));
        Some(agent)
    }

    /// The tier that the recorded review gives an agent.
    pub(super) fn recorded_tier(&self, name: &str) -> Option<Tier> {
        self.review.as_ref()?.outcome.agent(name)?.tier
    }

    /// The tier that was signed for, or else the highest that the commit is known to need.
    pub fn tier(&self) -> Tier {
        match (&self.approvals, &self.review) {
            (Ok(approvals), _) => approvals.tier,
            (Err(_), Some(review)) => review.outcome.tier().max(self.outcome.tier()),
            (Err(_), None) => self.outcome.tier(),
        }
    }
}

/// Pull request `number` and its recorded review, if that is a complete review of `change`.
pub(super) fn signable_review<'a>(
    history: &'a History,
    number: u64,
    change: &Change,
) -> Result<(&'a PullHistory, &'a LastReview), String> {
    if history.is_merged(number) {
        return Err("its pull request's approvals were used by an earlier commit".into());
    }
    let (Some(pull), Some(review)) = (
        history.pull(number),
        review_of(history, Some(number), change),
    ) else {
        return Err("no recorded review is of exactly this content".into());
    };
    let needs = &review.outcome.needs;
    let covers_every_path = change
        .0
        .iter()
        .all(|changed| needs.get(&changed.path) >= Some(&least_tier(&changed.path)));
    if !review.signable || !covers_every_path {
        return Err("its review was incomplete or had errors".into());
    }
    Ok((pull, review))
}

/// The latest review of pull request `number`, if it is of exactly `change`.
pub(super) fn review_of<'a>(
    history: &'a History,
    number: Option<u64>,
    change: &Change,
) -> Option<&'a Arc<LastReview>> {
    let review = history.pull(number?)?.review.as_ref()?;
    (review.outcome.change == *change).then_some(review)
}

/// Fails unless `approvals` are all that the change needs. `fault` says why another did not count.
pub(super) fn require_complete(approvals: &Approvals, fault: Option<String>) -> Result<(), String> {
    if approvals.tier == Tier::Four {
        return Err("it is Tier 4".into());
    }
    match (approvals.open.first(), fault) {
        (None, _) => Ok(()),
        (Some(open), None) => Err(format!("{} had not signed", open.role.title())),
        (Some(open), Some(fault)) => Err(format!("{} had not signed; {fault}", open.role.title())),
    }
}
