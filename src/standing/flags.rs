//! The records that start and end grace periods.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Registry, every_status};
use crate::record::Event;
use crate::rules::ProfileIndex;

/// What the log has yet to say about who needs review: each event, and the agents that it is about.
pub fn flags_due(
    registry: &Registry,
    profiles: &ProfileIndex,
    now: Timestamp,
) -> Vec<(Event, Vec<String>)> {
    let (mut reasons, mut cleared) = (BTreeMap::new(), Vec::new());
    // Rules that a bypass took away may come back, and must not bring a second grace period with them.
    let rules_are_final = registry
        .trust
        .untrusted(&registry.bypasses, None)
        .is_empty();
    for status in every_status(registry, profiles, now) {
        let is_flagged = registry
            .agents
            .get(&status.name)
            .is_some_and(|agent| agent.flagged.is_some());
        match status.needs_review.filter(|review| !review.only_warns) {
            Some(review) if !is_flagged => _ = reasons.insert(status.name, review.reasons),
            // A bypass on top of it must not win an agent a second grace period.
            None if is_flagged && rules_are_final && status.state <= super::AgentState::Expired => {
                cleared.push(status.name)
            }
            _ => {}
        }
    }
    let mut due = Vec::new();
    if !reasons.is_empty() {
        let names = reasons.keys().cloned().collect();
        due.push((Event::NeedsReview { reasons }, names));
    }
    if !cleared.is_empty() {
        due.push((Event::Cleared {}, cleared));
    }
    due
}
