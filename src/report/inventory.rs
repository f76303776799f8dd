//! What an audit finds, as values that can be shown.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::rules::{Category, Severity, Tier};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum AgentState {
    Approved,
    /// It came in round the gate, and the committee's exception for that still runs.
    Exception,
    Expired,
    Unapproved,
    /// It was in the repository before the gate was.
    #[strum(serialize = "never reviewed")]
    NeverReviewed,
    Retired,
}

#[derive(Clone, Debug, Serialize)]
pub struct Signer {
    pub login: String,
    pub role: crate::approval::Role,
    pub time: Timestamp,
    pub reason: String,
}

/// An agent as it stands on the default branch.
#[derive(Clone, Debug, Serialize)]
pub struct AgentStatus {
    pub name: String,
    pub path: String,
    pub owner: String,
    pub state: AgentState,
    pub tier: Option<Tier>,
    pub signers: Vec<Signer>,
    pub expires: Option<Timestamp>,
    /// The commit that last changed it.
    pub commit: String,
    pub pull_request: Option<u64>,
    /// Why it is not approved, or an exception's conditions.
    pub detail: String,
}

/// A commit that went round the gate.
#[derive(Clone, Debug, Serialize)]
pub struct Bypass {
    pub commit: String,
    pub agents: Vec<String>,
    pub cause: String,
    pub exception: Option<Exception>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Exception {
    pub signer: Signer,
    pub expires: Timestamp,
    pub conditions: String,
}

/// A finding of an agent's present version.
pub struct Risk {
    pub category: Category,
    pub severity: Severity,
    pub reason: String,
}

pub struct AgentEntry {
    pub status: AgentStatus,
    pub risks: Vec<Risk>,
    /// The log's sentences about it, oldest first.
    pub history: Vec<(Timestamp, String)>,
}

/// Everything in the auditor's report.
pub struct Inventory {
    pub repository: String,
    pub made: Timestamp,
    pub head: String,
    pub log: String,
    pub failures: Vec<String>,
    pub agents: Vec<AgentEntry>,
    pub bypasses: Vec<Bypass>,
    /// From a pull request's first review to its last signature, by tier.
    pub hours_to_decision: BTreeMap<Tier, Vec<f64>>,
    /// Alarms of merged pull requests: those fixed first, and those accepted.
    pub alarms: BTreeMap<Category, (u32, u32)>,
    /// US dollars by month and owner.
    pub spend: BTreeMap<(String, String), f64>,
}
