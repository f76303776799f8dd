//! Check runs, suites and annotations.

use git2::Oid;
use serde_json::{Value, json};

use super::super::exchange::percent_encode;
use super::super::world::{Annotation, CheckRun, PullId, RepoId, World};
use super::{node_id, timestamp};

impl World {
    pub fn check_run_json(&self, repo: RepoId, run: &CheckRun) -> Value {
        let url = format!("{}/check-runs/{}", self.api_url(repo), run.id);
        let page = format!("{}/runs/{}", self.html_url(repo), run.id);
        let unless_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        json!({
            "id": run.id, "node_id": node_id("CR", run.id), "name": run.name,
            "head_sha": run.head.to_string(), "external_id": run.external_id,
            "url": url, "html_url": page, "details_url": run.details_url.as_ref().unwrap_or(&page),
            "status": run.status, "conclusion": run.conclusion,
            "started_at": timestamp(run.started_at),
            "completed_at": run.completed_at.map(timestamp),
            "output": {
                "title": unless_empty(&run.title), "summary": unless_empty(&run.summary),
                "text": unless_empty(&run.text), "annotations_count": run.annotations.len(),
                "annotations_url": format!("{url}/annotations"),
            },
            "check_suite": { "id": run.suite_id }, "app": self.app_json(run.author),
            "pull_requests": self.pulls_at_json(repo, run.head),
        })
    }

    /// The suite that holds `run`, just after someone has asked for it again.
    pub fn check_suite_json(&self, repo: RepoId, run: &CheckRun) -> Value {
        let url = format!("{}/check-suites/{}", self.api_url(repo), run.suite_id);
        let pulls = self.pulls_at_json(repo, run.head);
        let mut app = self.app_json(run.author);
        // This one schema lists the possible events, and predates `merge_group`.
        app.as_object_mut().expect("an object").remove("events");
        json!({
            "id": run.suite_id, "node_id": node_id("CS", run.suite_id), "app": app,
            "url": url, "check_runs_url": format!("{url}/check-runs"),
            "head_sha": run.head.to_string(), "head_branch": pulls[0]["head"]["ref"],
            "head_commit": self.short_commit_json(repo, run.head),
            "status": "queued", "conclusion": null, "before": null, "after": run.head.to_string(),
            "pull_requests": pulls, "latest_check_runs_count": 1,
            "created_at": timestamp(run.started_at), "updated_at": timestamp(run.started_at),
        })
    }

    /// The open pull requests with this head. GitHub leaves out those from forks.
    fn pulls_at_json(&self, repo: RepoId, head: Oid) -> Value {
        let end = |branch: &str, commit: Oid| {
            let repo =
                json!({ "id": repo.number(), "name": self[repo].name, "url": self.api_url(repo) });
            json!({ "ref": branch, "sha": commit.to_string(), "repo": repo })
        };
        let describe = |id: PullId| {
            let pull = &self[id];
            json!({
                "id": pull.id, "number": id.number, "url": self.pull_url(id),
                "head": end(&pull.head_branch, head), "base": end(&pull.base_branch, pull.base),
            })
        };
        self.open_pulls(repo)
            .filter(|pull| self[*pull].head_repo == repo && self[*pull].shown_head() == head)
            .map(describe)
            .collect()
    }

    pub fn annotation_json(&self, repo: RepoId, run: &CheckRun, annotation: &Annotation) -> Value {
        let path = percent_encode(&annotation.path);
        json!({
            "path": annotation.path,
            "blob_href": format!("{}/blob/{}/{path}", self.html_url(repo), run.head),
            "start_line": annotation.start_line, "end_line": annotation.end_line,
            "start_column": annotation.start_column, "end_column": annotation.end_column,
            "annotation_level": annotation.level, "title": annotation.title,
            "message": annotation.message, "raw_details": annotation.raw_details,
        })
    }
}
