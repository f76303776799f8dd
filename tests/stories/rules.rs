//! The rule catalogue, and a registry's own rules.

use countersign::document::Form;
use countersign::review::{AgentReview, review_rules};
use countersign::rules::{Category, Effect, Network, RuleFile, RuleSet, failed_examples};
use strum::VariantArray;

use crate::support::profiles::{leaky, of_tier};
use crate::{review_of, rule_ids, scratch, subject, tier};

fn with_tool(fields: &str) -> String {
    format!("{}  - {{ name: act, {fields} }}\n", of_tier("agent", 1))
}

fn own_rule(when: &str) -> String {
    format!(
        "rules:
  - id: own
    category: ASI02
    severity: high
    reason: A reason.
    remedy: A remedy.
    over: tool
    when: {when}
    points_at: [tool.name]
    examples:
      fires: [{{ tools: [{{ permissions: [draft] }}] }}]
      quiet: [{{ tools: [] }}]
"
    )
}

fn under(rules: &str, profile: &str) -> AgentReview {
    review_rules(
        &RuleSet::built_in()
            .with_files([("own.yaml", rules.as_bytes())])
            .unwrap(),
        &Network::new([subject(profile)]),
        0,
    )
}

#[test]
fn every_built_in_rule_meets_the_schema_and_its_examples() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules"))
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        Form::<RuleFile>::new()
            .read_file(
                &file.path().to_string_lossy(),
                &std::fs::read(file.path()).unwrap(),
            )
            .unwrap();
    }
    let rules = RuleSet::built_in();
    for rule in rules.rules() {
        assert_eq!(failed_examples(&rules, rule), Vec::<String>::new());
        for covered in rule.covers.iter().map(|id| {
            rules
                .get(id)
                .unwrap_or_else(|| panic!("{} covers the unknown {id}", rule.id))
        }) {
            let position = |id: &str| rules.rules().iter().position(|each| each.id == id);
            assert!(
                position(&rule.id) < position(&covered.id),
                "{} runs too late to cover {}",
                rule.id,
                covered.id
            );
        }
    }
    for wanted in Category::VARIANTS {
        assert!(rules.rules().iter().any(
            |rule| matches!(rule.effect, Effect::Finding { category, .. } if category == *wanted)
        ));
    }
}

#[test]
fn the_tier_table_holds_for_every_permission_and_confirmation() {
    let table = [
        ("read", 1, 1),
        ("fetch_url", 1, 1),
        ("draft", 2, 2),
        ("send_internal", 2, 2),
        ("send_external", 2, 2),
        ("write", 2, 4),
        ("delete", 2, 4),
        ("grant_access", 2, 4),
        ("run_code", 2, 4),
        ("move_money", 3, 4),
        ("unknown", 3, 4),
    ];
    for (permission, confirmed, alone) in table {
        let with = |confirmation: &str| {
            tier(&review_of(with_tool(&format!(
                "permissions: [{permission}], limit: 5{confirmation}"
            ))))
        };
        assert_eq!(with(", confirmation: always"), confirmed, "{permission}");
        for weaker in [
            "",
            ", confirmation: above_limit",
            ", confirmation: prompted",
            ", confirmation: never",
            ", confirmation: unknown",
        ] {
            assert_eq!(with(weaker), alone, "{permission}{weaker}");
        }
    }
}

#[test]
fn one_rule_gives_one_finding_and_one_root_cause_one_alarm() {
    let review = review_of(
        with_tool("permissions: [move_money, write]")
            + "  - { name: pay, permissions: [move_money] }\n",
    );
    assert_eq!(rule_ids(&review), ["unconfirmed-payment"]);
    assert_eq!(
        review.findings[0]
            .evidence
            .iter()
            .map(|evidence| evidence.quote.as_str())
            .collect::<Vec<_>>(),
        ["move_money", "act", "move_money", "pay"]
    );
    assert_eq!(
        review_of(leaky("agent").replace("rich_output: false", "rich_output: true"))
            .alarms()
            .count(),
        1
    );
    assert_eq!(
        review_of(with_tool("permissions: [unknown]"))
            .alarms()
            .count(),
        1
    );
}

#[test]
fn a_left_out_field_is_a_gap_only_where_a_rule_needs_it_and_never_an_alarm() {
    let gaps = |text: String| {
        let review = review_of(text);
        assert_eq!(review.alarms().count(), 0);
        review
            .gaps
            .into_iter()
            .map(|gap| gap.pointer)
            .collect::<Vec<_>>()
    };
    let silent = |text: String| text.replace("rich_output: false\n", "");
    assert!(gaps(silent(of_tier("agent", 2))).is_empty());
    assert_eq!(
        gaps(silent(
            of_tier("agent", 2).replace("inputs: []", "inputs: [web]")
        )),
        ["/rich_output"]
    );
    assert_eq!(
        gaps(with_tool("permissions: [run_code], confirmation: always")),
        ["/tools/1/sandbox"]
    );
}

#[test]
fn unknown_counts_as_the_worst_value_and_is_a_gap() {
    let review = review_of(
        of_tier("agent", 1)
            .replace("[internal]", "[unknown]")
            .replace("siem", "unknown"),
    );
    assert_eq!((tier(&review), rule_ids(&review)), (3, vec!["no-logging"]));
    assert_eq!(
        review
            .gaps
            .iter()
            .map(|gap| gap.pointer.as_str())
            .collect::<Vec<_>>(),
        ["/data/0", "/logging/destination"]
    );
}

