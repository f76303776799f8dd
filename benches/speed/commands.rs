//! The builder's commands.

use serde_json::{Value, json};

use crate::measure::{countersign, memory, side_by_side};
use crate::support::generate::Generator;
use crate::support::terminal::{Terminal, binary};

fn scratch() -> (tempfile::TempDir, Terminal) {
    let folder = tempfile::tempdir().unwrap();
    let terminal = Terminal::at(folder.path());
    (folder, terminal)
}

pub fn against_conftest(seed: u64, policy: &str, generator: Option<&str>) {
    for agents in [1, 300, 3000] {
        let (folder, terminal) = scratch();
        match generator {
            Some(program) => {
                _ = Terminal {
                    variables: std::env::vars().collect(),
                    ..terminal.clone()
                }
                .run(
                    program,
                    &["profiles", &agents.to_string(), &seed.to_string()],
                )
                .exits(0)
            }
            None => Generator {
                seed,
                agents,
                delegations: 0,
                approvable: false,
            }
            .write(folder.path())
            .unwrap(),
        }
        let commands: [&[&str]; 2] = [
            &[&binary(), "review", "profiles", "--format", "json"],
            &["conftest", "test", "-p", policy, "-o", "json", "profiles"],
        ];
        let answers = commands.map(|command| terminal.run(command[0], &command[1..]).json());
        assert!(
            [&answers[0]["profiles"], &answers[1]]
                .iter()
                .all(|list| list.as_array().unwrap().len() == agents)
        );
        let ([ours, theirs], [our_memory, their_memory]) = (
            side_by_side(&terminal, commands),
            commands.map(|command| memory(&terminal, command)),
        );
        println!(
            "{agents} profiles: {ours:.1} ms, {our_memory:.0} MiB; conftest {theirs:.1} ms, {their_memory:.0} MiB; {:.1}x",
            theirs / ours
        );
    }
}

fn tool_list(tools: usize) -> Value {
    let tool = |number: usize| {
        let (verb, read_only) = [
            ("get", true),
            ("update", false),
            ("list", true),
            ("delete", false),
        ][number % 4];
        let description = format!(
            "Lets the agent {verb} records of kind {number}. {}",
            "It takes the record's id, and returns its fields. ".repeat(number % 6)
        );
        let properties: serde_json::Map<_, _> = (0..8)
            .map(|field| {
                (
                    format!("field_{field}"),
                    json!({ "type": "string", "description": "One of the record's fields." }),
                )
            })
            .collect();
        json!({ "name": format!("{verb}_record_{number}"), "description": description, "annotations": { "readOnlyHint": read_only }, "inputSchema": { "type": "object", "properties": properties } })
    };
    json!({ "tools": (0..tools).map(tool).collect::<Vec<_>>() })
}

pub fn against_shipgate(real_list: Option<&str>) {
    let (_folder, terminal) = scratch();
    let list = real_list.map_or_else(
        || tool_list(114),
        |path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap(),
    );
    let tools: Vec<_> = list["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| json!({ "tool": tool["name"], "source_id": "tools" }))
        .collect();
    let manifest = json!({
        "version": "0.1", "project": { "name": "speed" }, "agent": { "name": "speed", "declared_purpose": ["help staff"] }, "environment": { "target": "production_like" },
        "tool_sources": [{ "id": "tools", "type": "mcp", "path": "tools.json" }],
        "agent_bindings": { "declarations": [{ "agent": "root", "complete": true, "handoffs": [], "reason": "speed", "tools": tools }] },
    });
    terminal
        .write("tools.json", list.to_string())
        .write("shipgate.yaml", manifest.to_string());
    let import = [&binary(), "import", "tools.json", "--name", "speed"];
    terminal.write(
        "speed.yaml",
        terminal.countersign(&import[1..]).exits(0).out,
    );
    let commands: [&[&str]; 3] = [
        &import,
        &[&binary(), "review", "speed.yaml", "--format", "json"],
        &[
            "agents-shipgate",
            "scan",
            "-c",
            "shipgate.yaml",
            "--format",
            "json",
            "--out",
            "out",
        ],
    ];
    let [import, review, theirs] = side_by_side(&terminal, commands);
    println!(
        "{} tools: import {import:.1} ms and review {review:.1} ms; Shipgate {theirs:.0} ms; {:.0}x both together",
        tools.len(),
        theirs / (import + review)
    );
}

pub fn at_two_sizes(seed: u64) {
    let [usual, larger] = [1, 10].map(|scale| one_size(seed, scale));
    for ((name, usual), (_, larger)) in usual.into_iter().zip(larger) {
        println!(
            "{name}: {usual:.1} ms; at ten times {larger:.1} ms ({:.1}x)",
            larger / usual
        );
    }
}

fn one_size(seed: u64, scale: usize) -> Vec<(String, f64)> {
    let (folder, terminal) = scratch();
    let generator = Generator {
        seed,
        agents: 300 * scale,
        delegations: 0,
        approvable: false,
    };
    generator
        .write(&folder.path().join("plain"))
        .and(
            Generator {
                delegations: 20,
                ..generator
            }
            .write(&folder.path().join("dense")),
        )
        .unwrap();
    terminal.write("tools.json", tool_list(100 * scale).to_string());
    terminal.write(
        "large.yaml",
        terminal
            .countersign(&["import", "tools.json", "--name", "large"])
            .exits(0)
            .out,
    );
    let cases = (0..66 * scale).map(|number| {
        terminal.write(&format!("eval/cases/dev/{number}.yaml"), generator.profile(number));
        (
            Generator::name(number),
            json!({ "kind": "risky", "tier": { "min": 1, "max": 4 }, "expected": [], "allowed": [], "why": "" }),
        )
    });
    terminal.write(
        "eval/key/dev.yaml",
        json!({ "labelled_by": "generator", "cases": cases.collect::<serde_json::Map<_, _>>() })
            .to_string(),
    );

    let mut times = Vec::new();
    let mut time = |name: &str, terminal: &Terminal, arguments: &[&str]| {
        times.push((name.to_owned(), countersign(terminal, arguments)))
    };
    for format in ["json", "text", "markdown", "sarif"] {
        time(
            &format!("review, 300 agents, {format}"),
            &terminal,
            &["review", "plain", "--format", format],
        );
    }
    time(
        "review, 300 agents with 20 delegations each",
        &terminal,
        &["review", "dense", "--format", "json"],
    );
    time("review, 100 tools", &terminal, &["review", "large.yaml"]);
    time(
        "import, 100 tools",
        &terminal,
        &["import", "tools.json", "--name", "large"],
    );
    time("eval, 66 cases", &terminal, &["eval", "--set", "dev"]);
    for registry in ["plain", "dense"] {
        let clone = Terminal {
            folder: folder.path().join(registry),
            ..terminal.clone()
        };
        clone.run("sh", &["-ec", "git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm Start; git repack -adq"]).exits(0);
        clone.write(
            &Generator::path(0),
            clone
                .read(&Generator::path(0))
                .replace("untrusted_inputs: [", "untrusted_inputs: [logs, "),
        );
        time(
            &format!("review --base, 300 agents, {registry}"),
            &clone,
            &["review", "--base", "HEAD"],
        );
    }
    times
}
