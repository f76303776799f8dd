//! Reads a pull request's reviews: which are approvals that count, which object, and which fail.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::endorsement::{memberships, require, verified_key};
use super::{Account, Decision, Denial, Endorsement, Governance, Ground, Outcome, Role, Seating, Signed, Team, Teams};
use crate::crypto::Digest;
use crate::rules::secrets;

/// How far a signer's clock may run ahead of ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(15);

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

/// Who had a hand in a change, and so cannot sign it.
#[derive(Clone, Debug, Default)]
pub struct Involved {
    pub opener: Option<u64>,
    pub contributors: BTreeSet<u64>,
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

/// All that bears on a pull request's reviews.
pub struct Hearing<'a> {
    pub repository: &'a str,
    pub number: u64,
    pub governance: &'a Governance,
    pub outcome: &'a Outcome,
    /// Whether the review is complete and free of errors.
    pub signable: bool,
    /// In the order that they were submitted.
    pub reviews: &'a [PullReview],
    pub teams: &'a Teams,
    pub involved: &'a Involved,
    /// Every approval that the log has held for this pull request, by review id.
    pub recorded: &'a BTreeMap<u64, Withdrawal>,
    pub withdrawn: &'a BTreeSet<Digest>,
    pub now: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Tally {
    pub seating: Seating,
    pub objections: Vec<Objection>,
    pub denials: Vec<Denial>,
    pub withdrawals: Vec<Withdrawal>,
    pub committee: Vec<Endorsement>,
}

impl Withdrawal {
    /// The approvals that a dismissal or a request for changes has taken back: either one cancels
    /// all that the same person approved before.
    pub fn among(reviews: &[PullReview], recorded: &BTreeMap<u64, Self>) -> Vec<Self> {
        let mut cancelling = BTreeSet::new();
        let mut withdrawals = Vec::new();
        for review in reviews.iter().rev() {
            let known = recorded.get(&review.id).map(|recorded| &recorded.account);
            let Some(account) = review.account.as_ref().or(known) else { continue };
            if matches!(review.state, ReviewState::Dismissed | ReviewState::ChangesRequested) {
                cancelling.insert(account.id);
            }
            if cancelling.contains(&account.id)
                && matches!(review.state, ReviewState::Dismissed | ReviewState::Approved)
            {
                let statement = Signed::find(&review.body).and_then(Result::ok).map(|signed| signed.statement);
                let own = statement
                    .filter(|s| s.decision == Decision::Approve && s.signer.eq_ignore_ascii_case(&account.login));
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

impl Hearing<'_> {
    pub fn tally(&self) -> Tally {
        let withdrawals = Withdrawal::among(self.reviews, self.recorded);
        let (mut approvals, mut committee, mut denials) = (Vec::<Endorsement>::new(), Vec::new(), Vec::new());
        for (position, review) in self.reviews.iter().enumerate() {
            let signed = Signed::find(&review.body);
            let statement = signed.as_ref().and_then(|signed| signed.as_ref().ok()).map(|signed| &signed.statement);
            let (id, is_committee) = (statement.map(|s| s.id()), statement.is_some_and(|s| s.role == Role::Committee));
            let is_cancelled = self
                .later(position)
                .any(|state| matches!(state, ReviewState::Dismissed | ReviewState::ChangesRequested));
            let judged = match review.state {
                ReviewState::Approved if !is_cancelled => self.approval(review, signed, &withdrawals).map(|approval| {
                    if approvals.iter().all(|earlier| earlier.id() != approval.id()) {
                        approvals.push(approval);
                    }
                }),
                ReviewState::Commented if is_committee => {
                    self.committee(review, signed).map(|outcome| committee.push(outcome))
                }
                _ => Ok(()),
            };
            denials.extend(judged.err().map(|ground| Denial {
                review: review.id,
                account: review.account.clone(),
                statement: id,
                ground,
            }));
        }
        let seating = Seating::new(self.outcome, self.governance, approvals);
        let uncounted = seating.uncounted.iter();
        denials.extend(uncounted.map(|(a, ground)| Denial {
            review: a.review,
            account: Some(a.account.clone()),
            statement: Some(a.id()),
            ground: ground.clone(),
        }));
        Tally { seating, objections: self.objections(), denials, withdrawals, committee }
    }

    /// The states of the same person's later reviews.
    fn later(&self, position: usize) -> impl Iterator<Item = ReviewState> {
        let id = |review: &PullReview| review.account.as_ref().map(|account| account.id);
        let person = id(&self.reviews[position]);
        self.reviews[position + 1..]
            .iter()
            .filter(move |later| person.is_some() && id(later) == person)
            .map(|later| later.state)
    }

    fn endorsement(&self, review: &PullReview, signed: Option<Result<Signed, String>>) -> Result<Endorsement, Ground> {
        let account = review.account.as_ref().ok_or(Ground::DeletedAccount)?;
        require(!account.bot, Ground::Bot)?;
        let recorded = self.recorded.get(&review.id).map(|recorded| recorded.statement);
        let now = signed.as_ref().and_then(|signed| signed.as_ref().ok()).map(|signed| signed.statement.id());
        require(recorded.is_none_or(|recorded| recorded == now), Ground::Edited)?;
        let signed = signed.ok_or(Ground::Unsigned)?.map_err(Ground::Malformed)?;
        let endorsement = Endorsement::new(review.id, account, signed, self.governance, self.teams)?;
        require(self.involved.opener != Some(account.id), Ground::Opened)?;
        require(!self.involved.contributors.contains(&account.id), Ground::Contributed)?;
        let lasts = self.governance.policy().map_or(SignedDuration::ZERO, |policy| policy.approval_lasts());
        let age = self.now.duration_since(endorsement.signed.statement.time);
        require(-CLOCK_SLACK <= age && age <= lasts, Ground::OutOfDate).map(|()| endorsement)
    }

    fn approval(
        &self,
        review: &PullReview,
        signed: Option<Result<Signed, String>>,
        withdrawals: &[Withdrawal],
    ) -> Result<Endorsement, Ground> {
        let approval = self.endorsement(review, signed)?;
        let id = approval.id();
        require(
            !self.withdrawn.contains(&id) && withdrawals.iter().all(|w| w.statement != Some(id)),
            Ground::Withdrawn,
        )?;
        approval.check_approves(self.repository, self.number, self.outcome, self.governance)?;
        require(self.signable, Ground::NothingToSign).map(|()| approval)
    }

    fn committee(&self, review: &PullReview, signed: Option<Result<Signed, String>>) -> Result<Endorsement, Ground> {
        let outcome = self.endorsement(review, signed)?;
        outcome.check_names(self.repository, self.number, self.outcome)?;
        outcome.check_committee(self.repository, self.outcome.change.digest(), self.governance).map(|()| outcome)
    }

    fn objections(&self) -> Vec<Objection> {
        let objection = |(position, review): (usize, &PullReview)| {
            let stands = review.state == ReviewState::ChangesRequested
                && self.later(position).all(|state| matches!(state, ReviewState::Commented | ReviewState::Pending));
            let account = review.account.as_ref().filter(|_| stands)?;
            let teams = Some(memberships(account, self.governance.policy().ok()?.all_teams(), self.teams))
                .filter(|teams| !teams.is_empty())?;
            let is_own = |signed: &Signed| {
                signed.statement.decision == Decision::Reject
                    && verified_key(signed, account, self.governance.signers()).is_ok()
            };
            let signed = Signed::find(&review.body).and_then(Result::ok).filter(is_own);
            let said = signed.as_ref().map_or(review.body.as_str(), |signed| &signed.statement.reason);
            let reason = crate::profile::words::shorten(&secrets::blotted(said), 2000).into();
            Some(Objection { review: review.id, account: account.clone(), teams, reason, signed })
        };
        self.reviews.iter().enumerate().filter_map(objection).collect()
    }
}
