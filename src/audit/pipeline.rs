//! What deploy pipelines need of an approved profile.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::profile::Profile;
use crate::profile::import::ImportedTool;
use crate::standing::AgentStatus;

/// The policy that a runtime should enforce. A tool that is not listed is not allowed.
pub fn tool_policy(status: &AgentStatus, profile: &Profile) -> Value {
    let tools = profile.tools.iter().map(|tool| {
        let destinations = if tool.reaches_anywhere() {
            None
        } else {
            tool.destinations.as_ref()
        };
        json!({
            "name": tool.name,
            "effects": tool.permissions,
            "confirmation": tool.enforced_confirmation(),
            "limit": tool.limit,
            "destinations": destinations,
            "sandbox": tool.sandbox == Some(true),
        })
    });
    json!({
        "version": 1,
        "agent": status.name,
        "state": status.state,
        "tier": status.tier,
        "commit": status.commit,
        "expires": status.expires,
        "other_tools": "deny",
        "tools": tools.collect::<Vec<_>>(),
        "delegates_to": profile.delegates_to.iter().map(|delegate| &delegate.agent).collect::<Vec<_>>(),
    })
}

/// How `live` departs from what was approved, and the approved tools that it lacks, which are harmless.
pub fn drift<'a>(profile: &'a Profile, live: &[ImportedTool]) -> (Vec<String>, Vec<&'a str>) {
    // YAML may fold a description's lines, which changes nothing that a model would notice.
    let words = |description: &Option<String>| {
        description
            .iter()
            .flat_map(|text| text.split_ascii_whitespace())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let approved: HashMap<_, _> = profile
        .tools
        .iter()
        .map(|tool| (tool.name.as_str(), tool))
        .collect();
    let departures = live.iter().filter_map(|tool| {
        match (approved.get(tool.name.as_str()), words(&tool.description)) {
            (None, _) => Some(format!("new tool: {}", tool.name)),
            (Some(known), now) if words(&known.description) != now => Some(format!(
                "changed description: {}: approved \"{}\"; live \"{now}\"",
                tool.name,
                words(&known.description)
            )),
            (Some(known), _)
                if tool.declares_change
                    && known
                        .permissions
                        .iter()
                        .all(|permission| permission.only_reads()) =>
            {
                Some(format!("no longer read-only: {}", tool.name))
            }
            _ => None,
        }
    });
    let offered: std::collections::HashSet<_> =
        live.iter().map(|tool| tool.name.as_str()).collect();
    (
        departures.collect(),
        profile
            .tools
            .iter()
            .map(|tool| tool.name.as_str())
            .filter(|name| !offered.contains(name))
            .collect(),
    )
}
