//! What a judgement adds to the log.

use jiff::Timestamp;

use super::gather::Judged;
use crate::approval::{ReviewState, Withdrawal};
use crate::log::Draft;
use crate::record::{Event, History, Record, Reviewed};
use crate::report::{evidence_pack, pack_path};

/// The records that `judged` calls for and `history` lacks, in the order that they happened.
pub(super) fn news(repository: &str, judged: &Judged, history: &History) -> Vec<Draft> {
    let Judged {
        pull,
        proposal,
        outcome,
        tally,
        reviews,
        ..
    } = judged;
    if outcome.change.0.is_empty() {
        return Vec::new();
    }
    let standing_objections = history
        .pull(pull.number)
        .into_iter()
        .flat_map(|known| &known.objections);
    // A list that lacks the objection altogether is only out of date.
    let is_listed = |id: u64| {
        reviews
            .iter()
            .any(|review| review.id == id && review.state != ReviewState::Pending)
    };
    let ended = standing_objections.filter(|known| {
        is_listed(known.review)
            && tally
                .objections
                .iter()
                .all(|now| now.review != known.review)
    });
    let ended = ended.map(|objection| Withdrawal {
        review: objection.review,
        account: objection.account.clone(),
        statement: None,
    });

    let mut events = Vec::new();
    if judged.is_settled() {
        let author = pull.user.as_ref().map(|user| user.account());
        events.push(Event::Reviewed(
            Reviewed::new(
                proposal,
                pull.head.sha.clone(),
                author,
                judged.is_signable(),
            )
            .into(),
        ));
    }
    events.extend(
        tally
            .withdrawals
            .iter()
            .cloned()
            .chain(ended)
            .map(Event::Withdrawn),
    );
    events.extend(
        tally
            .objections
            .iter()
            .map(|objection| Event::Rejected(objection.clone().into())),
    );
    if judged.is_settled() {
        events.extend(tally.denials.iter().cloned().map(Event::Denied));
        events.extend(
            tally
                .approvals
                .counted
                .iter()
                .map(|approval| Event::Approved(approval.clone().into())),
        );
        events.extend(judged.goes_to_committee().then(|| Event::Referred {
            pack: pack_path(pull.number, outcome),
        }));
        events.extend(
            tally
                .committee
                .iter()
                .map(|outcome| Event::Committee(outcome.clone().into())),
        );
    }

    let subject = Record {
        pull_request: Some(pull.number),
        agents: outcome.names(),
        tier: proposal.is_sound().then_some(tally.approvals.tier),
        ..Record::new(
            repository,
            judged.base.to_string(),
            Timestamp::now(),
            Event::Opened {},
        )
    };
    // Each record is weighed after those before it, so that the cap on denials holds within one pass.
    let mut known = history.pull(pull.number).cloned().unwrap_or_default();
    let news = events
        .into_iter()
        .map(|event| subject.with(event))
        .filter(|record| history.is_news(record) && known.take_in(&record.event));
    let draft = |record: Record| {
        let pack = matches!(record.event, Event::Referred { .. })
            .then(|| evidence_pack(repository, pull.number, proposal, outcome));
        Draft { record, pack }
    };
    news.map(draft).collect()
}
