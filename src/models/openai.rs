//! The chat completions protocol.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};

use super::gateway;
use super::reply::{Failure, Usage, refusal, tokens};
use super::settings::{Api, Endpoint};
use super::transport::Transport;
use crate::review::Prompt;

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
    // OpenAI's reasoning models reject the old name of the cap, and Ollama ignores the new one.
    let hosted = endpoint.url.as_ref().is_none_or(|url| {
        ["openai.com", "azure.com", "amazonaws.com", "api.aws"]
            .iter()
            .any(|host| url.contains(host))
    });
    let is_openai = endpoint.api == Api::Openai
        && (hosted
            || endpoint.vendor.eq_ignore_ascii_case("openai") && !endpoint.model.contains("oss"));
    let cap = if is_openai || endpoint.api == Api::Openrouter {
        "max_completion_tokens"
    } else {
        "max_tokens"
    };
    body[cap] = endpoint.max_output_tokens.into();
    if endpoint.api == Api::Openai {
        body["store"] = false.into();
    }
    gateway::restrict(
        endpoint,
        transport.to(Method::POST, "chat/completions"),
        &mut body,
    )
    .json(&body)
}

pub(super) fn read(body: &Value) -> (Result<String, Failure>, Option<Usage>) {
    let (counts, choice) = (&body["usage"], &body["choices"][0]);
    let usage = tokens(&counts["prompt_tokens"])
        .zip(tokens(&counts["completion_tokens"]))
        .map(|(input, output)| Usage {
            input,
            output,
            cache_read: tokens(&counts["prompt_tokens_details"]["cached_tokens"]).unwrap_or(0),
            cache_written: tokens(&counts["prompt_tokens_details"]["cache_write_tokens"])
                .unwrap_or(0),
        });
    let error = [&body["error"], &choice["error"]]
        .into_iter()
        .find(|error| !error.is_null());
    let refused = choice["message"]["refusal"]
        .as_str()
        .is_some_and(|refusal| !refusal.is_empty());
    let text = match (
        error,
        choice["finish_reason"].as_str(),
        choice["message"]["content"].as_str(),
    ) {
        (Some(error), ..) => {
            let status = error["code"]
                .as_u64()
                .and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok());
            Err(refusal(
                status.unwrap_or(StatusCode::BAD_GATEWAY),
                &HeaderMap::new(),
                error,
            ))
        }
        (_, reason, _) if refused || reason == Some("content_filter") => {
            Err(Failure::lasting("the model refused to answer"))
        }
        (_, Some("stop"), Some(text)) => Ok(text.to_owned()),
        (_, Some("length"), _) => Err(Failure::lasting(
            "the answer was cut off; raise `max_output_tokens`",
        )),
        (_, Some("error"), _) => Err(Failure::passing("the provider failed while answering")),
        _ => Err(Failure::lasting("the reply holds no finished answer")),
    };
    (text, usage)
}
