//! What an agent can do now that it could not before, and the reverse.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::AgentReview;
use super::evidence::is_prose;
use crate::profile::{Profile, Tool};
use crate::rules::{Finding, Route, RuleSet, Tier};
use crate::text::{listed, shorten};

/// An agent's present version against its last one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub previous_tier: Option<Tier>,
    pub capabilities: Vec<String>,
    /// The identities of the rule findings that are new, or that quote something new.
    pub new: Vec<String>,
    /// The identities of those that are gone, other than by giving way to a worse one.
    pub fixed: Vec<String>,
}

impl AgentReview {
    /// Notes how this review differs from `before`, and puts each finding's new quotes first, so
    /// that a new tool is never hidden behind the ones that were accepted.
    pub(super) fn compare_with(
        &mut self,
        before: &Self,
        profiles: Option<(&Profile, &Profile)>,
        rules: &RuleSet,
    ) {
        let mut capabilities = profiles
            .map(|(old, new)| capabilities(old, new))
            .unwrap_or_default();
        let way = |route: &Route| format!("{} input reaches {}", route.input, route.authority);
        match (before.reach.as_ref().map(way), self.reach.as_ref().map(way)) {
            (old, Some(new)) if old.as_ref() != Some(&new) => {
                capabilities.push(format!("reach: {new}"))
            }
            (Some(_), None) if profiles.is_some() => capabilities
                .push("reach: untrusted input no longer reaches a tool that acts alone".into()),
            _ => {}
        }
        let mut new = Vec::new();
        for finding in &mut self.findings {
            let earlier = before
                .findings
                .iter()
                .filter(|earlier| earlier.rule == finding.rule);
            let known: HashSet<_> = earlier
                .flat_map(|earlier| &earlier.evidence)
                .map(|evidence| &evidence.quote)
                .collect();
            finding
                .evidence
                .sort_by_key(|evidence| known.contains(&evidence.quote));
            new.extend(
                finding
                    .evidence
                    .first()
                    .filter(|first| !known.contains(&first.quote))
                    .map(|_| finding.identity()),
            );
        }
        let present = self.findings.iter().flat_map(|finding| &finding.rule);
        let standing: HashSet<_> = present
            .flat_map(|id| {
                rules
                    .get(id)
                    .into_iter()
                    .flat_map(|rule| &rule.covers)
                    .chain([id])
            })
            .collect();
        let gone = before.findings.iter().filter(|earlier| {
            self.errors.is_empty()
                && earlier
                    .rule
                    .as_ref()
                    .is_some_and(|id| !standing.contains(id))
        });
        let fixed = gone.map(Finding::identity).collect();
        self.difference = Some(Difference {
            previous_tier: before.tier.highest,
            capabilities,
            new,
            fixed,
        });
    }
}

impl Difference {
    pub fn is_new(&self, finding: &Finding) -> bool {
        finding.accepted.is_none()
            && (finding.rule.is_none() || self.new.contains(&finding.identity()))
    }
}

fn capabilities(old: &Profile, new: &Profile) -> Vec<String> {
    let (old_tools, new_tools) = (tools_by_name(old), tools_by_name(new));
    let summary = |tool: &Tool| {
        let confirmed = if tool.always_confirmed() {
            "always confirmed"
        } else {
            "not always confirmed"
        };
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

    let (before, after) = (
        by_stable_name(old, &new_tools),
        by_stable_name(new, &old_tools),
    );
    let mut reworded = Vec::new();
    for field in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (was, is) = (before.get(field), after.get(field));
        let shown = |value: Option<&(String, bool)>| {
            value.map_or("not set".into(), |(text, _)| {
                shorten(text, 120).into_owned()
            })
        };
        match was.or(is) {
            _ if was == is => {}
            Some((_, true)) => reworded.push(field),
            _ => changes.push(format!("{field}: {} → {}", shown(was), shown(is))),
        }
    }
    changes.extend(
        (!reworded.is_empty())
            .then(|| format!("text changed: {}", shorten(&listed(reworded), 300))),
    );
    changes
}

fn tools_by_name(profile: &Profile) -> BTreeMap<&str, &Tool> {
    profile
        .tools
        .iter()
        .map(|tool| (tool.name.as_str(), tool))
        .collect()
}

/// Each field's value and whether it is prose, under a name that survives reordering. Tools that
/// the `other` version lacks are left out.
fn by_stable_name(
    profile: &Profile,
    other: &BTreeMap<&str, &Tool>,
) -> BTreeMap<String, (String, bool)> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let named = profile.fields().into_iter().filter_map(|(pointer, value)| {
        let steps: Vec<_> = pointer.split('/').skip(1).collect();
        let name = match steps.as_slice() {
            ["tools"] | ["delegates_to", _, "agent"] => return None,
            ["tools", index, rest @ ..] => {
                let tool = &profile.tools.get(index.parse::<usize>().ok()?)?.name;
                other
                    .contains_key(tool.as_str())
                    .then(|| format!("{tool} {}", rest.join(".")))?
            }
            ["delegates_to", index, field] => {
                format!(
                    "link to {} {field}",
                    profile
                        .delegates_to
                        .get(index.parse::<usize>().ok()?)?
                        .agent
                )
            }
            _ => steps.join("."),
        };
        let value = value.as_array().map_or_else(
            || text(&value),
            |items| {
                format!(
                    "[{}]",
                    listed(items.iter().map(text).collect::<BTreeSet<_>>())
                )
            },
        );
        Some((
            name,
            (
                value,
                is_prose(&pointer) && !pointer.ends_with("/limit") && pointer != "/owner",
            ),
        ))
    });
    let delegates: BTreeSet<_> = profile
        .delegates_to
        .iter()
        .map(|delegate| &delegate.agent)
        .collect();
    named
        .chain([(
            "delegates_to".into(),
            (format!("[{}]", listed(delegates)), false),
        )])
        .collect()
}
