//! GitHub's reviews, and the approvals among them that were taken back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Account, Decision, Signed};
use crate::crypto::Digest;

/// What GitHub shows a review as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewState {
    #[serde(alias = "approved")]
    Approved,
    #[serde(alias = "changes_requested")]
    ChangesRequested,
    Commented,
    Dismissed,
    #[serde(other)]
    Pending,
}

/// A review of a pull request, or a comment on a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullReview {
    pub id: u64,
    pub account: Option<Account>,
    pub state: ReviewState,
    pub body: String,
    /// The head that it was made on.
    pub commit: Option<String>,
    /// What GitHub says of its dismissal, if it is dismissed and GitHub says anything yet.
    pub dismissal: Option<Dismissal>,
}

/// Who dismissed a review, and what it was until then.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dismissal {
    pub by: Option<Account>,
    pub was: ReviewState,
}

/// An approval or an objection that has ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    pub review: u64,
    /// Whose it was.
    pub account: Account,
    /// The approving statement; `None` for an objection.
    pub statement: Option<Digest>,
    pub cause: WithdrawalCause,
    /// Who ended it, if a known person did.
    pub by: Option<Account>,
}

/// How an approval or an objection ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum WithdrawalCause {
    /// Version 1 did not say.
    #[default]
    Unrecorded,
    Dismissed,
    /// Its author approved.
    Approved,
    /// Its author requested changes.
    RequestedChanges,
    LeftTeam,
}

impl PullReview {
    /// Whether `account` wrote it.
    pub fn is_by(&self, account: &Account) -> bool {
        self.account
            .as_ref()
            .is_some_and(|own| own.id == account.id)
    }

    /// What it was when it was submitted, as far as is known.
    pub fn submitted_as(&self) -> ReviewState {
        self.dismissal
            .as_ref()
            .map_or(self.state, |dismissal| dismissal.was)
    }

    /// Who dismissed it, if anyone known did.
    pub fn dismissed_by(&self) -> Option<&Account> {
        self.dismissal.as_ref()?.by.as_ref()
    }

    /// Whether it takes back all that its author approved before.
    pub(super) fn cancels_approvals(&self) -> bool {
        matches!(
            self.state,
            ReviewState::Dismissed | ReviewState::ChangesRequested
        )
    }
}

impl Withdrawal {
    /// Whether its own author ended it.
    pub fn is_authors_own(&self) -> bool {
        self.by.as_ref().is_some_and(|by| by.id == self.account.id)
    }

    /// The approvals that a dismissal or a request for changes has taken back: either one cancels
    /// all that the same person approved before. `recorded` are those that the log has held.
    pub fn among(reviews: &[PullReview], recorded: &BTreeMap<u64, (Account, Digest)>) -> Vec<Self> {
        let mut cancelled = BTreeMap::new();
        let mut withdrawals = Vec::new();
        for review in reviews.iter().rev() {
            let known = recorded.get(&review.id);
            let Some(account) = review
                .account
                .as_ref()
                .or(known.map(|(account, _)| account))
            else {
                continue;
            };
            if review.submitted_as() == ReviewState::ChangesRequested {
                cancelled.insert(
                    account.id,
                    (WithdrawalCause::RequestedChanges, Some(account)),
                );
                continue;
            }
            if review.state == ReviewState::Dismissed {
                cancelled.insert(
                    account.id,
                    (WithdrawalCause::Dismissed, review.dismissed_by()),
                );
            }
            let statement = known
                .map(|(_, id)| *id)
                .or_else(|| approval_in(review, account));
            if let (Some((cause, by)), Some(_)) = (cancelled.get(&account.id), statement)
                && matches!(review.state, ReviewState::Dismissed | ReviewState::Approved)
            {
                withdrawals.push(Self {
                    review: review.id,
                    account: account.clone(),
                    statement,
                    cause: *cause,
                    by: by.cloned(),
                });
            }
        }
        withdrawals.reverse();
        withdrawals
    }
}

/// The approving statement of `account`'s in a review's body.
fn approval_in(review: &PullReview, account: &Account) -> Option<Digest> {
    let signed = Signed::find(&review.body)?.ok()?;
    let statement = signed.statement();
    let is_own = statement.decision == Decision::Approve
        && statement.signer.eq_ignore_ascii_case(&account.login);
    is_own.then(|| signed.id())
}
