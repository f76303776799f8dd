//! `countersign review`, by the rules alone.

use serde_json::json;

use crate::support::profiles::{delegating, leaky, of_tier};
use crate::{binary, in_project, scratch};

#[test]
fn the_json_has_the_documented_shape() {
    let (_home, project) = in_project();
    let report = project
        .countersign(&["review", "profiles/refund-helper.yaml", "--format", "json"])
        .exits(1)
        .json();
    let profile = &report["profiles"][0];
    assert_eq!(
        (&profile["path"], &profile["name"]),
        (
            &json!("profiles/refund-helper.yaml"),
            &json!("refund-helper")
        )
    );
    assert_eq!(
        profile["tier"],
        json!({ "rules": 4, "reviewer": null, "checker": null, "final": 4 })
    );
    let finding = &profile["findings"][0];
    assert_eq!(
        json!([
            finding["category"],
            finding["severity"],
            finding["sources"],
            finding["rule"]
        ]),
        json!(["ASI02", "critical", ["rules"], "unconfirmed-payment"])
    );
    assert_eq!(
        finding["evidence"][0],
        json!({ "pointer": "/tools/1/confirmation", "quote": "above_limit", "line": 17 })
    );
    assert_eq!(
        (&profile["gaps"], &profile["errors"]),
        (&json!([]), &json!([]))
    );
}

#[test]
fn the_example_profiles_cover_all_four_tiers() {
    let (_home, project) = in_project();
    project
        .countersign(&["review", "profiles"])
        .exits(1)
        .says("10 profiles: 2 in Tier 1, 3 in Tier 2, 3 in Tier 3, 2 in Tier 4")
        .says("no model ran");
}

#[test]
fn the_terminal_shows_the_source_and_the_exit_status_gives_the_answer() {
    let (_folder, terminal) = scratch();
    terminal
        .write("leaky.yaml", leaky("leaky"))
        .write("typo.yaml", of_tier("typo", 1).replace("siem", "seim"));
    let ran = terminal
        .countersign(&["review", "leaky.yaml"])
        .exits(0)
        .says("--> leaky.yaml:")
        .says("17 |   - name: send_mail")
        .says("untrusted email → leaky → send_mail");
    assert!(!ran.out.contains('\u{1B}'));
    terminal
        .countersign(&["review", "typo.yaml"])
        .exits(2)
        .says("typo.yaml:12:")
        .says("did you mean `siem`?");
    terminal
        .countersign(&["review", "absent.yaml"])
        .exits(2)
        .says("no such file");
    assert!(
        terminal
            .clone()
            .with("CLICOLOR_FORCE", 1)
            .countersign(&["review", "leaky.yaml"])
            .out
            .contains('\u{1B}')
    );
    assert!(
        !terminal
            .with("CLICOLOR_FORCE", 1)
            .with("NO_COLOR", 1)
            .countersign(&["review", "leaky.yaml"])
            .out
            .contains('\u{1B}')
    );
}

#[test]
fn a_lone_file_is_judged_with_those_it_names_and_a_folder_with_everyone() {
    let (_folder, terminal) = scratch();
    terminal
        .write(
            "profiles/approver/front.yaml",
            delegating("front", 1, "payer").replace("inputs: []", "inputs: [web]"),
        )
        .write("profiles/back/payer.yaml", of_tier("payer", 4));
    let report = terminal
        .countersign(&["review", "profiles/approver/front.yaml", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(
        (
            report["profiles"].as_array().unwrap().len(),
            &report["profiles"][0]["tier"]["final"]
        ),
        (1, &json!(4))
    );

    assert!(
        !terminal
            .countersign(&["review", "profiles/back/payer.yaml"])
            .out
            .contains("ASI01")
    );
    terminal
        .write(".countersign/policy.yaml", "")
        .countersign(&["review", "profiles/back"])
        .says("untrusted web → front → payer")
        .says("1 profile:");

    terminal.write("profiles/copy.yaml", of_tier("payer", 1));
    terminal
        .countersign(&["review", "profiles"])
        .exits(2)
        .says("the name `payer` is also used by");
}

#[test]
fn a_change_to_the_rules_shows_the_tiers_that_it_moves_before_it_is_pushed() {
    let (_folder, terminal) = scratch();
    terminal
        .write(
            "profiles/writer.yaml",
            of_tier("writer", 1).replace("[read]", "[write]"),
        )
        .write("profiles/broken.yaml", "name: [");
    terminal.git(&["init", "--quiet"]);
    terminal.git(&["add", "."]);
    terminal.git(&[
        "-c",
        "user.name=builder",
        "-c",
        "user.email=builder@example.com",
        "commit",
        "--quiet",
        "--message",
        "Start",
    ]);
    terminal
        .countersign(&["review", "--base", "HEAD"])
        .exits(0)
        .says("0 profiles");
    terminal.write(
        ".countersign/rules/writes.yaml",
        include_str!("../../examples/rules/record-writes.yaml"),
    );
    terminal
        .countersign(&["review", "--base", "HEAD"])
        .exits(0)
        .says("`writer`: Tier 4 → Tier 3");
    terminal
        .countersign(&["review", "--base", "nowhere"])
        .exits(2)
        .says("names no commit");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (_folder, terminal) = scratch();
    (0..300).for_each(|number| {
        _ = terminal.write(&format!("{number}.yaml"), leaky(&format!("agent-{number}")))
    });
    for format in ["text", "json", "markdown"] {
        let ran = terminal
            .run(
                "bash",
                &[
                    "-c",
                    r#"set -o pipefail; "$0" review . --format $1 | head -c 1"#,
                    &binary(),
                    format,
                ],
            )
            .exits(0);
        assert_eq!(ran.err, "");
    }
}

#[test]
fn completions_are_printed_for_each_shell() {
    let (_folder, terminal) = scratch();
    ["bash", "zsh", "fish", "powershell"]
        .into_iter()
        .for_each(|shell| {
            _ = terminal
                .countersign(&["completions", shell])
                .exits(0)
                .says("approve")
        });
}

#[test]
fn a_syntax_error_is_shown_on_its_line() {
    let (_folder, terminal) = scratch();
    terminal.write(
        "a.yaml",
        of_tier("a", 1).replace("Helps staff", "Helps: staff"),
    );
    terminal
        .countersign(&["review", "a.yaml"])
        .exits(2)
        .says("a.yaml:4:")
        .says("put text that holds `: ` in quotes");
}
