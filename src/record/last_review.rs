//! The part of a recorded review that later decisions need.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Reviewed;
use crate::approval::{Account, Footprint, Outcome};
use crate::crypto::Digest;
use crate::review::{AgentReview, Involvement, Raise, add_raises};
use crate::rules::{Edition, Finding, Severity};

/// A pull request's latest review.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastReview {
    /// The log commit that holds all of it.
    pub commit: String,
    pub content: Digest,
    pub edition: Edition,
    pub outcome: Outcome,
    pub footprint: Footprint,
    pub signable: bool,
    pub author: Option<Account>,
    pub agents: BTreeMap<String, ReviewedAgent>,
}

/// What a review found in one agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReviewedAgent {
    pub involvement: Option<Involvement>,
    /// The fingerprints of its findings.
    pub findings: Vec<Digest>,
    /// The severity of each alarm, by identity.
    pub alarms: BTreeMap<String, Severity>,
    /// The models' raises whose quotes held.
    pub raises: Vec<Raise>,
}

impl LastReview {
    /// Sums up the review that log commit `commit` holds.
    pub(super) fn new(commit: &str, reviewed: &Reviewed) -> Self {
        let mut agents = BTreeMap::new();
        for review in &reviewed.reviews {
            if let Some(name) = &review.name {
                agents.insert(name.clone(), ReviewedAgent::of(review));
            }
        }
        Self {
            commit: commit.into(),
            content: reviewed.content(),
            edition: reviewed.built_in_rules,
            outcome: reviewed.outcome.clone(),
            footprint: if reviewed.footprint.0.is_empty() {
                Footprint::of_bytes(&reviewed.outcome.change)
            } else {
                reviewed.footprint.clone()
            },
            signable: reviewed.signable,
            author: reviewed.author.clone(),
            agents,
        }
    }
}

impl ReviewedAgent {
    /// Sums up one agent's review.
    pub fn of(review: &AgentReview) -> Self {
        let mut raises = review.raises.clone();
        add_raises(&mut raises, &review.quoted_raises);
        Self {
            alarms: review
                .alarms()
                .map(|alarm| (alarm.identity(), alarm.severity))
                .collect(),
            involvement: review.involvement,
            findings: review.findings.iter().map(Finding::fingerprint).collect(),
            raises,
        }
    }
}
