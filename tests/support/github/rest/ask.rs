//! What a handler knows about its request, and paging.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::super::exchange::{Outcome, Refusal, Reply, Request, percent_encode};
use super::super::world::{CheckRun, GHOST, PullId, RepoId, UserId, World};

/// The values in a path, by their names in the route's template.
pub type Segments = HashMap<&'static str, String>;

pub struct Ask<'a> {
    pub request: &'a Request,
    pub body: &'a Value,
    /// The ghost, on routes that take no account's token.
    pub user: UserId,
    pub repo: Option<RepoId>,
    /// Set by a handler that writes a check run, to be shown to the observer.
    pub written_run: OnceCell<CheckRun>,
    segments: Segments,
    server_url: &'a str,
}

impl<'a> Ask<'a> {
    pub fn new(request: &'a Request, segments: Segments, server_url: &'a str) -> Self {
        Self {
            request,
            body: &request.json,
            user: GHOST,
            repo: None,
            written_run: OnceCell::new(),
            segments,
            server_url,
        }
    }

    pub fn segment(&self, name: &str) -> &str {
        &self.segments[name]
    }

    pub fn number(&self, name: &str) -> Outcome<u64> {
        self.segment(name).parse().map_err(|_| Refusal::not_found())
    }

    pub fn query(&self, name: &str) -> Option<&'a str> {
        self.request.parameter(name)
    }

    /// Whether the query leaves out a filter or sets it to `value`.
    pub fn allows(&self, filter: &str, value: &str) -> bool {
        self.query(filter).is_none_or(|wanted| wanted == value)
    }

    pub fn full_name(&self) -> Option<String> {
        Some(format!(
            "{}/{}",
            self.segments.get("owner")?,
            self.segments.get("repo")?
        ))
    }

    pub fn repo(&self) -> RepoId {
        self.repo.expect("a route within a repository")
    }

    pub fn pull(&self, world: &World) -> Outcome<PullId> {
        let is_issue = self.segments.contains_key("issue_number");
        let number = self.number(if is_issue {
            "issue_number"
        } else {
            "pull_number"
        })?;
        world
            .find_pull(self.repo(), number)
            .ok_or_else(Refusal::not_found)
    }

    pub fn named_user(&self, world: &World) -> Outcome<UserId> {
        world
            .find_user(self.segment("username"))
            .ok_or_else(Refusal::not_found)
    }

    fn positive(&self, name: &str) -> Option<usize> {
        self.query(name)?.parse().ok().filter(|number| *number > 0)
    }

    pub fn page_size(&self) -> usize {
        self.positive("per_page").map_or(30, |size| size.min(100))
    }

    /// One entry of a `Link` header: this request with one parameter changed.
    pub fn link(&self, relation: &str, name: &str, value: impl std::fmt::Display) -> String {
        let mut url = format!(
            "{}{}{}?",
            self.server_url, self.request.prefix, self.request.path
        );
        for (key, kept) in self
            .request
            .parameters
            .iter()
            .filter(|(key, _)| key != name)
        {
            url += &format!("{}={}&", percent_encode(key), percent_encode(kept));
        }
        format!("<{url}{name}={value}>; rel=\"{relation}\"")
    }

    /// Replies with the requested page of a list.
    pub fn list<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        render: impl Fn(T) -> Value,
    ) -> Outcome<Reply> {
        self.page(items.into_iter().collect(), |page| {
            page.into_iter().map(render).collect()
        })
    }

    pub fn page<T>(&self, items: Vec<T>, render: impl FnOnce(Vec<T>) -> Value) -> Outcome<Reply> {
        let (page, size) = (self.positive("page").unwrap_or(1), self.page_size());
        let last = items.len().div_ceil(size);
        let mut links = Vec::new();
        if page > 1 {
            links.extend([
                self.link("prev", "page", page - 1),
                self.link("first", "page", 1),
            ]);
        }
        if page < last {
            links.extend([
                self.link("next", "page", page + 1),
                self.link("last", "page", last),
            ]);
        }
        let shown = items
            .into_iter()
            .skip((page - 1).saturating_mul(size))
            .take(size);
        let reply = Reply::ok(render(shown.collect()));
        Ok(if links.is_empty() {
            reply
        } else {
            reply.with("link", links.join(", "))
        })
    }
}
