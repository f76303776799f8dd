//! What a judgement adds to the log.

use super::judgement::Judgement;
use crate::approval::{ReviewState, Withdrawal};
use crate::log::Draft;
use crate::record::{Event, Record, Reviewed};
use crate::report::{evidence_pack, pack_path};

/// The records that `judgement` calls for and the log lacks, in the order that they happened.
pub(super) fn pending_records(judgement: &Judgement) -> Vec<Draft> {
    let Judgement {
        facts,
        outcome,
        tally,
        ..
    } = judgement;
    if outcome.change.0.is_empty() {
        return Vec::new();
    }
    let number = facts.pull.number;
    let subject = Record {
        pull_request: Some(number),
        agents: outcome.names(),
        tier: facts.proposal.is_sound().then_some(tally.approvals.tier),
        ..Record::new(
            &facts.repository,
            facts.base.clone(),
            facts.now,
            Event::Opened {},
        )
    };
    let records = events(judgement)
        .into_iter()
        .map(|event| subject.with(event));
    let mut drafts = Vec::new();
    for record in facts.registry.history.news_among(records) {
        let is_referral = matches!(record.event, Event::Referred { .. });
        let pack =
            is_referral.then(|| evidence_pack(&facts.repository, number, &facts.proposal, outcome));
        drafts.push(Draft { record, pack });
    }
    drafts
}

fn events(judgement: &Judgement) -> Vec<Event> {
    let Judgement {
        facts,
        outcome,
        tally,
        ..
    } = judgement;
    let mut events = Vec::new();
    if judgement.is_settled() {
        let author = facts.pull.user.as_ref().map(|user| user.account());
        let reviewed = Reviewed::new(
            &facts.proposal,
            facts.pull.head.sha.clone(),
            author,
            judgement.is_signable(),
        );
        events.push(Event::Reviewed(reviewed.into()));
    }
    events.extend(tally.withdrawals.iter().cloned().map(Event::Withdrawn));
    for known in facts
        .registry
        .history
        .pull(facts.pull.number)
        .iter()
        .flat_map(|pull| &pull.objections)
    {
        // A list that lacks the objection altogether is only out of date.
        let is_listed = facts
            .reviews
            .iter()
            .any(|review| review.id == known.review && review.state != ReviewState::Pending);
        if is_listed
            && tally
                .objections
                .iter()
                .all(|now| now.review != known.review)
        {
            events.push(Event::Withdrawn(Withdrawal {
                review: known.review,
                account: known.account.clone(),
                statement: None,
            }));
        }
    }
    events.extend(
        tally
            .objections
            .iter()
            .map(|objection| Event::Rejected(objection.clone().into())),
    );
    if !judgement.is_settled() {
        return events;
    }
    events.extend(tally.denials.iter().cloned().map(Event::Denied));
    events.extend(
        tally
            .approvals
            .counted
            .iter()
            .map(|approval| Event::Approved(approval.clone().into())),
    );
    if judgement.goes_to_committee() {
        events.push(Event::Referred {
            pack: pack_path(facts.pull.number, outcome),
        });
    }
    events.extend(
        tally
            .committee
            .iter()
            .map(|ruling| Event::Committee(ruling.clone().into())),
    );
    events
}
