//! Who signed, and for how long.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::approval::{Endorsement, Governance, Role};
use crate::rules::Acceptance;

/// One person's signature, as reports show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signer {
    pub login: String,
    pub role: Role,
    pub time: Timestamp,
    pub reason: String,
}

impl From<&Endorsement> for Signer {
    fn from(endorsement: &Endorsement) -> Self {
        let statement = endorsement.statement();
        Self {
            login: endorsement.account.login.clone(),
            role: statement.role,
            time: statement.time,
            reason: statement.reason.clone(),
        }
    }
}

/// The signatures behind a merge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Signatures {
    pub signers: Vec<Signer>,
    pub expires: Option<Timestamp>,
}

impl Signatures {
    /// They last for the policy's term from the earliest of them.
    pub(super) fn new(approvals: &[Endorsement], governance: &Governance) -> Self {
        let signers: Vec<Signer> = approvals.iter().map(Signer::from).collect();
        let term = governance
            .policy()
            .map(|policy| policy.approval_lasts())
            .unwrap_or_default();
        let expires = signers
            .iter()
            .filter_map(|signer| signer.time.checked_add(term).ok())
            .min();
        Self { signers, expires }
    }

    /// When the last of them was made.
    pub(super) fn completed(&self) -> Option<Timestamp> {
        self.signers.iter().map(|signer| signer.time).max()
    }

    /// How a later review credits the findings that these signatures accepted.
    pub(super) fn acceptance(&self, pull_request: u64) -> Acceptance {
        let reasons = self.signers.iter().map(|signer| signer.reason.as_str());
        let reasons: Vec<_> = reasons.filter(|reason| !reason.is_empty()).collect();
        Acceptance {
            by: self
                .signers
                .iter()
                .map(|signer| signer.login.clone())
                .collect(),
            at: self.completed().unwrap_or_default(),
            reason: reasons.join(" / "),
            pull_request,
        }
    }
}
