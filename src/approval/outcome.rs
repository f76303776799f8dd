//! What a review comes to: the part that people sign.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Change, Proposal, is_profile};
use crate::crypto::Digest;
use crate::review::Involvement;
use crate::rules::{Finding, Tier};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AgentOutcome {
    pub name: String,
    /// `None` for an agent that is retired.
    pub tier: Option<Tier>,
    pub alarms: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub change: Change,
    pub agents: BTreeSet<AgentOutcome>,
    /// The tier whose signatures each path needs.
    pub needs: BTreeMap<String, Tier>,
}

/// Any change needs AppSec; one to the policy, keys, owners or rules needs Model Risk too.
pub fn least_tier(path: &str) -> Tier {
    if is_profile(path) {
        Tier::One
    } else {
        Tier::Three
    }
}

impl Outcome {
    pub fn of(proposal: &Proposal) -> Self {
        let mut needs: BTreeMap<_, _> = proposal
            .change
            .0
            .iter()
            .map(|change| (change.path.clone(), least_tier(&change.path)))
            .collect();
        for agent in &proposal.agents {
            let (review, new) = (
                &agent.review,
                agent.review.tier.highest.unwrap_or(Tier::One),
            );
            // An old version that cannot be read may have been anything.
            let old = review
                .difference
                .as_ref()
                .and_then(|difference| difference.previous_tier)
                .map_or(Tier::Three, |old| old.min(Tier::Three));
            let tier = match review.involvement {
                Some(Involvement::Edited) => new.max(old),
                Some(Involvement::Retired | Involvement::Worsened) => continue,
                _ => new,
            };
            for path in
                std::iter::once(&review.path).chain(agent.previous.as_ref().map(|old| &old.path))
            {
                needs
                    .entry(path.clone())
                    .and_modify(|needed| *needed = tier.max(*needed))
                    .or_insert(tier);
            }
        }
        let agents = proposal.reviews().filter_map(|review| {
            Some(AgentOutcome {
                name: review.name.clone()?,
                tier: review.tier.highest,
                alarms: review.alarms().map(Finding::identity).collect(),
            })
        });
        Self {
            change: proposal.change.clone(),
            agents: agents.collect(),
            needs,
        }
    }

    /// The pull request's tier: the highest that any path needs.
    pub fn tier(&self) -> Tier {
        self.needs.values().copied().max().unwrap_or(Tier::One)
    }

    /// The agent called `name`.
    pub fn agent(&self, name: &str) -> Option<&AgentOutcome> {
        self.agents.iter().find(|agent| agent.name == name)
    }

    /// A path that needs more by `recomputed` than signing this at `signed` gives it, and the tier
    /// that it needs.
    pub fn understates<'a>(&self, signed: Tier, recomputed: &'a Self) -> Option<(&'a str, Tier)> {
        for (path, needed) in &recomputed.needs {
            let mut covered = self.needs.get(path).copied();
            if signed > self.tier() {
                covered = covered.and(Some(signed));
            }
            if covered < Some(*needed) {
                return Some((path, *needed));
            }
        }
        None
    }

    /// Whether signing it takes a reason.
    pub fn has_alarms(&self) -> bool {
        self.agents.iter().any(|agent| !agent.alarms.is_empty())
    }

    pub fn names(&self) -> Vec<String> {
        self.agents.iter().map(|agent| agent.name.clone()).collect()
    }

    /// The bytes behind the review digest, as `docs/formats.md` fixes them.
    pub fn canonical(&self) -> String {
        let line = |agent: &AgentOutcome| {
            let tier = agent.tier.map_or("-".into(), |tier| tier.to_string());
            let words = [&agent.name, &tier]
                .into_iter()
                .chain(&agent.alarms)
                .map(String::as_str);
            words.collect::<Vec<_>>().join(" ") + "\n"
        };
        std::iter::once("countersign review v1\n".to_owned())
            .chain(self.agents.iter().map(line))
            .collect()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(self.canonical())
    }
}
