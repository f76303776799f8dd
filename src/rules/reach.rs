//! What authority can untrusted data reach?
//!
//! Inputs flow down delegations and across shared stores; authority flows back up delegations.
//! Agents differ in few ways, so each distinct trait is spread once, breadth first, and the cost
//! stays linear however dense or cyclic the registry is.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, OnceLock};

use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};

use super::power::{Power, Trait};
use super::{Evidence, RuleSet, Subject, Tier};
use crate::profile::{Input, Profile};

/// The entry of a profile that a trait comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Entry {
    Input(usize),
    Data(usize),
    Tool(usize),
    Delegate(usize),
}

/// A trait that an agent has, itself or through others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held {
    pub what: Trait,
    pub origin: usize,
    pub entry: Entry,
    /// The next node on the way to the origin.
    via: usize,
}

/// One way from an untrusted input to authority.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub input: Input,
    /// The agents and stores on the way, in order.
    pub through: Vec<String>,
    pub authority: String,
}

/// Agents that are judged together. Nodes past the last agent are shared stores.
pub struct Network {
    subjects: Vec<Arc<Subject>>,
    by_name: HashMap<String, Vec<usize>>,
    stores: Vec<String>,
    held: Vec<Vec<Held>>,
    in_loop: Vec<bool>,
    shares_store: Vec<bool>,
    tiers: Vec<OnceLock<Option<Tier>>>,
}

impl Network {
    pub fn new(subjects: impl IntoIterator<Item = Arc<Subject>>) -> Self {
        let mut subjects: Vec<_> = subjects.into_iter().collect();
        subjects.sort_by(|a, b| a.path.cmp(&b.path));
        let mut network = Self::unconnected(subjects);
        network.held = (0..network.subjects.len())
            .map(|agent| network.own_traits(agent))
            .collect();
        network.connect();
        network
    }

