//! `countersign eval`: scores the rules and the models against an answer key.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::audit::TextOrJson;
use super::{Config, Exit, block_on, output};
use crate::eval::{CaseSet, Freeze, Recording, Scores};
use crate::rules::RuleSet;
use crate::text::listed;

const HELD_OUT: &str = "held-out";

/// Score the rules, and the models if configured, against an answer key
#[derive(clap::Args)]
#[command(after_help = "Examples:
  countersign eval
  countersign eval --config config.yaml --runs 3 --record answers.json
  countersign eval --replay answers.json")]
pub(super) struct Eval {
    /// The folder with cases/ and key/
    #[arg(default_value = "eval")]
    folder: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "dev,held-out")]
    set: Vec<String>,
    /// Score only these cases
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    only: Vec<String>,
    /// Ask the models this many times
    #[arg(long, default_value = "1", value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Cases put to the models at once
    #[arg(long, default_value = "4", value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// Save the models' answers
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Score saved answers, with no keys
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "runs"])]
    replay: Option<PathBuf>,
    /// Record what the rules and screens make of the cases, the prompts and the models, and stop
    #[arg(long)]
    freeze: bool,
    /// List each departure from the key
    #[arg(long)]
    misses: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| path.display().to_string())
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    std::fs::write(path, serde_json::to_string_pretty(value)? + "\n")
        .with_context(|| format!("cannot write {}", path.display()))
}

fn configured_models(config: &Config) -> BTreeSet<String> {
    let Some(models) = &config.models else {
        return BTreeSet::new();
    };
    [&models.reviewer, &models.checker]
        .map(|role| role.endpoint.model.clone())
        .into()
}

impl Eval {
    /// Prints the scores, or with `--freeze` only writes the freeze.
    pub(super) fn run(self, config: Config) -> Result<Exit> {
        let rules = RuleSet::built_in();
        let freeze_path = self.folder.join("freeze.json");
        if self.freeze {
            let freeze = Freeze::now(&self.folder, &rules, configured_models(&config))?;
            write_json(&freeze_path, &freeze)?;
            output::say(format!("Wrote {}.", freeze_path.display()))?;
            return Ok(Exit::Fine);
        }
        let mut sets = self.load_sets(&rules)?;
        let recording = match &self.replay {
            Some(path) => read_json(path)?,
            None => self.ask_models(&config, &sets, &rules)?,
        };
        for set in &mut sets {
            set.keep_only(|name| recording.runs.iter().all(|run| run.contains_key(name)));
        }

        let attempts = || recording.runs.iter().flat_map(|run| run.values());
        let answering = attempts()
            .flat_map(|attempt| attempt.calls.iter().map(|call| call.model.clone()))
            .collect::<BTreeSet<_>>();
        let mut changed = None;
        if freeze_path.exists() {
            let frozen: Freeze = read_json(&freeze_path)?;
            let prompts = attempts().next().map(|attempt| attempt.prompts);
            let now = Freeze::now(&self.folder, &rules, answering.clone())?.with_prompts(prompts);
            changed = Some(frozen.changed(&now));
        }
        let mut scored = Vec::new();
        for (name, set) in self.set.iter().zip(&sets) {
            if set.names().next().is_some() {
                scored.push((name, Scores::of(set, &rules, &recording.runs)?));
            }
        }
        if self.format == TextOrJson::Json {
            let sets: serde_json::Map<_, _> = scored
                .iter()
                .map(|(name, scores)| (name.to_string(), json!(scores)))
                .collect();
            output::json(
                &json!({ "models": answering, "changed_since_freeze": changed, "sets": sets }),
            )?;
            return Ok(Exit::Fine);
        }
        if answering.is_empty() {
            output::say("Rules and screens only; no model ran.")?;
        } else {
            output::say(format!("Models: {}", listed(answering)))?;
        }
        for (name, scores) in &scored {
            self.print(name, scores, changed.as_deref())?;
        }
        Ok(Exit::Fine)
    }

    /// The sets that `--set` names, narrowed to the cases of `--only`.
    fn load_sets(&self, rules: &RuleSet) -> Result<Vec<CaseSet>> {
        let mut sets = Vec::new();
        for name in &self.set {
            sets.push(CaseSet::load(&self.folder, name, rules)?);
        }
        if self.only.is_empty() {
            return Ok(sets);
        }
        let all: Vec<_> = sets.iter().collect();
        for name in &self.only {
            if let Some(unknown) = CaseSet::unknown(name, &all) {
                bail!("--only: {unknown}");
            }
        }
        for set in &mut sets {
            set.keep_only(|name| self.only.iter().any(|only| only == name));
        }
        Ok(sets)
    }

    fn ask_models(&self, config: &Config, sets: &[CaseSet], rules: &RuleSet) -> Result<Recording> {
        let mut recording = Recording::default();
        if config.models.is_none() {
            ensure!(
                self.record.is_none(),
                "--record needs models; pass --config"
            );
            return Ok(recording);
        }
        block_on(async {
            let engine = config.engine()?.context("no models are configured")?;
            let reviews = sets.iter().flat_map(CaseSet::names).count() * usize::from(self.runs);
            let progress = output::progress("The models are reading", reviews);
            for _ in 0..self.runs {
                let mut run = BTreeMap::new();
                for set in sets {
                    let answers = set.consult(&engine, rules, self.jobs.into(), || progress.inc(1));
                    run.extend(answers.await);
                }
                recording.runs.push(run);
                if let Some(path) = &self.record {
                    write_json(path, &recording)?;
                }
            }
            Ok(recording)
        })
    }

    fn print(&self, name: &str, scores: &Scores, changed: Option<&[&str]>) -> Result<()> {
        let freeze = if name == HELD_OUT {
            match changed {
                Some([]) => ", matching the freeze".into(),
                Some(parts) => format!(", NOT matching the freeze: {} changed", listed(parts)),
                None => ", with no freeze".into(),
            }
        } else {
            String::new()
        };
        output::say(format!(
            "\n{name} ({}-labelled{freeze})",
            scores.labelled_by
        ))?;
        output::text(&scores.to_string())?;
        if self.misses {
            for miss in scores.runs.iter().flat_map(|score| &score.misses) {
                output::say(format!("    {miss}"))?;
            }
        }
        Ok(())
    }
}
