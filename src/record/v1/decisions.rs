//! Changes, signatures and denials, as version 1 stores them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::approval::{self, Team};
use crate::crypto::Digest;
use crate::record::stored::{Stored, stored_enums, stored_structs};
use crate::rules::Tier;

stored_structs! {
    Account for approval::Account {
        id: u64,
        login: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        bot: bool,
    };
    PathChange for approval::PathChange { path: String, old: Option<String>, new: Option<String> };
    Outcome for approval::Outcome {
        change: Vec<PathChange>,
        agents: Vec<AgentOutcome>,
        needs: BTreeMap<String, Tier>,
    };
    AgentOutcome for approval::AgentOutcome { name: String, tier: Option<Tier>, alarms: Vec<String> }
        lacks [paths, earlier_tier, tier_if_lowered];
    Fault for approval::Fault { path: String, line: u32, message: String };
    Objection for approval::Objection {
        review: u64,
        account: Account,
        teams: Vec<Team>,
        reason: String,
        signed: Option<Signed>,
    } lacks [pull_request, footprint];
    Withdrawal for approval::Withdrawal { review: u64, account: Account, statement: Option<Digest> }
        lacks [cause, by];
    Denial for approval::Denial {
        review: u64,
        account: Option<Account>,
        statement: Option<Digest>,
        ground: DenialReason,
    };
}

stored_enums! {
    #[serde(rename_all = "snake_case")]
    DenialReason for approval::DenialReason {
        Unsigned, Edited, Malformed(cause: String), BadSignature(cause: String), DeletedAccount,
        Bot, WrongSigner, UnlistedKey, WrongTarget, WrongDecision, Superseded, OutcomeChanged,
        NothingToSign, TierLowered, TierFour, NoReason, NotOnTeam, Opened, Contributed, Withdrawn,
        OutOfDate, OutOfOrder, SamePerson,
    };
}

impl Stored<approval::Change> for Vec<PathChange> {
    fn store(value: &approval::Change) -> Self {
        Stored::store(&value.0)
    }

    fn load(self) -> approval::Change {
        approval::Change(self.load())
    }
}

/// A statement's text and its signature.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SignedText {
    statement: String,
    signature: String,
}

/// A [`SignedText`] whose statement could be read.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "SignedText", try_from = "SignedText")]
pub(in crate::record) struct Signed(approval::Signed);

impl From<Signed> for SignedText {
    fn from(Signed(signed): Signed) -> Self {
        Self {
            statement: signed.text().into(),
            signature: signed.signature().into(),
        }
    }
}

impl TryFrom<SignedText> for Signed {
    type Error = String;

    fn try_from(stored: SignedText) -> Result<Self, String> {
        approval::Signed::new(stored.statement, stored.signature).map(Self)
    }
}

impl Stored<approval::Signed> for Signed {
    fn store(value: &approval::Signed) -> Self {
        Self(value.clone())
    }

    fn load(self) -> approval::Signed {
        self.0
    }
}

/// A signed statement, with who carried it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::record) struct Endorsement {
    review: u64,
    account: Account,
    #[serde(flatten)]
    signed: Signed,
    key: String,
    teams: Vec<Team>,
}

impl Stored<approval::Endorsement> for Endorsement {
    fn store(value: &approval::Endorsement) -> Self {
        Self {
            review: value.review,
            account: Stored::store(&value.account),
            signed: Stored::store(&value.signed),
            key: value.key.clone(),
            teams: value.teams.clone(),
        }
    }

    fn load(self) -> approval::Endorsement {
        approval::Endorsement {
            review: self.review,
            account: self.account.load(),
            signed: self.signed.load(),
            key: self.key,
            teams: self.teams,
        }
    }
}
