//! Statements about a commit that went round the gate.

use super::endorsement::require;
use super::{DenialReason, Endorsement, Governance, PullReview, Signed, Target, Teams};

/// The statement about `commit` in a comment on it, if it is signed with a `trusted` key.
pub fn ruling_in(
    comment: &PullReview,
    commit: &str,
    trusted: &Governance,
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
    Endorsement::new(comment.id, account, signed, trusted, teams)
}
