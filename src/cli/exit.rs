//! How a command ends.

use anyhow::Result;

/// How a command ended, when its input was fine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Fine = 0,
    No = 1,
    BadInput = 2,
}

impl Exit {
    /// Success if the answer is yes, and otherwise "no".
    pub(super) fn fine_if(holds: bool) -> Self {
        if holds { Self::Fine } else { Self::No }
    }
}

/// An error that means "no", as opposed to bad input.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Refusal(pub String);

/// Fails with a [`Refusal`].
pub(super) fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(Refusal(why.into()).into())
}
