//! OpenAPI operations, each as a tool.

use serde_json::Value;

use super::{ImportedTool, implied, name_acts, text};
use crate::profile::Permission::*;
use crate::profile::words::{NameSays, name_says, split};

const METHODS: [&str; 9] = ["get", "head", "options", "trace", "query", "post", "put", "patch", "delete"];

pub(super) fn tools(file: &Value) -> Vec<ImportedTool> {
    let paths = file["paths"].as_object().into_iter().flatten().filter(|(path, _)| !path.starts_with("x-"));
    let tools = paths.flat_map(|(path, item)| {
        let target = item["$ref"].as_str().map_or(Some(item), |reference| file.pointer(reference.strip_prefix('#')?));
        let Some(item) = target else {
            let note = "This path is defined in another file. Add a tool for each of its operations.";
            return vec![ImportedTool {
                name: split(path).join("_"),
                description: None,
                permissions: [Unknown].into(),
                note,
                destinations: Vec::new(),
            }];
        };
        let operations = METHODS.into_iter().filter_map(|method| Some((method, item.get(method)?)));
        operations.map(|(method, operation)| tool(method, path, operation, [operation, item, file])).collect()
    });
    tools.collect()
}

fn tool(method: &str, path: &str, operation: &Value, scopes: [&Value; 3]) -> ImportedTool {
    let name = text(&operation["operationId"]).unwrap_or_else(|| format!("{method}_{}", split(path).join("_")));
    let mut parts: Vec<_> = [&operation["summary"], &operation["description"]].into_iter().filter_map(text).collect();
    parts.dedup();
    let description = (!parts.is_empty()).then(|| parts.join("\n\n"));
    let is_safe = !["post", "put", "patch", "delete"].contains(&method);
    let (mut permissions, note) = match (method, name_says(&name)) {
        _ if is_safe && !name_acts(&name) => ([Read].into(), ""),
        _ if is_safe => (implied(&name, None), "Its method only reads, but its name says otherwise. Check."),
        ("post", NameSays::Lookup) => {
            ([Read, Write].into(), "A POST can write. If this one only looks things up, use [read].")
        }
        _ => (
            implied(&name, Some(&format!("{path} {}", description.as_deref().unwrap_or_default()))),
            "From its method and its own words. Check what else it sets off.",
        ),
    };
    if !is_safe || name_acts(&name) {
        permissions.insert(if method == "delete" { Delete } else { Write });
    }
    let servers = scopes.into_iter().find_map(|scope| scope["servers"].as_array()).into_iter().flatten();
    let hosts: Option<Vec<_>> = servers.map(|server| host(server["url"].as_str()?)).collect();
    // The server's address says nothing of where a message goes from there.
    let destinations = hosts.filter(|_| !permissions.contains(&SendExternal)).unwrap_or_default();
    ImportedTool { name, description, permissions, note, destinations }
}

fn host(url: &str) -> Option<String> {
    let host = url.split_once("://")?.1.split(['/', '?']).next()?.rsplit('@').next()?;
    host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c)).then(|| host.into())
}
