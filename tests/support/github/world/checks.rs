//! Check runs. They belong to a commit, not to a pull request.

use git2::Oid;
use serde_json::Value;

use super::super::exchange::{Outcome, Refusal, elements, optional_text, require, required_text};
use super::super::now;
use super::{RepoId, Repository, UserId, World};

const OUTPUT_LIMIT: usize = 65_535;
const CONCLUSIONS: [&str; 7] = [
    "action_required",
    "cancelled",
    "failure",
    "neutral",
    "skipped",
    "success",
    "timed_out",
];

#[derive(Clone, Debug, PartialEq)]
pub struct CheckRun {
    pub id: u64,
    pub app_id: u64,
    pub name: String,
    pub head: Oid,
    /// `queued`, `in_progress` or `completed`.
    pub status: String,
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Annotation>,
    pub actions: Vec<Action>,
    pub external_id: String,
    pub details_url: Option<String>,
    pub author: UserId,
    pub suite_id: u64,
    pub started_at: i64,
    pub completed_at: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub path: String,
    pub start_line: u64,
    pub end_line: u64,
    pub start_column: Option<u64>,
    pub end_column: Option<u64>,
    pub level: String,
    pub title: String,
    pub message: String,
    pub raw_details: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub label: String,
    pub description: String,
    pub identifier: String,
}

impl Repository {
    /// Oldest first.
    pub fn runs_on(&self, commit: Oid) -> impl DoubleEndedIterator<Item = &CheckRun> {
        self.check_runs.iter().filter(move |run| run.head == commit)
    }

    pub fn run(&self, id: u64) -> Outcome<&CheckRun> {
        Ok(&self.check_runs[self.run_index(id)?])
    }

    fn run_index(&self, id: u64) -> Outcome<usize> {
        let index = self.check_runs.binary_search_by_key(&id, |run| run.id);
        index.map_err(|_| Refusal::not_found())
    }
}

impl World {
    pub fn create_check_run(
        &mut self,
        repo: RepoId,
        author: UserId,
        fields: &Value,
    ) -> Outcome<CheckRun> {
        let not_an_app = || Refusal::new(403, "You must authenticate via a GitHub App.");
        let app_id = self.app_id_of(author).ok_or_else(not_an_app)?;
        let sha = required_text(fields, "head_sha", 40)?;
        let head = self[repo].store.find_sha(&sha);
        let head =
            head.ok_or_else(|| Refusal::invalid(format!("No commit found for SHA: {sha}")))?;
        let sibling = self[repo].runs_on(head).find(|run| run.app_id == app_id);
        let suite_id = sibling.map(|run| run.suite_id);
        let mut run = CheckRun {
            suite_id: suite_id.unwrap_or_else(|| self.next_id()),
            id: self.next_id(),
            app_id,
            name: required_text(fields, "name", usize::MAX)?,
            head,
            status: "queued".to_owned(),
            conclusion: None,
            title: String::new(),
            summary: String::new(),
            text: String::new(),
            annotations: Vec::new(),
            actions: Vec::new(),
            external_id: String::new(),
            details_url: None,
            author,
            started_at: now(),
            completed_at: None,
        };
        run.apply(fields)?;
        self[repo].check_runs.push(run.clone());
        Ok(run)
    }

    pub fn own_check_run(&self, repo: RepoId, user: UserId, id: u64) -> Outcome<CheckRun> {
        match self[repo].run(id)? {
            run if run.author == user => Ok(run.clone()),
            _ => Err(Refusal::new(
                403,
                "The check run belongs to another GitHub App",
            )),
        }
    }

    pub fn update_check_run(
        &mut self,
        repo: RepoId,
        user: UserId,
        id: u64,
        fields: &Value,
    ) -> Outcome<CheckRun> {
        // Working on a copy keeps a refused update from changing anything.
        let mut run = self.own_check_run(repo, user, id)?;
        run.apply(fields)?;
        let index = self[repo].run_index(id)?;
        self[repo].check_runs[index] = run.clone();
        Ok(run)
    }
}

