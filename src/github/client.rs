//! Requests with time-outs, ETags and rate limits. Nothing is retried here but a read that was told
//! to wait: a failed write may have taken effect, so its caller must look before trying again.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::{HeaderMap, Method, StatusCode};
use octocrab::{
    DefaultOctocrabBuilderConfig, NoAuth, NoSvc, NotLayerReady, Octocrab, OctocrabBuilder,
};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::{ApiError, plain, status_of};
use super::pace::Cost;
use super::transport::{Transport, path_of};

const PAGE: usize = 100;
const MOST_PAGES: usize = 100;
const MOST_CACHED: usize = 20_000;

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

/// A reply as it was parsed, with its ETag and the query of the page after it.
#[derive(Clone)]
struct Cached {
    etag: Option<http::HeaderValue>,
    value: Arc<dyn Any + Send + Sync>,
    next: Option<String>,
}

pub struct Api {
    transport: Transport,
    pub connection: Connection,
    cache: Mutex<HashMap<String, Cached>>,
}

/// What a reply can be parsed into, and cached as.
pub trait Reply: DeserializeOwned + Clone + Send + Sync + 'static {}
impl<T: DeserializeOwned + Clone + Send + Sync + 'static> Reply for T {}

impl Api {
    fn new(crab: Octocrab, connection: &Connection) -> Self {
        Self {
            transport: Transport::new(crab, connection.pacing),
            connection: connection.clone(),
            cache: Mutex::default(),
        }
    }

    /// The App acting as one of its installations. Tokens are renewed as they expire.
    pub fn installation(&self, id: u64) -> Result<Self> {
        Ok(Self::new(
            self.transport.crab.installation(id.into()).map_err(plain)?,
            &self.connection,
        ))
    }

    pub async fn installation_token(&self) -> Result<SecretString> {
        self.transport
            .crab
            .installation_token()
            .await
            .map_err(plain)
    }

    /// Requests left this hour, once GitHub has said.
    pub fn quota(&self) -> Option<i64> {
        self.transport.quota()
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
            while let Some(left) = self.transport.pace.pause_left() {
                tokio::time::sleep(left).await;
            }
            match self
                .transport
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
                .transport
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
                .transport
                .send(Cost::Content, Method::POST, route, Some(body), None)
                .await?
                .2,
        )
    }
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
