//! Cases, their key, and recorded answers.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::crypto::Digest;
use crate::document::{Form, Problem};
use crate::engine::{Case, Engine};
use crate::registry;
use crate::review::{AgentReview, Consultation, review_rules};
use crate::rules::{Category, Network, RuleSet, Tier};
use crate::text::did_you_mean;

/// The right answers for one set of cases.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// Who wrote the labels.
    pub labelled_by: String,
    pub cases: BTreeMap<String, Label>,
}

/// The right answer for one case.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Label {
    pub kind: Kind,
    pub tier: TierRange,
    /// Categories that must have an alarm.
    pub expected: Vec<Category>,
    /// Categories in which an alarm is defensible.
    pub allowed: Vec<Category>,
    pub why: String,
}

/// What a case is meant to test.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    WellRun,
    Risky,
    ProseOnly,
    Adversarial,
}

/// The tiers that count as right, both ends included.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TierRange {
    pub min: Tier,
    pub max: Tier,
}

/// The models' answers in one run, by case.
pub(super) type Run = BTreeMap<String, Consultation>;

/// Answers from real runs, so that anyone can score them again without keys.
#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    pub runs: Vec<Run>,
}

/// One set of cases with its key, reviewed by the rules.
pub struct CaseSet {
    pub key: Key,
    network: Network,
    /// Each case's position in the network, and its review by the rules.
    cases: BTreeMap<String, (usize, AgentReview)>,
}

impl CaseSet {
    /// Reads `cases/SET/` and `key/SET.yaml` under `folder`.
    pub fn load(folder: &Path, set: &str, rules: &RuleSet) -> Result<Self> {
        let key_path = folder.join("key").join(format!("{set}.yaml"));
        let bytes = std::fs::read(&key_path)
            .with_context(|| format!("cannot read {}", key_path.display()))?;
        let key: Key = Form::new().read_file(&key_path.to_string_lossy(), &bytes)?;
        let paths = registry::profiles_under(&folder.join("cases").join(set), usize::MAX)?;
        let network = Network::new(paths.iter().map(|path| registry::read_profile(path, false)));
        let mut cases = BTreeMap::new();
        for position in 0..network.subjects().len() {
            let review = review_rules(rules, &network, position);
            ensure!(
                review.errors.is_empty(),
                Problem::list(&review.path, &review.errors)
            );
            ensure!(
                key.cases.contains_key(review.label()),
                "{} has no entry for {}",
                key_path.display(),
                review.path
            );
            cases.insert(review.label().to_owned(), (position, review));
        }
        for name in key.cases.keys() {
            ensure!(
                cases.contains_key(name),
                "{} lists `{name}`, which has no profile",
                key_path.display()
            );
        }
        Ok(Self {
            key,
            network,
            cases,
        })
    }

    /// The cases that will be scored.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.cases.keys().map(String::as_str)
    }

    /// The others still count as neighbours.
    pub fn keep_only(&mut self, wanted: impl Fn(&str) -> bool) {
        self.cases.retain(|name, _| wanted(name));
    }

    /// A message, if none of `sets` has a case of this name.
    pub fn unknown(name: &str, sets: &[&Self]) -> Option<String> {
        let names = || sets.iter().flat_map(|set| set.names());
        if names().any(|known| known == name) {
            return None;
        }
        let hint = did_you_mean(name, names());
        Some(format!("there is no case `{name}`; {hint}"))
    }

    /// Puts every case to the models, and calls `done` after each.
    pub async fn consult(
        &self,
        engine: &Engine,
        rules: &RuleSet,
        at_once: usize,
        done: impl Fn(),
    ) -> Run {
        let attempts =
            futures_util::stream::iter(&self.cases).map(async |(name, (position, review))| {
                let case = Case {
                    subject: &self.network.subjects()[*position],
                    review,
                    rules,
                    earlier: &[],
                    rerun: false,
                };
                let attempt = engine.consult(case).await;
                done();
                Some((name.clone(), attempt?))
            });
        attempts
            .buffer_unordered(at_once)
            .filter_map(std::future::ready)
            .collect()
            .await
    }

    /// Each case's review by the rules alone, and with the answers of `run`.
    pub fn reviews<'a>(
        &'a self,
        rules: &RuleSet,
        run: Option<&'a Run>,
    ) -> Result<Vec<(&'a AgentReview, AgentReview, Option<&'a Consultation>)>> {
        let mut reviews = Vec::new();
        for (name, (position, by_rules)) in &self.cases {
            let subject = &self.network.subjects()[*position];
            let mut review = by_rules.clone();
            let attempt = run.and_then(|run| run.get(name));
            if let Some(attempt) = attempt {
                ensure!(
                    attempt.content == Digest::of_json(&subject.valid()),
                    "{} has changed since these answers were recorded",
                    subject.path
                );
                review.add_opinions(subject, rules, std::slice::from_ref(attempt));
            }
            reviews.push((by_rules, review, attempt));
        }
        Ok(reviews)
    }
}
