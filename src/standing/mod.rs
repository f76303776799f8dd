//! How each agent stands, from one replay of the default branch's governed commits and the log.
//!
//! The service, the auditor and every command feed the same [`Replay`] and read the same result.

mod agent;
mod before_signing;
mod bypass;
mod effects;
mod flags;
mod memory;
mod registry;
mod replay;
mod rulings;
mod signatures;
mod status;
mod today;
mod trust;
mod v1;
mod v2;
mod verdict;

pub use before_signing::check_before_signing;
pub use bypass::{Bypass, BypassState, BypassStatus, Exception};
pub use flags::flags_due;
pub use memory::PullMemory;
pub use registry::{GovernedCommit, Registry};
pub use replay::Replay;
pub use signatures::Signer;
pub use status::{AgentState, AgentStatus, every_status, status_of};
pub use today::{NeedsReview, Today};
pub use verdict::Verdict;
