//! The `models` section of the operator's file.

use anyhow::{Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

/// The two models.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    /// Reports what the rules missed.
    pub reviewer: Role,
    /// Does the same without seeing the reviewer's answer, then rules on that answer.
    pub checker: Role,
    /// Permits one vendor in both roles. Every such review says so.
    #[serde(default)]
    pub allow_same_vendor: bool,
}

/// An endpoint, and another to fall back on.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Role {
    #[serde(flatten)]
    pub endpoint: Endpoint,
    /// Asked when the first endpoint is down or refuses.
    pub fallback: Option<Endpoint>,
}

/// The protocol that an endpoint speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// OpenAI's chat completions; also Azure, Bedrock, Ollama, llama.cpp and vLLM.
    Openai,
    /// Anthropic's messages.
    Anthropic,
    /// Vercel's AI Gateway.
    Vercel,
    /// OpenRouter.
    Openrouter,
}

/// Where a model is served, and at what price.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Endpoint {
    /// The protocol.
    pub api: Api,
    /// The base address. Left out means the provider's own.
    pub url: Option<String>,
    /// The provider's name for the model.
    pub model: String,
    /// Who made the model.
    pub vendor: String,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    /// The file that holds the key.
    pub key_file: Option<std::path::PathBuf>,
    /// US dollars per million tokens.
    pub price: Price,
    /// For a gateway: the only providers that may serve a request.
    #[serde(default)]
    pub providers: Vec<String>,
    /// For a gateway: use only providers that keep nothing.
    #[serde(default)]
    pub zero_retention: bool,
    /// The longest answer, reasoning included.
    #[serde(default = "default_output_tokens")]
    #[schemars(range(min = 1))]
    pub max_output_tokens: u32,
    /// How long one request may take.
    #[serde(default = "default_timeout")]
    #[schemars(range(min = 1))]
    pub timeout_seconds: u32,
}

fn default_output_tokens() -> u32 {
    3000
}

fn default_timeout() -> u32 {
    90
}

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[schemars(range(min = 0))]
    pub input: f64,
    #[schemars(range(min = 0))]
    pub output: f64,
    /// For input read from the provider's cache. Left out means the full price.
    #[schemars(range(min = 0))]
    pub cached_input: Option<f64>,
}

impl Role {
    /// The first endpoint, and then the fallback.
    pub fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        std::iter::once(&self.endpoint).chain(&self.fallback)
    }
}

impl ModelSettings {
    /// Refuses a vendor that could fill both roles, unless the operator allows it.
    pub fn check_vendors(&self) -> Result<()> {
        if self.allow_same_vendor {
            return Ok(());
        }
        for reviewer in self.reviewer.endpoints() {
            for checker in self.checker.endpoints() {
                ensure!(
                    !reviewer
                        .vendor
                        .trim()
                        .eq_ignore_ascii_case(checker.vendor.trim()),
                    "models: the vendor `{}` could fill both roles, and one vendor's models share their blind spots; \
                     use two vendors, or set `models.allow_same_vendor: true`",
                    reviewer.vendor
                );
            }
        }
        Ok(())
    }
}

impl Endpoint {
    /// Whether the endpoint passes requests on to a provider of its choice.
    pub(super) fn is_gateway(&self) -> bool {
        matches!(self.api, Api::Vercel | Api::Openrouter)
    }

    /// The base address. Refuses one that would expose the key.
    pub(super) fn base_url(&self) -> Result<reqwest::Url> {
        let own = match self.api {
            Api::Openai => "https://api.openai.com/v1",
            Api::Anthropic => "https://api.anthropic.com/v1",
            Api::Vercel => "https://ai-gateway.vercel.sh/v1",
            Api::Openrouter => "https://openrouter.ai/api/v1",
        };
        let url = match reqwest::Url::parse(self.url.as_deref().unwrap_or(own)) {
            Ok(url) if ["http", "https"].contains(&url.scheme()) => url,
            _ => bail!("`url` must start with https:// or http://"),
        };
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "`url` must hold no credentials; use `key_env`"
        );
        let has_key = self.key_env.is_some() || self.key_file.is_some();
        ensure!(
            url.scheme() == "https" || is_local(&url) || !has_key,
            "`url` must be https://, or the key would cross the network in the clear"
        );
        Ok(url)
    }

    /// A gateway must list its providers, and no other endpoint may.
    pub(super) fn check_routing(&self) -> Result<()> {
        if self.is_gateway() {
            ensure!(
                !self.providers.is_empty(),
                "a gateway needs `providers`, the list of those that may see a profile"
            );
        } else {
            ensure!(
                self.providers.is_empty() && !self.zero_retention,
                "`providers` and `zero_retention` work only with `api: vercel` or `api: openrouter`"
            );
        }
        Ok(())
    }
}

/// Whether the address is on this machine.
pub(super) fn is_local(url: &reqwest::Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}
