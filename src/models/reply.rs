//! What a request comes back with, whichever protocol carried it.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

/// The tokens of one request.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// All input, cached or not.
    pub input: u64,
    pub output: u64,
    pub(super) cache_read: u64,
    pub(super) cache_written: u64,
}

/// Why a request brought no answer.
#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: String,
    /// How long to wait before the same request may succeed; `None` if it will not.
    pub retry_after: Option<Duration>,
}

impl Failure {
    /// A failure that the same request would meet again.
    pub fn permanent(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            retry_after: None,
        }
    }

    /// A failure that is worth another try.
    pub(super) fn transient(cause: impl Into<String>) -> Self {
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
    let should_retry = match header("x-should-retry") {
        Some(advice) => advice == "true",
        None => match status.as_u16() {
            408 | 409 | 429 | 500.. => true,
            402 => asked_wait.is_some(),
            _ => false,
        },
    };
    let detail = if status.is_redirection() {
        "redirects are not followed; correct `url`"
    } else if status == StatusCode::UNAUTHORIZED {
        // Providers repeat part of a rejected key in their message.
        "the key was refused"
    } else {
        let message = error["message"].as_str().or(error.as_str());
        message.unwrap_or("no reason given")
    };
    let status = status.as_u16();
    if is_out_of_quota(error) {
        return Failure::permanent(format!(
            "HTTP {status} (the account is out of quota): {detail}"
        ));
    }
    Failure {
        cause: format!("HTTP {status}: {detail}"),
        retry_after: should_retry.then_some(asked_wait.unwrap_or_default()),
    }
}

fn is_out_of_quota(error: &Value) -> bool {
    const WORDS: [&str; 5] = ["quota", "billing", "credit", "spend_limit", "insufficient"];
    [
        &error["type"],
        &error["code"],
        &error["details"]["error_code"],
    ]
    .into_iter()
    .filter_map(Value::as_str)
    .any(|code| WORDS.iter().any(|word| code.contains(word)))
}

/// A token count from a reply, capped so that sums cannot overflow.
pub(super) fn tokens(count: &Value) -> Option<u64> {
    count.as_u64().map(|count| count.min(u32::MAX.into()))
}
