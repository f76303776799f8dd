//! The `github` section of the operator's file.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::Deserialize;

use super::Connection;

/// The API of GitHub.com.
pub const DEFAULT_API_URL: &str = "https://api.github.com";

/// The GitHub App that the service runs as.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitHubSettings {
    /// For GitHub Enterprise Server, https://HOST/api/v3.
    #[serde(default = "default_api_url")]
    pub api_url: String,
    /// The App's number.
    pub app_id: u64,
    /// The App's private key, in PEM.
    pub private_key: SecretSource,
    /// The secret that GitHub signs webhooks with.
    pub webhook_secret: SecretSource,
    /// How long one request, fetch or push may take.
    #[serde(default = "default_timeout")]
    #[schemars(range(min = 0.01, max = 3600))]
    pub timeout_seconds: f64,
    /// Keep under GitHub.com's advised rates for requests, comments and pushes.
    #[serde(default = "default_pacing")]
    pub pacing: bool,
}

fn default_api_url() -> String {
    DEFAULT_API_URL.into()
}

fn default_timeout() -> f64 {
    30.0
}

fn default_pacing() -> bool {
    true
}

impl GitHubSettings {
    /// The part of the settings that a client needs.
    pub fn connection(&self) -> Connection {
        Connection {
            api_url: self.api_url.clone(),
            timeout: Duration::from_secs_f64(self.timeout_seconds),
            pacing: self.pacing,
        }
    }
}

/// Where a secret is kept. Give one of the two.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretSource {
    /// An environment variable.
    pub env: Option<String>,
    /// A file, relative to the configuration's folder.
    pub file: Option<PathBuf>,
}

impl SecretSource {
    /// `key` is the setting's name, for errors.
    pub fn read(&self, key: &str) -> Result<SecretString> {
        let secret = match (&self.env, &self.file) {
            (Some(name), None) => std::env::var(name).ok().with_context(|| {
                format!("{key}: the environment variable that `env` names is not set")
            })?,
            (None, Some(path)) => std::fs::read_to_string(path)
                .with_context(|| format!("{key}: cannot read {}", path.display()))?,
            _ => bail!("{key}: give either `env` or `file`"),
        };
        ensure!(!secret.trim().is_empty(), "{key}: the secret is empty");
        Ok(secret.trim().into())
    }
}
