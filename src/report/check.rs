//! The check run.

use serde::Serialize;

use super::escape::{line, prose};
use super::{PullView, notes, summary};
use crate::approval::{GateState, Models};
use crate::crypto::Digest;
use crate::rules::{Finding, Severity};
use crate::text::shorten;

/// GitHub takes this many in one request.
const MOST_ANNOTATIONS: usize = 50;
const LONGEST_TEXT: usize = 60_000;
/// The identifier of the button that asks the models.
pub const RERUN_ACTION: &str = "ask-models";

/// `neutral` and `skipped` would let a merge through, so they cannot be said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    ActionRequired,
    Failure,
}

/// A message on one line of a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Annotation {
    path: String,
    start_line: u32,
    end_line: u32,
    annotation_level: &'static str,
    title: String,
    message: String,
    #[serde(skip)]
    pub from_models: bool,
}

/// What the check run says.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// `None` while the models run.
    pub conclusion: Option<Conclusion>,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Annotation>,
    pub offers_models: bool,
}

impl Check {
    /// A failure with no review behind it. `cause` may hold outside text.
    pub fn failure(title: &str, cause: &str, next: &str) -> Self {
        let summary = format!("{}\n\n**Next:** {next}", prose(cause));
        Self {
            conclusion: Some(Conclusion::Failure),
            title: title.into(),
            summary,
            text: String::new(),
            annotations: Vec::new(),
            offers_models: false,
        }
    }

    /// Stands in for a green check while the log catches up with a change of signatures.
    pub fn recording() -> Self {
        Self {
            conclusion: None,
            ..Self::failure(
                "Recording the decision",
                "The signatures have changed.",
                "nothing. The check turns green once the log holds them.",
            )
        }
    }

    /// Stands in for a green check while the log catches up with the default branch.
    pub fn catching_up() -> Self {
        Self {
            conclusion: None,
            ..Self::failure(
                "Recording a merge",
                "The default branch has changed.",
                "nothing. This pull request is judged again once the log holds that change.",
            )
        }
    }

    /// Whether it lets the pull request merge.
    pub fn is_green(&self) -> bool {
        self.conclusion == Some(Conclusion::Success)
    }

    /// Stored with the run, to tell later whether it already says this.
    pub fn fingerprint(&self) -> String {
        Digest::of_json(self).short()
    }
}

impl Check {
    /// The check that says where a pull request stands.
    pub fn of(view: &PullView) -> Self {
        // The pull requests share the check, so each must say exactly the same in it.
        if let GateState::SharedHead(_) = view.state {
            return Check {
                summary: view.next_step(),
                ..Check::failure(&view.headline(), "", "")
            };
        }
        let conclusion = match view.state {
            GateState::NothingGoverned | GateState::Approved => Some(Conclusion::Success),
            GateState::Models(Models::Running) => None,
            GateState::AwaitingSignatures
            | GateState::Behind
            | GateState::Draft
            | GateState::Models(Models::NotAsked) => Some(Conclusion::ActionRequired),
            _ => Some(Conclusion::Failure),
        };
        Check {
            conclusion,
            title: view.headline(),
            summary: summary::opening(view).within(LONGEST_TEXT),
            text: summary::details(view).within(LONGEST_TEXT),
            annotations: Self::annotations(view),
            offers_models: conclusion.is_some()
                && view
                    .proposal
                    .reviews()
                    .any(|review| review.is_proposed() && !review.models.not_run()),
        }
    }

    fn annotations(view: &PullView) -> Vec<Annotation> {
        let annotation = |path: &str, at: u32, level, title: String, message: &str| Annotation {
            path: path.into(),
            start_line: at,
            end_line: at,
            annotation_level: level,
            title: shorten(&line(&title), 200).into(),
            message: line(message),
            from_models: false,
        };
        let faults = view
            .proposal
            .faults
            .iter()
            .map(|fault| (&fault.path, fault.line, &fault.message));
        let errors = view.proposal.reviews().flat_map(|review| {
            review
                .errors
                .iter()
                .map(|error| (&review.path, error.line, &error.message))
        });
        let errors = faults
            .chain(errors)
            .map(|(path, at, message)| annotation(path, at, "failure", "Error".into(), message));
        let mut findings: Vec<(&str, &Finding)> = view
            .proposal
            .reviews()
            .flat_map(|review| {
                review
                    .findings
                    .iter()
                    .map(|finding| (review.path.as_str(), finding))
            })
            .collect();
        findings.retain(|(_, finding)| finding.accepted.is_none());
        findings.sort_by_key(|(_, finding)| std::cmp::Reverse(finding.severity));
        let findings = findings.into_iter().map(|(path, finding)| {
            let level = match finding.severity {
                Severity::Critical | Severity::High => "failure",
                Severity::Medium => "warning",
                Severity::Low => "notice",
            };
            let title = format!(
                "{} {}: {} ({})",
                finding.category,
                finding.severity,
                finding.category.title(),
                notes::origin(finding)
            );
            let message = format!("{} Fix: {}", finding.reason, finding.remedy);
            Annotation {
                from_models: finding.rule.is_none(),
                ..annotation(path, finding.line().unwrap_or(1), level, title, &message)
            }
        });
        errors.chain(findings).take(MOST_ANNOTATIONS).collect()
    }
}
