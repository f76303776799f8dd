//! How the models' part of a review went.

use serde::{Deserialize, Serialize};

use crate::rules::{Finding, Source, Tier};

/// A raise that had no quote from the prose. It is shown and not applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnsupportedRaise {
    pub source: Source,
    pub criterion: String,
    pub tier: Tier,
}

/// Whether the models have answered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelStatus {
    #[default]
    NotRun,
    /// Asked for, and not all answers are in. Blocks.
    Incomplete,
    Complete,
}

/// Who answered, at what cost, and what was not applied.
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

impl ModelReport {
    /// Whether they were never asked.
    pub fn not_run(&self) -> bool {
        self.status == ModelStatus::NotRun
    }
}
