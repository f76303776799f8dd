//! The faults that GitHub reports in a CODEOWNERS file.

use std::path::Path;

use serde_json::json;

use super::super::exchange::{Outcome, Refusal, Reply};
use super::super::world::{DEFAULT_BRANCH, ORGANISATION, RepoId, World};
use super::ask::Ask;

pub fn errors(world: &mut World, ask: &Ask<'_>) -> Outcome<Reply> {
    let store = &world[ask.repo()].store;
    let commit = store.resolve(ask.query("ref").unwrap_or(DEFAULT_BRANCH));
    let (path, content) = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"]
        .into_iter()
        .find_map(|path| Some((path, store.read(commit?, Path::new(path))?)))
        .ok_or_else(Refusal::not_found)?;
    let mut errors = Vec::new();
    for (line, source) in (1..).zip(String::from_utf8_lossy(&content).lines()) {
        let words = source
            .split_whitespace()
            .take_while(|word| !word.starts_with('#'));
        for (index, word) in words.enumerate() {
            let fault = match index {
                0 => pattern_fault(word),
                _ => owner_fault(world, ask.repo(), word),
            };
            errors.extend(fault.map(|kind| {
                json!({
                    "path": path, "line": line, "column": source.find(word).unwrap_or(0) + 1,
                    "kind": kind, "source": source, "suggestion": null,
                    "message": format!("{kind} on line {line}:\n\n  {source}"),
                })
            }));
        }
    }
    Ok(Reply::ok(json!({ "errors": errors })))
}

fn pattern_fault(pattern: &str) -> Option<&'static str> {
    let unsupported = pattern.starts_with('!')
        || pattern.starts_with("\\#")
        || pattern.contains(['[', ']'])
        || pattern.contains("***");
    unsupported.then_some("Invalid pattern")
}

fn owner_fault(world: &World, repo: RepoId, owner: &str) -> Option<&'static str> {
    let is_writer = |user| world.can_write(repo, user);
    let is_known = match owner
        .strip_prefix('@')
        .map(|name| (name, name.split_once('/')))
    {
        Some((_, Some((org, slug)))) => {
            world[ORGANISATION].login.eq_ignore_ascii_case(org)
                && world.teams.contains_key(&slug.to_lowercase())
        }
        Some((login, None)) => world.find_user(login).is_some_and(is_writer),
        None if owner.contains('@') => world.user_with_email(owner).is_some_and(is_writer),
        None => return Some("Invalid owner"),
    };
    (!is_known).then_some("Unknown owner")
}
