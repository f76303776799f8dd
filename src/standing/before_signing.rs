//! What an approver's command checks for itself, so that a signature never rests on the service's
//! word.

use super::{Registry, v1, v2};
use crate::approval::{Approvals, FileChange, Governance, Outcome, Raises};
use crate::record::LastReview;
use crate::review::SignerRaise;
use crate::rules::{ProfileIndex, Tier};

/// Fails if running the review of `files` again finds more than signing `recorded` would cover,
/// with every agent `raised` to a tier or not.
pub fn check_before_signing(
    registry: &Registry,
    profiles: &ProfileIndex,
    governance: &Governance,
    files: &[FileChange],
    recorded: &LastReview,
    raised: Option<Tier>,
) -> Result<(), String> {
    if !registry.is_version_two() {
        let mut signed = recorded.outcome.needs.clone();
        for tier in signed.values_mut() {
            *tier = raised.unwrap_or(*tier);
        }
        return v1::check_tiers(&v1::review(profiles, governance, files), &signed);
    }
    let proposal = v2::review_again(registry, profiles, governance, files, recorded);
    let signed = v2::as_signed(&recorded.outcome, &Outcome::of(&proposal));
    let mut raises = Raises::new();
    if let Some(tier) = raised {
        let raise = SignerRaise {
            tier,
            by: String::new(),
            pull_request: 0,
            review: 0,
        };
        raises.extend(signed.names().into_iter().map(|name| (name, raise.clone())));
    }
    v2::check_risks(
        &proposal,
        &signed,
        &Approvals::new(&signed, governance, Vec::new(), raises),
    )
}
