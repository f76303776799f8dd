//! Requests with time-outs, ETags and rate limits. Nothing is retried here but a read that was told
//! to wait: a failed write may have taken effect, so its caller must look before trying again.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use http_body_util::{BodyExt, Limited};
use octocrab::{
    DefaultOctocrabBuilderConfig, NoAuth, NoSvc, NotLayerReady, Octocrab, OctocrabBuilder,
};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::pace::{Cost, Pace};
use crate::text::shorten;

const PAGE: usize = 100;
const MOST_PAGES: usize = 100;
const MOST_CACHED: usize = 20_000;
const MAX_REPLY_BYTES: usize = 32 << 20;
/// GitHub allows 100.
const AT_ONCE: usize = 32;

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

#[derive(Clone, Debug)]
pub struct Connection {
    pub api_url: String,
    pub timeout: Duration,
    pub pacing: bool,
}

type Builder = OctocrabBuilder<NoSvc, DefaultOctocrabBuilderConfig, NoAuth, NotLayerReady>;

impl Connection {
    pub fn as_app(&self, id: u64, pem: &SecretString) -> Result<Api> {
        let key = jsonwebtoken::EncodingKey::from_rsa_pem(pem.expose_secret().as_bytes());
        self.open(Octocrab::builder().app(
            id.into(),
            key.context("github.private_key: not an RSA private key in PEM")?,
        ))
    }

    pub fn as_user(&self, token: &SecretString) -> Result<Api> {
        ensure!(
            token
                .expose_secret()
                .bytes()
                .all(|byte| byte.is_ascii_graphic()),
            "the GitHub token holds a space or another character that no token has"
        );
        self.open(Octocrab::builder().personal_token(token.expose_secret().to_owned()))
    }

    fn open(&self, builder: Builder) -> Result<Api> {
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .timeout(self.timeout);
        let http = if self.api_url.starts_with("http://") {
            http.tls_certs_only([])
        } else {
            http
        };
        let builder = builder
            .base_uri(self.api_url.trim_end_matches('/'))
            .map_err(|_| anyhow!("`{}` is not an API address", self.api_url))?;
        Ok(Api::new(
            builder.build_with_reqwest(http.build()?).map_err(plain)?,
            self,
        ))
    }
}

