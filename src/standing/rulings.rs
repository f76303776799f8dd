//! The committee's rulings on bypasses.

use std::sync::Arc;

use super::Registry;
use super::bypass::{BypassId, Exception, Ruling};
use crate::approval::{Decision, Endorsement};

/// Adds a ruling to a bypass, if it was signed with a key from before that commit.
pub(super) fn add(registry: &mut Registry, id: BypassId, ruling: &Endorsement) {
    let bypass = Arc::make_mut(&mut registry.bypasses[id]);
    let checked = ruling.check_signature(bypass.committee.signers());
    let checked = checked.and_then(|()| {
        ruling.check_committee(&registry.repository, bypass.change, &bypass.committee)
    });
    if let Err(reason) = checked {
        registry.failures.push(format!(
            "The committee's outcome for commit {:.12} is invalid: {reason}.",
            bypass.commit
        ));
        return;
    }
    let signer = ruling.into();
    bypass.rulings.push(match &ruling.statement().decision {
        Decision::Exception {
            expires,
            conditions,
        } => match jiff::tz::Offset::UTC.to_timestamp(expires.at(23, 59, 59, 0)) {
            Ok(expires) => Ruling::Exception(Exception {
                signer,
                expires,
                conditions: conditions.clone(),
            }),
            Err(_) => Ruling::Refusal(signer),
        },
        _ => Ruling::Refusal(signer),
    });
    for later in id + 1..registry.bypasses.len() {
        let rests_on = &registry.bypasses[later].rests_on;
        let is_excused = rests_on
            .iter()
            .all(|earlier| registry.bypasses[*earlier].is_excused());
        if is_excused != registry.bypasses[later].rests_on_excused {
            Arc::make_mut(&mut registry.bypasses[later]).rests_on_excused = is_excused;
        }
    }
}
