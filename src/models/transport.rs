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

/// A client that follows no redirect and repeats no request.
pub(super) struct Transport {
    api: Api,
    timeout_seconds: u32,
    url: Url,
    key: Option<SecretString>,
    http: reqwest::Client,
}

/// A request that brought back no JSON.
pub(super) struct SendError {
    pub failure: Failure,
    /// Whether the provider may have done the work anyway.
    pub may_be_billed: bool,
}

impl SendError {
    fn billed(failure: Failure) -> Self {
        Self {
            failure,
            may_be_billed: true,
        }
    }

    fn free(failure: Failure) -> Self {
        Self {
            failure,
            may_be_billed: false,
        }
    }
}

impl Transport {
    /// Checks the endpoint's address and reads its key.
    pub(super) fn new(endpoint: &Endpoint) -> Result<Self> {
        let url = endpoint.base_url()?;
        let key = read_key(endpoint)?;
        let mut http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .connect_timeout(Duration::from_secs(10))
            .timeout(Duration::from_secs(endpoint.timeout_seconds.into()));
        // Loading the system's certificates takes longer than a whole rules-only review.
        if url.scheme() == "http" {
            http = http.tls_certs_only([]);
        }
        if is_local(&url) {
            http = http.no_proxy();
        }
        Ok(Self {
            api: endpoint.api,
            timeout_seconds: endpoint.timeout_seconds,
            url,
            key,
            http: http.build()?,
        })
    }

    /// A request to `route` under the base address, with the key attached.
    pub(super) fn to(&self, method: reqwest::Method, route: &str) -> RequestBuilder {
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

    /// Sends the request once, and returns the reply's JSON.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Value, SendError> {
        let response = request.send().await.map_err(|error| self.explain(&error))?;
        let (head, body) = http::Response::from(response).into_parts();
        let Ok(body) = Limited::new(body, MAX_REPLY_BYTES).collect().await else {
            let cause = "the reply broke off, or is larger than the limit of 1 MiB";
            return Err(SendError::billed(Failure::permanent(cause)));
        };
        let json = serde_json::from_slice::<Value>(&body.to_bytes());
        if !head.status.is_success() {
            let error = &json.unwrap_or_default()["error"];
            return Err(SendError::free(refusal(head.status, &head.headers, error)));
        }
        json.map_err(|_| SendError::billed(Failure::permanent("the reply is not JSON")))
    }

    fn explain(&self, error: &reqwest::Error) -> SendError {
        if error.is_connect() || error.is_builder() {
            SendError::free(Failure::transient("the endpoint cannot be reached"))
        } else if error.is_timeout() {
            let cause = format!("no answer within {} s", self.timeout_seconds);
            SendError::billed(Failure::permanent(cause))
        } else {
            SendError::billed(Failure::transient("the connection broke"))
        }
    }

    /// `text` with the key masked. A very short key would match ordinary words, and is left.
    pub(super) fn without_key(&self, text: &str) -> String {
        match self.key.as_ref().map(ExposeSecret::expose_secret) {
            Some(key) if key.len() >= 8 => text.replace(key, "[key]"),
            _ => text.to_owned(),
        }
    }
}

fn read_key(endpoint: &Endpoint) -> Result<Option<SecretString>> {
    let key = if let Some(name) = &endpoint.key_env {
        std::env::var(name)
            .ok()
            .context("`key_env` names an environment variable that is not set")?
    } else if let Some(path) = &endpoint.key_file {
        std::fs::read_to_string(path)
            .with_context(|| format!("`key_file`: cannot read {}", path.display()))?
    } else {
        return Ok(None);
    };
    ensure!(!key.trim().is_empty(), "the key is empty");
    Ok(Some(key.trim().into()))
}
