//! Objections and their ends, as version 2 stores them.

use crate::approval::{self, Team};
use crate::crypto::Digest;
use crate::record::stored::{Stored, stored_enums, stored_structs};
use crate::record::v1::decisions::{Account, Signed};

stored_structs! {
    Objection for approval::Objection {
        review: u64,
        account: Account,
        teams: Vec<Team>,
        reason: String,
        signed: Option<Signed>,
        pull_request: u64,
        footprint: Vec<FileMarks>,
    };
    Withdrawal for approval::Withdrawal {
        review: u64,
        account: Account,
        statement: Option<Digest>,
        cause: Cause,
        by: Option<Account>,
    };
    Intervention for approval::Intervention { review: u64, objector: Account, by: Option<Account> };
    FileMarks for approval::FileMarks { any: Vec<String>, all: Vec<String> };
}

stored_enums! {
    #[serde(rename_all = "snake_case")]
    Cause for approval::WithdrawalCause {
        Unrecorded, Dismissed, Approved, RequestedChanges, LeftTeam,
    };
}

impl Stored<approval::Footprint> for Vec<FileMarks> {
    fn store(value: &approval::Footprint) -> Self {
        Stored::store(&value.0)
    }

    fn load(self) -> approval::Footprint {
        approval::Footprint(self.load())
    }
}
