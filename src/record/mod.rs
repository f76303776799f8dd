//! The log's records, and the history that replaying them gives.

mod event;
mod history;
mod message;
mod pull;

pub use event::{Event, FORMAT_VERSION, Record, Reviewed};
pub use history::{Attempts, History, ModelsNeeded, Unapproved};
pub use pull::{LastReview, PullHistory};
