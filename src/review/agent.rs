//! The review of one agent: what `review --format json` prints, and what the log keeps.

use serde::{Deserialize, Serialize};

use super::Difference;
use crate::document::Problem;
use crate::rules::{
    Evidence, Finding, Gap, Lowering, Network, Route, RuleSet, Source, Tier, TierReason, Verdict,
    lowerings,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tiers {
    pub rules: Option<Tier>,
    pub reviewer: Option<Tier>,
    pub checker: Option<Tier>,
    #[serde(rename = "final")]
    pub highest: Option<Tier>,
}

/// Why an agent is part of a change's review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Involvement {
    Added,
    Edited,
    Retired,
    /// Its file is unchanged, but another agent's change raises its tier.
    Raised,
    /// Its file and tier are unchanged, but another agent's change gives it new findings.
    Worsened,
}

/// A tier above the rules', from a criterion that a model saw met in the prose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raise {
    pub tier: Tier,
    pub criterion: String,
    pub reason: String,
    pub sources: Vec<Source>,
    pub evidence: Evidence,
    /// Made on an earlier version, and kept because its quote still stands.
    pub carried: bool,
    pub check: Option<Verdict>,
}

/// A raise that had no quote from the prose. It is shown and not applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnsupportedRaise {
    pub source: Source,
    pub criterion: String,
    pub tier: Tier,
}

/// An earlier raise whose sentence is gone, and what stands in its field now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reworded {
    pub tier: Tier,
    pub pointer: String,
    pub before: String,
    pub now: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelStatus {
    #[default]
    NotRun,
    /// Asked for, and not all answers are in. Blocks.
    Incomplete,
    Complete,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelReport {
    pub status: ModelStatus,
    /// Why the last attempt stopped, while the review is incomplete.
    pub failure: Option<String>,
    pub reviewer: Option<String>,
    pub checker: Option<String>,
    pub same_vendor: bool,
    pub usd: f64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub dropped_quotes: u32,
    pub decoys: u32,
    pub decoys_accepted: u32,
    /// Findings in a category that the fields rule out.
    pub set_aside: Vec<Finding>,
    pub unsupported_raises: Vec<UnsupportedRaise>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentReview {
    pub path: String,
    pub name: Option<String>,
    pub tier: Tiers,
    pub tier_reasons: Vec<TierReason>,
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub errors: Vec<Problem>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub raises: Vec<Raise>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reworded: Vec<Reworded>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Route>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to_lower: Vec<Lowering>,
    #[serde(skip_serializing_if = "ModelReport::not_run")]
    pub models: ModelReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub involvement: Option<Involvement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
}

impl ModelReport {
    pub fn not_run(&self) -> bool {
        self.status == ModelStatus::NotRun
    }
}

/// The review of `agent` by the rules and screens alone.
pub fn review_rules(rules: &RuleSet, network: &Network, agent: usize) -> AgentReview {
    let subject = &network.subjects()[agent];
    let mut assessment = rules.assess(network, agent);
    let namesakes = subject
        .valid()
        .map_or(&[][..], |profile| network.named(&profile.name));
    if let Some(other) = namesakes.iter().find(|other| **other != agent) {
        let message = format!(
            "the name `{}` is also used by {}",
            subject.name().unwrap_or_default(),
            network.subjects()[*other].path
        );
        assessment
            .errors
            .push(Problem::at(subject.locate("/name"), message));
    }
    AgentReview {
        path: subject.path.clone(),
        name: subject.name().map(str::to_owned),
        tier: Tiers {
            rules: assessment.tier,
            highest: assessment.tier,
            ..Tiers::default()
        },
        to_lower: assessment
            .tier
            .map(|tier| lowerings(rules, network, agent, tier))
            .unwrap_or_default(),
        tier_reasons: assessment.reasons,
        findings: assessment.findings,
        gaps: assessment.gaps,
        errors: assessment.errors,
        overrides: assessment.lowered,
        reach: assessment.route,
        ..AgentReview::default()
    }
}

impl AgentReview {
    pub fn alarms(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_alarm())
    }

    pub fn holds_secret(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.rule.as_deref() == Some("secret"))
    }

    /// Whether the profile may be shown to the models and stored in the log.
    pub fn is_sound(&self) -> bool {
        self.errors.is_empty() && !self.holds_secret()
    }

    /// Whether this is new content, as opposed to a neighbour's or a retired agent's.
    pub fn is_proposed(&self) -> bool {
        matches!(
            self.involvement,
            None | Some(Involvement::Added | Involvement::Edited)
        )
    }

    /// Whether the change under review makes this agent Tier 4, or edits it as one.
    pub fn is_refused(&self) -> bool {
        self.tier.highest == Some(Tier::Four) && self.involvement != Some(Involvement::Worsened)
    }

    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.path)
    }
}
