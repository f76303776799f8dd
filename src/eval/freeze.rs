//! What was in place when tuning stopped. Held-out results mean something only while it still is.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::crypto::Digest;
use crate::review::prompts_digest;
use crate::rules::{RuleSet, screens_digest};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Freeze {
    rules: Digest,
    screens: Digest,
    prompts: Digest,
    models: BTreeSet<String>,
}

impl Freeze {
    pub fn now(rules: &RuleSet, models: BTreeSet<String>) -> Self {
        Self { rules: rules.digest(), screens: screens_digest(), prompts: prompts_digest(), models }
    }

    /// For answers that were recorded under other prompts than today's.
    pub fn with_prompts(self, prompts: Option<Digest>) -> Self {
        Self { prompts: prompts.unwrap_or(self.prompts), ..self }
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
        parts.into_iter().filter_map(|(part, differs)| differs.then_some(part)).collect()
    }
}
