//! Sends one request to GitHub, inside its rate limits.

use std::sync::atomic::{AtomicI64, Ordering};

use anyhow::{Result, anyhow, bail};
use bytes::Bytes;
use http::{Method, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::error::{ApiError, plain};
use super::pace::{Cost, Pace, header_number};
use crate::text::shorten;

const MAX_REPLY_BYTES: usize = 32 << 20;
/// GitHub allows 100.
const AT_ONCE: usize = 32;

/// One identity's client, and its standing against the limits.
pub(super) struct Transport {
    pub crab: Octocrab,
    pub pace: Pace,
    slots: Semaphore,
    /// Negative until GitHub has said.
    quota: AtomicI64,
}

impl Transport {
    /// With `pacing`, requests are spaced out before GitHub asks for that.
    pub(super) fn new(crab: Octocrab, pacing: bool) -> Self {
        Self {
            crab,
            pace: Pace::new(pacing),
            slots: Semaphore::new(AT_ONCE),
            quota: AtomicI64::new(-1),
        }
    }

    /// Requests left this hour, once GitHub has said.
    pub(super) fn quota(&self) -> Option<i64> {
        let left = self.quota.load(Ordering::Relaxed);
        (left >= 0).then_some(left)
    }

    /// Sends once. Any status but success or "not modified" is an [`ApiError`].
    pub(super) async fn send(
        &self,
        cost: Cost,
        method: Method,
        route: &str,
        body: Option<&Value>,
        etag: Option<http::HeaderValue>,
    ) -> Result<Response<Bytes>> {
        let _slot = self.slots.acquire().await?;
        self.pace.admit(cost).await.map_err(ApiError::RateLimited)?;
        let mut request = http::Request::builder()
            .method(&method)
            .uri(route)
            .header("accept", "application/vnd.github+json");
        if let Some(etag) = etag {
            request = request.header("if-none-match", etag);
        }
        let request = self.crab.build_request(request, body).map_err(plain)?;
        let response = self.crab.execute(request).await.map_err(plain)?;
        let (head, body) = response.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES)
            .collect()
            .await
            .map_err(|_| anyhow!("GitHub's reply broke off"))?
            .to_bytes();
        if let Some(left) = header_number(&head.headers, "x-ratelimit-remaining") {
            self.quota.store(left, Ordering::Relaxed);
        }
        let succeeded = head.status.is_success() || head.status == StatusCode::NOT_MODIFIED;
        let message = if succeeded {
            String::new()
        } else {
            error_message(&body)
        };
        if let Some(wait) = self.pace.observe(head.status, &head.headers, &message) {
            bail!(ApiError::RateLimited(wait));
        }
        if !succeeded {
            bail!(ApiError::Refused {
                request: format!("{method} {}", path_of(route)),
                status: head.status.as_u16(),
                message: shorten(&message, 300).into()
            });
        }
        Ok(Response::from_parts(head, body))
    }
}

/// The message in the body of an error, followed by its details.
fn error_message(body: &[u8]) -> String {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let mut parts = Vec::from_iter(body["message"].as_str());
    for error in body["errors"].as_array().into_iter().flatten() {
        if let Some(detail) = error.as_str().or(error["message"].as_str()) {
            parts.push(detail);
        }
    }
    parts.join(": ")
}

/// A route without its query.
pub(super) fn path_of(route: &str) -> &str {
    route.split('?').next().unwrap_or(route)
}
