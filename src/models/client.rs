//! Sends one request, and says what came back, what it cost and whether to try again.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http_body_util::{BodyExt, Limited};
use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, StatusCode, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::settings::{Api, Endpoint, is_local};
use super::{anthropic, gateway, openai};
use crate::review::Prompt;
use crate::rules::secrets;
use crate::text::shorten;

const MAX_REPLY_BYTES: usize = 1 << 20;
/// Providers charge up to this much more for input that they write to their cache.
const CACHE_WRITE_MARKUP: f64 = 1.25;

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

pub struct Model {
    pub endpoint: Endpoint,
    url: Url,
    key: Option<SecretString>,
    http: reqwest::Client,
}

impl Model {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        endpoint.check_routing()?;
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
            endpoint: endpoint.clone(),
            url,
            key,
            http: http.build()?,
        })
    }

    /// The most that asking `prompt` can cost.
    pub fn worst_case(&self, prompt: &Prompt) -> f64 {
        let text = [
            prompt.system.as_str(),
            &prompt.user,
            &prompt.schema.to_string(),
        ]
        .concat();
        let input = text
            .bytes()
            .map(|byte| {
                if byte.is_ascii_alphabetic() || byte == b' ' {
                    1
                } else {
                    2
                }
            })
            .sum::<u64>()
            / 2;
        self.price(Usage {
            input,
            cache_written: input,
            output: self.endpoint.max_output_tokens.into(),
            cache_read: 0,
        })
    }

    fn price(&self, usage: Usage) -> f64 {
        let price = self.endpoint.price;
        let fresh = usage
            .input
            .saturating_sub(usage.cache_read)
            .saturating_sub(usage.cache_written);
        let input = (fresh as f64 + usage.cache_written as f64 * CACHE_WRITE_MARKUP) * price.input;
        (input
            + usage.cache_read as f64 * price.cached_input.unwrap_or(price.input)
            + usage.output as f64 * price.output)
            / 1e6
    }

    pub async fn ask(&self, prompt: &Prompt) -> Reply {
        let request = match self.endpoint.api {
            Api::Anthropic => anthropic::request(self, prompt),
            _ => openai::request(self, prompt),
        };
        let mut reply = match self.send(request).await {
            Ok(body) => self.read(prompt, &body).await,
            Err((failure, may_be_billed)) => Reply {
                text: Err(failure),
                usage: Usage::default(),
                usd: if may_be_billed {
                    self.worst_case(prompt)
                } else {
                    0.0
                },
            },
        };
        reply.text = reply
            .text
            .map(|text| self.without_key(&text))
            .map_err(|failure| {
                let cause = secrets::blotted(&self.without_key(&failure.cause));
                Failure {
                    cause: shorten(&cause, 300).into(),
                    ..failure
                }
            });
        reply
    }

    async fn read(&self, prompt: &Prompt, body: &Value) -> Reply {
        let (mut text, usage) = match self.endpoint.api {
            Api::Anthropic => anthropic::read(body),
            _ => openai::read(body),
        };
        if text.is_ok() && usage.is_some_and(|usage| was_truncated(prompt, usage)) {
            text = Err(Failure::lasting(
                "the endpoint read only part of the profile; raise its context length",
            ));
        }
        if text.is_ok() && self.endpoint.is_gateway() {
            text = gateway::check_provider(self, body).await.and(text);
        }
        let billed = body["usage"]["cost"]
            .as_f64()
            .filter(|usd| self.endpoint.is_gateway() && *usd >= 0.0);
        let billed = billed.map(|usd| {
            usd.max(
                body["usage"]["cost_details"]["upstream_inference_cost"]
                    .as_f64()
                    .unwrap_or(0.0),
            )
        });
        let usd = billed
            .or(usage.map(|usage| self.price(usage)))
            .unwrap_or_else(|| self.worst_case(prompt));
        Reply {
            text,
            usage: usage.unwrap_or_default(),
            usd,
        }
    }

    pub(super) fn to(&self, method: reqwest::Method, route: &str) -> RequestBuilder {
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/{route}",
            self.url.path().trim_end_matches('/')
        ));
        let request = self.http.request(method, url);
        match (&self.key, self.endpoint.api) {
            (Some(key), Api::Anthropic) => request.header("x-api-key", key.expose_secret()),
            (Some(key), _) => request.bearer_auth(key.expose_secret()),
            (None, _) => request,
        }
    }

    /// The reply's JSON, or the failure and whether the provider may have done the work anyway.
    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Value, (Failure, bool)> {
        let response = request.send().await.map_err(|error| match error {
            _ if error.is_connect() || error.is_builder() => {
                (Failure::passing("the endpoint cannot be reached"), false)
            }
            _ if error.is_timeout() => (
                Failure::lasting(format!(
                    "no answer within {} s",
                    self.endpoint.timeout_seconds
                )),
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

    fn without_key(&self, text: &str) -> String {
        self.key
            .as_ref()
            .filter(|key| key.expose_secret().len() >= 8)
            .map_or_else(
                || text.to_owned(),
                |key| text.replace(key.expose_secret(), "[key]"),
            )
    }
}

/// Ollama cuts a long prompt to its context length without a word. Every word is at least one
/// token, so a smaller count gives it away; so does a count that fills a usual window exactly.
fn was_truncated(prompt: &Prompt, usage: Usage) -> bool {
    const SMALLEST_WINDOW: u64 = 2048;
    let words =
        (prompt.system.split_whitespace().count() + prompt.user.split_whitespace().count()) as u64;
    let bytes = (prompt.system.len() + prompt.user.len()) as u64;
    let fills_window = usage.input >= SMALLEST_WINDOW - 1
        && (usage.input.is_power_of_two() || (usage.input + 1).is_power_of_two());
    words > SMALLEST_WINDOW && usage.input < words || fills_window && bytes > 3 * usage.input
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
