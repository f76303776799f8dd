//! Runs a rule set over one agent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::condition::{Answer, Scope};
use super::evidence::{self, Item};
use super::facts::{PowerFacts, ToolFacts};
use super::flow::Entry;
use super::over::Over;
use super::power::Trait;
use super::{Effect, Evidence, Finding, Gap, Network, Route, Rule, RuleSet, Source, Tier, screens};
use crate::document::Problem;
use crate::profile::Profile;

/// A tier criterion that an agent meets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TierReason {
    pub criterion: String,
    pub tier: Tier,
    pub reason: String,
    pub evidence: Vec<Evidence>,
}

/// What the rules and screens make of one agent.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// `None` if the profile is invalid or a rule failed.
    pub tier: Option<Tier>,
    /// The criteria that set the tier. Tier 1 needs none.
    pub reasons: Vec<TierReason>,
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
    pub errors: Vec<Problem>,
    /// Where the registry's overrides gave a milder result than the built-in rules.
    pub lowered: Vec<String>,
    pub route: Option<Route>,
}

/// Items that look the same to a condition, so that it is evaluated once for all of them.
struct Alike<'p> {
    scope: Scope<'p>,
    items: Vec<Item>,
}

struct Run<'a> {
    network: &'a Network,
    agent: usize,
    root: &'a Scope<'a>,
    tools: Vec<Alike<'a>>,
    held_tools: Vec<Alike<'a>>,
    delegates: Vec<Alike<'a>>,
    result: Assessment,
}

impl RuleSet {
    /// Runs every rule on one agent of a network.
    pub fn assess(&self, network: &Network, agent: usize) -> Assessment {
        let subject = &network.subjects()[agent];
        let mut result = match &subject.profile {
            Ok(profile) => self.run(network, agent, profile, |_| true),
            Err(problems) => Assessment {
                errors: problems.clone(),
                ..Assessment::default()
            },
        };
        result.findings.extend(screens::secret_finding(subject));
        if let Some(profile) = subject.valid() {
            result.findings.extend(screens::run(subject, profile));
            result
                .gaps
                .extend(evidence::unknown_values(subject, profile));
            result.route = super::route::route(network, agent);
        }
        result
            .findings
            .sort_by_key(|finding| (Reverse(finding.severity), finding.category));
        result
            .gaps
            .sort_by(|a, b| (a.line, &a.pointer).cmp(&(b.line, &b.pointer)));
        result.gaps.dedup_by(|a, b| a.pointer == b.pointer);
        result
    }

    /// The tier alone, which is much cheaper.
    pub fn tier(&self, network: &Network, agent: usize) -> Option<Tier> {
        let profile = network.subjects()[agent].valid()?;
        self.run(network, agent, profile, |rule| {
            matches!(rule.effect, Effect::Tier(_))
        })
        .tier
    }

    /// Runs the rules on one agent's facts.
    pub(super) fn run(
        &self,
        network: &Network,
        agent: usize,
        profile: &Profile,
        selected: impl Fn(&Rule) -> bool,
    ) -> Assessment {
        let root = Scope::new()
            .with("agent", network.agent_facts(profile, self.reads_lists))
            .with("reach", network.reach_facts(agent));
        let mut run = Run::new(network, agent, profile, &root, self);
        let mut fired: Vec<Vec<Item>> = Vec::with_capacity(self.rules().len());
        for (rule, coverers) in self.rules().iter().zip(&self.covered_by) {
            let covered: Vec<_> = coverers
                .iter()
                .flat_map(|earlier| &fired[*earlier])
                .copied()
                .collect();
            let items = if selected(rule) {
                run.apply(rule, &covered)
            } else {
                Vec::new()
            };
            fired.push(items);
        }
        let mut result = run.result;
        let tier = result
            .reasons
            .first()
            .map_or(Tier::One, |highest| highest.tier);
        result.tier = result.errors.is_empty().then_some(tier);
        result
    }
}

