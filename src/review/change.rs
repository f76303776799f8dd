//! The review of a change: the agents that it edits, and every other agent that it makes worse.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::{AgentReview, Difference, Involvement, Memory, review_rules};
use crate::rules::{Network, ProfileIndex, RuleSet, Subject, Tier};

/// A profile's path and its new content; `None` deletes it.
pub type Edit = (String, Option<Arc<Subject>>);

#[derive(Clone, Debug)]
pub struct Affected {
    /// The new version, or for a retired agent the last.
    pub subject: Arc<Subject>,
    /// The agent's last version, if it had one.
    pub previous: Option<Arc<Subject>>,
    pub review: AgentReview,
    /// Its review by the rules alone, if the models' opinions have since been added to `review`.
    pub by_rules: Option<Box<AgentReview>>,
}

impl Affected {
    /// The agent's name, or its last if the new version has none that can be read.
    pub fn name(&self) -> Option<&str> {
        self.subject
            .name()
            .or_else(|| self.previous.as_ref()?.name())
    }

    /// The review that the models are shown, which holds none of their own opinions.
    pub fn by_rules(&self) -> &AgentReview {
        self.by_rules.as_deref().unwrap_or(&self.review)
    }

    /// Adds the models' stored answers, earlier raises and accepted findings.
    pub fn recall(&mut self, rules: &RuleSet, memory: &dyn Memory, models_required: bool) {
        let (review, subject) = (&mut self.review, &self.subject);
        if review.is_sound() && review.involvement != Some(Involvement::Retired) {
            let attempts = memory.attempts(crate::crypto::Digest::of_json(&subject.valid()));
            if !attempts.is_empty() || models_required && review.is_proposed() {
                self.by_rules = Some(Box::new(review.clone()));
                review.add_opinions(subject, rules, attempts);
            }
        }
        let last_name = self.previous.as_ref().and_then(|old| old.name());
        let earlier = memory.earlier_raises(review.label(), last_name);
        let accepted = memory
            .prior(review.label())
            .map(|prior| prior.accepted.clone());
        review.add_precedent(subject, rules, &earlier, &accepted.unwrap_or_default());
        let signed = last_name.and_then(|name| memory.prior(name)?.tier);
        if let Some(difference) = &mut review.difference
            && difference.previous_tier.is_some()
        {
            difference.previous_tier = difference.previous_tier.max(signed);
        }
    }
}

/// Reviews `edits` to `base` by the rules. Only agents connected to an edit are looked at.
pub fn affected(rules: &RuleSet, base: &ProfileIndex, edits: &[Edit]) -> Vec<Affected> {
    let edited: HashSet<_> = edits.iter().map(|(path, _)| path.as_str()).collect();
    let old_versions: Vec<_> = edits.iter().filter_map(|(path, _)| base.at(path)).collect();
    let new_versions: Vec<_> = edits
        .iter()
        .filter_map(|(_, subject)| subject.as_ref())
        .collect();
    let namesakes = new_versions
        .iter()
        .chain(&old_versions)
        .filter_map(|subject| subject.name())
        .flat_map(|name| base.named(name));
    let seeds: Vec<_> = old_versions.iter().copied().chain(namesakes).collect();
    let mut around = base.neighbourhood(seeds.iter().chain(&new_versions).copied());
    around.extend(
        seeds
            .iter()
            .map(|subject| (subject.path.as_str(), *subject)),
    );
    let bystanders: Vec<_> = around
        .values()
        .copied()
        .filter(|subject| !edited.contains(subject.path.as_str()))
        .collect();
    let change = Change {
        rules,
        before: Network::new(around.values().copied().cloned()),
        after: Network::new(bystanders.iter().chain(&new_versions).copied().cloned()),
    };

    // An agent is its name, wherever its file moves; a file that changes its name edits it too.
    let old_by_name: HashMap<_, _> = old_versions
        .iter()
        .filter_map(|old| Some((old.name()?, *old)))
        .collect();
    let previous = |new: &Subject| {
        new.name()
            .and_then(|name| old_by_name.get(name).copied())
            .or(base.at(&new.path))
    };
    let proposed = new_versions.par_iter().filter_map(|new| {
        let old = previous(new);
        change.compare(
            old,
            new,
            if old.is_some() {
                Involvement::Edited
            } else {
                Involvement::Added
            },
        )
    });
    let mut affected: Vec<_> = proposed.collect();

    let surviving: HashSet<_> = change
        .after
        .subjects()
        .iter()
        .filter_map(|subject| subject.name())
        .collect();
    let is_retired = |old: &Subject| match (
        old.name(),
        change
            .after
            .position(&old.path)
            .map(|new| &change.after.subjects()[new]),
    ) {
        (_, Some(replacement)) if replacement.name().is_none() => false,
        (Some(name), _) => !surviving.contains(name),
        (None, replacement) => replacement.is_none(),
    };
    affected.extend(
        old_versions
            .iter()
            .filter(|old| is_retired(old))
            .map(|old| change.retire(old)),
    );
    affected.par_extend(
        bystanders
            .par_iter()
            .filter_map(|subject| change.worsened(subject)),
    );
    affected
}

