//! Sentences that every format shares. They are plain text with `code` in backticks; each renderer escapes them.

use crate::review::{AgentReview, Involvement, ModelStatus, Raise};
use crate::rules::{Evidence, Finding, Route, Source, Tier, Verdict};
use crate::text::{count, listed, shorten};

pub(super) const CHANGE_THE_AGENT: &str = "The agent itself must change, not only its profile.";

/// Outside text inside a note. Its own backticks would end the span early.
pub(super) fn ticked(text: &str) -> String {
    format!("`{}`", shorten(text, 300).replace('`', "'"))
}

pub(super) fn tier_name(tier: Option<Tier>) -> String {
    tier.map_or("no tier".into(), |tier| format!("Tier {tier}"))
}

pub(super) fn who_signs(tier: Tier) -> &'static str {
    match tier {
        Tier::One | Tier::Two => "AppSec signs",
        Tier::Three => "AppSec signs, then Model Risk",
        Tier::Four => "cannot merge",
    }
}

/// The field's name, for a value such as `false` that says little alone.
pub(super) fn field(evidence: &Evidence) -> String {
    let steps: Vec<_> = evidence
        .pointer
        .split('/')
        .filter(|step| !step.is_empty() && step.parse::<usize>().is_err())
        .collect();
    let is_plain = [
        "false", "true", "none", "unknown", "never", "always", "long", "shared",
    ]
    .contains(&evidence.quote.as_str());
    if is_plain {
        format!(
            "{}: ",
            steps
                .join(".")
                .trim_start_matches("tools.")
                .replace(['.', '_'], " ")
        )
    } else {
        String::new()
    }
}

pub(super) fn place(evidence: &Evidence) -> String {
    match &evidence.path {
        Some(path) => format!("in {} line {}", ticked(path), evidence.line),
        None => format!("line {}", evidence.line),
    }
}

/// Why the agent has its tier: each reason with the words that show it.
pub(super) fn tier_reasons(review: &AgentReview) -> Vec<(String, &[Evidence])> {
    let raised = |raise: &Raise| {
        let since = if raise.carried {
            " on an earlier version"
        } else {
            ""
        };
        format!(
            "{} Raised from {} by the {}{since}.",
            raise.reason,
            tier_name(review.tier.rules),
            listed(&raise.sources).replace(", ", " and the ")
        )
    };
    let raises = review
        .raises
        .iter()
        .filter(|raise| Some(raise.tier) == review.tier.highest);
    let by_rules = review
        .tier_reasons
        .iter()
        .filter(|reason| Some(reason.tier) == review.tier.highest);
    let mut reasons: Vec<_> = raises
        .map(|raise| (raised(raise), std::slice::from_ref(&raise.evidence)))
        .collect();
    reasons.extend(by_rules.map(|reason| (reason.reason.clone(), reason.evidence.as_slice())));
    if review.tier.highest == Some(Tier::One) {
        reasons.push(("It only reads public or internal data.".into(), &[]));
    }
    reasons
}

pub(super) fn involvement(review: &AgentReview) -> Option<&'static str> {
    match review.involvement? {
        Involvement::Retired => Some("This change retires it."),
        Involvement::Raised => {
            Some("Its file is unchanged; another agent's change raises its tier.")
        }
        Involvement::Worsened => {
            Some("Its file is unchanged; another agent's change gives it new findings.")
        }
        Involvement::Added | Involvement::Edited => None,
    }
}

/// What changed since the last version.
pub(super) fn changes(review: &AgentReview) -> Vec<String> {
    let Some(difference) = review
        .difference
        .as_ref()
        .filter(|_| review.tier.highest.is_some())
    else {
        return Vec::new();
    };
    let (before, now) = (difference.previous_tier, review.tier.highest);
    let tier = (before != now).then(|| format!("{} → {}", tier_name(before), tier_name(now)));
    let mut changes: Vec<_> = tier
        .into_iter()
        .chain(
            difference
                .capabilities
                .iter()
                .map(|change| change.replace('`', "'")),
        )
        .collect();
    if changes.is_empty() {
        changes.push("no change in capability".into());
    }
    let new = review
        .findings
        .iter()
        .filter(|finding| difference.is_new(finding))
        .count();
    let accepted = review
        .findings
        .iter()
        .filter(|finding| finding.accepted.is_some())
        .count();
    let fixed = difference
        .fixed
        .iter()
        .map(|identity| ticked(identity.split_once(':').map_or(identity, |(_, rule)| rule)));
    let fixed = if difference.fixed.is_empty() {
        "none".into()
    } else {
        listed(fixed)
    };
    changes.insert(
        changes.len().min(8),
        format!("findings: {new} new, {accepted} already accepted; fixed: {fixed}"),
    );
    changes
}

pub(super) fn is_new(review: &AgentReview, finding: &Finding) -> bool {
    review
        .difference
        .as_ref()
        .is_some_and(|difference| difference.is_new(finding))
}

pub(super) fn origin(finding: &Finding) -> String {
    let rule = finding.rule.as_deref().map(ticked);
    let models = finding
        .sources
        .iter()
        .filter(|source| **source >= Source::Reviewer)
        .map(ToString::to_string);
    listed(rule.into_iter().chain(models))
}

pub(super) fn verdict(check: &Verdict) -> String {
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

pub(super) fn acceptance(finding: &Finding) -> Option<String> {
    let accepted = finding.accepted.as_ref()?;
    let why = if accepted.reason.is_empty() {
        String::new()
    } else {
        format!(": {}", accepted.reason)
    };
    let by = listed(accepted.by.iter().map(|login| ticked(login)));
    Some(format!(
        "Accepted by {by} on {} in pull request {}{why}",
        accepted.at.strftime("%F"),
        accepted.pull_request
    ))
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

pub(super) fn ways_down(review: &AgentReview) -> Vec<String> {
    let mut ways: Vec<_> = review
        .to_lower
        .iter()
        .map(|way| format!("{}: Tier {}", way.change.replace('`', "'"), way.tier))
        .collect();
    if review.tier.highest > review.tier.rules && review.tier.highest >= Some(Tier::Three) {
        ways.push(format!(
            "stop doing what the quoted text describes: {}",
            tier_name(review.tier.rules)
        ));
    }
    ways
}

pub(super) fn route_steps(route: &Route) -> Vec<String> {
    let entrance = std::iter::once(format!("untrusted {}", route.input));
    entrance
        .chain(route.through.iter().cloned())
        .chain([route.authority.clone()])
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

pub(super) fn tier_moves(report: &super::Report) -> Vec<String> {
    report
        .tier_changes
        .iter()
        .map(|(name, (old, new))| {
            format!(
                "{}: {} → {}",
                ticked(name),
                tier_name(*old),
                tier_name(*new)
            )
        })
        .collect()
}
