//! What the replay keeps about one agent.

use serde::{Deserialize, Serialize};

use super::bypass::BypassId;
use super::signatures::Signatures;
use crate::crypto::Digest;
use crate::review::Prior;
use crate::rules::{Acceptance, Tier};

/// An agent's past. Its state follows from this, the committee's rulings and the date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Agent {
    pub path: String,
    pub owner: String,
    pub is_retired: bool,
    /// `None` until it has been through a review or a bypass.
    pub tier: Option<Tier>,
    pub basis: Basis,
    /// The commit that last changed how it stands, and its pull request.
    pub commit: String,
    pub pull_request: Option<u64>,
    pub exposures: Vec<Exposure>,
    pub prior: Prior,
}

/// What an agent's present content rests on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) enum Basis {
    /// It was there before the gate.
    #[default]
    NeverReviewed,
    Signed(Signatures),
    Bypass(BypassId),
}

/// A risk that another agent's bypass put on this one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Exposure {
    pub bypass: BypassId,
    pub tier: Option<Tier>,
}

impl Agent {
    /// Replaces the accepted findings. One that was accepted before keeps its first acceptance.
    pub fn accept(&mut self, findings: &[Digest], acceptance: &Acceptance) {
        let mut earlier = std::mem::take(&mut self.prior.accepted);
        for finding in findings {
            let first = earlier
                .remove(finding)
                .unwrap_or_else(|| acceptance.clone());
            self.prior.accepted.entry(*finding).or_insert(first);
        }
    }
}
