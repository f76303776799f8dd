//! One review of an agent against the one before it.

use std::collections::HashSet;

use super::difference::capabilities;
use super::{AgentReview, Difference};
use crate::profile::Profile;
use crate::rules::{Route, RuleSet};

/// Notes how `review` differs from `before`, and puts each finding's new quotes first, so that a
/// new tool is never hidden behind the ones that were accepted.
pub(super) fn compare(
    review: &mut AgentReview,
    before: &AgentReview,
    profiles: Option<(&Profile, &Profile)>,
    rules: &RuleSet,
) {
    let mut difference = Difference {
        previous_tier: before.tier.highest,
        ..Difference::default()
    };
    if let Some((old, new)) = profiles {
        difference.capabilities = capabilities(old, new);
    }
    let way = |route: &Route| format!("{} input reaches {}", route.input, route.authority);
    match (
        before.reach.as_ref().map(way),
        review.reach.as_ref().map(way),
    ) {
        (old, Some(new)) if old.as_ref() != Some(&new) => {
            difference.capabilities.push(format!("reach: {new}"))
        }
        (Some(_), None) if profiles.is_some() => {
            difference
                .capabilities
                .push("reach: untrusted input no longer reaches a tool that acts alone".into());
        }
        _ => {}
    }

    for finding in &mut review.findings {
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
        if finding
            .evidence
            .first()
            .is_some_and(|first| !known.contains(&first.quote))
        {
            difference.new.push(finding.identity());
        }
    }

    // A finding that gave way to a worse one is not fixed.
    let mut remaining = HashSet::new();
    for id in review.findings.iter().flat_map(|finding| &finding.rule) {
        remaining.insert(id);
        remaining.extend(rules.get(id).into_iter().flat_map(|rule| &rule.covers));
    }
    for earlier in &before.findings {
        if review.errors.is_empty()
            && earlier
                .rule
                .as_ref()
                .is_some_and(|id| !remaining.contains(id))
        {
            difference.fixed.push(earlier.identity());
        }
    }
    review.difference = Some(difference);
}
