//! Statements about a commit that went round the gate.

use super::endorsement::require;
use super::{DenialReason, Endorsement, Governance, PullReview, Signed, Target, Teams};
use crate::crypto::Digest;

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
