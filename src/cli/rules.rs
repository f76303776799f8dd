//! `countersign explain` and `countersign rules test`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Exit, output, scope};
use crate::report::{rule_page, rule_reference};
use crate::rules::{SCREENS, failed_examples};
use crate::text::{count, did_you_mean};

/// Show a rule's page, or without RULE all of them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  countersign explain data-theft")]
pub(super) struct Explain {
    rule: Option<String>,
}

/// Work with a registry's own rules
#[derive(clap::Subcommand)]
pub(super) enum Rules {
    /// Load the registry's rules and run every rule's examples
    #[command(after_help = "Example:\n  countersign rules test")]
    Test {
        /// The registry
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
}

impl Explain {
    /// Prints the page, as the registry around the current folder has the rule.
    pub(super) fn run(self) -> Result<Exit> {
        let rules = scope::rules_of(&*scope::governance_around(Path::new("."))?)?;
        let ids = || {
            rules
                .rules()
                .iter()
                .map(|rule| rule.id.as_str())
                .chain(SCREENS.map(|screen| screen.id))
        };
        let page = match &self.rule {
            Some(id) => rule_page(&rules, id)
                .with_context(|| format!("there is no rule `{id}`; {}", did_you_mean(id, ids())))?,
            None => rule_reference(&rules),
        };
        output::say(page.trim_end())?;
        Ok(Exit::Fine)
    }
}

impl Rules {
    /// Prints each example that fails. The answer is no if any does.
    pub(super) fn run(self) -> Result<Exit> {
        let Self::Test { folder } = self;
        ensure!(folder.exists(), "no such folder: {}", folder.display());
        let rules = scope::rules_of(&*scope::governance_around(&folder)?)?;
        let failures: Vec<_> = rules
            .rules()
            .iter()
            .flat_map(|rule| failed_examples(&rules, rule))
            .collect();
        for failure in &failures {
            output::say(failure)?;
        }
        let examples = rules
            .rules()
            .iter()
            .map(|rule| rule.examples.fires.len() + rule.examples.quiet.len())
            .sum();
        output::say(format!(
            "{} with {}: {} failed.",
            count(rules.rules().len(), "rule"),
            count(examples, "example"),
            failures.len()
        ))?;
        Ok(Exit::fine_if(failures.is_empty()))
    }
}
