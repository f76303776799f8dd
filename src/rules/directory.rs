//! Which agents a delegate's name stands for.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::Subject;
use super::names::{likeness, likenesses};

/// How far a delegate's name is taken to mean a registered agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Links {
    /// Only a profile that loads, by its exact name, as version 1 of the log took it.
    Loaded,
    /// Also a profile that does not load.
    Registered,
    /// Also a near miss.
    Resembling,
}

/// What a delegate's name stands for. Agents are positions among the subjects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Callee<'a> {
    Exact(&'a [usize]),
    NearMiss(Vec<usize>),
    /// It is registered, and its profile does not load.
    Unloadable(usize),
    Outside,
}

/// Agents by name.
pub(super) struct Directory {
    links: Links,
    loaded: HashMap<String, Vec<usize>>,
    unloadable: HashMap<String, usize>,
    /// Few registries have a name that needs this, so it is made when first asked for.
    by_likeness: OnceLock<HashMap<String, Vec<usize>>>,
}

impl Directory {
    /// Lists `subjects`.
    pub(super) fn new(subjects: &[Arc<Subject>], links: Links) -> Self {
        let (mut loaded, mut unloadable) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (agent, subject) in subjects.iter().enumerate() {
            if let Some(profile) = subject.valid() {
                loaded.entry(profile.name.clone()).or_default().push(agent);
            } else if links >= Links::Registered {
                for name in subject.presumed_names() {
                    unloadable.insert(likeness(name), agent);
                }
            }
        }
        Self {
            links,
            loaded,
            unloadable,
            by_likeness: OnceLock::new(),
        }
    }

    /// The profiles that load and have exactly this name.
    pub(super) fn named(&self, name: &str) -> &[usize] {
        self.loaded.get(name).map_or(&[], Vec::as_slice)
    }

    /// An exact name wins.
    pub(super) fn find(&self, name: &str) -> Callee<'_> {
        if let Some(agents) = self.loaded.get(name) {
            return Callee::Exact(agents);
        }
        let mut near = Vec::new();
        for likeness in likenesses(name) {
            if let Some(agent) = self.unloadable.get(&likeness) {
                return Callee::Unloadable(*agent);
            }
            if self.links == Links::Resembling {
                near.extend(self.by_likeness().get(&likeness).into_iter().flatten());
            }
        }
        near.sort_unstable();
        if near.is_empty() {
            Callee::Outside
        } else {
            Callee::NearMiss(near)
        }
    }

    fn by_likeness(&self) -> &HashMap<String, Vec<usize>> {
        self.by_likeness.get_or_init(|| {
            let mut by_likeness = HashMap::<_, Vec<_>>::new();
            for (name, agents) in &self.loaded {
                by_likeness
                    .entry(likeness(name))
                    .or_default()
                    .extend(agents);
            }
            by_likeness
        })
    }
}

impl Callee<'_> {
    /// The agents whose authority the caller holds.
    pub(super) fn agents(&self) -> &[usize] {
        match self {
            Self::Exact(agents) => agents,
            Self::NearMiss(agents) => agents,
            Self::Unloadable(_) | Self::Outside => &[],
        }
    }
}