impl CheckRun {
    fn apply(&mut self, fields: &Value) -> Outcome<()> {
        let text = |field| optional_text(fields, field, usize::MAX);
        self.apply_state(text("status")?, text("conclusion")?)?;
        self.name = text("name")?.unwrap_or(self.name.clone());
        self.external_id = text("external_id")?.unwrap_or(self.external_id.clone());
        self.details_url = text("details_url")?.or(self.details_url.take());
        if let Some(output) = fields.get("output") {
            self.apply_output(output)?;
        }
        if let Some(actions) = fields.get("actions").map(elements) {
            require(actions.len() <= 3, "No more than 3 actions are allowed")?;
            self.actions = actions.iter().map(action).collect::<Outcome<_>>()?;
        }
        Ok(())
    }

    fn apply_state(&mut self, status: Option<String>, conclusion: Option<String>) -> Outcome<()> {
        match (status.as_deref(), conclusion) {
            (None | Some("queued" | "in_progress" | "completed"), Some(conclusion)) => {
                require(
                    CONCLUSIONS.contains(&&*conclusion),
                    "conclusion is not a possible value",
                )?;
                self.status = "completed".to_owned();
                self.conclusion = Some(conclusion);
                self.completed_at = Some(now());
            }
            (Some("completed"), None) => {
                return Err(Refusal::invalid("\"conclusion\" wasn't supplied"));
            }
            // GitHub accepts a request to reopen a completed run, and ignores it.
            (Some("queued" | "in_progress"), None) if self.conclusion.is_some() => {}
            (Some(status @ ("queued" | "in_progress")), None) => self.status = status.to_owned(),
            (Some(_), _) => return Err(Refusal::invalid("status is not a possible value")),
            (None, None) => {}
        }
        Ok(())
    }

    fn apply_output(&mut self, output: &Value) -> Outcome<()> {
        if self.title.is_empty() || output.get("title").is_some() {
            self.title = required_text(output, "title", usize::MAX)?;
        }
        self.summary = required_text(output, "summary", OUTPUT_LIMIT)?;
        if let Some(text) = optional_text(output, "text", OUTPUT_LIMIT)? {
            self.text = text;
        }
        let annotations = elements(&output["annotations"]);
        require(
            annotations.len() <= 50,
            "No more than 50 annotations are allowed",
        )?;
        for fields in annotations {
            self.annotations.push(annotation(fields)?);
        }
        Ok(())
    }
}

fn action(fields: &Value) -> Outcome<Action> {
    Ok(Action {
        label: required_text(fields, "label", 20)?,
        description: required_text(fields, "description", 40)?,
        identifier: required_text(fields, "identifier", 20)?,
    })
}

fn annotation(fields: &Value) -> Outcome<Annotation> {
    const BYTE_LIMIT: usize = 64 * 1024;
    let line = |field: &str| {
        let missing = || Refusal::invalid(format!("\"{field}\" wasn't supplied"));
        fields[field].as_u64().ok_or_else(missing)
    };
    let annotation = Annotation {
        path: required_text(fields, "path", usize::MAX)?,
        start_line: line("start_line")?,
        end_line: line("end_line")?,
        start_column: fields["start_column"].as_u64(),
        end_column: fields["end_column"].as_u64(),
        level: required_text(fields, "annotation_level", usize::MAX)?,
        title: optional_text(fields, "title", 255)?.unwrap_or_default(),
        message: required_text(fields, "message", usize::MAX)?,
        raw_details: optional_text(fields, "raw_details", BYTE_LIMIT)?,
    };
    let is_known = matches!(&*annotation.level, "notice" | "warning" | "failure");
    require(is_known, "annotation_level is not a possible value")?;
    require(
        annotation.message.len() <= BYTE_LIMIT,
        "message is over 64 KB",
    )?;
    require(
        annotation.start_line <= annotation.end_line,
        "end_line is before start_line",
    )?;
    let has_columns = annotation.start_column.or(annotation.end_column).is_some();
    let is_one_line = annotation.start_line == annotation.end_line;
    require(
        is_one_line || !has_columns,
        "Columns are allowed only within one line",
    )?;
    Ok(annotation)
}