/// octocrab's own message ends in a backtrace.
fn plain(error: octocrab::Error) -> anyhow::Error {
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

/// A reply as it was parsed, with its ETag and the query of the page after it.
#[derive(Clone)]
struct Cached {
    etag: Option<http::HeaderValue>,
    value: Arc<dyn Any + Send + Sync>,
    next: Option<String>,
}

pub struct Api {
    crab: Octocrab,
    pub connection: Connection,
    cache: Mutex<HashMap<String, Cached>>,
    pace: Pace,
    slots: Semaphore,
    quota: AtomicI64,
}

/// What a reply can be parsed into, and cached as.
pub trait Reply: DeserializeOwned + Clone + Send + Sync + 'static {}
impl<T: DeserializeOwned + Clone + Send + Sync + 'static> Reply for T {}

impl Api {
    fn new(crab: Octocrab, connection: &Connection) -> Self {
        let (pace, slots) = (Pace::new(connection.pacing), Semaphore::new(AT_ONCE));
        Self {
            crab,
            connection: connection.clone(),
            cache: Mutex::default(),
            pace,
            slots,
            quota: AtomicI64::new(-1),
        }
    }

    /// The App acting as one of its installations. Tokens are renewed as they expire.
    pub fn installation(&self, id: u64) -> Result<Self> {
        Ok(Self::new(
            self.crab.installation(id.into()).map_err(plain)?,
            &self.connection,
        ))
    }

    pub async fn installation_token(&self) -> Result<SecretString> {
        self.crab.installation_token().await.map_err(plain)
    }

    /// Requests left this hour, once GitHub has said.
    pub fn quota(&self) -> Option<i64> {
        Some(self.quota.load(Ordering::Relaxed)).filter(|left| *left >= 0)
    }

    pub async fn get<T: Reply>(&self, route: &str) -> Result<T> {
        Ok(self.page(route).await?.0)
    }

    /// `None` for 404.
    pub async fn find<T: Reply>(&self, route: &str) -> Result<Option<T>> {
        self.get(route).await.map(Some).or_else(|error| {
            if status_of(&error) == Some(404) {
                Ok(None)
            } else {
                Err(error)
            }
        })
    }

    /// Every page of a list. A full last page keeps its ETag when a new one appears after it, so
    /// the end is a short page, not a missing link.
    pub async fn list<T: Reply>(&self, route: &str) -> Result<Vec<T>> {
        let joiner = if route.contains('?') { '&' } else { '?' };
        let mut items = Vec::new();
        for number in 1..=MOST_PAGES {
            items.extend(
                self.get::<Vec<T>>(&format!("{route}{joiner}per_page={PAGE}&page={number}"))
                    .await?,
            );
            if items.len() < number * PAGE {
                return Ok(items);
            }
        }
        bail!(
            "a list on GitHub is longer than the limit of {} entries",
            MOST_PAGES * PAGE
        )
    }

    /// One reply, and the query string of the next page.
    pub(super) async fn page<T: Reply>(&self, route: &str) -> Result<(T, Option<String>)> {
        let known = self
            .cache
            .lock()
            .get(route)
            .filter(|cached| cached.value.is::<T>())
            .cloned();
        let etag = known.as_ref().and_then(|known| known.etag.clone());
        let mut waits = 0..3;
        let (status, headers, body) = loop {
            while let Some(left) = self.pace.pause_left() {
                tokio::time::sleep(left).await;
            }
            match self
                .send(Cost::Read, Method::GET, route, None, etag.clone())
                .await
            {
                Err(error)
                    if matches!(error.downcast_ref(), Some(ApiError::RateLimited(_)))
                        && waits.next().is_some() => {}
                reply => break reply?,
            }
        };
        let cached = match known.filter(|_| status == StatusCode::NOT_MODIFIED) {
            Some(unchanged) => unchanged,
            None => {
                let fresh = Cached {
                    etag: headers.get("etag").cloned(),
                    value: Arc::new(parse::<T>(route, &body)?),
                    next: next_query(&headers),
                };
                let mut cache = self.cache.lock();
                if cache.len() >= MOST_CACHED {
                    cache.clear();
                }
                cache.insert(route.into(), fresh.clone());
                fresh
            }
        };
        Ok((
            cached
                .value
                .downcast_ref::<T>()
                .context("a cached reply has another type")?
                .clone(),
            cached.next,
        ))
    }

    pub(super) fn forget(&self, routes_under: &str) {
        self.cache
            .lock()
            .retain(|route, _| !route.starts_with(routes_under));
    }

    /// A write never waits out a rate limit, because what it says may be stale by then.
    pub async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: &Value,
    ) -> Result<T> {
        parse(
            route,
            &self
                .send(
                    Cost::Write,
                    method,
                    route,
                    Some(body).filter(|body| !body.is_null()),
                    None,
                )
                .await?
                .2,
        )
    }

    /// A write that counts against the limit on creating content, which checks must not wait behind.
    pub(super) async fn create(&self, route: &str, body: &Value) -> Result<Value> {
        parse(
            route,
            &self
                .send(Cost::Content, Method::POST, route, Some(body), None)
                .await?
                .2,
        )
    }

    async fn send(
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

fn path_of(route: &str) -> &str {
    route.split('?').next().unwrap_or(route)
}

fn parse<T: DeserializeOwned>(route: &str, body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .with_context(|| format!("GitHub's reply to {} cannot be read", path_of(route)))
}

/// Only the query is taken from a `Link` header, so a reply can never send us to another address.
fn next_query(headers: &HeaderMap) -> Option<String> {
    let next = headers
        .get("link")?
        .to_str()
        .ok()?
        .split(',')
        .find(|link| link.contains("rel=\"next\""))?;
    Some(next.split_once('?')?.1.split_once('>')?.0.into())
}
