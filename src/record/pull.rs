//! What the log says about one pull request, and whether that proves its merge.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Either, Itertools};
use serde::{Deserialize, Serialize};

use super::{Event, Reviewed};
use crate::approval::{
    Account, Approvals, Change, Denial, DenialReason, Endorsement, Governance, Objection, Outcome,
    Withdrawal, least_tier,
};
use crate::crypto::Digest;
use crate::review::{Involvement, Raise};
use crate::rules::{Finding, RuleSet, Tier};

/// Denials and stray withdrawals recorded for one pull request. Past it, the comment still explains them.
const MOST_DENIALS: usize = 20;

/// The part of a review that later decisions need.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastReview {
    /// The log commit that holds all of it.
    pub commit: String,
    pub content: Digest,
    built_in_rules: Digest,
    pub outcome: Outcome,
    pub signable: bool,
    pub author: Option<Account>,
    pub(super) agents: Vec<ReviewedAgent>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ReviewedAgent {
    pub name: String,
    pub involvement: Option<Involvement>,
    pub tier: Option<Tier>,
    pub findings: Vec<Digest>,
    pub raises: Vec<Raise>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PullHistory {
    pub review: Option<LastReview>,
    /// The approvals that counted when last looked at.
    pub approvals: Vec<Endorsement>,
    pub objections: Vec<Objection>,
    /// Every approval ever recorded, by review id, in the form that would withdraw it.
    pub recorded: BTreeMap<u64, Withdrawal>,
    pub withdrawn: BTreeSet<Digest>,
    /// Whether it has reached the default branch, which uses its approvals up.
    pub merged: bool,
    pub pack: Option<String>,
    /// The committee's latest outcome.
    pub committee: Option<Endorsement>,
    pub(super) raises: Vec<Raise>,
    denials: Vec<Denial>,
}

impl PullHistory {
    /// What is left of a pull request that has reached the default branch.
    pub(super) fn spent() -> Self {
        Self {
            merged: true,
            ..Self::default()
        }
    }

    pub(super) fn is_news(&self, event: &Event) -> bool {
        let has_room = self.denials.len() + self.withdrawn.len() < MOST_DENIALS;
        !self.merged
            && match event {
                Event::Reviewed(reviewed) => self
                    .review
                    .as_ref()
                    .is_none_or(|last| last.content != reviewed.content()),
                Event::Approved(approval) => {
                    !self.approvals.contains(approval) && !self.withdrawn.contains(&approval.id())
                }
                Event::Rejected(objection) => self
                    .objections
                    .iter()
                    .all(|known| known.review != objection.review),
                Event::Withdrawn(Withdrawal {
                    statement: Some(id),
                    review,
                    ..
                }) => {
                    !self.withdrawn.contains(id) && (has_room || self.recorded.contains_key(review))
                }
                Event::Withdrawn(withdrawal) => self
                    .objections
                    .iter()
                    .any(|known| known.review == withdrawal.review),
                // The end of a standing approval is always recorded.
                Event::Denied(denial) => {
                    self.approvals
                        .iter()
                        .any(|approval| approval.review == denial.review)
                        || has_room && !self.denials.contains(denial)
                }
                Event::Referred { pack } => self.pack.as_ref() != Some(pack),
                _ => true,
            }
    }

    pub(super) fn apply(&mut self, commit: &str, event: &Event) {
        match event {
            Event::Reviewed(reviewed) => self.review = Some(LastReview::new(commit, reviewed)),
            Event::Approved(approval) if !self.withdrawn.contains(&approval.id()) => {
                self.approvals.retain(|known| known.id() != approval.id());
                self.approvals.push(Endorsement::clone(approval));
                self.recorded.insert(
                    approval.review,
                    Withdrawal {
                        review: approval.review,
                        account: approval.account.clone(),
                        statement: Some(approval.id()),
                    },
                );
            }
            Event::Rejected(objection) => self.objections.push(Objection::clone(objection)),
            Event::Withdrawn(withdrawal) => {
                self.withdrawn.extend(withdrawal.statement);
                self.approvals
                    .retain(|approval| Some(approval.id()) != withdrawal.statement);
                self.objections
                    .retain(|objection| objection.review != withdrawal.review);
            }
            Event::Denied(denial) => {
                self.approvals
                    .retain(|approval| approval.review != denial.review);
                self.denials.push(denial.clone());
            }
            Event::Referred { pack } => self.pack = Some(pack.clone()),
            Event::Committee(outcome) => self.committee = Some(Endorsement::clone(outcome)),
            _ => {}
        }
    }

    /// Applies an event that is about to be recorded, and says whether it was news.
    pub fn take_in(&mut self, event: &Event) -> bool {
        self.is_news(event).then(|| self.apply("", event)).is_some()
    }

    /// The recorded approvals that hold for `review` under `governance`, and whose do not.
    pub fn approvals(
        &self,
        repository: &str,
        number: u64,
        review: &LastReview,
        governance: &Governance,
    ) -> (Approvals, Vec<(&str, DenialReason)>) {
        let (valid, invalid) = self.approvals.iter().partition_map(|approval| {
            let is_author = review
                .author
                .as_ref()
                .is_some_and(|author| author.id == approval.account.id);
            let checked = approval
                .check_signature(governance.signers())
                .and_then(|()| {
                    approval.check_approves(repository, number, &review.outcome, governance)
                });
            match checked.err().or(is_author.then_some(DenialReason::Opened)) {
                None => Either::Left(approval.clone()),
                Some(ground) => Either::Right((approval.account.login.as_str(), ground)),
            }
        });
        (Approvals::new(&review.outcome, governance, valid), invalid)
    }

    pub fn denial_of(&self, statement: Digest) -> Option<&DenialReason> {
        self.denials
            .iter()
            .rev()
            .find(|denial| denial.statement == Some(statement))
            .map(|denial| &denial.ground)
    }

    /// The approvals that justify merging `change` into a branch governed by `before`, or why none do.
    /// The service asks this when it sees a merge; the auditor asks it again.
    pub fn prove(
        &self,
        repository: &str,
        number: u64,
        change: &Change,
        before: &Governance,
    ) -> Result<Approvals, String> {
        if self.merged {
            return Err("its pull request's approvals were used by an earlier commit".into());
        }
        let review = self
            .review
            .as_ref()
            .filter(|review| review.outcome.change == *change);
        let review = review.ok_or("no recorded review is of exactly this content")?;
        let outcome = &review.outcome;

        if !review.signable
            || !change
                .0
                .iter()
                .all(|changed| outcome.needs.get(&changed.path) >= Some(&least_tier(&changed.path)))
        {
            return Err("its review was incomplete or had errors".into());
        }
        if let Some(objection) = self.objections.first() {
            return Err(format!("{} had requested changes", objection.account.login));
        }
        let (approvals, invalid) = self.approvals(repository, number, review, before);
        let invalid = invalid
            .first()
            .map(|(login, ground)| format!("; {login}'s approval is invalid: {ground}"));
        match approvals.open.first() {
            _ if approvals.tier == Tier::Four => Err("it is Tier 4".into()),
            Some(requirement) => Err(format!(
                "{} had not signed{}",
                requirement.role.title(),
                invalid.unwrap_or_default()
            )),
            None => Ok(approvals),
        }
    }
}

impl LastReview {
    /// If not, a higher tier on running the rules again may be only this release's opinion.
    pub fn is_by_this_release(&self) -> bool {
        self.built_in_rules == RuleSet::built_in().digest()
    }

    /// A path that needs more by `recomputed` than was signed for at `signed`, and the tier that it needs.
    pub fn understates<'a>(
        &self,
        signed: Tier,
        recomputed: &'a Outcome,
    ) -> Option<(&'a str, Tier)> {
        let raised = (signed > self.outcome.tier()).then_some(signed);
        let covered = |path: &String| {
            self.outcome
                .needs
                .get(path)
                .map(|tier| raised.unwrap_or(*tier))
        };
        recomputed
            .needs
            .iter()
            .find(|(path, tier)| covered(path) < Some(**tier))
            .map(|(path, tier)| (path.as_str(), *tier))
    }

    fn new(commit: &str, reviewed: &Reviewed) -> Self {
        let agents = reviewed.reviews.iter().filter_map(|review| {
            let findings = review.findings.iter().map(Finding::fingerprint).collect();
            Some(ReviewedAgent {
                name: review.name.clone()?,
                involvement: review.involvement,
                tier: review.tier.highest,
                findings,
                raises: review.raises.clone(),
            })
        });
        Self {
            commit: commit.into(),
            content: reviewed.content(),
            built_in_rules: reviewed.built_in_rules,
            outcome: reviewed.outcome.clone(),
            signable: reviewed.signable,
            author: reviewed.author.clone(),
            agents: agents.collect(),
        }
    }
}
