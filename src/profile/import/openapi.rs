//! OpenAPI operations, each as a tool.

use serde_json::Value;

use super::tool::{ImportedTool, implied, name_acts, text};
use crate::profile::Permission::*;
use crate::profile::verbs::{Reading, name_says, opening_says};
use crate::text::split;

const METHODS: [&str; 9] = [
    "get", "head", "options", "trace", "query", "post", "put", "patch", "delete",
];

pub(super) fn tools(file: &Value) -> Vec<ImportedTool> {
    let paths = file["paths"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(path, _)| !path.starts_with("x-"));
    let tools = paths.flat_map(|(path, item)| {
        let target = item["$ref"].as_str().map_or(Some(item), |reference| {
            file.pointer(reference.strip_prefix('#')?)
        });
        let Some(item) = target else {
            let note =
                "This path is defined in another file. Add a tool for each of its operations.";
            return vec![ImportedTool {
                name: split(path).join("_"),
                description: None,
                permissions: [Unknown].into(),
                note,
                declares_change: false,
            }];
        };
        let operations = METHODS
            .into_iter()
            .filter_map(|method| Some((method, item.get(method)?)));
        operations
            .map(|(method, operation)| tool(method, path, operation))
            .collect()
    });
    tools.collect()
}

/// The API's own address is not given as `destinations`: it says nothing of where a call leads from there.
fn tool(method: &str, path: &str, operation: &Value) -> ImportedTool {
    let name = text(&operation["operationId"])
        .unwrap_or_else(|| format!("{method}_{}", split(path).join("_")));
    let mut parts: Vec<_> = [&operation["summary"], &operation["description"]]
        .into_iter()
        .filter_map(text)
        .collect();
    parts.dedup();
    let description = (!parts.is_empty()).then(|| parts.join("\n\n"));
    let words = format!("{path} {}", description.as_deref().unwrap_or_default());
    let declares_change = ["post", "put", "patch", "delete"].contains(&method);
    let last_step = path.rsplit('/').next().unwrap_or_default();
    let says_it_acts = name_acts(&name)
        || name_acts(last_step)
        || description
            .as_deref()
            .is_some_and(|text| opening_says(text) != Reading::Nothing);
    let (mut permissions, note) = match (declares_change, name_says(&name)) {
        (false, _) if !says_it_acts => ([Read].into(), ""),
        (false, _) => (
            &implied(&name, Some(&words)) | &implied(last_step, None),
            "Its method only reads, but its words say otherwise. Check.",
        ),
        (true, Reading::Lookup) if method == "post" => (
            [Read].into(),
            "A POST can write. If this one only looks things up, use [read].",
        ),
        (true, _) => (
            implied(&name, Some(&words)),
            "From its method and its own words. Check what else it sets off.",
        ),
    };
    permissions.extend(
        (declares_change || says_it_acts).then_some(if method == "delete" {
            Delete
        } else {
            Write
        }),
    );
    let parameters = operation["parameters"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|parameter| parameter["name"].as_str());
    permissions.extend(
        parameters
            .flat_map(split)
            .any(|word| ["url", "uri"].contains(&word.as_str()))
            .then_some(FetchUrl),
    );
    ImportedTool {
        name,
        description,
        permissions,
        note,
        declares_change,
    }
}
