//! Anthropic's messages protocol.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::reply::{Failure, Usage, tokens};
use super::settings::Endpoint;
use super::transport::Transport;
use crate::review::Prompt;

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

pub(super) fn read(body: &Value) -> (Result<String, Failure>, Option<Usage>) {
    let count = |name: &str| tokens(&body["usage"][name]);
    let (cache_read, cache_written) = (
        count("cache_read_input_tokens").unwrap_or(0),
        count("cache_creation_input_tokens").unwrap_or(0),
    );
    let usage = count("input_tokens").zip(count("output_tokens"));
    let usage = usage.map(|(fresh, output)| Usage {
        input: fresh + cache_read + cache_written,
        output,
        cache_read,
        cache_written,
    });
    let blocks = body["content"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|block| block["type"] == "text");
    let text = match body["stop_reason"].as_str() {
        Some("end_turn") => Ok(blocks.filter_map(|block| block["text"].as_str()).collect()),
        Some("refusal") => Err(Failure::lasting("the model refused to answer")),
        Some("max_tokens") => Err(Failure::lasting(
            "the answer was cut off; raise `max_output_tokens`",
        )),
        Some(other) => Err(Failure::lasting(format!(
            "the answer stopped early ({other})"
        ))),
        None => Err(Failure::passing(
            body["error"]["message"]
                .as_str()
                .unwrap_or("the reply holds no finished answer"),
        )),
    };
    (text, usage)
}
