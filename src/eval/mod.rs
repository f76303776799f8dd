//! Scores reviews against an answer key.

mod cases;
mod freeze;
mod score;

pub use cases::{CaseSet, Key, Recording};
pub use freeze::Freeze;
pub use score::{Score, Scores};
