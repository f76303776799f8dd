//! A rule's page, for `explain` and for the generated reference.

use serde_json::{Map, Value};

use crate::rules::{Effect, Rule, RuleSet, SCREENS, Screen};
use crate::text::listed;

/// The page of the rule or screen named `id`, as Markdown that reads well as plain text.
pub fn rule_page(rules: &RuleSet, id: &str) -> Option<String> {
    let screen = || {
        SCREENS
            .into_iter()
            .find(|screen| screen.id == id)
            .map(screen_page)
    };
    rules.get(id).map(|rule| page(rule, true)).or_else(screen)
}

pub fn rule_reference(rules: &RuleSet) -> String {
    let mut findings: Vec<_> = rules
        .rules()
        .iter()
        .filter_map(|rule| {
            if let Effect::Finding { category, .. } = rule.effect {
                Some((category, rule))
            } else {
                None
            }
        })
        .collect();
    findings.sort_by_key(|(category, _)| *category);
    let criteria: String = rules
        .criteria()
        .map(|(rule, _)| page(rule, false) + "\n")
        .collect();
    let findings: String = findings
        .into_iter()
        .map(|(_, rule)| page(rule, false) + "\n")
        .collect();
    format!(
        "# Rule reference\n\nThis page is the output of `countersign explain`. `countersign explain RULE` adds a rule's examples.\n\n\
         ## Tier criteria\n\nAn agent's tier is the highest that it meets, and Tier 1 if it meets none.\n\n{criteria}\
         ## Finding rules\n\n{findings}## Screens\n\nScreens read the prose. They cannot be overridden.\n\n{}",
        SCREENS.map(screen_page).join("\n")
    )
}

fn page(rule: &Rule, with_examples: bool) -> String {
    let mut text = format!("### {}\n\n{}. {}\n\n", rule.id, rule.effect, rule.reason);
    if let Effect::Finding { remedy, .. } = &rule.effect {
        text += &format!("- Fix: {remedy}\n");
    }
    text += &format!(
        "- Over `{}`, when `{}`\n",
        rule.over,
        rule.when
            .source
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    );
    if !rule.covers.is_empty() {
        text += &format!("- Covers: {}\n", listed(&rule.covers));
    }
    if let Some((original, why)) = &rule.overrides {
        text += &format!(
            "- Overridden by this registry (built in: {}): {why}\n",
            original.effect
        );
    }
    let examples = |heading: &str, examples: &[Map<String, Value>]| {
        let rows: String = examples
            .iter()
            .map(|fields| format!("    {}\n", Value::Object(fields.clone())))
            .collect();
        format!("\n{heading}:\n\n{rows}")
    };
    if with_examples {
        text += &(examples("Fires on", &rule.examples.fires)
            + &examples("Is quiet on", &rule.examples.quiet));
    }
    text
}

fn screen_page(screen: &Screen) -> String {
    format!(
        "### {}\n\n{} {}. {}\n\n- Fix: {}\n",
        screen.id, screen.category, screen.severity, screen.reason, screen.remedy
    )
}
