//! All the profiles of a registry, indexed so that a change is judged with its neighbours alone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Subject;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Link {
    Named(String),
    DelegatesTo(String),
    Stores(String),
}

/// The links under which a subject is filed, each with the link that finds its counterparts.
fn links(subject: &Subject) -> Vec<(Link, Link)> {
    let name = subject
        .name()
        .map(|name| (Link::Named(name.into()), Link::DelegatesTo(name.into())));
    let delegates = subject
        .valid()
        .into_iter()
        .flat_map(|profile| &profile.delegates_to);
    let delegates = delegates.map(|d| {
        (
            Link::DelegatesTo(d.agent.clone()),
            Link::Named(d.agent.clone()),
        )
    });
    let store = subject
        .valid()
        .and_then(|profile| profile.memory.store.as_ref());
    let store = store
        .map(|store| Link::Stores(store.trim().to_lowercase()))
        .map(|link| (link.clone(), link));
    name.into_iter().chain(delegates).chain(store).collect()
}

#[derive(Clone, Debug, Default)]
pub struct ProfileIndex {
    by_path: BTreeMap<Arc<str>, Arc<Subject>>,
    by_link: HashMap<Link, BTreeSet<Arc<str>>>,
}

impl ProfileIndex {
    /// Puts `subject` at `path`, or with `None` empties it.
    pub fn set(&mut self, path: &str, subject: Option<Arc<Subject>>) {
        for (link, _) in self.by_path.remove(path).iter().flat_map(|old| links(old)) {
            self.by_link.entry(link).or_default().remove(path);
        }
        if let Some(subject) = subject {
            let path: Arc<str> = path.into();
            for (link, _) in links(&subject) {
                self.by_link.entry(link).or_default().insert(path.clone());
            }
            self.by_path.insert(path, subject);
        }
    }

    pub fn at(&self, path: &str) -> Option<&Arc<Subject>> {
        self.by_path.get(path)
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Subject>> {
        self.by_path.values()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Arc<Subject>> + use<'_> {
        self.linked(&Link::Named(name.into()))
    }

    fn linked(&self, link: &Link) -> impl Iterator<Item = &Arc<Subject>> + use<'_> {
        self.by_link
            .get(link)
            .into_iter()
            .flatten()
            .filter_map(|path| self.at(path))
    }

    /// Every agent connected to `seeds` by delegation, in either direction, or by a store.
    pub fn neighbourhood<'a>(
        &'a self,
        seeds: impl IntoIterator<Item = &'a Arc<Subject>>,
    ) -> BTreeMap<&'a str, &'a Arc<Subject>> {
        self.spread(seeds, |_| true)
    }

    /// The agents that `seeds` name, by delegation or by a store, and those that they name in turn.
    pub fn named_by<'a>(
        &'a self,
        seeds: impl IntoIterator<Item = &'a Arc<Subject>>,
    ) -> BTreeMap<&'a str, &'a Arc<Subject>> {
        self.spread(seeds, |link| !matches!(link, Link::DelegatesTo(_)))
    }

    fn spread<'a>(
        &'a self,
        seeds: impl IntoIterator<Item = &'a Arc<Subject>>,
        follows: fn(&Link) -> bool,
    ) -> BTreeMap<&'a str, &'a Arc<Subject>> {
        let mut pending: Vec<_> = seeds.into_iter().collect();
        let (mut followed, mut found) = (HashSet::new(), BTreeMap::new());
        while let Some(subject) = pending.pop() {
            for (_, link) in links(subject) {
                if follows(&link) && followed.insert(link.clone()) {
                    pending.extend(
                        self.linked(&link)
                            .filter(|other| found.insert(other.path.as_str(), *other).is_none()),
                    );
                }
            }
        }
        found
    }
}

impl FromIterator<Arc<Subject>> for ProfileIndex {
    fn from_iter<I: IntoIterator<Item = Arc<Subject>>>(subjects: I) -> Self {
        let mut profiles = Self::default();
        subjects
            .into_iter()
            .for_each(|subject| profiles.set(&subject.path.clone(), Some(subject)));
        profiles
    }
}
