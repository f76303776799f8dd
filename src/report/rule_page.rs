//! A rule's page, for `explain` and for the generated reference.

use serde_json::{Map, Value};

use crate::rules::{Effect, Rule, RuleSet, SCREENS, Screen};
use crate::text::listed;

/// The page of the rule or screen named `id`, as Markdown that reads well as plain text.
pub fn rule_page(rules: &RuleSet, id: &str) -> Option<String> {
    if let Some(rule) = rules.get(id) {
        return Some(page(rule) + &examples(rule));
    }
    let screen = SCREENS.into_iter().find(|screen| screen.id == id)?;
    Some(screen_page(screen))
}

/// The pages of all tier criteria, finding rules and screens, without their examples.
pub fn rule_reference(rules: &RuleSet) -> String {
    let mut findings = Vec::new();
    for rule in rules.rules() {
        if let Effect::Finding { category, .. } = rule.effect {
            findings.push((category, rule));
        }
    }
    findings.sort_by_key(|(category, _)| *category);
    let criteria: String = rules
        .criteria()
        .map(|(rule, _)| page(rule) + "\n")
        .collect();
    let findings: String = findings
        .into_iter()
        .map(|(_, rule)| page(rule) + "\n")
        .collect();
    format!(
        "# Rule reference\n\nThis page is the output of `countersign explain`. `countersign explain RULE` adds a rule's examples.\n\n\
         ## Tier criteria\n\nAn agent's tier is the highest that it meets, and Tier 1 if it meets none.\n\n{criteria}\
         ## Finding rules\n\n{findings}## Screens\n\nScreens read the prose. They cannot be overridden.\n\n{}",
        SCREENS.map(screen_page).join("\n")
    )
}

fn page(rule: &Rule) -> String {
    let mut text = format!("### {}\n\n{}. {}\n\n", rule.id, rule.effect, rule.reason);
    if let Effect::Finding { remedy, .. } = &rule.effect {
        text += &format!("- Fix: {remedy}\n");
    }
    let condition: Vec<_> = rule.when.source.split_whitespace().collect();
    text += &format!("- Over `{}`, when `{}`\n", rule.over, condition.join(" "));
    if !rule.covers.is_empty() {
        text += &format!("- Covers: {}\n", listed(&rule.covers));
    }
    if let Some((original, why)) = &rule.overrides {
        text += &format!(
            "- Overridden by this registry (built in: {}): {why}\n",
            original.effect
        );
    }
    text
}

fn examples(rule: &Rule) -> String {
    let section = |heading: &str, examples: &[Map<String, Value>]| {
        let rows: String = examples
            .iter()
            .map(|fields| format!("    {}\n", Value::Object(fields.clone())))
            .collect();
        format!("\n{heading}:\n\n{rows}")
    };
    section("Fires on", &rule.examples.fires) + &section("Is quiet on", &rule.examples.quiet)
}

fn screen_page(screen: &Screen) -> String {
    format!(
        "### {}\n\n{} {}. {}\n\n- Fix: {}\n",
        screen.id, screen.category, screen.severity, screen.reason, screen.remedy
    )
}
