use std::collections::BTreeSet;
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

impl Eval {
    pub fn run(self, config: Config) -> Result<Exit> {
        let (rules, freeze_path) = (RuleSet::built_in(), self.folder.join("freeze.json"));
        let configured: BTreeSet<_> = config
            .models
            .iter()
            .flat_map(|models| [&models.reviewer, &models.checker])
            .map(|role| role.endpoint.model.clone())
            .collect();
        if self.freeze {
            write_json(
                &freeze_path,
                &Freeze::now(&self.folder, &rules, configured)?,
            )?;
            return output::say(format!("Wrote {}.", freeze_path.display())).map(|()| Exit::Fine);
        }
        let mut sets = self
            .set
            .iter()
            .map(|name| CaseSet::load(&self.folder, name, &rules))
            .collect::<Result<Vec<_>>>()?;
        if let Some(unknown) = self
            .only
            .iter()
            .find_map(|name| CaseSet::unknown(name, &sets.iter().collect::<Vec<_>>()))
        {
            bail!("--only: {unknown}");
        }
        sets.iter_mut().for_each(|set| {
            set.keep_only(|name| self.only.is_empty() || self.only.iter().any(|only| only == name))
        });
        let recording = match &self.replay {
            Some(path) => read_json(path)?,
            None => self.ask_models(&config, &sets, &rules)?,
        };
        sets.iter_mut().for_each(|set| {
            set.keep_only(|name| recording.runs.iter().all(|run| run.contains_key(name)))
        });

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
        let scored = self
            .set
            .iter()
            .zip(&sets)
            .filter(|(_, set)| set.names().next().is_some());
        let scored = scored
            .map(|(name, set)| Ok((name, Scores::of(set, &rules, &recording.runs)?)))
            .collect::<Result<Vec<_>>>()?;
        if self.format == TextOrJson::Json {
            let sets: serde_json::Map<_, _> = scored
                .iter()
                .map(|(name, scores)| (name.to_string(), json!(scores)))
                .collect();
            return output::json(
                &json!({ "models": answering, "changed_since_freeze": changed, "sets": sets }),
            )
            .map(|()| Exit::Fine);
        }
        output::say(if answering.is_empty() {
            "Rules and screens only; no model ran.".into()
        } else {
            format!("Models: {}", listed(answering))
        })?;
        scored
            .iter()
            .try_for_each(|(name, scores)| self.print(name, scores, changed.as_deref()))
            .map(|()| Exit::Fine)
    }

    fn ask_models(&self, config: &Config, sets: &[CaseSet], rules: &RuleSet) -> Result<Recording> {
        let mut recording = Recording::default();
        ensure!(
            config.models.is_some() || self.record.is_none(),
            "--record needs models; pass --config"
        );
        if config.models.is_some() {
            block_on(async {
                let engine = config.engine()?.context("no models are configured")?;
                let progress = output::progress(
                    "The models are reading",
                    sets.iter().flat_map(CaseSet::names).count() * usize::from(self.runs),
                );
                for _ in 0..self.runs {
                    let mut run = std::collections::BTreeMap::new();
                    for set in sets {
                        run.extend(
                            set.consult(&engine, rules, self.jobs.into(), || progress.inc(1))
                                .await,
                        );
                    }
                    recording.runs.push(run);
                    self.record
                        .iter()
                        .try_for_each(|path| write_json(path, &recording))?;
                }
                Ok(())
            })?;
        }
        Ok(recording)
    }

    fn print(&self, name: &str, scores: &Scores, changed: Option<&[&str]>) -> Result<()> {
        let freeze = match changed.filter(|_| name == HELD_OUT) {
            Some([]) => ", matching the freeze".into(),
            Some(parts) => format!(", NOT matching the freeze: {} changed", listed(parts)),
            None if name == HELD_OUT => ", with no freeze".into(),
            None => String::new(),
        };
        output::say(format!(
            "\n{name} ({}-labelled{freeze})",
            scores.labelled_by
        ))?;
        output::text(&scores.to_string())?;
        scores
            .runs
            .iter()
            .flat_map(|score| &score.misses)
            .filter(|_| self.misses)
            .try_for_each(|miss| output::say(format!("    {miss}")))
    }
}
