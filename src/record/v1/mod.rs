//! Version 1 of the log's records. Released services wrote these, so nothing here may change.

pub(super) mod decisions;
pub(super) mod models;
pub(super) mod review;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event;
use super::stored::{Stored, stored_structs};
use crate::crypto::Digest;
use crate::rules::Tier;
use decisions::{Account, Denial, Endorsement, Fault, Objection, Outcome, PathChange, Withdrawal};
use models::Consultation;
use review::AgentReview;

stored_structs! {
    Record for event::Record {
        version: u32,
        time: Timestamp,
        repository: String,
        base: String,
        pull_request: Option<u64>,
        agents: Vec<String>,
        tier: Option<Tier>,
        event: Event,
    };
    Reviewed for event::Reviewed {
        head: String,
        author: Option<Account>,
        outcome: Outcome,
        signable: bool,
        rules: Digest,
        built_in_rules: Digest,
        prompts: Digest,
        reviews: Vec<AgentReview>,
        profiles: BTreeMap<String, String>,
        faults: Vec<Fault>,
        tier_changes: BTreeMap<String, (Option<Tier>, Option<Tier>)>,
    };
}

/// What happened.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Event {
    Opened {},
    Consulted {
        asked_by: Option<Account>,
        attempt: Box<Consultation>,
    },
    Reviewed(Box<Reviewed>),
    Approved(Box<Endorsement>),
    Rejected(Box<Objection>),
    Withdrawn(Withdrawal),
    Denied(Denial),
    Referred {
        pack: String,
    },
    Committee(Box<Endorsement>),
    Merged {
        commit: String,
        statements: Vec<Digest>,
        signers: Vec<String>,
    },
    Retired {
        commit: String,
    },
    Unapproved {
        commit: String,
        change: Vec<PathChange>,
        cause: String,
        pushed_by: Option<Account>,
        opened_by: Option<Account>,
    },
}

impl Stored<event::Event> for Event {
    fn store(value: &event::Event) -> Self {
        use event::Event as Working;
        match value {
            Working::Opened {} => Self::Opened {},
            Working::Consulted { asked_by, attempt } => Self::Consulted {
                asked_by: Stored::store(asked_by),
                attempt: Stored::store(attempt),
            },
            Working::Reviewed(reviewed) => Self::Reviewed(Stored::store(reviewed)),
            Working::Approved(approval) => Self::Approved(Stored::store(approval)),
            Working::Rejected(objection) => Self::Rejected(Stored::store(objection)),
            Working::Withdrawn(withdrawal) => Self::Withdrawn(Stored::store(withdrawal)),
            Working::Denied(denial) => Self::Denied(Stored::store(denial)),
            Working::Referred { pack } => Self::Referred { pack: pack.clone() },
            Working::Committee(ruling) => Self::Committee(Stored::store(ruling)),
            Working::Merged {
                commit,
                statements,
                signers,
            } => Self::Merged {
                commit: commit.clone(),
                statements: statements.clone(),
                signers: signers.clone(),
            },
            Working::Retired { commit } => Self::Retired {
                commit: commit.clone(),
            },
            Working::Unapproved {
                commit,
                change,
                cause,
                pushed_by,
                opened_by,
            } => Self::Unapproved {
                commit: commit.clone(),
                change: Stored::store(change),
                cause: cause.clone(),
                pushed_by: Stored::store(pushed_by),
                opened_by: Stored::store(opened_by),
            },
        }
    }

    fn load(self) -> event::Event {
        use event::Event as Working;
        match self {
            Self::Opened {} => Working::Opened {},
            Self::Consulted { asked_by, attempt } => Working::Consulted {
                asked_by: asked_by.load(),
                attempt: attempt.load(),
            },
            Self::Reviewed(reviewed) => Working::Reviewed(reviewed.load()),
            Self::Approved(approval) => Working::Approved(approval.load()),
            Self::Rejected(objection) => Working::Rejected(objection.load()),
            Self::Withdrawn(withdrawal) => Working::Withdrawn(withdrawal.load()),
            Self::Denied(denial) => Working::Denied(denial.load()),
            Self::Referred { pack } => Working::Referred { pack },
            Self::Committee(ruling) => Working::Committee(ruling.load()),
            Self::Merged {
                commit,
                statements,
                signers,
            } => Working::Merged {
                commit,
                statements,
                signers,
            },
            Self::Retired { commit } => Working::Retired { commit },
            Self::Unapproved {
                commit,
                change,
                cause,
                pushed_by,
                opened_by,
            } => Working::Unapproved {
                commit,
                change: change.load(),
                cause,
                pushed_by: pushed_by.load(),
                opened_by: opened_by.load(),
            },
        }
    }
}
