//! The objections, refusals and raises that follow a change into any pull request.

use serde::{Deserialize, Serialize};

use crate::approval::{
    Endorsement, Footprint, Holds, Objection, Target, Withdrawal, WithdrawalCause,
};
use crate::review::SignerRaise;

/// All that people have said against changes that are not merged with their consent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Held {
    pub objections: Vec<Objection>,
    refusals: Vec<(Endorsement, Footprint)>,
    raises: Vec<HeldRaise>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct HeldRaise {
    agent: String,
    raise: SignerRaise,
    footprint: Footprint,
}

impl Held {
    /// Whether nothing is held against any change.
    pub(super) fn is_empty(&self) -> bool {
        self.objections.is_empty() && self.refusals.is_empty() && self.raises.is_empty()
    }

    /// What bears on pull request `number`, whose change has this `footprint`.
    pub(super) fn against(&self, number: u64, footprint: &Footprint) -> Holds {
        let mut holds = Holds::default();
        for objection in &self.objections {
            if objection.pull_request == number || objection.footprint.overlaps(footprint) {
                holds.objections.push(objection.clone());
            }
        }
        // A refusal is of one design, so a change that does something else is not refused.
        for (refusal, refused) in &self.refusals {
            if refused.is_repeated_in(footprint) {
                holds.refusals.push(refusal.clone());
            }
        }
        for held in &self.raises {
            if held.raise.pull_request == number || held.footprint.overlaps(footprint) {
                let known = holds
                    .raises
                    .entry(held.agent.clone())
                    .or_insert_with(|| held.raise.clone());
                if held.raise.tier > known.tier {
                    *known = held.raise.clone();
                }
            }
        }
        holds
    }

    /// Holds a signer's raise of `agents` against the change with this `footprint`.
    pub(super) fn add_raise(
        &mut self,
        raise: &SignerRaise,
        agents: Vec<String>,
        footprint: &Footprint,
    ) {
        self.raises.retain(|held| held.raise.review != raise.review);
        for agent in agents {
            self.raises.push(HeldRaise {
                agent,
                raise: raise.clone(),
                footprint: footprint.clone(),
            });
        }
    }

    /// Holds a refusal against the change with this `footprint`.
    pub(super) fn add_refusal(&mut self, refusal: &Endorsement, footprint: &Footprint) {
        self.refusals.push((refusal.clone(), footprint.clone()));
    }

    /// Forgets the refusals of a commit on which the committee has ruled again.
    pub(super) fn remove_refusals(&mut self, commit: &Target) {
        self.refusals
            .retain(|(refusal, _)| refusal.statement().target != *commit);
    }

    /// A raise that was never merged goes if its signer dismisses the approval that made it.
    pub(super) fn withdraw_raise(&mut self, approval: &Withdrawal) {
        if approval.cause == WithdrawalCause::Dismissed && approval.is_authors_own() {
            self.raises
                .retain(|held| held.raise.review != approval.review);
        }
    }

    /// Lets go of what pull request `number` has merged, with all its signatures and nothing held
    /// against it.
    pub(super) fn release(&mut self, number: u64, merged: &Footprint) {
        for objection in &mut self.objections {
            objection.footprint.remove(merged);
        }
        for (_, refused) in &mut self.refusals {
            refused.remove(merged);
        }
        for held in &mut self.raises {
            held.footprint.remove(merged);
        }
        self.objections
            .retain(|objection| objection.pull_request != number);
        self.refusals.retain(|(_, refused)| !refused.0.is_empty());
        self.raises.retain(|held| held.raise.pull_request != number);
    }
}
