//! The code keeps the shape that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::docs::files;

/// Each source file without its unit tests.
fn sources() -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    for (path, text) in files("src", ".rs") {
        let code = text.split("#[cfg(test)]").next().unwrap().to_owned();
        if !path.ends_with("/tests.rs") {
            sources.insert(path, code);
        }
    }
    sources
}

/// The files of its own layer that each file takes names from.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let sources = sources();
    let item = r"(?m)^(?:pub\S* )?(?:async )?(?:struct|enum|fn|const|static|type|trait) (\w+)";
    let (item, word) = (Regex::new(item).unwrap(), Regex::new(r"\w+").unwrap());
    let aside = Regex::new(r"(?m)^\s*//.*$|^pub\S* use [^;]*;").unwrap();
    let path_from = Regex::new(r"\b(super|crate::\w+|\w+)::(\{[^;]*\}|[\w:]+)").unwrap();
    let mut imports = BTreeMap::new();
    for (path, source) in &sources {
        let (folder, file) = path.rsplit_once('/').unwrap();
        let layer = path.split('/').nth(1).unwrap();
        let parent = match file {
            "mod.rs" => folder.rsplit_once('/').unwrap().0,
            _ => folder,
        };
        let module = |folder: &str, name: &str| {
            [
                format!("{folder}/{name}.rs"),
                format!("{folder}/{name}/mod.rs"),
            ]
            .into_iter()
            .find(|candidate| sources.contains_key(candidate))
        };
        let definer = |folder: &str, name: &str| {
            let public = Regex::new(&format!(r"(?m)^pub\S* (async )?\w+ {name}\b")).unwrap();
            let own = format!("{folder}/mod.rs");
            let in_own = sources
                .get(&own)
                .is_some_and(|text| item.captures_iter(text).any(|found| &found[1] == name));
            if in_own {
                return Some(own);
            }
            let below = sources
                .iter()
                .filter(|(other, _)| other.starts_with(&format!("{folder}/")));
            below
                .filter(|(_, text)| public.is_match(text))
                .map(|(other, _)| other.clone())
                .next()
        };
        let mut used = BTreeSet::new();
        for found in path_from.captures_iter(&aside.replace_all(source, "")) {
            let from = match &found[1] {
                "super" => parent.to_owned(),
                root if root == format!("crate::{layer}") => format!("src/{layer}"),
                child if file == "mod.rs" => {
                    used.extend(module(folder, child));
                    continue;
                }
                _ => continue,
            };
            let names: Vec<_> = word
                .find_iter(&found[2])
                .map(|name| name.as_str())
                .collect();
            let first_only = !found[2].starts_with('{');
            for name in names
                .into_iter()
                .take(if first_only { 1 } else { usize::MAX })
            {
                used.extend(module(&from, name).or_else(|| definer(&from, name)));
            }
        }
        used.remove(path);
        imports.insert(path.clone(), used);
    }
    imports
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports();
    assert!(imports["src/rules/assess.rs"].contains("src/rules/finding.rs"));
    let mut graph = petgraph::Graph::<&str, ()>::new();
    let nodes: BTreeMap<_, _> = imports
        .keys()
        .map(|path| (path, graph.add_node(path)))
        .collect();
    for (path, used) in &imports {
        for other in used {
            graph.add_edge(nodes[path], nodes[other], ());
        }
    }
    let mut circles = String::new();
    for group in petgraph::algo::kosaraju_scc(&graph) {
        let paths: BTreeSet<_> = group.iter().map(|node| graph[*node].to_owned()).collect();
        for path in paths.iter().filter(|_| paths.len() > 1) {
            let within: Vec<_> = imports[path].intersection(&paths).collect();
            circles += &format!("{path} imports {within:?}\n");
        }
    }
    assert!(circles.is_empty(), "{circles}");
}

#[test]
fn every_public_item_says_what_it_is() {
    let public = Regex::new(r"^pub\S* (async )?(struct|enum|fn|const|static|type|trait) ").unwrap();
    let mut silent = Vec::new();
    for (path, source) in sources() {
        let (mut is_documented, mut in_attribute) = (false, false);
        for (number, line) in (1..).zip(source.lines().map(str::trim)) {
            if public.is_match(line) && !is_documented {
                silent.push(format!("{path}:{number}: {line}"));
            }
            in_attribute |= line.starts_with("#[");
            is_documented = line.starts_with("///") || is_documented && in_attribute;
            in_attribute &= !line.ends_with(']');
        }
    }
    assert!(silent.is_empty(), "{}", silent.join("\n"));
}

#[test]
fn no_type_is_implemented_across_many_files() {
    let inherent = Regex::new(r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{").unwrap();
    let mut places = BTreeMap::<_, BTreeSet<_>>::new();
    for (path, source) in sources() {
        let layer = path.split('/').nth(1).unwrap();
        for found in inherent.captures_iter(&source) {
            places
                .entry(format!("{layer}::{}", &found[1]))
                .or_default()
                .insert(path.clone());
        }
    }
    places.retain(|_, files| files.len() > 2);
    assert!(places.is_empty(), "{places:#?}");
}
