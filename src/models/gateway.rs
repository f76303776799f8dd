//! Gateways choose who serves a request. We tell them whom they may choose, and check afterwards.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::reply::Failure;
use super::settings::{Api, Endpoint};
use super::transport::Transport;

pub(super) fn restrict(
    endpoint: &Endpoint,
    request: RequestBuilder,
    body: &mut Value,
) -> RequestBuilder {
    let (only, zero_retention) = (&endpoint.providers, endpoint.zero_retention);
    match endpoint.api {
        Api::Vercel => {
            body["providerOptions"] = json!({ "gateway": {
                "only": only, "disallowPromptTraining": true, "zeroDataRetention": zero_retention, "has": ["structured-output"], "caching": "auto",
            } });
            request
        }
        Api::Openrouter => {
            body["provider"] = json!({
                "only": only, "allow_fallbacks": false, "data_collection": "deny", "zdr": zero_retention, "require_parameters": true,
            });
            request.header("X-OpenRouter-Metadata", "enabled")
        }
        Api::Openai | Api::Anthropic => request,
    }
}

/// Refuses an answer from a provider that is not listed, or that cannot be established.
pub(super) async fn check_provider(
    transport: &Transport,
    endpoint: &Endpoint,
    body: &Value,
) -> Result<(), Failure> {
    let vercel = &body["choices"][0]["message"]["provider_metadata"]["gateway"];
    let mut offered = body["openrouter_metadata"]["endpoints"]["available"]
        .as_array()
        .into_iter()
        .flatten();
    let selected = offered
        .find(|endpoint| endpoint["selected"] == true)
        .map_or(&body["provider"], |endpoint| &endpoint["provider"]);
    let provider = match vercel["routing"]["finalProvider"]
        .as_str()
        .or(selected.as_str())
    {
        Some(stated) => Some(stated.to_owned()),
        None => {
            look_up(
                transport,
                vercel["generationId"].as_str().or(body["id"].as_str()),
            )
            .await
        }
    };
    match provider {
        Some(provider)
            if endpoint
                .providers
                .iter()
                .any(|listed| slug(listed) == slug(&provider)) =>
        {
            Ok(())
        }
        Some(provider) => Err(Failure::lasting(format!(
            "the gateway used the provider {provider}, which `providers` does not list"
        ))),
        None => Err(Failure::lasting(
            "the gateway did not say which provider served the request",
        )),
    }
}

async fn look_up(transport: &Transport, generation: Option<&str>) -> Option<String> {
    let (client, request) = transport.to(Method::GET, "generation").build_split();
    let mut request = request.ok()?;
    request
        .url_mut()
        .query_pairs_mut()
        .append_pair("id", generation?);
    let found = transport
        .send(RequestBuilder::from_parts(client, request))
        .await
        .ok()?;
    found["data"]["provider_name"].as_str().map(str::to_owned)
}

/// OpenRouter is asked for `amazon-bedrock/eu` and answers `Amazon Bedrock`.
fn slug(provider: &str) -> String {
    let name = provider
        .split('/')
        .next()
        .unwrap_or_default()
        .to_lowercase()
        .replace([' ', '-', '_'], "");
    if name == "google" {
        "googlevertex".into()
    } else {
        name
    }
}
