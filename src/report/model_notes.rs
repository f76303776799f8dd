//! Sentences about the models that every format shares, in the form that `notes` describes.

use super::notes::ticked;
use crate::review::{AgentReview, ModelStatus};
use crate::rules::{Finding, Source, Verdict};
use crate::text::count;

fn verdict(check: &Verdict) -> String {
    match check {
        Verdict::Corroborated => "Both models found this independently.".into(),
        Verdict::Agreed => "The checker agrees.".into(),
        Verdict::Unreliable => {
            "The checker agrees, but it also accepted a decoy, so its agreement is unreliable."
                .into()
        }
        Verdict::Contested { objection } => format!("Contested by the checker: {objection}"),
    }
}

/// What the models added to a finding, and whether they agree about it.
pub(super) fn remarks(finding: &Finding) -> impl Iterator<Item = String> {
    let said = finding
        .remarks
        .iter()
        .take(4)
        .map(|(source, remark)| format!("The {source}: {remark}"));
    said.chain(finding.check.as_ref().map(verdict))
}

/// Where the models disagree with each other, or said something that was not applied.
pub(super) fn disagreements(review: &AgentReview) -> Vec<String> {
    let (tiers, models) = (review.tier, &review.models);
    let mut notes = Vec::new();
    if let Some((reviewer, checker)) = tiers
        .reviewer
        .zip(tiers.checker)
        .filter(|(one, other)| one != other)
    {
        notes.push(format!(
            "The reviewer arrives at Tier {reviewer} and the checker at Tier {checker}; the higher applies."
        ));
    }
    let raises = review
        .raises
        .iter()
        .map(|raise| (format!("Tier {}", raise.tier), &raise.reason, &raise.check));
    let findings = review
        .findings
        .iter()
        .filter(|f| f.accepted.is_none())
        .map(|finding| {
            let claim = finding
                .remarks
                .iter()
                .find(|(source, _)| *source == Source::Reviewer)
                .map_or(&finding.reason, |(_, remark)| remark);
            (
                format!("{} {}", finding.category, finding.severity),
                claim,
                &finding.check,
            )
        });
    for (what, claim, check) in raises.chain(findings) {
        if let Some(Verdict::Contested { objection }) = check {
            notes.push(format!(
                "{what} stands, contested. Reviewer: {claim} Checker: {objection}"
            ));
        }
    }
    notes.extend(models.unsupported_raises.iter().map(|raise| {
        format!(
            "The {} suggested Tier {} ({}) with no valid quote from the prose. Unsupported, and not applied.",
            raise.source,
            raise.tier,
            ticked(&raise.criterion)
        )
    }));
    notes
}

/// What an approver must not miss, though it is no finding.
pub(super) fn cautions(review: &AgentReview) -> Vec<String> {
    let reworded = review.reworded.iter().map(|old| {
        let now = old.now.as_deref().map_or("the field is gone".into(), |now| format!("now {}", ticked(now)));
        format!(
            "Words that raised it to Tier {} were changed. Check that the agent changed too: was {}; {now}.",
            old.tier,
            ticked(&old.before)
        )
    });
    let models = &review.models;
    let about_models = [
        models
            .failure
            .as_ref()
            .map(|failure| format!("The models' review is incomplete: {failure}")),
        models
            .same_vendor
            .then(|| "Both models are from one vendor, so the checker is not independent.".into()),
        (models.decoys_accepted > 0).then(|| {
            format!(
                "The checker accepted {} of {}, so its agreement is unreliable.",
                models.decoys_accepted,
                count(models.decoys as usize, "decoy")
            )
        }),
    ];
    reworded
        .chain(review.overrides.iter().cloned())
        .chain(about_models.into_iter().flatten())
        .collect()
}

/// Who reviewed, and at what cost.
pub(super) fn provenance(reviews: &[&AgentReview]) -> String {
    let consulted: Vec<_> = reviews
        .iter()
        .filter(|review| !review.models.not_run())
        .map(|review| &review.models)
        .collect();
    if consulted.is_empty() {
        return "Rules and screens only; no model ran.".into();
    }
    let name = |pick: fn(&crate::review::ModelReport) -> Option<&str>| {
        consulted
            .iter()
            .find_map(|models| pick(models))
            .map_or("no answer".into(), ticked)
    };
    let dropped = consulted
        .iter()
        .map(|models| models.dropped_quotes as usize)
        .sum();
    let incomplete = if consulted
        .iter()
        .any(|models| models.status == ModelStatus::Incomplete)
    {
        " (incomplete)"
    } else {
        ""
    };
    format!(
        "Rules, reviewer {} and checker {}{incomplete}. Cost {:.4} USD. {} dropped for a quote that is not in the profile.",
        name(|models| models.reviewer.as_deref()),
        name(|models| models.checker.as_deref()),
        consulted.iter().fold(0.0, |sum, models| sum + models.usd),
        count(dropped, "model finding"),
    )
}
