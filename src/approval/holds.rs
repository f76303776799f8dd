//! What people have said against a change, in whichever pull request they said it.

use super::{Decision, Endorsement, Objection, Raises};

/// What the log holds against one pull request's change.
#[derive(Clone, Debug, Default)]
pub struct Holds {
    pub objections: Vec<Objection>,
    pub refusals: Vec<Endorsement>,
    /// Signers' raises that have not been merged or lowered.
    pub raises: Raises,
}

impl Holds {
    /// The refusal that stands once the committee's `rulings` on this pull request are counted:
    /// the latest word, if that is one.
    pub fn refusal_after<'a>(
        &'a self,
        rulings: impl IntoIterator<Item = &'a Endorsement>,
    ) -> Option<&'a Endorsement> {
        let is_refusal = |ruling: &Endorsement| ruling.statement().decision == Decision::Reject;
        let all = self.refusals.iter().chain(rulings);
        let latest = all.max_by_key(|ruling| (ruling.statement().time, is_refusal(ruling)))?;
        is_refusal(latest).then_some(latest)
    }
}
