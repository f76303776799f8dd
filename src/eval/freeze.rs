//! What was in place when tuning stopped. Held-out results mean something only while it still is.
//!
//! Rules and screens are known by what they make of the cases, so rewording their source changes
//! nothing, and any change that moves a result shows.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::crypto::Digest;
use crate::registry;
use crate::review::prompts_digest;
use crate::rules::{Network, RuleSet, Source};

/// The content of `freeze.json`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Freeze {
    rules: Digest,
    screens: Digest,
    prompts: Digest,
    models: BTreeSet<String>,
}

impl Freeze {
    /// Runs the rules and screens over every set of cases in the evaluation's `folder`.
    pub fn now(folder: &Path, rules: &RuleSet, models: BTreeSet<String>) -> Result<Self> {
        let cases = folder.join("cases");
        let sets = std::fs::read_dir(&cases)
            .with_context(|| format!("cannot read {}", cases.display()))?;
        let mut by_rules = BTreeSet::new();
        let mut by_screens = BTreeSet::new();
        for set in sets {
            let paths = registry::profiles_under(&set?.path(), usize::MAX)?;
            let network =
                Network::new(paths.iter().map(|path| registry::read_profile(path, false)));
            for (agent, subject) in network.subjects().iter().enumerate() {
                let name = subject.name().unwrap_or_default();
                let assessment = rules.assess(&network, agent);
                by_rules.insert(format!(
                    "{name} tier {}",
                    assessment.tier.map_or(0, u8::from)
                ));
                for finding in &assessment.findings {
                    let result = format!("{name} {}", finding.fingerprint());
                    if finding.sources.contains(&Source::Screens) {
                        by_screens.insert(result);
                    } else {
                        by_rules.insert(result);
                    }
                }
            }
        }
        Ok(Self {
            rules: Digest::of_json(&by_rules),
            screens: Digest::of_json(&by_screens),
            prompts: prompts_digest(),
            models,
        })
    }

    /// For answers that were recorded under other prompts than today's.
    pub fn with_prompts(self, prompts: Option<Digest>) -> Self {
        Self {
            prompts: prompts.unwrap_or(self.prompts),
            ..self
        }
    }

    /// What has changed since `self`. A run without models does not depend on them, or on the prompts.
    pub fn changed(&self, now: &Self) -> Vec<&'static str> {
        let with_models = !now.models.is_empty();
        let parts = [
            ("rules", self.rules != now.rules),
            ("screens", self.screens != now.screens),
            ("prompts", with_models && self.prompts != now.prompts),
            ("models", with_models && self.models != now.models),
        ];
        let mut changed = Vec::new();
        for (part, differs) in parts {
            if differs {
                changed.push(part);
            }
        }
        changed
    }
}