impl<'a> Run<'a> {
    fn new(
        network: &'a Network,
        agent: usize,
        profile: &Profile,
        root: &'a Scope<'a>,
        rules: &RuleSet,
    ) -> Self {
        let (mut by_power, mut by_tool) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for held in network.held(agent) {
            let Trait::Power(power) = held.what else {
                continue;
            };
            by_power.entry(power).or_default().push(Item::Tool(*held));
            if let (Entry::Tool(index), true) = (held.entry, held.origin == agent) {
                let tool = &profile.tools[index];
                let details = (
                    tool.confirmation,
                    &tool.limit,
                    &tool.destinations,
                    tool.source.as_ref().map(|s| (&s.package, &s.version)),
                );
                by_tool
                    .entry((power, details, rules.reads_tool_names.then_some(index)))
                    .or_default()
                    .push((tool, Item::Tool(*held)));
            }
        }
        let tools = by_tool.into_values().map(|group| Alike {
            scope: root.inner().with("tool", ToolFacts::from(group[0].0)),
            items: group.into_iter().map(|(_, item)| item).collect(),
        });
        let held_tools = by_power.into_iter().map(|(power, items)| Alike {
            scope: root.inner().with("tool", PowerFacts::from(power)),
            items,
        });
        let delegates = profile
            .delegates_to
            .iter()
            .enumerate()
            .map(|(index, delegate)| Alike {
                scope: root
                    .inner()
                    .with("delegate", network.delegate_facts(delegate)),
                items: vec![Item::Delegate(index)],
            });
        Self {
            network,
            agent,
            root,
            tools: tools.collect(),
            held_tools: held_tools.collect(),
            delegates: delegates.collect(),
            result: Assessment::default(),
        }
    }

    /// Adds a rule's outcome to the result, and returns what it fired on.
    fn apply(&mut self, rule: &Rule, covered: &[Item]) -> Vec<Item> {
        let items = self.matches(rule, covered);
        if let Some((original, why)) = &rule.overrides {
            self.note_if_lowered(rule, items.len(), original, why, covered);
        }
        let outranked = matches!(rule.effect, Effect::Tier(tier) if self.result.reasons.first().is_some_and(|highest| highest.tier > tier));
        if items.is_empty() || outranked {
            return items;
        }
        let evidence = evidence::evidence(self.network, self.agent, rule, &items);
        match &rule.effect {
            Effect::Tier(tier) => self.result.reasons.push(TierReason {
                criterion: rule.id.clone(),
                tier: *tier,
                reason: rule.reason.clone(),
                evidence,
            }),
            Effect::Finding {
                category,
                severity,
                remedy,
            } => self.result.findings.push(Finding {
                rule: Some(rule.id.clone()),
                evidence,
                ..Finding::new(Source::Rules, *category, *severity, &rule.reason, remedy)
            }),
        }
        items
    }

    fn note_if_lowered(
        &mut self,
        rule: &Rule,
        now: usize,
        original: &Rule,
        why: &str,
        covered: &[Item],
    ) {
        let before = self.matches(original, covered).len();
        let change = match now {
            _ if now < before => format!("narrows `{}` ({})", rule.id, original.effect),
            1.. if before > 0 && rule.effect.weight() < original.effect.weight() => {
                format!(
                    "lowers `{}` from {} to {}",
                    rule.id, original.effect, rule.effect
                )
            }
            _ => return,
        };
        self.result
            .lowered
            .push(format!("This registry {change}: {why}"));
    }

    fn matches(&mut self, rule: &Rule, covered: &[Item]) -> Vec<Item> {
        // A finding about the whole agent covers, and is covered by, one about any of its parts.
        if covered
            .iter()
            .any(|item| matches!(item, Item::Agent) || rule.over == Over::Agent)
        {
            return Vec::new();
        }
        let covered: HashSet<_> = covered.iter().map(|item| item.place(self.agent)).collect();
        let groups = match rule.over {
            Over::Agent => &[][..],
            Over::Tool => &self.tools,
            Over::HeldTool => &self.held_tools,
            Over::Delegate => &self.delegates,
        };
        let whole_agent = (rule.over == Over::Agent).then_some((self.root, &[Item::Agent][..]));
        let mut matched = Vec::new();
        for (scope, items) in groups
            .iter()
            .map(|group| (&group.scope, group.items.as_slice()))
            .chain(whole_agent)
        {
            let items = items
                .iter()
                .filter(|item| covered.is_empty() || !covered.contains(&item.place(self.agent)));
            match rule.when.evaluate(scope) {
                Answer::Yes => matched.extend(items),
                Answer::No => {}
                Answer::Needs(field) => self.result.gaps.extend(items.filter_map(|item| {
                    evidence::gap(self.network, self.agent, rule, *item, &field)
                })),
                Answer::Failed(cause) => {
                    self.result.errors.push(Problem::on_line(
                        1,
                        format!("rule `{}` could not be evaluated: {cause}", rule.id),
                    ));
                    break;
                }
            }
        }
        matched.sort_by_key(|item: &Item| {
            item.place(self.agent)
                .map(|(origin, entry)| (origin != self.agent, origin, entry))
        });
        matched
    }
}
