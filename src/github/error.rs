//! How a request to GitHub fails.

use std::time::Duration;

use anyhow::anyhow;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("GitHub answered {status} to {request}: {message}")]
    Refused {
        request: String,
        status: u16,
        message: String,
    },
    #[error("GitHub's rate limit is reached for another {} s", .0.as_secs())]
    RateLimited(Duration),
}

/// The HTTP status behind an error, if GitHub gave one.
pub fn status_of(error: &anyhow::Error) -> Option<u16> {
    if let Some(ApiError::Refused { status, .. }) = error.downcast_ref() {
        Some(*status)
    } else {
        None
    }
}

/// octocrab's own message ends in a backtrace.
pub(super) fn plain(error: octocrab::Error) -> anyhow::Error {
    let error = anyhow::Error::from(error);
    anyhow!(
        "GitHub could not be reached: {}",
        error
            .root_cause()
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
    )
}
