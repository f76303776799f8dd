//! What the auditor's report shows.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::rules::{Acceptance, Category, Severity, Tier};
use crate::standing::{AgentStatus, BypassStatus, Days};

/// A finding of an agent's present version.
pub struct Risk {
    pub category: Category,
    pub severity: Severity,
    pub reason: String,
    /// Who accepted it, if it is an alarm and anyone did.
    pub accepted: Option<Acceptance>,
}

/// One agent in the report.
pub struct AgentEntry {
    pub status: AgentStatus,
    pub risks: Vec<Risk>,
    /// The days between the end of an approval and its renewal.
    pub lapses: Vec<Days>,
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
    pub bypasses: Vec<BypassStatus>,
    /// From a pull request's first review to its last signature, by tier.
    pub hours_to_decision: BTreeMap<Tier, Vec<f64>>,
    /// Alarms of merged pull requests: those fixed first, and those accepted.
    pub alarms: BTreeMap<Category, (u32, u32)>,
    /// US dollars by month and owner.
    pub spend: BTreeMap<(String, String), f64>,
}
