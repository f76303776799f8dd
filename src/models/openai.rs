//! The chat completions protocol.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};

use super::gateway;
use super::reply::{Failure, Usage, refusal, tokens};
use super::settings::{Api, Endpoint};
use super::transport::Transport;
use crate::review::Prompt;

/// The request that asks `prompt`, with a gateway's restrictions if the endpoint is one.
pub(super) fn request(
    transport: &Transport,
    endpoint: &Endpoint,
    prompt: &Prompt,
) -> RequestBuilder {
    let mut body = json!({
        "model": endpoint.model,
        "messages": [{ "role": "system", "content": prompt.system }, { "role": "user", "content": prompt.user }],
        "response_format": { "type": "json_schema", "json_schema": { "name": "review", "strict": true, "schema": prompt.schema } },
    });
    body[output_limit_field(endpoint)] = endpoint.max_output_tokens.into();
    if endpoint.api == Api::Openai {
        body["store"] = false.into();
    }
    let request = transport.to(Method::POST, "chat/completions");
    gateway::restrict(endpoint, request, &mut body).json(&body)
}

/// OpenAI's reasoning models reject the old name of the limit, and Ollama ignores the new one.
fn output_limit_field(endpoint: &Endpoint) -> &'static str {
    const HOSTS: [&str; 4] = ["openai.com", "azure.com", "amazonaws.com", "api.aws"];
    let is_hosted = endpoint
        .url
        .as_ref()
        .is_none_or(|url| HOSTS.iter().any(|host| url.contains(host)));
    let is_closed_model =
        endpoint.vendor.eq_ignore_ascii_case("openai") && !endpoint.model.contains("oss");
    match endpoint.api {
        Api::Openai if is_hosted || is_closed_model => "max_completion_tokens",
        Api::Openrouter => "max_completion_tokens",
        _ => "max_tokens",
    }
}

/// The tokens that a reply says it used.
pub(super) fn usage(body: &Value) -> Option<Usage> {
    let counts = &body["usage"];
    let details = &counts["prompt_tokens_details"];
    Some(Usage {
        input: tokens(&counts["prompt_tokens"])?,
        output: tokens(&counts["completion_tokens"])?,
        cache_read: tokens(&details["cached_tokens"]).unwrap_or(0),
        cache_written: tokens(&details["cache_write_tokens"]).unwrap_or(0),
    })
}

/// The model's finished answer in a reply.
pub(super) fn answer(body: &Value) -> Result<String, Failure> {
    let choice = &body["choices"][0];
    for error in [&body["error"], &choice["error"]] {
        if !error.is_null() {
            let status = status_in(error).unwrap_or(StatusCode::BAD_GATEWAY);
            return Err(refusal(status, &HeaderMap::new(), error));
        }
    }
    let message = &choice["message"];
    let finish_reason = choice["finish_reason"].as_str();
    let refused = message["refusal"]
        .as_str()
        .is_some_and(|refusal| !refusal.is_empty());
    if refused || finish_reason == Some("content_filter") {
        return Err(Failure::permanent("the model refused to answer"));
    }
    match (finish_reason, message["content"].as_str()) {
        (Some("stop"), Some(text)) => Ok(text.to_owned()),
        (Some("length"), _) => Err(Failure::permanent(
            "the answer was cut off; raise `max_output_tokens`",
        )),
        (Some("error"), _) => Err(Failure::transient("the provider failed while answering")),
        _ => Err(Failure::permanent("the reply holds no finished answer")),
    }
}

/// The HTTP status that an error names, when it arrives inside a successful reply.
fn status_in(error: &Value) -> Option<StatusCode> {
    let code = u16::try_from(error["code"].as_u64()?).ok()?;
    StatusCode::from_u16(code).ok()
}
