//! Which signatures a change needs.

use std::collections::BTreeMap;

use super::{DenialReason, Endorsement, Governance, Role, Team};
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
    /// Whether the signer was on one of its teams, and signed in its role.
    pub fn is_met_by(&self, approval: &Endorsement) -> bool {
        approval.statement().role == self.role
            && self.teams.iter().any(|team| approval.teams.contains(team))
    }
}

/// The signatures for paths that need these tiers, AppSec's first. Nobody can sign for Tier 4.
pub fn requirements(needs: &BTreeMap<String, Tier>, governance: &Governance) -> Vec<Requirement> {
    let mut paths = BTreeMap::<_, Vec<String>>::new();
    for (path, tier) in needs {
        let roles: &[Role] = match tier {
            Tier::One | Tier::Two => &[Role::Appsec],
            Tier::Three => &[Role::Appsec, Role::ModelRisk],
            Tier::Four => &[],
        };
        for &role in roles {
            paths
                .entry((role, governance.teams_for(role, path)))
                .or_default()
                .push(path.clone());
        }
    }
    paths
        .into_iter()
        .map(|((role, teams), paths)| Requirement { role, teams, paths })
        .collect()
}

/// Whether Model Risk's `signature` names those of `earlier` that meet AppSec's part of `needed`,
/// and is another person's.
pub fn check_countersigns(
    signature: &Endorsement,
    earlier: &[Endorsement],
    needed: &[Requirement],
) -> Result<(), DenialReason> {
    let follows = &signature.statement().follows;
    let mut followed: Vec<_> = earlier
        .iter()
        .filter(|first| follows.contains(&first.id()))
        .collect();
    let meet_appsec = |signatures: &[&Endorsement]| {
        let mut appsec = needed
            .iter()
            .filter(|requirement| requirement.role == Role::Appsec);
        appsec.all(|requirement| signatures.iter().any(|first| requirement.is_met_by(first)))
    };
    if !meet_appsec(&followed) {
        return Err(DenialReason::OutOfOrder);
    }
    followed.retain(|first| first.account.id != signature.account.id && first.key != signature.key);
    if !meet_appsec(&followed) {
        return Err(DenialReason::SamePerson);
    }
    Ok(())
}
