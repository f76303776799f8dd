use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Exit, output, scope};
use crate::report::{rule_page, rule_reference};
use crate::rules::{SCREENS, failed_examples};
use crate::text::count;
use crate::text::did_you_mean;

/// Show a rule's page, or without RULE all of them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  countersign explain data-theft")]
pub(super) struct Explain {
    rule: Option<String>,
}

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
    pub fn run(self) -> Result<Exit> {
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
        output::say(page.trim_end()).map(|()| Exit::Fine)
    }
}

impl Rules {
    pub fn run(self) -> Result<Exit> {
        let Self::Test { folder } = self;
        ensure!(folder.exists(), "no such folder: {}", folder.display());
        let rules = scope::rules_of(&*scope::governance_around(&folder)?)?;
        let failures: Vec<_> = rules
            .rules()
            .iter()
            .flat_map(|rule| failed_examples(&rules, rule))
            .collect();
        failures.iter().try_for_each(output::say)?;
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
