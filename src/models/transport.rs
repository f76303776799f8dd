//! HTTP to one endpoint: its address, its key, and the limits on time and size.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http_body_util::{BodyExt, Limited};
use reqwest::{RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::reply::{Failure, refusal};
use super::settings::{Api, Endpoint, is_local};

const MAX_REPLY_BYTES: usize = 1 << 20;

pub(super) struct Transport {
    api: Api,
    timeout_seconds: u32,
    url: Url,
    key: Option<SecretString>,
    http: reqwest::Client,
}

impl Transport {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let url = endpoint.base_url()?;
        let key = match (&endpoint.key_env, &endpoint.key_file) {
            (Some(name), _) => Some(
                std::env::var(name)
                    .ok()
                    .context("`key_env` names an environment variable that is not set")?,
            ),
            (None, Some(path)) => Some(
                std::fs::read_to_string(path)
                    .with_context(|| format!("`key_file`: cannot read {}", path.display()))?,
            ),
            (None, None) => None,
        };
        let key = key.map(|key| SecretString::from(key.trim()));
        ensure!(
            key.as_ref()
                .is_none_or(|key| !key.expose_secret().is_empty()),
            "the key is empty"
        );
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(Duration::from_secs(10))
            .timeout(Duration::from_secs(endpoint.timeout_seconds.into()));
        // Loading the system's certificates takes longer than a whole rules-only review.
        let http = if url.scheme() == "http" {
            http.tls_certs_only([])
        } else {
            http
        };
        let http = if is_local(&url) {
            http.no_proxy()
        } else {
            http
        };
        Ok(Self {
            api: endpoint.api,
            timeout_seconds: endpoint.timeout_seconds,
            url,
            key,
            http: http.build()?,
        })
    }

    pub fn to(&self, method: reqwest::Method, route: &str) -> RequestBuilder {
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/{route}",
            self.url.path().trim_end_matches('/')
        ));
        let request = self.http.request(method, url);
        match (&self.key, self.api) {
            (Some(key), Api::Anthropic) => request.header("x-api-key", key.expose_secret()),
            (Some(key), _) => request.bearer_auth(key.expose_secret()),
            (None, _) => request,
        }
    }

    /// The reply's JSON, or the failure and whether the provider may have done the work anyway.
    pub async fn send(&self, request: RequestBuilder) -> Result<Value, (Failure, bool)> {
        let response = request.send().await.map_err(|error| match error {
            _ if error.is_connect() || error.is_builder() => {
                (Failure::passing("the endpoint cannot be reached"), false)
            }
            _ if error.is_timeout() => (
                Failure::lasting(format!("no answer within {} s", self.timeout_seconds)),
                true,
            ),
            _ => (Failure::passing("the connection broke"), true),
        })?;
        let (head, body) = http::Response::from(response).into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
        let body = body.map_err(|_| {
            (
                Failure::lasting("the reply broke off, or is larger than the limit of 1 MiB"),
                true,
            )
        })?;
        match (
            head.status.is_success(),
            serde_json::from_slice::<Value>(&body.to_bytes()),
        ) {
            (true, Ok(json)) => Ok(json),
            (true, Err(_)) => Err((Failure::lasting("the reply is not JSON"), true)),
            (false, json) => Err((
                refusal(
                    head.status,
                    &head.headers,
                    &json.unwrap_or_default()["error"],
                ),
                false,
            )),
        }
    }

    pub fn without_key(&self, text: &str) -> String {
        self.key
            .as_ref()
            .filter(|key| key.expose_secret().len() >= 8)
            .map_or_else(
                || text.to_owned(),
                |key| text.replace(key.expose_secret(), "[key]"),
            )
    }
}
