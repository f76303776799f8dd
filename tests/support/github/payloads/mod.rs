//! The world as GitHub's JSON, with every field that its OpenAPI descriptions require.

mod accounts;
mod checks;
mod events;
mod pulls;
mod repositories;

use git2::Oid;
use serde_json::Value;

/// When accounts, repositories and the App were all created.
pub const FOUNDED: &str = "2025-01-01T00:00:00Z";

pub fn timestamp(unix: i64) -> String {
    let time = jiff::Timestamp::from_second(unix).unwrap_or_default();
    time.to_string()
}

pub fn node_id(kind: &str, id: impl std::fmt::Display) -> String {
    format!("{kind}_{id}")
}

/// Forty zeros stand for a ref that does not exist.
fn sha(commit: Option<Oid>) -> String {
    commit.unwrap_or(Oid::ZERO_SHA1).to_string()
}

/// The fields of both objects; the second wins.
pub fn joined(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// Adds a `NAME_url` field for each `NAME=SUFFIX`. A bare `NAME` means `NAME=/NAME`.
fn with_links(mut object: Value, base: &str, links: &str) -> Value {
    let fields = object.as_object_mut().expect("an object");
    for link in links.split(' ') {
        let (name, url) = match link.split_once('=') {
            Some((name, suffix)) => (name, [base, suffix].concat()),
            None => (link, [base, "/", link].concat()),
        };
        fields.insert([name, "_url"].concat(), url.into());
    }
    object
}