    fn unconnected(subjects: Vec<Arc<Subject>>) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (agent, profile) in subjects
            .iter()
            .enumerate()
            .filter_map(|(i, s)| Some((i, s.valid()?)))
        {
            by_name.entry(profile.name.clone()).or_default().push(agent);
        }
        let size = subjects.len();
        Self {
            subjects,
            by_name,
            stores: Vec::new(),
            held: vec![Vec::new(); size],
            in_loop: vec![false; size],
            shares_store: vec![false; size],
            tiers: vec![OnceLock::new(); size],
        }
    }

    pub fn subjects(&self) -> &[Arc<Subject>] {
        &self.subjects
    }

    pub fn position(&self, path: &str) -> Option<usize> {
        self.subjects
            .binary_search_by(|subject| subject.path.as_str().cmp(path))
            .ok()
    }

    /// The valid profiles with this name: none for an agent outside the registry.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn held(&self, agent: usize) -> &[Held] {
        &self.held[agent]
    }

    pub(super) fn in_loop(&self, agent: usize) -> bool {
        self.in_loop[agent]
    }

    pub(super) fn shares_store(&self, agent: usize) -> bool {
        self.shares_store[agent]
    }

    /// Equal in two networks if the rules would see the same surroundings for an unchanged agent.
    pub fn surroundings(&self, agent: usize) -> impl PartialEq + use<> {
        let traits = |agent: usize| {
            self.held[agent]
                .iter()
                .map(|held| held.what)
                .collect::<Vec<_>>()
        };
        let delegates = self.subjects[agent]
            .valid()
            .into_iter()
            .flat_map(|profile| &profile.delegates_to);
        let delegates: Vec<_> = delegates
            .map(|delegate| self.delegate_facts(delegate).summary())
            .collect();
        (
            traits(agent),
            delegates,
            self.in_loop[agent],
            self.shares_store[agent],
        )
    }

    /// A small network in which `changed` takes the place of `agent`, at position 0. Its delegates
    /// keep what they hold here, so trying a change costs the same in a registry of any size.
    pub(super) fn instead(&self, agent: usize, changed: Arc<Subject>) -> Self {
        let names = changed
            .valid()
            .into_iter()
            .flat_map(|profile| &profile.delegates_to)
            .map(|d| d.agent.as_str());
        let delegates: Vec<_> = names
            .flat_map(|name| self.named(name))
            .copied()
            .filter(|other| *other != agent)
            .collect();
        let subjects = std::iter::once(changed)
            .chain(delegates.iter().map(|other| self.subjects[*other].clone()));
        let mut small = Self::unconnected(subjects.collect());
        (small.in_loop[0], small.shares_store[0]) = (self.in_loop[agent], self.shares_store[agent]);
        let inherited = self.held[agent]
            .iter()
            .filter(|held| held.origin != agent && held.what.is_input());
        let mut own = small.own_traits(0);
        own.extend(inherited.map(|held| Held {
            origin: 0,
            via: 0,
            ..*held
        }));
        for (position, other) in (1..).zip(delegates) {
            let theirs = self.held[other].iter().filter(|held| held.origin != agent);
            small.held[position] = theirs
                .map(|held| Held {
                    origin: position,
                    via: position,
                    ..*held
                })
                .collect();
            own.extend(
                small.held[position]
                    .iter()
                    .filter(|held| !held.what.is_input()),
            );
        }
        small.held[0] = own;
        small
    }

    /// An agent's tier, worked out once however many others delegate to it.
    pub(super) fn remembered_tier(&self, rules: &RuleSet, agent: usize) -> Option<Tier> {
        *self.tiers[agent].get_or_init(|| rules.tier(self, agent))
    }

    fn own_traits(&self, agent: usize) -> Vec<Held> {
        let Some(profile) = self.subjects[agent].valid() else {
            return Vec::new();
        };
        let inputs = profile
            .untrusted_inputs
            .iter()
            .enumerate()
            .map(|(i, input)| (Trait::Input(*input), Entry::Input(i)));
        let data = profile
            .data
            .iter()
            .enumerate()
            .map(|(i, data)| (Trait::Data(*data), Entry::Data(i)));
        let tools = profile
            .tools
            .iter()
            .enumerate()
            .map(|(i, tool)| (Trait::Power(tool.into()), Entry::Tool(i)));
        let outside = profile
            .delegates_to
            .iter()
            .enumerate()
            .filter(|(_, d)| self.named(&d.agent).is_empty());
        let outside = outside.flat_map(|(i, _)| {
            [
                Trait::Power(Power::OUTSIDE_DELEGATE),
                Trait::Input(Input::ExternalAgents),
            ]
            .map(|what| (what, Entry::Delegate(i)))
        });
        let own = inputs.chain(data).chain(tools).chain(outside);
        own.map(|(what, entry)| Held {
            what,
            origin: agent,
            entry,
            via: agent,
        })
        .collect()
    }

    fn connect(&mut self) {
        let agents = self.subjects.len();
        let profiles = || {
            self.subjects
                .iter()
                .enumerate()
                .filter_map(|(i, s)| Some((i, s.valid()?)))
        };
        let delegates_of = |(from, profile): (usize, &Profile)| {
            profile
                .delegates_to
                .iter()
                .flat_map(|d| self.named(&d.agent))
                .map(|to| (from, *to))
                .collect::<Vec<_>>()
        };
        let delegations: Vec<_> = profiles().flat_map(delegates_of).collect();
        let mut stores = BTreeMap::<_, Vec<_>>::new();
        for (agent, store) in profiles().filter_map(|(i, p)| Some((i, p.memory.store.as_ref()?))) {
            stores
                .entry(store.trim().to_lowercase())
                .or_default()
                .push(agent);
        }
        stores.retain(|_, sharers| sharers.len() > 1);

        let mut downstream = vec![Vec::new(); agents + stores.len()];
        let mut upstream = downstream.clone();
        for &(from, to) in &delegations {
            downstream[from].push(to);
            upstream[to].push(from);
            self.in_loop[from] |= from == to;
        }
        for (node, (name, sharers)) in (agents..).zip(stores) {
            for &sharer in &sharers {
                downstream[sharer].push(node);
                self.shares_store[sharer] = true;
            }
            downstream[node] = sharers;
            self.stores.push(name);
        }
        let graph = DiGraph::<(), (), usize>::from_edges(&delegations);
        for node in petgraph::algo::kosaraju_scc(&graph)
            .into_iter()
            .filter(|group| group.len() > 1)
            .flatten()
        {
            self.in_loop[node.index()] = true;
        }
        self.held.resize(downstream.len(), Vec::new());
        self.spread(&downstream, |what| matches!(what, Trait::Input(_)));
        self.spread(&upstream, |what| !matches!(what, Trait::Input(_)));
    }

    fn spread(&mut self, edges: &[Vec<usize>], travels: fn(&Trait) -> bool) {
        let mut holders = BTreeMap::<Trait, VecDeque<(usize, Held)>>::new();
        if edges.iter().any(|next| !next.is_empty()) {
            for held in self
                .held
                .iter()
                .flatten()
                .filter(|held| travels(&held.what))
            {
                holders
                    .entry(held.what)
                    .or_default()
                    .push_back((held.origin, *held));
            }
        }
        let mut has = vec![None; edges.len()];
        for (what, mut frontier) in holders {
            frontier.retain(|(node, _)| has[*node].replace(what) != Some(what));
            while let Some((node, held)) = frontier.pop_front() {
                for &next in edges[node]
                    .iter()
                    .filter(|next| has[**next].replace(what) != Some(what))
                {
                    let passed = Held { via: node, ..held };
                    self.held[next].push(passed);
                    frontier.push_back((next, passed));
                }
            }
        }
    }

    /// Quotes `field` of the entry that a trait comes from, in whichever agent's file that is.
    pub(super) fn quote(&self, agent: usize, held: &Held, field: &str) -> Option<Evidence> {
        let pointer = match held.entry {
            Entry::Input(index) => format!("/untrusted_inputs/{index}"),
            Entry::Data(index) => format!("/data/{index}"),
            Entry::Tool(index) => format!("/tools/{index}/{field}"),
            Entry::Delegate(index) => format!("/delegates_to/{index}/agent"),
        };
        let origin = &self.subjects[held.origin];
        Some(Evidence {
            path: (held.origin != agent).then(|| origin.path.clone()),
            ..origin.quote(&pointer)?
        })
    }

    /// The way from an untrusted input, through `agent`, to the worst thing that needs no person.
    pub(super) fn route(&self, agent: usize) -> Option<Route> {
        let held = &self.held[agent];
        let (input, entrance) = held.iter().find_map(|h| {
            if let Trait::Input(input) = h.what {
                Some((input, h))
            } else {
                None
            }
        })?;
        let harms = held.iter().rev().filter_map(|h| {
            if let Trait::Power(power) = h.what {
                Some((power.worst_alone()?, h))
            } else {
                None
            }
        });
        let (permission, exit) = harms.max_by_key(|(permission, _)| *permission)?;
        let mut through = self.trail(agent, entrance);
        through.reverse();
        through.extend(self.trail(agent, exit).into_iter().skip(1));
        Some(Route {
            input,
            through,
            authority: format!("{} ({permission})", self.quote(agent, exit, "name")?.quote),
        })
    }

    fn trail(&self, agent: usize, held: &Held) -> Vec<String> {
        const MOST_SHOWN: usize = 4;
        let label = |node: usize| match self.subjects.get(node) {
            Some(subject) => subject.name().unwrap_or_default().to_owned(),
            None => format!("store {}", self.stores[node - self.subjects.len()]),
        };
        let next = |node: &usize| {
            self.held[*node]
                .iter()
                .find(|h| h.what == held.what)
                .map(|h| h.via)
                .filter(|via| via != node)
        };
        let nodes: Vec<_> = std::iter::successors(Some(agent), next)
            .take(MOST_SHOWN + 1)
            .collect();
        let mut trail: Vec<_> = nodes.iter().copied().map(label).collect();
        if nodes.last() != Some(&held.origin) {
            trail.truncate(MOST_SHOWN - 1);
            trail.extend(["…".into(), label(held.origin)]);
        }
        trail
    }
}
