//! Small renderers over the same results: terminal, Markdown, check run, SARIF and HTML.

mod check;
mod comment;
pub mod escape;
mod html;
mod inventory;
mod markdown;
mod notes;
mod pack;
mod rule_page;
mod sarif;
mod status;
mod terminal;

pub use check::{Annotation, Check, Conclusion, RERUN_ACTION};
pub use comment::{Comment, InlineComment, is_result, is_same_result, superseded, unsigned_hint};
pub use html::html;
pub use inventory::*;
pub use markdown::markdown;
pub use pack::{evidence_pack, pack_path};
pub use rule_page::{rule_page, rule_reference};
pub use sarif::sarif;
pub use status::PullView;
pub use terminal::{summary_line, terminal, terminal_faults};

use std::collections::BTreeMap;

use serde::Serialize;

use crate::approval::Fault;
use crate::review::AgentReview;
use crate::rules::Tier;

/// Everything that `review` has to say. Serialised, it is the output of `--format json`.
#[derive(Serialize)]
pub struct Report<'a> {
    pub profiles: Vec<&'a AgentReview>,
    /// Errors in governed files other than profiles.
    pub errors: &'a [Fault],
    /// The agents whose tier the changed rules would move: before and after.
    pub tier_changes: &'a BTreeMap<String, (Option<Tier>, Option<Tier>)>,
}
