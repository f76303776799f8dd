//! How each agent stands, from one replay of the default branch's governed commits and the log.
//!
//! The service, the auditor and every command feed the same [`Replay`] and read the same result.

mod agent;
mod bypass;
mod memory;
mod registry;
mod replay;
mod rulings;
mod signatures;
mod status;
mod trust;
mod v1;
mod verdict;

pub use bypass::{Bypass, BypassState, BypassStatus, Exception};
pub use memory::PullMemory;
pub use registry::{GovernedCommit, Registry};
pub use replay::Replay;
pub use signatures::Signer;
pub use status::{AgentState, AgentStatus, every_status, status_of};
pub use verdict::Verdict;
