//! The review comment: one for each distinct result, with the alarms on their lines.

use std::collections::HashSet;

use serde::Serialize;

use super::escape::code;
use super::{PullView, markdown, summary};
use crate::approval::Account;
use crate::review::Affected;

/// GitHub refuses a body above 65,536 characters.
const LONGEST_BODY: usize = 60_000;
const MOST_INLINE: usize = 20;
const RESULT_MARK: &str = "<!-- countersign result ";

/// A review's body, and its comments on lines.
pub struct Comment {
    pub body: String,
    pub inline: Vec<InlineComment>,
}

/// A comment on one line of the diff.
#[derive(Clone, Debug, Serialize)]
pub struct InlineComment {
    path: String,
    line: u32,
    side: &'static str,
    body: String,
}

impl Comment {
    /// The comment on a pull request's present result.
    pub fn of(view: &PullView) -> Self {
        let mut blocks = summary::opening(view);
        let mark = format!(
            "{RESULT_MARK}{} {} -->",
            view.outcome.change.digest().short(),
            view.outcome.digest().short()
        );
        blocks
            .0
            .insert(0, format!("{mark}\n### {}", view.headline()));
        blocks.0.extend(summary::details(view).0);
        Comment {
            body: blocks.within(LONGEST_BODY),
            inline: view
                .proposal
                .agents
                .iter()
                .flat_map(inline_comments)
                .take(MOST_INLINE)
                .collect(),
        }
    }
}

/// One comment outside the diff would lose the whole review. A line that the old version lacks is
/// inside every diff.
fn inline_comments(agent: &Affected) -> Vec<InlineComment> {
    let old: HashSet<_> = agent
        .previous
        .iter()
        .flat_map(|previous| previous.text().lines())
        .collect();
    let new: Vec<_> = agent.subject.text().lines().collect();
    let is_in_diff = |line: &u32| {
        new.get((*line as usize).wrapping_sub(1))
            .is_some_and(|text| !old.contains(text))
    };
    let review = &agent.review;
    let comments = review
        .alarms()
        .filter(|alarm| alarm.accepted.is_none() && review.is_proposed())
        .filter_map(|alarm| {
            let line = alarm
                .evidence
                .iter()
                .filter(|evidence| evidence.path.is_none())
                .map(|evidence| evidence.line)
                .find(is_in_diff)?;
            Some(InlineComment {
                path: review.path.clone(),
                line,
                side: "RIGHT",
                body: markdown::finding(review, alarm, 4),
            })
        });
    comments.collect()
}

/// Whether one of our reviews is the current one for some result.
pub fn is_result(body: &str) -> bool {
    body.starts_with(RESULT_MARK)
}

/// Whether two of our reviews start with the same mark.
pub fn is_same_result(body: &str, other: &str) -> bool {
    body.lines().next() == other.lines().next()
}

/// What an earlier result's comment says once there is a newer one.
pub fn superseded() -> &'static str {
    "This review is superseded by a later one. The decision log keeps it."
}

/// What to tell someone who approved without signing. It starts with a mark, so that it is said once.
pub fn unsigned_hint(account: &Account, number: u64, needs_reason: bool) -> String {
    let is_plain = account
        .login
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let greeting = if is_plain {
        format!("@{}", account.login)
    } else {
        code(&account.login)
    };
    let reason = if needs_reason {
        " --reason \"why the alarms are acceptable\""
    } else {
        ""
    };
    format!(
        "<!-- countersign hint {} -->\n{greeting}, your approval does not count yet, because the Approve button signs nothing. \
         Open a terminal in your clone of this repository and run:\n```sh\ncountersign approve {number}{reason}\n```\n\
         It shows you the review, signs it with your SSH key, and submits it.",
        account.id
    )
}
