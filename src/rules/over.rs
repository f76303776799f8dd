//! What a rule's condition is asked of.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a condition is asked of.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Over {
    /// The agent, once.
    #[default]
    Agent,
    /// Each of its own tools, as `tool`.
    Tool,
    /// Each of its own tools and those of the agents it delegates to, as `tool`, without names.
    HeldTool,
    /// Each entry of `delegates_to`, as `delegate`.
    Delegate,
}

impl Over {
    /// The name by which a condition refers to each item.
    pub(super) fn variable(self) -> Option<&'static str> {
        match self {
            Self::Agent => None,
            Self::Tool | Self::HeldTool => Some("tool"),
            Self::Delegate => Some("delegate"),
        }
    }
}
