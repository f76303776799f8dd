//! Sends one request to GitHub, inside its rate limits.

use std::sync::atomic::{AtomicI64, Ordering};

use anyhow::{Result, anyhow, bail};
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::error::{ApiError, plain};
use super::pace::{Cost, Pace};
use crate::text::shorten;

const MAX_REPLY_BYTES: usize = 32 << 20;
/// GitHub allows 100.
const AT_ONCE: usize = 32;

pub(super) struct Transport {
    pub crab: Octocrab,
    pub pace: Pace,
    slots: Semaphore,
    quota: AtomicI64,
}

impl Transport {
    pub fn new(crab: Octocrab, pacing: bool) -> Self {
        Self {
            crab,
            pace: Pace::new(pacing),
            slots: Semaphore::new(AT_ONCE),
            quota: AtomicI64::new(-1),
        }
    }

    /// Requests left this hour, once GitHub has said.
    pub fn quota(&self) -> Option<i64> {
        Some(self.quota.load(Ordering::Relaxed)).filter(|left| *left >= 0)
    }

    pub async fn send(
        &self,
        cost: Cost,
        method: Method,
        route: &str,
        body: Option<&Value>,
        etag: Option<http::HeaderValue>,
    ) -> Result<(StatusCode, HeaderMap, Bytes)> {
        let _slot = self.slots.acquire().await?;
        self.pace.admit(cost).await.map_err(ApiError::RateLimited)?;
        let mut request = http::Request::builder()
            .method(&method)
            .uri(route)
            .header("accept", "application/vnd.github+json");
        if let Some(etag) = etag {
            request = request.header("if-none-match", etag);
        }
        let response = self
            .crab
            .execute(self.crab.build_request(request, body).map_err(plain)?)
            .await
            .map_err(plain)?;
        let (head, body) = response.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES)
            .collect()
            .await
            .map_err(|_| anyhow!("GitHub's reply broke off"))?
            .to_bytes();
        let remaining = head
            .headers
            .get("x-ratelimit-remaining")
            .and_then(|left| left.to_str().ok()?.parse().ok());
        remaining
            .into_iter()
            .for_each(|left| self.quota.store(left, Ordering::Relaxed));
        let succeeded = head.status.is_success() || head.status == StatusCode::NOT_MODIFIED;
        let complaint: Value = if succeeded {
            Value::Null
        } else {
            serde_json::from_slice(&body).unwrap_or_default()
        };
        let details = complaint["errors"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|error| error.as_str().or(error["message"].as_str()));
        let message = complaint["message"]
            .as_str()
            .into_iter()
            .chain(details)
            .collect::<Vec<_>>()
            .join(": ");
        match self.pace.observe(head.status, &head.headers, &message) {
            Some(wait) => bail!(ApiError::RateLimited(wait)),
            None if succeeded => Ok((head.status, head.headers, body)),
            None => bail!(ApiError::Refused {
                request: format!("{method} {}", path_of(route)),
                status: head.status.as_u16(),
                message: shorten(&message, 300).into()
            }),
        }
    }
}

pub(super) fn path_of(route: &str) -> &str {
    route.split('?').next().unwrap_or(route)
}
