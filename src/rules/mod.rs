//! The fixed rules: what tier an agent is, what is wrong with it, and what it can reach.

mod assess;
mod condition;
mod evidence;
mod examples;
mod facts;
mod finding;
mod index;
mod lower;
mod over;
mod power;
mod reach;
mod rule;
mod screens;
pub mod secrets;
mod set;
mod subject;
mod typecheck;

pub use assess::{Assessment, TierReason};
pub use examples::failed_examples;
pub use finding::*;
pub use index::ProfileIndex;
pub use lower::{Lowering, lowerings};
pub use reach::{Network, Route};
pub use rule::{Effect, Examples, Rule, RuleFile};
pub use screens::{SCREENS, Screen};
pub use set::RuleSet;
pub use subject::Subject;
