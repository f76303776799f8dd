//! A review: the rules' result, the two models' opinions, and what changed since the last version.

mod agent;
mod answer;
mod change;
mod decoy;
mod difference;
mod evidence;
mod memory;
mod merge;
mod prompt;

pub use agent::{
    AgentReview, Involvement, ModelReport, ModelStatus, Raise, Reworded, Tiers, UnsupportedRaise,
    review_rules,
};
pub use answer::*;
pub use change::{Affected, Edit, affected, tier_changes};
pub use difference::Difference;
pub use memory::{EarlierRaises, Memory, NoMemory, Prior, add_raises};
pub use merge::is_complete;
pub use prompt::{Prompt, VerdictRound, blind_prompt, prompts_digest};
