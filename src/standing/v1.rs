//! Version 1's requirements, and what a commit under them does to its agents.

use super::agent::{Basis, Exposure};
use super::verdict::{require_complete, review_of, signable_review};
use super::{GovernedCommit, Registry, Verdict};
use crate::approval::{Approvals, Outcome, Proposal, Snapshot};
use crate::review::{Affected, Involvement};
use crate::rules::{RuleSet, Tier};

/// Judges `commit`, which came from pull request `number` if from any.
pub(super) fn judge(
    registry: &Registry,
    before: &Snapshot,
    commit: &GovernedCommit,
    number: Option<u64>,
) -> Verdict {
    let proposal = Proposal::review(before, &commit.files);
    let outcome = Outcome::of(&proposal);
    Verdict {
        review: review_of(&registry.history, number, &proposal.change).cloned(),
        approvals: prove(registry, before, number, &outcome),
        proposal,
        outcome,
    }
}

fn prove(
    registry: &Registry,
    before: &Snapshot,
    number: Option<u64>,
    recomputed: &Outcome,
) -> Result<Approvals, String> {
    let number = number.ok_or("it was pushed without a pull request")?;
    let (pull, review) = signable_review(&registry.history, number, &recomputed.change)?;
    if let Some(objection) = pull.objections.first() {
        return Err(format!("{} had requested changes", objection.account.login));
    }
    let (valid, fault) = pull.valid_approvals(
        &registry.repository,
        number,
        &review.outcome,
        &before.governance,
    );
    let approvals = Approvals::new(&review.outcome, &before.governance, valid);
    require_complete(&approvals, fault)?;
    if review.built_in_rules == RuleSet::built_in().digest()
        && let Some((path, tier)) = review.outcome.understates(approvals.tier, recomputed)
    {
        return Err(format!(
            "by the rules, {path} is Tier {tier}, which nobody signed for"
        ));
    }
    Ok(approvals)
}

/// Changes how the agents in a commit stand. `basis` is its signatures, or the bypass that it is.
pub(super) fn apply(
    registry: &mut Registry,
    commit: &str,
    number: Option<u64>,
    verdict: &Verdict,
    basis: &Basis,
) {
    // A signer's raise binds the next edit even if the commit went round the gate.
    let mut raised = None;
    if let (Some(pull), Some(review)) = (
        number.and_then(|number| registry.history.pull(number)),
        &verdict.review,
    ) {
        let signed = pull
            .approvals
            .iter()
            .filter_map(|approval| approval.statement().tier());
        raised = signed.max().filter(|tier| *tier > review.outcome.tier());
    }
    for affected in &verdict.proposal.agents {
        let Some(name) = affected.name() else {
            continue;
        };
        let tier = tier_after(name, affected, verdict);
        let is_neighbour = affected.review.involvement == Some(Involvement::Raised);
        if affected.review.involvement == Some(Involvement::Worsened) {
            continue;
        }
        let agent = registry.agent_at(name, &affected.subject);
        match (basis, &verdict.approvals) {
            (Basis::Bypass(bypass), _) if is_neighbour => agent.exposures.push(Exposure {
                bypass: *bypass,
                tier,
            }),
            // Signing for a neighbour's change approves a higher tier, never content that nobody reviewed.
            _ if is_neighbour
                && (tier.is_none()
                    || !matches!(agent.basis, Basis::Signed(_))
                    || !agent.exposures.is_empty()) => {}
            _ => {
                agent.is_retired = affected.review.involvement == Some(Involvement::Retired);
                agent.tier = tier;
                agent.basis = basis.clone();
                agent.exposures.clear();
                agent.commit = commit.into();
                agent.pull_request = number;
            }
        }
        agent.prior.tier = match verdict.approvals {
            Ok(_) => tier,
            Err(_) => agent.prior.tier.max(tier).max(raised),
        };
        let reviewed = verdict
            .review
            .as_ref()
            .and_then(|review| review.agents.get(name));
        if let (Basis::Signed(signatures), Some(reviewed), Some(number)) = (basis, reviewed, number)
        {
            agent.accept(&reviewed.findings, &signatures.acceptance(number));
        }
    }
}

/// An approved agent has the tier that was signed; any other the highest that is known.
fn tier_after(name: &str, affected: &Affected, verdict: &Verdict) -> Option<Tier> {
    let outcome = verdict.review.as_ref().map(|review| &review.outcome);
    let signed = outcome.and_then(|outcome| outcome.agent(name)?.tier);
    match (&verdict.approvals, outcome) {
        (Ok(approvals), Some(outcome)) if approvals.tier > outcome.tier() => {
            signed.and(Some(approvals.tier))
        }
        (Ok(_), _) => signed,
        (Err(_), _) => affected.review.tier.highest.max(signed),
    }
}