#[test]
fn a_list_of_destinations_that_limits_nothing_is_no_limit() {
    for (destinations, leaks) in [
        ("[example.com]", false),
        ("['*.example.com']", false),
        ("['*@example.com']", false),
        ("[]", true),
        ("['*']", true),
        ("[example.com, '*.com']", true),
        ("['https://*']", true),
    ] {
        assert_eq!(
            rule_ids(&review_of(format!(
                "{}    destinations: {destinations}\n",
                leaky("agent")
            )))
            .contains(&"data-theft"),
            leaks,
            "{destinations}"
        );
    }
}

#[test]
fn what_would_lower_the_tier_is_proved_by_the_rules() {
    let ways = |text: &str| {
        review_of(text)
            .to_lower
            .into_iter()
            .map(|way| format!("{}: {}", way.change, way.tier))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        ways(&of_tier("agent", 4)),
        [
            "require confirmation on issue_refund: 3",
            "remove issue_refund; do without customers' financial data: 1"
        ]
    );
    assert_eq!(
        ways(&with_tool("permissions: [delete]")),
        ["require confirmation on act: 2"]
    );
    assert!(ways(&of_tier("agent", 2)).is_empty());
}

#[test]
fn a_misspelt_field_or_value_is_an_error_and_not_a_rule_that_never_fires() {
    let cases = [
        (
            "tool.confirmaton == 'always'",
            "did you mean `confirmation`?",
        ),
        ("false && has(agent.memory.stor)", "did you mean `store`?"),
        ("tool.confirmation == 'allways'", "did you mean `always`?"),
        (
            "size(tool.name) > 0 && 'wirte' in tool.permissions",
            "did you mean `write`?",
        ),
        (
            "tool.permissions.exists(p, p in ['read', 'drfat'])",
            "did you mean `draft`?",
        ),
        (
            "true && ['delte'].exists(p, p in tool.permissions)",
            "did you mean `delete`?",
        ),
        (
            "agent.tools.filter(t, t.acts).exists(t, t.sandbx)",
            "did you mean `sandbox`?",
        ),
        (
            "tool.confirmation == 'prompted'",
            "only the value that it counts as",
        ),
        ("tool.sandbox == 'true'", "type boolean"),
        (
            "agent.description.contains('refund')",
            "unknown field `description`",
        ),
        ("tol.acts", "did you mean `tool`?"),
        ("tool.name", "true or false"),
        ("tool.acts &&", "not valid CEL"),
    ];
    for (when, cause) in cases {
        let faults = RuleSet::built_in()
            .with_files([("own.yaml", own_rule(when).as_bytes())])
            .unwrap_err();
        assert!(
            faults[0].1.line == 8 && faults[0].1.message.contains(cause),
            "{when}: {faults:?}"
        );
    }
}

#[test]
fn a_rule_that_fails_or_costs_too_much_blocks() {
    let many: String = (0..200)
        .map(|number| format!("  - {{ name: get_{number}, permissions: [read] }}\n"))
        .collect();
    for when in [
        "tool.permissions[5] == 'read'",
        "agent.tools.all(a, agent.tools.all(b, agent.tools.all(c, !c.acts)))",
    ] {
        let review = under(&own_rule(when), &(of_tier("agent", 1) + &many));
        assert!(
            tier(&review) == 0
                && review.errors[0]
                    .message
                    .contains("`own` could not be evaluated"),
            "{when}: {:?}",
            review.errors
        );
    }
}

#[test]
fn an_override_that_lowers_a_floor_is_named_where_it_applies_and_nowhere_else() {
    let rules = include_str!("../../examples/rules/record-writes.yaml");
    let writer = under(rules, &with_tool("permissions: [write]"));
    assert!(
        tier(&writer) == 3
            && writer.overrides[0].contains("lowers `writes-alone` from Tier 4 to Tier 3")
    );
    assert!(under(rules, &of_tier("agent", 4)).overrides.is_empty());

    let narrowed = "overrides:\n  - { id: data-theft, why: No., when: 'false', examples: { fires: [{}], quiet: [{}] } }";
    assert!(under(narrowed, &leaky("agent")).overrides[0].contains("narrows `data-theft`"));
}

#[test]
fn a_registry_adds_tests_and_explains_its_own_rules() {
    let (_folder, terminal) = scratch();
    terminal
        .write(
            ".countersign/rules/own.yaml",
            own_rule("size(tool.name) > 0 && 'draft' in tool.permissions"),
        )
        .write("profiles/a.yaml", with_tool("permissions: [draft]"));
    terminal.write(
        ".countersign/rules/models.yaml",
        include_str!("../../examples/rules/approved-providers.yaml"),
    );
    terminal
        .countersign(&["rules", "test"])
        .exits(0)
        .says("0 failed");
    terminal
        .countersign(&["review", "profiles/a.yaml"])
        .exits(0)
        .says("found by `own`");
    terminal
        .countersign(&["explain", "own"])
        .exits(0)
        .says("Fix: A remedy.");
    terminal
        .countersign(&["explain", "data-thief"])
        .exits(2)
        .says("did you mean `data-theft`?");

    terminal.write(".countersign/rules/own.yaml", own_rule("tool.acts"));
    terminal
        .countersign(&["rules", "test"])
        .exits(1)
        .says("`own`, example 1 under `fires`: the rule did not fire");
    terminal.write(".countersign/rules/own.yaml", own_rule("tool.act"));
    terminal
        .countersign(&["review", "profiles"])
        .exits(2)
        .says(".countersign/rules/own.yaml:8: unknown field `act`");
}
