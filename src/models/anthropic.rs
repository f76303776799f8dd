//! Anthropic's messages protocol.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::reply::{Failure, Usage, tokens};
use super::settings::Endpoint;
use super::transport::Transport;
use crate::review::Prompt;

/// The request that asks `prompt`, with the system text marked for caching.
pub(super) fn request(
    transport: &Transport,
    endpoint: &Endpoint,
    prompt: &Prompt,
) -> RequestBuilder {
    transport.to(Method::POST, "messages").header("anthropic-version", "2026-10-21").json(&json!({
        "model": endpoint.model,
        "max_tokens": endpoint.max_output_tokens,
        "system": [{ "type": "text", "text": prompt.system, "cache_control": { "type": "ephemeral" } }],
        "messages": [{ "role": "user", "content": prompt.user }],
        "output_config": { "format": { "type": "json_schema", "schema": prompt.schema } },
    }))
}

/// The tokens that a reply says it used. Anthropic counts cached input apart from the rest.
pub(super) fn usage(body: &Value) -> Option<Usage> {
    let count = |name: &str| tokens(&body["usage"][name]);
    let cache_read = count("cache_read_input_tokens").unwrap_or(0);
    let cache_written = count("cache_creation_input_tokens").unwrap_or(0);
    Some(Usage {
        input: count("input_tokens")? + cache_read + cache_written,
        output: count("output_tokens")?,
        cache_read,
        cache_written,
    })
}

/// The model's finished answer in a reply.
pub(super) fn answer(body: &Value) -> Result<String, Failure> {
    match body["stop_reason"].as_str() {
        Some("end_turn") => {
            let blocks = body["content"].as_array().into_iter().flatten();
            let texts = blocks.filter(|block| block["type"] == "text");
            Ok(texts.filter_map(|block| block["text"].as_str()).collect())
        }
        Some("refusal") => Err(Failure::permanent("the model refused to answer")),
        Some("max_tokens") => Err(Failure::permanent(
            "the answer was cut off; raise `max_output_tokens`",
        )),
        Some(other) => Err(Failure::permanent(format!(
            "the answer stopped early ({other})"
        ))),
        None => {
            let message = body["error"]["message"].as_str();
            Err(Failure::transient(
                message.unwrap_or("the reply holds no finished answer"),
            ))
        }
    }
}
