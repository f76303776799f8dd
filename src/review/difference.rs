//! What an agent can do now that it could not before, and the reverse.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::AgentReview;
use super::evidence::is_prose;
use crate::profile::words::{listed, shorten};
use crate::profile::{Profile, Tool};
use crate::rules::{Finding, Route, Tier};

/// An agent's present version against its last one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub previous_tier: Option<Tier>,
    pub capabilities: Vec<String>,
    /// The identities of the last version's rule findings. Any other finding is new.
    pub previous_findings: Vec<String>,
    /// Those of them that are gone.
    pub fixed: Vec<String>,
}

impl Difference {
    pub(super) fn between(
        old: Option<&Profile>,
        before: &AgentReview,
        new: Option<&Profile>,
        after: &AgentReview,
    ) -> Self {
        let mut capabilities = old.zip(new).map(|(old, new)| capabilities(old, new)).unwrap_or_default();
        let way = |route: &Route| format!("{} input reaches {}", route.input, route.authority);
        match (before.reach.as_ref().map(way), after.reach.as_ref().map(way)) {
            (old, Some(new)) if old.as_ref() != Some(&new) => capabilities.push(format!("reach: {new}")),
            (Some(_), None) if new.is_some() => {
                capabilities.push("reach: untrusted input no longer reaches a tool that acts alone".into())
            }
            _ => {}
        }
        let previous_findings: Vec<_> = before.findings.iter().map(Finding::identity).collect();
        let remains =
            |identity: &&String| new.is_none() || after.findings.iter().any(|finding| finding.identity() == **identity);
        let fixed = previous_findings.iter().filter(|identity| !remains(identity)).cloned().collect();
        Self { previous_tier: before.tier.highest, capabilities, previous_findings, fixed }
    }

    pub fn is_new(&self, finding: &Finding) -> bool {
        finding.accepted.is_none() && !self.previous_findings.contains(&finding.identity())
    }
}

fn capabilities(old: &Profile, new: &Profile) -> Vec<String> {
    let (old_tools, new_tools) = (tools_by_name(old), tools_by_name(new));
    let summary = |tool: &Tool| {
        let confirmed = if tool.always_confirmed() { "always confirmed" } else { "not always confirmed" };
        format!("{} ({}; {confirmed})", tool.name, listed(&tool.permissions))
    };
    let mut changes: Vec<_> = new
        .tools
        .iter()
        .filter(|tool| !old_tools.contains_key(tool.name.as_str()))
        .map(|tool| format!("tool added: {}", summary(tool)))
        .collect();
    changes.extend(
        old.tools
            .iter()
            .filter(|tool| !new_tools.contains_key(tool.name.as_str()))
            .map(|tool| format!("tool removed: {}", tool.name)),
    );

    let (before, after) = (by_stable_name(old, &new_tools), by_stable_name(new, &old_tools));
    let mut reworded = Vec::new();
    for field in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (before.get(field), after.get(field));
        let shown = |value: Option<&(String, bool)>| {
            value.map_or("not set".into(), |(text, _)| shorten(text, 120).into_owned())
        };
        match was.or(is) {
            _ if was == is => {}
            Some((_, true)) => reworded.push(field),
            _ => changes.push(format!("{field}: {} → {}", shown(was), shown(is))),
        }
    }
    changes.extend((!reworded.is_empty()).then(|| format!("text changed: {}", shorten(&listed(reworded), 300))));
    changes
}

fn tools_by_name(profile: &Profile) -> BTreeMap<&str, &Tool> {
    profile.tools.iter().map(|tool| (tool.name.as_str(), tool)).collect()
}

/// Each field's value and whether it is prose, under a name that survives reordering. Tools that
/// the `other` version lacks are left out.
fn by_stable_name(profile: &Profile, other: &BTreeMap<&str, &Tool>) -> BTreeMap<String, (String, bool)> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let named = profile.fields().into_iter().filter_map(|(pointer, value)| {
        let steps: Vec<_> = pointer.split('/').skip(1).collect();
        let name = match steps.as_slice() {
            ["tools"] | ["delegates_to", _, "agent"] => return None,
            ["tools", index, rest @ ..] => {
                let tool = &profile.tools.get(index.parse::<usize>().ok()?)?.name;
                other.contains_key(tool.as_str()).then(|| format!("{tool} {}", rest.join(".")))?
            }
            ["delegates_to", index, field] => {
                format!("link to {} {field}", profile.delegates_to.get(index.parse::<usize>().ok()?)?.agent)
            }
            _ => steps.join("."),
        };
        let value = value.as_array().map_or_else(
            || text(&value),
            |items| format!("[{}]", listed(items.iter().map(text).collect::<BTreeSet<_>>())),
        );
        Some((name, (value, is_prose(&pointer) && !pointer.ends_with("/limit") && pointer != "/owner")))
    });
    let delegates: BTreeSet<_> = profile.delegates_to.iter().map(|delegate| &delegate.agent).collect();
    named.chain([("delegates_to".into(), (format!("[{}]", listed(delegates)), false))]).collect()
}
