//! One signed statement: who signed it, and whether it says what it must.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    Decision, DenialReason, Governance, Outcome, PullReview, Role, Signed, Statement, Target, Team,
};
use crate::crypto::{AllowedSigners, Digest, Namespace, Signature};
use crate::rules::Tier;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub id: u64,
    pub login: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bot: bool,
}

/// Each team's active members.
pub type Teams = BTreeMap<Team, Vec<Account>>;

/// A signed statement that was found valid, with the membership seen at the time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endorsement {
    /// The id of the review or commit comment that carried it.
    pub review: u64,
    pub account: Account,
    pub signed: Signed,
    /// The key's fingerprint.
    pub key: String,
    pub teams: Vec<Team>,
}

impl Endorsement {
    /// The statement's digest.
    pub fn id(&self) -> Digest {
        self.signed.id()
    }

    /// What was signed.
    pub fn statement(&self) -> &Statement {
        self.signed.statement()
    }

    /// Checks who signed, and takes the role's teams that they are on.
    pub(super) fn new(
        review: u64,
        account: &Account,
        signed: Signed,
        governance: &Governance,
        teams: &Teams,
    ) -> Result<Self, DenialReason> {
        let key = verified_key(&signed, account, governance.signers())?;
        let listed = governance.teams_in(signed.statement().role);
        Ok(Self {
            review,
            account: account.clone(),
            signed,
            key,
            teams: memberships(account, listed, teams),
        })
    }

    /// Checks the signature again, against `signers`.
    pub fn check_signature(&self, signers: &AllowedSigners) -> Result<(), DenialReason> {
        let key = verified_key(&self.signed, &self.account, signers)?;
        require(key == self.key, DenialReason::UnlistedKey)
    }

    /// Whether this approves exactly `outcome`. The gate and the auditor ask the same.
    pub fn check_approves(
        &self,
        repository: &str,
        number: u64,
        outcome: &Outcome,
        governance: &Governance,
    ) -> Result<(), DenialReason> {
        let statement = self.statement();
        require(
            statement.decision == Decision::Approve && statement.role != Role::Committee,
            DenialReason::WrongDecision,
        )?;
        self.check_names(repository, number, outcome)?;
        require(outcome.tier() < Tier::Four, DenialReason::TierFour)?;
        require(
            statement.tier() >= Some(outcome.tier()),
            DenialReason::TierLowered,
        )?;
        require(
            !outcome.has_alarms() || statement.reason.contains(char::is_alphanumeric),
            DenialReason::NoReason,
        )?;
        let owns = |path: &String| {
            governance
                .teams_for(statement.role, path)
                .iter()
                .any(|team| self.teams.contains(team))
        };
        require(outcome.needs.keys().any(owns), DenialReason::NotOnTeam)
    }

    pub(super) fn check_names(
        &self,
        repository: &str,
        number: u64,
        outcome: &Outcome,
    ) -> Result<(), DenialReason> {
        let statement = self.statement();
        let Target::PullRequest {
            number: named,
            review,
            ..
        } = statement.target
        else {
            return Err(DenialReason::WrongTarget);
        };
        require(
            statement.repository.eq_ignore_ascii_case(repository) && named == number,
            DenialReason::WrongTarget,
        )?;
        require(
            statement.change == outcome.change.digest(),
            DenialReason::Superseded,
        )?;
        require(review == outcome.digest(), DenialReason::OutcomeChanged)
    }

    /// Whether this is the committee's word on `change`.
    pub fn check_committee(
        &self,
        repository: &str,
        change: Digest,
        governance: &Governance,
    ) -> Result<(), DenialReason> {
        let statement = self.statement();
        require(
            statement.role == Role::Committee && statement.decision != Decision::Approve,
            DenialReason::WrongDecision,
        )?;
        require(
            statement.repository.eq_ignore_ascii_case(repository),
            DenialReason::WrongTarget,
        )?;
        require(statement.change == change, DenialReason::Superseded)?;
        require(
            statement.reason.contains(char::is_alphanumeric),
            DenialReason::NoReason,
        )?;
        let listed = governance.teams_in(Role::Committee);
        require(
            self.teams.iter().any(|team| listed.contains(team)),
            DenialReason::NotOnTeam,
        )
    }
}

pub(super) fn require(holds: bool, otherwise: DenialReason) -> Result<(), DenialReason> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn verified_key(
    signed: &Signed,
    account: &Account,
    signers: &AllowedSigners,
) -> Result<String, DenialReason> {
    require(!account.bot, DenialReason::Bot)?;
    require(
        signed
            .statement()
            .signer
            .eq_ignore_ascii_case(&account.login),
        DenialReason::WrongSigner,
    )?;
    let signature = Signature::verify(
        signed.signature(),
        Namespace::Countersign,
        signed.text().as_bytes(),
    );
    let signature = signature.map_err(|error| DenialReason::BadSignature(error.to_string()))?;
    require(
        signers.allows(&account.login, Namespace::Countersign, signature.key()),
        DenialReason::UnlistedKey,
    )?;
    Ok(signature.fingerprint())
}

pub(super) fn memberships<'a>(
    account: &Account,
    among: impl IntoIterator<Item = &'a Team>,
    teams: &Teams,
) -> Vec<Team> {
    let is_member = |team: &&Team| {
        teams
            .get(*team)
            .is_some_and(|members| members.iter().any(|member| member.id == account.id))
    };
    among
        .into_iter()
        .filter(is_member)
        .cloned()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The committee's outcome for an unapproved `commit`, from a comment on it. `before` is the
/// governance of the commit's parent, so a bypass cannot add the key that excuses it.
pub fn committee_endorsement(
    comment: &PullReview,
    repository: &str,
    commit: &str,
    change: Digest,
    before: &Governance,
    teams: &Teams,
) -> Result<Endorsement, DenialReason> {
    let account = comment
        .account
        .as_ref()
        .ok_or(DenialReason::DeletedAccount)?;
    let signed = Signed::find(&comment.body)
        .ok_or(DenialReason::Unsigned)?
        .map_err(DenialReason::Malformed)?;
    require(
        signed.statement().target == Target::Commit(commit.into()),
        DenialReason::WrongTarget,
    )?;
    let endorsement = Endorsement::new(comment.id, account, signed, before, teams)?;
    endorsement
        .check_committee(repository, change, before)
        .map(|()| endorsement)
}
