//! How the log's events start and end what is held against a change.

use std::sync::Arc;

use super::{Event, History};
use crate::approval::{Change, Decision, Endorsement, Footprint, Holds, Objection, raise_by};

impl History {
    /// The objections that were made on pull request `number` and still stand.
    pub fn objections_made_on(&self, number: u64) -> Vec<&Objection> {
        self.held
            .objections
            .iter()
            .filter(|objection| objection.pull_request == number)
            .collect()
    }

    /// What is held against pull request `number`, which makes `change`. Its `footprint` is worked
    /// out only if anything is held at all.
    pub fn holds_on(
        &self,
        number: u64,
        change: &Change,
        footprint: impl FnOnce() -> Footprint,
    ) -> Holds {
        if self.held.is_empty() || change.0.is_empty() {
            return Holds::default();
        }
        let mut holds = self.held.against(number, &footprint());
        if let Some(pull) = self.pull(number) {
            let change = change.digest();
            holds
                .objections
                .retain(|objection| pull.lifted.get(&objection.review) != Some(&change));
        }
        holds
    }

    /// Takes in the committee's valid ruling on a commit with this `footprint`.
    pub fn rule_on_commit(&mut self, ruling: &Endorsement, footprint: &Footprint) {
        let held = Arc::make_mut(&mut self.held);
        held.remove_refusals(&ruling.statement().target);
        if ruling.statement().decision == Decision::Reject {
            held.add_refusal(ruling, footprint);
        }
    }

    /// The standing objection that a review made.
    pub(super) fn objection(&self, review: u64) -> Option<&Objection> {
        self.held
            .objections
            .iter()
            .find(|objection| objection.review == review)
    }

    /// Starts or ends what an event on pull request `number` holds against its change.
    pub(super) fn hold(&mut self, number: u64, event: &Event) {
        let pull = self.unmerged.get(&number);
        let review = pull.and_then(|pull| pull.review.clone());
        match (event, review) {
            (Event::Rejected(objection), review) => {
                let mut objection = Objection {
                    pull_request: number,
                    ..Objection::clone(objection)
                };
                if let (Some(review), true) = (review, objection.footprint.0.is_empty()) {
                    objection.footprint.clone_from(&review.footprint);
                }
                Arc::make_mut(&mut self.held).objections.push(objection);
            }
            (Event::Withdrawn(approval), _) if approval.statement.is_some() => {
                Arc::make_mut(&mut self.held).withdraw_raise(approval)
            }
            (Event::Withdrawn(lifted), _) => self.end_objection(number, lifted.review),
            // The record is only the service's word, so the log must also hold the signed one.
            (Event::Overruled(overruled), _) => {
                if let (Some(objection), Some(pull)) = (self.objection(overruled.review), pull)
                    && pull
                        .approvals
                        .iter()
                        .any(|approval| objection.is_named_in(approval))
                {
                    self.end_objection(number, overruled.review);
                }
            }
            (Event::Approved(approval), Some(review)) => {
                if let Some((raise, agents)) = raise_by(approval, &review.outcome) {
                    Arc::make_mut(&mut self.held).add_raise(&raise, agents, &review.footprint);
                }
            }
            (Event::Committee(ruling), Some(review))
                if ruling.statement().decision == Decision::Reject =>
            {
                Arc::make_mut(&mut self.held).add_refusal(ruling, &review.footprint)
            }
            // An exception that stops counting can count again, and is then recorded again.
            (Event::Denied(denial), _) => {
                if let Some(exception) = pull.and_then(|pull| pull.exception_in(denial.review)) {
                    self.rulings.remove(&exception.id());
                }
            }
            _ => {}
        }
    }

    /// Where it was made, an objection ends altogether. Elsewhere it ends for the present change alone.
    fn end_objection(&mut self, number: u64, review: u64) {
        if self
            .objection(review)
            .is_some_and(|objection| objection.pull_request == number)
        {
            Arc::make_mut(&mut self.held)
                .objections
                .retain(|objection| objection.review != review);
        } else if let Some(pull) = self.unmerged.get_mut(&number)
            && let Some(last) = &pull.review
        {
            let change = last.outcome.change.digest();
            Arc::make_mut(pull).lifted.insert(review, change);
        }
    }
}
