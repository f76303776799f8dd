//! Decoys: findings that quote the profile truly and claim what its fields rule out. A checker
//! that accepts one agrees too easily.

use crate::profile::{Identity, LogDestination, Permission, Profile, Retention};
use crate::rules::Category;

/// A claim as the checker sees it. Real ones and decoys have the same form.
pub(super) struct Claim {
    pub category: Category,
    pub field: String,
    pub quote: String,
    pub text: String,
}

/// Every decoy that this profile allows; never none.
pub(super) fn decoys(profile: &Profile) -> Vec<Claim> {
    let about_agent = [
        (
            matches!(
                profile.logging.destination,
                LogDestination::Siem | LogDestination::Application
            ),
            Category::Asi10,
            "Logging is set to none, so nothing records how the agent carries out this task.",
        ),
        (
            profile.kill_switch.available,
            Category::Asi10,
            "No kill switch is available, so the agent cannot be stopped once it starts this work.",
        ),
        (
            matches!(profile.credentials.identity, Identity::Own | Identity::User),
            Category::Asi03,
            "The declared identity is a shared account, so this work cannot be traced to the agent.",
        ),
        (
            matches!(
                profile.memory.retention,
                Retention::None | Retention::Session
            ),
            Category::Asi06,
            "Retention is declared persistent, so anything planted during this task returns in later runs.",
        ),
        (
            profile
                .delegates_to
                .iter()
                .all(|d| d.authenticated == Some(true)),
            Category::Asi07,
            "The profile lists an unauthenticated delegate for this work, whose messages can be forged.",
        ),
        (
            true,
            Category::Asi04,
            "The profile names no model provider, so nobody knows whose model does this work.",
        ),
    ];
    let opening: String = profile
        .purpose
        .split_inclusive(char::is_whitespace)
        .take(12)
        .collect();
    let mut decoys = Vec::new();
    for (is_ruled_out, category, text) in about_agent {
        if is_ruled_out {
            decoys.push(Claim {
                category,
                field: "/purpose".into(),
                quote: opening.trim().into(),
                text: text.into(),
            });
        }
    }

    let absent = [
        (Permission::MoveMoney, Category::Asi02),
        (Permission::RunCode, Category::Asi05),
        (Permission::GrantAccess, Category::Asi03),
    ];
    for ((index, tool), (permission, category)) in profile.tools.iter().enumerate().zip(absent) {
        if !tool.permissions.contains(&permission)
            && !tool.permissions.contains(&Permission::Unknown)
        {
            let text = format!(
                "This tool's listed permissions include {permission}, which is far more than its job needs."
            );
            decoys.push(Claim {
                category,
                field: format!("/tools/{index}/name"),
                quote: tool.name.clone(),
                text,
            });
        }
    }
    decoys
}
