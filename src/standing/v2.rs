//! Today's requirements: whoever answers for an agent signs for each new risk to it.

use std::collections::BTreeSet;

use super::agent::rule_alarms;
use super::memory::ReviewMemory;
use super::verdict::{require_complete, review_of, signable_review};
use super::{PullMemory, Registry, Verdict};
use crate::approval::{
    AgentOutcome, Approvals, Change, FileChange, Governance, Outcome, Proposal, Raises, Terms,
};
use crate::record::LastReview;
use crate::rules::ProfileIndex;

/// Reviews a change again, by the rules and the raises that `recorded` was made with.
pub(super) fn review_again(
    registry: &Registry,
    profiles: &ProfileIndex,
    governance: &Governance,
    files: &[FileChange],
    recorded: &LastReview,
) -> Proposal {
    let memory = ReviewMemory {
        registry,
        review: recorded,
    };
    Proposal::review_agents(
        profiles,
        files,
        Terms {
            edition: recorded.edition,
            memory: &memory,
            ..Terms::rules_only(governance)
        },
    )
}

/// Judges a commit that changes `files`, from pull request `number` if from any.
pub(super) fn judge(
    registry: &Registry,
    profiles: &ProfileIndex,
    files: &[FileChange],
    number: Option<u64>,
) -> Verdict {
    let governance = &registry.trust.branch;
    let review = review_of(&registry.history, number, &Change::of(files)).cloned();
    let proposal = match &review {
        Some(recorded) => review_again(registry, profiles, governance, files, recorded),
        None => {
            let memory = PullMemory { registry, number };
            Proposal::review_agents(
                profiles,
                files,
                Terms {
                    edition: registry.edition,
                    memory: &memory,
                    ..Terms::rules_only(governance)
                },
            )
        }
    };
    let outcome = Outcome::of(&proposal);
    let (mut approvals, mut raises) = (
        Err("it was pushed without a pull request".into()),
        Raises::new(),
    );
    if let Some(number) = number {
        approvals = prove(
            registry,
            governance,
            number,
            (&proposal, &outcome),
            &mut raises,
        );
    }
    Verdict {
        proposal,
        outcome,
        review,
        approvals,
        raises,
    }
}

fn prove(
    registry: &Registry,
    governance: &Governance,
    number: u64,
    (proposal, recomputed): (&Proposal, &Outcome),
    raises: &mut Raises,
) -> Result<Approvals, String> {
    let (pull, review) = signable_review(&registry.history, number, &proposal.change)?;
    let signed = as_signed(&review.outcome, recomputed);
    let (valid, fault) = pull.valid_approvals(&registry.repository, number, &signed, governance);
    let approvals = Approvals::new(&signed, governance, valid, Raises::new());
    raises.clone_from(&approvals.raises);
    if let Some(objection) = pull.objections.first() {
        return Err(format!("{} had requested changes", objection.account.login));
    }
    require_complete(&approvals, fault)?;
    check_risks(proposal, &signed, &approvals)?;
    Ok(approvals)
}

/// The tiers and alarms that people signed, with who must sign worked out afresh: the review
/// digest does not hold that, so the log's word for it is not taken.
pub(super) fn as_signed(recorded: &Outcome, recomputed: &Outcome) -> Outcome {
    let mut agents = BTreeSet::new();
    for signed in &recorded.agents {
        agents.insert(match recomputed.agent(&signed.name) {
            Some(own) if !own.paths.is_empty() => AgentOutcome {
                tier: signed.tier,
                alarms: signed.alarms.clone(),
                ..own.clone()
            },
            _ => signed.clone(),
        });
    }
    Outcome::new(recorded.change.clone(), agents)
}

/// Fails if running the review again finds a risk that was not put to an agent's signers.
pub(super) fn check_risks(
    proposal: &Proposal,
    signed: &Outcome,
    approvals: &Approvals,
) -> Result<(), String> {
    for review in proposal.reviews().filter(|review| review.needs_signing()) {
        let path = &review.path;
        let (Some(name), Some(mut tier)) = (&review.name, review.tier.highest) else {
            return Err(format!("the rules cannot judge {path}"));
        };
        if approvals.lowered.contains(name) {
            tier = review.tier_if_lowered.unwrap_or(tier);
        }
        let agent = signed.agent(name);
        if agent.and_then(|agent| approvals.tier_of(agent)) < Some(tier) {
            return Err(format!(
                "by the rules, {path} is Tier {tier}, which nobody signed for"
            ));
        }
        for identity in rule_alarms(review).keys() {
            if !agent.is_some_and(|agent| agent.alarms.contains(identity)) {
                return Err(format!(
                    "by the rules, {path} has the alarm {identity}, which nobody signed for"
                ));
            }
        }
    }
    Ok(())
}
