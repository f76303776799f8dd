//! Which signatures a change needs, and which of them a set of approvals supplies.

use std::collections::BTreeMap;

use super::{DenialReason, Endorsement, Governance, Outcome, Role, Team};
use crate::rules::Tier;

/// One signature that is needed: from a member of any of `teams`, for `paths`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub role: Role,
    /// Empty if CODEOWNERS gives these paths no team for the role.
    pub teams: Vec<Team>,
    pub paths: Vec<String>,
}

impl Requirement {
    fn is_filled_by(&self, approval: &Endorsement) -> bool {
        approval.statement().role == self.role
            && self.teams.iter().any(|team| approval.teams.contains(team))
    }
}

/// The requirements of a change whose tier a signer has put at `tier`. A raise applies to every path.
pub fn requirements(outcome: &Outcome, governance: &Governance, tier: Tier) -> Vec<Requirement> {
    let raised = (tier > outcome.tier()).then_some(tier);
    let mut needed = BTreeMap::<_, Vec<String>>::new();
    for (path, own) in &outcome.needs {
        let roles: &[Role] = if raised.unwrap_or(*own) >= Tier::Three {
            &[Role::Appsec, Role::ModelRisk]
        } else {
            &[Role::Appsec]
        };
        roles.iter().for_each(|role| {
            needed
                .entry((*role, governance.teams_for(*role, path)))
                .or_default()
                .push(path.clone())
        });
    }
    needed
        .into_iter()
        .map(|((role, teams), paths)| Requirement { role, teams, paths })
        .collect()
}

/// Approvals that are each valid, taken together.
#[derive(Clone, Debug)]
pub struct Approvals {
    /// The review's tier, or the highest that a signer named.
    pub tier: Tier,
    pub counted: Vec<Endorsement>,
    pub uncounted: Vec<(Endorsement, DenialReason)>,
    /// AppSec's requirements come first.
    pub open: Vec<Requirement>,
}

impl Approvals {
    pub fn new(outcome: &Outcome, governance: &Governance, approvals: Vec<Endorsement>) -> Self {
        let needed = requirements(outcome, governance, outcome.tier());
        let (first, second): (Vec<_>, Vec<_>) = approvals
            .into_iter()
            .partition(|approval| approval.statement().role == Role::Appsec);
        let (mut counted, mut uncounted) = (first.clone(), Vec::new());
        for approval in second {
            let followed = || {
                first
                    .iter()
                    .filter(|earlier| approval.statement().follows.contains(&earlier.id()))
            };
            let is_other_person = |earlier: &&Endorsement| {
                earlier.account.id != approval.account.id && earlier.key != approval.key
            };
            let appsec_requirements = || {
                needed
                    .iter()
                    .filter(|requirement| requirement.role == Role::Appsec)
            };
            // Putting a change in Tier 4 approves nothing, so it need not wait its turn.
            if approval.statement().tier() == Some(Tier::Four) {
                counted.push(approval);
            } else if !appsec_requirements()
                .all(|requirement| followed().any(|earlier| requirement.is_filled_by(earlier)))
            {
                uncounted.push((approval, DenialReason::OutOfOrder));
            } else if !appsec_requirements().all(|requirement| {
                followed()
                    .filter(is_other_person)
                    .any(|earlier| requirement.is_filled_by(earlier))
            }) {
                uncounted.push((approval, DenialReason::SamePerson));
            } else {
                counted.push(approval);
            }
        }
        let tier = counted
            .iter()
            .filter_map(|approval| approval.statement().tier())
            .fold(outcome.tier(), Tier::max);
        let mut open = requirements(outcome, governance, tier);
        open.retain(|requirement| {
            !counted
                .iter()
                .any(|approval| requirement.is_filled_by(approval))
        });
        Self {
            tier,
            counted,
            uncounted,
            open,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.open.is_empty() && self.tier < Tier::Four
    }

    /// The open requirements whose turn it is.
    pub fn next(&self) -> impl Iterator<Item = &Requirement> {
        self.open.iter().filter(|requirement| {
            Some(requirement.role) == self.open.first().map(|first| first.role)
        })
    }
}
