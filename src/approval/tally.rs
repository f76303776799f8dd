//! Reads a pull request's reviews: which are approvals that count, which object, and which fail.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::endorsement::require;
use super::reviews::later;
use super::{
    Approvals, Denial, DenialReason, Endorsement, Governance, Objection, Outcome, PullReview,
    ReviewState, Role, Signed, Teams, Withdrawal,
};
use crate::crypto::Digest;

/// How far a signer's clock may run ahead of ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(15);

/// Who had a hand in a change, and so cannot sign it.
#[derive(Clone, Debug, Default)]
pub struct Involved {
    pub opener: Option<u64>,
    pub contributors: BTreeSet<u64>,
}

/// All that bears on a pull request's reviews.
pub struct ReviewInputs<'a> {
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
    /// The objections that stand in the log.
    pub objections: &'a [Objection],
    pub now: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Tally {
    pub approvals: Approvals,
    pub objections: Vec<Objection>,
    pub denials: Vec<Denial>,
    pub withdrawals: Vec<Withdrawal>,
    pub committee: Vec<Endorsement>,
}

impl ReviewInputs<'_> {
    pub fn tally(&self) -> Tally {
        let withdrawals = Withdrawal::among(self.reviews, self.recorded);
        let (mut approvals, mut committee, mut denials) =
            (Vec::<Endorsement>::new(), Vec::new(), Vec::new());
        for (position, review) in self.reviews.iter().enumerate() {
            let signed = Signed::find(&review.body);
            let statement = signed
                .as_ref()
                .and_then(|signed| signed.as_ref().ok())
                .map(|signed| signed.statement());
            let (id, is_committee) = (
                statement.map(|s| s.id()),
                statement.is_some_and(|s| s.role == Role::Committee),
            );
            let is_cancelled = later(self.reviews, position).any(|state| {
                matches!(
                    state,
                    ReviewState::Dismissed | ReviewState::ChangesRequested
                )
            });
            let judged = match review.state {
                ReviewState::Approved if !is_cancelled => {
                    self.approval(review, signed, &withdrawals).map(|approval| {
                        if approvals
                            .iter()
                            .all(|earlier| earlier.id() != approval.id())
                        {
                            approvals.push(approval);
                        }
                    })
                }
                ReviewState::Commented if is_committee => self
                    .committee(review, signed)
                    .map(|outcome| committee.push(outcome)),
                _ => Ok(()),
            };
            denials.extend(judged.err().map(|ground| Denial {
                review: review.id,
                account: review.account.clone(),
                statement: id,
                ground,
            }));
        }
        let approvals =
            Approvals::new(self.outcome, self.governance, approvals, Default::default());
        let uncounted = approvals.uncounted.iter();
        denials.extend(uncounted.map(|(a, ground)| Denial {
            review: a.review,
            account: Some(a.account.clone()),
            statement: Some(a.id()),
            ground: ground.clone(),
        }));
        Tally {
            approvals,
            objections: Objection::among(
                self.reviews,
                self.objections,
                self.governance,
                self.teams,
            ),
            denials,
            withdrawals,
            committee,
        }
    }

    fn endorsement(
        &self,
        review: &PullReview,
        signed: Option<Result<Signed, String>>,
    ) -> Result<Endorsement, DenialReason> {
        let account = review
            .account
            .as_ref()
            .ok_or(DenialReason::DeletedAccount)?;
        require(!account.bot, DenialReason::Bot)?;
        let recorded = self
            .recorded
            .get(&review.id)
            .map(|recorded| recorded.statement);
        let now = signed
            .as_ref()
            .and_then(|signed| signed.as_ref().ok())
            .map(|signed| signed.id());
        require(
            recorded.is_none_or(|recorded| recorded == now),
            DenialReason::Edited,
        )?;
        let signed = signed
            .ok_or(DenialReason::Unsigned)?
            .map_err(DenialReason::Malformed)?;
        let endorsement =
            Endorsement::new(review.id, account, signed, self.governance, self.teams)?;
        require(
            self.involved.opener != Some(account.id),
            DenialReason::Opened,
        )?;
        require(
            !self.involved.contributors.contains(&account.id),
            DenialReason::Contributed,
        )?;
        let lasts = self
            .governance
            .policy()
            .map_or(SignedDuration::ZERO, |policy| policy.approval_lasts());
        let age = self.now.duration_since(endorsement.statement().time);
        require(-CLOCK_SLACK <= age && age <= lasts, DenialReason::OutOfDate).map(|()| endorsement)
    }

    fn approval(
        &self,
        review: &PullReview,
        signed: Option<Result<Signed, String>>,
        withdrawals: &[Withdrawal],
    ) -> Result<Endorsement, DenialReason> {
        let mut approval = self.endorsement(review, signed)?;
        // Only the teams that matter are kept, so the record is the same whichever others were looked up.
        let role = approval.statement().role;
        approval.teams.retain(|team| {
            self.outcome
                .needs
                .keys()
                .any(|path| self.governance.teams_for(role, path).contains(team))
        });
        let id = approval.id();
        require(
            !self.withdrawn.contains(&id) && withdrawals.iter().all(|w| w.statement != Some(id)),
            DenialReason::Withdrawn,
        )?;
        approval.check_approves(self.repository, self.number, self.outcome, self.governance)?;
        require(self.signable, DenialReason::NothingToSign).map(|()| approval)
    }

    fn committee(
        &self,
        review: &PullReview,
        signed: Option<Result<Signed, String>>,
    ) -> Result<Endorsement, DenialReason> {
        let outcome = self.endorsement(review, signed)?;
        outcome.check_names(self.repository, self.number, self.outcome)?;
        outcome
            .check_committee(
                self.repository,
                self.outcome.change.digest(),
                self.governance,
            )
            .map(|()| outcome)
    }
}
