//! A change to the governed paths, reviewed against the registry that it would join.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::governance::edits;
use super::{
    CODEOWNERS_PATHS, Change, Content, Fault, FileChange, Governance, POLICY_PATH, Role,
    SIGNERS_PATH, Snapshot, Teams, is_profile,
};
use crate::document::{Problem, decode};
use crate::review::{Affected, AgentReview, Memory, affected, tier_changes};
use crate::rules::{RuleSet, Tier, secrets};

#[derive(Clone)]
pub struct Proposal {
    pub change: Change,
    pub agents: Vec<Affected>,
    /// What the change breaks outside the profiles.
    pub faults: Vec<Fault>,
    /// The agents whose tier the proposed rules would move: before and after.
    pub tier_changes: BTreeMap<String, (Option<Tier>, Option<Tier>)>,
    /// The base's rules, which judge the change.
    pub rules: Arc<RuleSet>,
    /// The governance that the change proposes, if it touches it.
    pub proposed: Option<Arc<Governance>>,
}

impl Proposal {
    pub fn review(base: &Snapshot, files: &[FileChange]) -> Self {
        let edits = edits(files);
        let mut faults: Vec<_> = files
            .iter()
            .filter(|file| !is_profile(&file.path))
            .filter_map(file_fault)
            .collect();
        let rules = base.governance.rules().cloned().unwrap_or_else(|broken| {
            // Profiles cannot be judged without the registry's rules, but the rules can be mended.
            faults.extend(
                broken
                    .iter()
                    .filter(|_| !edits.is_empty())
                    .map(|fault| Fault {
                        message: format!("mend this first, on its own: {}", fault.message),
                        ..fault.clone()
                    }),
            );
            RuleSet::built_in()
        });
        let agents = affected(&rules, &base.profiles, &edits);
        let proposed = Some(base.governance.after(files))
            .filter(|proposed| !Arc::ptr_eq(proposed, &base.governance));
        let mut moved = BTreeMap::new();
        if let Some(proposed) = &proposed {
            let known = base.governance.faults();
            let is_new = |fault: &Fault| {
                !known
                    .iter()
                    .any(|old| (&old.path, &old.message) == (&fault.path, &fault.message))
            };
            let unexplained = |fault: &Fault| faults.iter().all(|found| found.path != fault.path);
            let introduced: Vec<_> = proposed
                .faults()
                .into_iter()
                .filter(is_new)
                .filter(unexplained)
                .collect();
            faults.extend(introduced);
            if let Some(new_rules) = proposed
                .rules()
                .ok()
                .filter(|new| new.digest() != rules.digest())
            {
                let mut profiles = crate::rules::ProfileIndex::clone(&base.profiles);
                edits
                    .into_iter()
                    .for_each(|(path, subject)| profiles.set(&path, subject));
                moved = tier_changes(&profiles, &rules, new_rules);
                let failing = moved.iter().find(|(_, (_, new))| new.is_none());
                faults.extend(failing.map(|(name, _)| {
                    Fault::new(
                        super::RULES_FOLDER,
                        Problem::on_line(
                            1,
                            format!("a proposed rule cannot be evaluated on `{name}`"),
                        ),
                    )
                }));
            }
        }
        Self {
            change: Change::of(files),
            agents,
            faults,
            tier_changes: moved,
            rules,
            proposed,
        }
    }

    /// Adds what the registry's past says about each agent.
    pub fn recall(&mut self, memory: &dyn Memory, models_required: bool) {
        for agent in &mut self.agents {
            agent.recall(&self.rules, memory, models_required);
        }
    }

    /// Makes `profiles` those after this change, without parsing its files again.
    pub fn apply_to(self, profiles: &mut crate::rules::ProfileIndex) {
        for changed in &self.change.0 {
            profiles.set(&changed.path, None);
        }
        for agent in self.agents {
            if agent.review.is_proposed() {
                profiles.set(&agent.review.path, Some(agent.subject));
            }
        }
    }

    /// The review of each agent that the change affects.
    pub fn reviews(&self) -> impl Iterator<Item = &AgentReview> {
        self.agents.iter().map(|agent| &agent.review)
    }

    pub fn is_sound(&self) -> bool {
        self.faults.is_empty() && self.reviews().all(AgentReview::is_sound)
    }

    /// Refuses governance under which no later change to it could be approved or logged.
    pub fn check_lockout(&mut self, teams: &Teams) {
        let Some(proposed) = self
            .proposed
            .as_ref()
            .filter(|proposed| proposed.policy().is_ok())
        else {
            return;
        };
        if !proposed.signers().has_log_key() {
            self.faults.push(Fault::new(
                SIGNERS_PATH,
                Problem::on_line(1, "no key would be left to sign the log"),
            ));
        }
        for path in [POLICY_PATH, SIGNERS_PATH, CODEOWNERS_PATHS[0]] {
            if !proposed.can_be_signed_for(path, teams) {
                let message = "this would lock the registry: the file needs an AppSec and a Model Risk code owner, with two different members who have keys";
                self.faults
                    .push(Fault::new(path, Problem::on_line(1, message)));
                break;
            }
        }
    }
}

impl Governance {
    /// Whether two different people could fill both roles for `path`.
    pub fn can_be_signed_for(&self, path: &str, teams: &Teams) -> bool {
        let [appsec, model_risk] =
            [Role::Appsec, Role::ModelRisk].map(|role| self.able_signers(role, path, teams));
        !appsec.is_empty() && !model_risk.is_empty() && appsec.union(&model_risk).count() >= 2
    }

    /// The logins that could sign for `path` in `role`.
    pub fn able_signers<'a>(&self, role: Role, path: &str, teams: &'a Teams) -> BTreeSet<&'a str> {
        let members = self
            .teams_for(role, path)
            .into_iter()
            .filter_map(|team| teams.get(&team))
            .flatten();
        members
            .filter(|member| !member.bot && self.signers().can_approve(&member.login))
            .map(|member| member.login.as_str())
            .collect()
    }
}

fn file_fault(file: &FileChange) -> Option<Fault> {
    let problem = match file.new.as_ref()? {
        Content::Irregular { fault, .. } => Problem::on_line(1, fault),
        Content::File(bytes) => {
            let secret = secrets::find(&decode(bytes).ok()?).into_iter().next()?;
            Problem::on_line(
                secret.span.line,
                format!(
                    "the file holds what looks like {}; revoke and remove it",
                    secret.kind
                ),
            )
        }
    };
    Some(Fault::new(&file.path, problem))
}
