//! MCP tools. A missing hint has MCP's default: not read-only, destructive, and open to the outside.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tool::{ImportedTool, implied, name_acts, text};
use crate::profile::Permission::*;
use crate::profile::verbs::{Reading, name_says};

pub(super) fn tool(name: String, tool: &Value) -> ImportedTool {
    let hint = |hint: &str| tool["annotations"][hint].as_bool();
    let takes = |names: &[&str]| {
        names
            .iter()
            .any(|name| tool["inputSchema"]["properties"].get(name).is_some())
    };
    let description = text(&tool["description"]);
    let (claims_read_only, open_world) = (
        hint("readOnlyHint") == Some(true),
        hint("openWorldHint") != Some(false),
    );
    let takes_address =
        takes(&["url", "urls", "uri", "href"]) || name_says(&name) == Reading::Does(FetchUrl);

    let mut permissions = BTreeSet::new();
    let note = if claims_read_only && !name_acts(&name) {
        permissions.extend(
            [
                Some(Read),
                (open_world || takes_address).then_some(FetchUrl),
            ]
            .into_iter()
            .flatten(),
        );
        if permissions.contains(&FetchUrl) {
            "Read-only, but it reaches outside. If it talks to fixed hosts, list them as `destinations`."
        } else {
            ""
        }
    } else {
        let destructive = claims_read_only || hint("destructiveHint") != Some(false);
        let says_nothing = hint("readOnlyHint").is_none() && name_says(&name) == Reading::Nothing;
        let by_hints = [
            (Write, true),
            (Delete, destructive),
            (SendExternal, open_world),
            (FetchUrl, takes_address),
            (RunCode, takes(&["code", "script", "command", "function"])),
            (Unknown, says_nothing),
        ];
        permissions.extend(
            by_hints
                .into_iter()
                .filter_map(|(permission, applies)| applies.then_some(permission)),
        );
        match (claims_read_only, hint("readOnlyHint"), name_says(&name)) {
            (true, ..) => "The server calls it read-only, but its name says otherwise. Check.",
            (_, None, Reading::Lookup) => {
                "It has no hints, so MCP's defaults apply. If it only looks things up, use [read]."
            }
            (_, None, _) => {
                "It has no hints, so MCP's defaults apply. Keep only what it can really do."
            }
            _ => {
                "From the server's hints, MCP's defaults and its own words. Keep only what it can really do."
            }
        }
    };
    if permissions.contains(&Write) && name_says(&name) != Reading::Lookup {
        permissions.extend(implied(&name, description.as_deref()));
    }
    ImportedTool {
        name,
        description,
        permissions,
        note,
        declares_change: hint("readOnlyHint") == Some(false),
    }
}
