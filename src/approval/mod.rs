//! Who must sign a change, what they sign, and whether the gate opens.

mod change;
mod denial;
mod endorsement;
mod gate;
mod governance;
mod outcome;
mod owners;
mod policy;
mod proposal;
mod requirements;
mod reviews;
mod signed;
mod statement;
mod tally;

pub use change::{
    Change, Content, FileChange, PathChange, governs, is_governed, is_profile, may_hold_governed,
};
pub use denial::{Denial, DenialReason};
pub use endorsement::{Account, Endorsement, Teams, committee_endorsement};
pub use gate::{Circumstances, GateState, Models, decide};
pub use governance::{
    CODEOWNERS_PATHS, Fault, Governance, POLICY_PATH, RULES_FOLDER, SIGNERS_PATH, Snapshot,
};
pub use outcome::{AgentOutcome, Outcome, least_tier};
pub use policy::{ModelUse, Policy, Role, Team};
pub use proposal::Proposal;
pub use requirements::{Approvals, Requirement, requirements};
pub use reviews::{Objection, PullReview, ReviewState, Withdrawal};
pub use signed::Signed;
pub use statement::{Decision, Statement, Target};
pub use tally::{Involved, ReviewInputs, Tally};
