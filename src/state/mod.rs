//! Feeds the replay from a git repository: the log's records, and the governed commits between them.

mod cache;
mod feed;

pub use cache::{read_cached, resume, save};
pub use feed::RegistryState;
