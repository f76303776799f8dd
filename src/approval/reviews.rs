//! GitHub's reviews, and what they say without any signature: objections and withdrawals.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::endorsement::verified_key;
use super::{Account, Decision, Governance, Role, Signed, Team, Teams};
use crate::crypto::Digest;
use crate::rules::secrets;
use crate::text::shorten;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    Commented,
    Dismissed,
    #[serde(other)]
    Pending,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullReview {
    pub id: u64,
    pub account: Option<Account>,
    pub state: ReviewState,
    pub body: String,
}

/// The states of the same person's reviews after the one at `position`.
pub(super) fn later(reviews: &[PullReview], position: usize) -> impl Iterator<Item = ReviewState> {
    let id = |review: &PullReview| review.account.as_ref().map(|account| account.id);
    let person = id(&reviews[position]);
    reviews[position + 1..]
        .iter()
        .filter(move |later| person.is_some() && id(later) == person)
        .map(|later| later.state)
}

/// A request for changes from a role's member.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    pub review: u64,
    pub account: Account,
    pub teams: Vec<Team>,
    pub reason: String,
    pub signed: Option<Signed>,
}

/// An approval or an objection that was taken back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    pub review: u64,
    pub account: Account,
    /// The approving statement; `None` for an objection.
    pub statement: Option<Digest>,
}

impl Objection {
    /// The requests for changes that stand. `recorded` are those that the log holds.
    pub fn among(
        reviews: &[PullReview],
        recorded: &[Self],
        governance: &Governance,
        teams: &Teams,
    ) -> Vec<Self> {
        let objection = |(position, review): (usize, &PullReview)| {
            let stands = review.state == ReviewState::ChangesRequested
                && later(reviews, position)
                    .all(|state| matches!(state, ReviewState::Commented | ReviewState::Pending));
            let account = review.account.as_ref().filter(|_| stands)?;
            let own_teams = account.teams_among(&governance.teams_of(Role::ALL), teams);
            if own_teams.is_empty() {
                // A team that was renamed or hidden reads as empty, which is no proof that they have left it.
                let is_unseen = |team: &Team| teams.get(team).is_some_and(Vec::is_empty);
                return recorded
                    .iter()
                    .find(|known| known.review == review.id && known.teams.iter().any(is_unseen))
                    .cloned();
            }
            let is_own = |signed: &Signed| {
                signed.statement().decision == Decision::Reject
                    && verified_key(signed, account, governance.signers()).is_ok()
            };
            let signed = Signed::find(&review.body)
                .and_then(Result::ok)
                .filter(is_own);
            let said = signed
                .as_ref()
                .map_or(review.body.as_str(), |signed| &signed.statement().reason);
            Some(Self {
                review: review.id,
                account: account.clone(),
                teams: own_teams,
                reason: shorten(&secrets::blotted(said), 2000).into(),
                signed,
            })
        };
        reviews.iter().enumerate().filter_map(objection).collect()
    }
}

impl Withdrawal {
    /// The approvals that a dismissal or a request for changes has taken back: either one cancels
    /// all that the same person approved before.
    pub fn among(reviews: &[PullReview], recorded: &BTreeMap<u64, Self>) -> Vec<Self> {
        let mut cancelling = BTreeSet::new();
        let mut withdrawals = Vec::new();
        for review in reviews.iter().rev() {
            let known = recorded.get(&review.id).map(|recorded| &recorded.account);
            let Some(account) = review.account.as_ref().or(known) else {
                continue;
            };
            if matches!(
                review.state,
                ReviewState::Dismissed | ReviewState::ChangesRequested
            ) {
                cancelling.insert(account.id);
            }
            if cancelling.contains(&account.id)
                && matches!(review.state, ReviewState::Dismissed | ReviewState::Approved)
            {
                let statement = Signed::find(&review.body)
                    .and_then(Result::ok)
                    .map(|signed| signed.statement().clone());
                let own = statement.filter(|s| {
                    s.decision == Decision::Approve && s.signer.eq_ignore_ascii_case(&account.login)
                });
                let seen = own.map(|statement| Self {
                    review: review.id,
                    account: account.clone(),
                    statement: Some(statement.id()),
                });
                withdrawals.extend(recorded.get(&review.id).cloned().or(seen));
            }
        }
        withdrawals.reverse();
        withdrawals
    }
}
