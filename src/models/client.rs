//! Sends one request, and says what came back, what it cost and whether to try again.

use anyhow::Result;
use serde_json::Value;

use super::reply::{Failure, Reply, Usage};
use super::settings::{Api, Endpoint};
use super::transport::Transport;
use super::{anthropic, gateway, openai};
use crate::review::Prompt;
use crate::rules::secrets;
use crate::text::shorten;

/// Providers charge up to this much more for input that they write to their cache.
const CACHE_WRITE_MARKUP: f64 = 1.25;

pub struct Model {
    pub endpoint: Endpoint,
    transport: Transport,
}

impl Model {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        endpoint.check_routing()?;
        Ok(Self {
            endpoint: endpoint.clone(),
            transport: Transport::new(endpoint)?,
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
            Api::Anthropic => anthropic::request(&self.transport, &self.endpoint, prompt),
            _ => openai::request(&self.transport, &self.endpoint, prompt),
        };
        let mut reply = match self.transport.send(request).await {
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
            .map(|text| self.transport.without_key(&text))
            .map_err(|failure| {
                let cause = secrets::blotted(&self.transport.without_key(&failure.cause));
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
            text = gateway::check_provider(&self.transport, &self.endpoint, body)
                .await
                .and(text);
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