struct Change<'a> {
    rules: &'a RuleSet,
    before: Network,
    after: Network,
}

impl Change<'_> {
    fn compare(
        &self,
        old: Option<&Arc<Subject>>,
        new: &Arc<Subject>,
        involvement: Involvement,
    ) -> Option<Affected> {
        let mut review = review_rules(self.rules, &self.after, self.after.position(&new.path)?);
        review.involvement = Some(involvement);
        if let Some((old, position)) =
            old.and_then(|old| Some((old, self.before.position(&old.path)?)))
        {
            let before = review_rules(self.rules, &self.before, position);
            review.compare_with(&before, old.valid().zip(new.valid()), self.rules);
            // A clash of names that was there before is not this change's doing.
            if new.valid().is_some()
                && review.tier.rules.is_some()
                && old.name() == new.name()
                && self.namesakes(&self.after, new) <= self.namesakes(&self.before, old)
            {
                review.errors.clear();
            }
        }
        Some(Affected {
            subject: new.clone(),
            previous: old.cloned(),
            by_rules: None,
            review,
        })
    }

    fn namesakes(&self, network: &Network, subject: &Subject) -> usize {
        subject.name().map_or(0, |name| network.named(name).len())
    }

    fn retire(&self, old: &Arc<Subject>) -> Affected {
        let previous_tier = self
            .before
            .position(&old.path)
            .and_then(|agent| self.rules.tier(&self.before, agent));
        let review = AgentReview {
            path: old.path.clone(),
            name: old.name().map(str::to_owned),
            involvement: Some(Involvement::Retired),
            difference: Some(Difference {
                previous_tier,
                ..Difference::default()
            }),
            ..AgentReview::default()
        };
        Affected {
            subject: old.clone(),
            previous: Some(old.clone()),
            by_rules: None,
            review,
        }
    }

    fn worsened(&self, subject: &Arc<Subject>) -> Option<Affected> {
        subject.valid()?;
        let (before, after) = (
            self.before.position(&subject.path)?,
            self.after.position(&subject.path)?,
        );
        if self.before.surroundings(before) == self.after.surroundings(after) {
            return None;
        }
        let mut affected = self.compare(Some(subject), subject, Involvement::Worsened)?;
        let review = &mut affected.review;
        // Its own old faults are not this change's doing, but a rule that now fails on it is.
        review
            .findings
            .retain(|finding| finding.rule.as_deref() != Some("secret"));
        review.errors.retain(|_| review.tier.rules.is_none());
        let difference = review.difference.as_ref()?;
        if review.tier.highest > difference.previous_tier {
            review.involvement = Some(Involvement::Raised);
        }
        let fails_now = review.tier.rules.is_none() && difference.previous_tier.is_some();
        let is_worse = review.tier.highest > difference.previous_tier
            || review
                .findings
                .iter()
                .any(|finding| difference.is_new(finding));
        (fails_now || is_worse).then_some(affected)
    }
}

/// The agents whose tier differs between two rule sets: before and after, by name.
pub fn tier_changes(
    profiles: &ProfileIndex,
    old: &RuleSet,
    new: &RuleSet,
) -> BTreeMap<String, (Option<Tier>, Option<Tier>)> {
    let network = Network::new(profiles.all().cloned());
    let changes = network
        .subjects()
        .par_iter()
        .enumerate()
        .filter_map(|(agent, subject)| {
            let tiers = (old.tier(&network, agent), new.tier(&network, agent));
            (tiers.0 != tiers.1).then_some((subject.name()?.to_owned(), tiers))
        });
    changes.collect()
}
