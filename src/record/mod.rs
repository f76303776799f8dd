//! The log's records, and the history that replaying them gives.

mod event;
mod history;
mod json;
mod message;
mod pull;
mod stored;
mod v1;

pub use event::{Event, FORMAT_VERSION, Record, Reviewed};
pub use history::{Attempts, History, ModelsNeeded, Unapproved};
pub use json::{from_json, to_json};
pub use pull::{LastReview, PullHistory};
