//! What a request comes back with, whichever protocol carried it.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// All input, cached or not.
    pub input: u64,
    pub output: u64,
    pub(super) cache_read: u64,
    pub(super) cache_written: u64,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: String,
    /// How long to wait before the same request may succeed; `None` if it will not.
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn lasting(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            retry_after: None,
        }
    }

    pub(super) fn passing(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            retry_after: Some(Duration::ZERO),
        }
    }
}

/// The outcome of a request. A failure can cost money too.
#[derive(Debug)]
pub struct Reply {
    pub text: Result<String, Failure>,
    pub usage: Usage,
    pub usd: f64,
}

/// The failure for an `error` object, whether it came with an error status or with 200.
pub(super) fn refusal(status: StatusCode, headers: &HeaderMap, error: &Value) -> Failure {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let wait = |name, unit: f64| {
        Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let asked_wait = wait("retry-after-ms", 0.001).or_else(|| wait("retry-after", 1.0));
    let codes = [
        &error["type"],
        &error["code"],
        &error["details"]["error_code"],
    ]
    .map(|code| code.as_str().unwrap_or_default());
    let out_of_money = codes.iter().any(|code| {
        ["quota", "billing", "credit", "spend_limit", "insufficient"]
            .iter()
            .any(|word| code.contains(word))
    });
    let passing = match header("x-should-retry") {
        Some(advice) => advice == "true",
        None => {
            matches!(status.as_u16(), 408 | 409 | 429 | 500..)
                || status.as_u16() == 402 && asked_wait.is_some()
        }
    };
    let detail = match error["message"].as_str().or(error.as_str()) {
        _ if status.is_redirection() => "redirects are not followed; correct `url`",
        // Providers repeat part of a rejected key in their message.
        _ if status == StatusCode::UNAUTHORIZED => "the key was refused",
        message => message.unwrap_or("no reason given"),
    };
    let kind = if out_of_money {
        " (the account is out of quota)"
    } else {
        ""
    };
    Failure {
        cause: format!("HTTP {}{kind}: {detail}", status.as_u16()),
        retry_after: (passing && !out_of_money).then(|| asked_wait.unwrap_or_default()),
    }
}

/// A token count from a reply, capped so that sums cannot overflow.
pub(super) fn tokens(count: &Value) -> Option<u64> {
    count.as_u64().map(|count| count.min(u32::MAX.into()))
}
