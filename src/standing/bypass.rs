//! Commits that went round the gate, and what covers them.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::signatures::{Signatures, Signer};
use crate::approval::Governance;
use crate::crypto::Digest;

/// A bypass's place among all of them, oldest first.
pub(super) type BypassId = usize;

/// A governed commit that reached the default branch without its signatures.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bypass {
    pub commit: String,
    pub pull_request: Option<u64>,
    pub change: Digest,
    pub cause: String,
    /// The agents in its review.
    pub agents: Vec<String>,
    /// The files that it changed, apart from profiles.
    pub files: Vec<String>,
    /// The accounts that proposed or pushed it, which cannot excuse it.
    pub involved: BTreeSet<u64>,
    /// The governance whose committee answers for it.
    pub committee: Arc<Governance>,
    /// The paths that still hold what it wrote.
    pub(super) in_place: BTreeSet<String>,
    /// Signatures that it did have, by keys or a policy that came from `rests_on`.
    pub(super) signatures: Option<Signatures>,
    /// Earlier bypasses of governance that nobody had excused. Nothing signed for this one counts
    /// until they are.
    pub(super) rests_on: Vec<BypassId>,
    pub(super) rests_on_excused: bool,
    pub(super) rulings: Vec<Ruling>,
}

/// The committee's word on a bypass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Ruling {
    Exception(Exception),
    Refusal(Signer),
}

/// The committee's leave for a bypass to stand for a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exception {
    pub signer: Signer,
    pub expires: Timestamp,
    pub conditions: String,
}

/// What stands behind a bypass.
pub(super) enum Cover<'a> {
    Signatures(&'a Signatures),
    /// It may have expired.
    Exception(&'a Exception),
    Nothing,
}

/// How a bypass stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BypassState {
    Unexcused,
    /// Its exception has run out, and what it wrote is still there.
    Expired,
    Excepted,
}

/// A bypass as the audit shows it.
#[derive(Clone, Debug, Serialize)]
pub struct BypassStatus {
    pub commit: String,
    /// Its agents, and its other files.
    pub agents: Vec<String>,
    pub cause: String,
    pub exception: Option<Exception>,
    #[serde(skip)]
    pub state: BypassState,
}

impl Bypass {
    /// Whether the committee has said anything about it.
    pub fn has_ruling(&self) -> bool {
        !self.rulings.is_empty()
    }

    /// The latest ruling counts.
    pub(super) fn cover(&self) -> Cover<'_> {
        if !self.rests_on_excused {
            return Cover::Nothing;
        }
        match (&self.signatures, self.rulings.last()) {
            (Some(signatures), _) => Cover::Signatures(signatures),
            (None, Some(Ruling::Exception(exception))) => Cover::Exception(exception),
            (None, _) => Cover::Nothing,
        }
    }

    /// Whether anything covers it, or did until it expired.
    pub(super) fn is_excused(&self) -> bool {
        !matches!(self.cover(), Cover::Nothing)
    }

    /// How it stands at `now`; `None` if it has turned out to be approved.
    pub fn status(&self, now: Timestamp) -> Option<BypassStatus> {
        let (state, exception) = match self.cover() {
            Cover::Signatures(_) => return None,
            Cover::Nothing => (BypassState::Unexcused, None),
            Cover::Exception(exception) if exception.expires < now && !self.in_place.is_empty() => {
                (BypassState::Expired, Some(exception.clone()))
            }
            Cover::Exception(exception) => (BypassState::Excepted, Some(exception.clone())),
        };
        Some(BypassStatus {
            commit: self.commit.clone(),
            agents: [self.agents.as_slice(), &self.files].concat(),
            cause: self.cause.clone(),
            exception,
            state,
        })
    }
}
