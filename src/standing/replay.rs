//! The replay's two steps: a record, and a governed commit with its record.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::agent::Basis;
use super::bypass::{Bypass, BypassId};
use super::effects::Merge;
use super::signatures::Signatures;
use super::{GovernedCommit, Registry, Verdict, effects, rulings, v1, v2};
use crate::approval::{Snapshot, Target, is_profile};
use crate::record::{Event, Record};
use crate::rules::ProfileIndex;

const NO_RECORD: &str =
    "the log has no record of it (if it is new, the service may not have seen it yet)";

/// Takes the log's records in order, and each governed commit when its record comes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Replay {
    registry: Registry,
}

impl Replay {
    /// Starts at the root of trust.
    pub fn new(commit: &str, root: &Snapshot) -> Self {
        Self {
            registry: Registry::at_root(commit, root),
        }
    }

    /// The result so far.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Notes a record that says what cannot be.
    pub fn fail(&mut self, failure: String) {
        self.registry.failures.push(failure);
    }

    /// Notes that the next record has this `version`, and its base at this position.
    pub fn reach(&mut self, version: u32, base: usize) {
        if version >= 2 {
            self.registry.version_one_until.get_or_insert(base);
        }
    }

    /// Takes in the record of `log_commit`. If it is about a new commit, [`Self::land`] comes first.
    pub fn note(&mut self, log_commit: &str, record: &Record) {
        let registry = &mut self.registry;
        registry.repository.clone_from(&record.repository);
        if let Event::Committee(ruling) = &record.event
            && let Target::Commit(commit) = &ruling.statement().target
            && !registry.history.has_ruling(ruling.id())
            && let Some(id) = registry
                .bypasses
                .iter()
                .position(|bypass| bypass.commit == *commit)
        {
            rulings::add(registry, id, ruling);
        }
        match &record.event {
            Event::Reviewed(reviewed) => registry.edition = reviewed.built_in_rules,
            Event::NeedsReview { .. } | Event::Cleared {} => {
                for name in &record.agents {
                    let Some(agent) = registry.agents.get(name) else {
                        continue;
                    };
                    let since = agent.flagged.unwrap_or(record.time);
                    registry.agent_mut(name).flagged =
                        (record.event != Event::Cleared {}).then_some(since);
                }
            }
            _ => {}
        }
        registry.history.apply(log_commit, record);
    }

    /// Whether the next governed commit, from pull request `number`, had its signatures. The service
    /// asks this before it writes the commit's record, and every reader of that record asks again.
    pub fn judge(
        &self,
        commit: &GovernedCommit,
        number: Option<u64>,
        profiles: &ProfileIndex,
    ) -> Verdict {
        if self.is_version_one(commit) {
            v1::judge(&self.registry, profiles, &commit.files, number)
        } else {
            v2::judge(&self.registry, profiles, &commit.files, number)
        }
    }

    fn is_version_one(&self, commit: &GovernedCommit) -> bool {
        self.registry
            .version_one_until
            .is_none_or(|last| commit.position <= last)
    }

    /// Takes in the next governed commit, with its record if the log has one. `profiles` are those
    /// before the commit, and become those after it.
    pub fn land(
        &mut self,
        commit: &GovernedCommit,
        record: Option<&Record>,
        profiles: &mut Arc<ProfileIndex>,
    ) {
        let number = record.and_then(|record| record.pull_request);
        let mut verdict = self.judge(commit, number, profiles);
        verdict.approvals = match record.map(|record| &record.event) {
            Some(Event::Unapproved { cause, .. }) => Err(cause.clone()),
            Some(_) => verdict
                .approvals
                .map_err(|cause| format!("the log calls it approved, but {cause}")),
            None => Err(NO_RECORD.into()),
        };
        for bypass in &mut self.registry.bypasses {
            if commit
                .files
                .iter()
                .any(|file| bypass.in_place.contains(&file.path))
            {
                Arc::make_mut(bypass)
                    .in_place
                    .retain(|path| commit.files.iter().all(|file| file.path != *path));
            }
        }
        let rests_on = self.registry.trust.unexcused(&self.registry.bypasses);
        let (basis, bypass) = match &verdict.approvals {
            Ok(approvals) if rests_on.is_empty() => (
                Basis::Signed(Signatures::new(
                    &approvals.counted,
                    &self.registry.trust.branch,
                )),
                None,
            ),
            _ => {
                let id = self.add_bypass(commit, record, &verdict, rests_on);
                (Basis::Bypass(id), Some(id))
            }
        };
        effects::ease(&mut self.registry, &verdict);
        if self.is_version_one(commit) {
            v1::apply(&mut self.registry, &commit.id, number, &verdict, &basis);
        } else {
            let merge = Merge {
                commit: &commit.id,
                number,
                verdict: &verdict,
            };
            merge.apply(&mut self.registry, &basis);
        }
        self.registry.trust.apply(&commit.files, bypass);
        self.registry.governed_commits += 1;
        self.registry.last_commit.clone_from(&commit.id);
        verdict.proposal.apply_to(Arc::make_mut(profiles));
    }

    fn add_bypass(
        &mut self,
        commit: &GovernedCommit,
        record: Option<&Record>,
        verdict: &Verdict,
        rests_on: Vec<BypassId>,
    ) -> BypassId {
        let registry = &mut self.registry;
        let number = record.and_then(|record| record.pull_request);
        let (cause, signatures) = match (&verdict.approvals, rests_on.first()) {
            (Ok(approvals), Some(earlier)) => (
                format!(
                    "its signatures rest on keys or a policy that the unapproved commit {:.12} changed",
                    registry.bypasses[*earlier].commit
                ),
                Some(Signatures::new(&approvals.counted, &registry.trust.branch)),
            ),
            (approvals, _) => (approvals.clone().err().unwrap_or_default(), None),
        };
        let mut involved = BTreeSet::new();
        if let Some(Event::Unapproved {
            pushed_by,
            opened_by,
            ..
        }) = record.map(|record| &record.event)
        {
            involved.extend(pushed_by.iter().chain(opened_by).map(|account| account.id));
        }
        let paths = commit.files.iter().map(|file| file.path.clone());
        let written = commit.files.iter().filter(|file| file.new.is_some());
        let change = verdict.outcome.change.digest();
        let id = registry.bypasses.len();
        registry.bypasses.push(Arc::new(Bypass {
            commit: commit.id.clone(),
            pull_request: number,
            change,
            cause,
            agents: verdict.outcome.names(),
            files: paths.filter(|path| !is_profile(path)).collect(),
            involved,
            committee: registry.trust.with_committee.clone(),
            in_place: written.map(|file| file.path.clone()).collect(),
            signatures,
            rests_on_excused: rests_on.is_empty(),
            rests_on,
            rulings: Vec::new(),
        }));
        let beforehand = number.and_then(|number| registry.history.pull(number)?.committee.clone());
        if let Some(ruling) = beforehand
            && ruling.statement().change == change
        {
            rulings::add(registry, id, &ruling);
        }
        id
    }
}
