//! Asks the models for a local review. Answers are kept in the user's cache folder, so the same
//! content is paid for once and the day's budget holds from one run to the next.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use jiff::Timestamp;

use super::{Config, output};
use crate::approval::Proposal;
use crate::crypto::Digest;
use crate::engine::Case;
use crate::record::{Event, History, Record};
use crate::review::is_complete;

const AT_ONCE: usize = 8;

/// Each pair of endpoints has its own file.
fn journal(config: &Config) -> Option<PathBuf> {
    let models = config.models.as_ref()?;
    let endpoints: Vec<_> = [&models.reviewer, &models.checker]
        .map(|role| {
            (
                &role.endpoint.url,
                &role.endpoint.model,
                &role.endpoint.vendor,
            )
        })
        .into();
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(cache.join("countersign").join(format!(
        "answers-{}.jsonl",
        Digest::of_json(&endpoints).short()
    )))
}

/// Adds to `history` the answers that `proposal` lacks; with `rerun`, another round of all of them.
pub(super) async fn fill_in(
    config: &Config,
    proposal: &Proposal,
    history: &mut History,
    rerun: bool,
) -> Result<()> {
    let (engine, path) = (
        config.engine()?.context("no models are configured")?,
        journal(config),
    );
    let kept = path
        .as_ref()
        .and_then(|path| std::fs::read_to_string(path).ok())
        .unwrap_or_default();
    let records: Vec<_> = kept
        .lines()
        .filter_map(|line| crate::record::from_json(line.as_bytes()).ok())
        .collect();
    let mut own = History::default();
    records.iter().for_each(|record| {
        [&mut own, &mut *history]
            .into_iter()
            .for_each(|history| history.apply("", record))
    });
    engine.ledger.carry_over(|day| own.spent_on(day));

    let sound = proposal
        .agents
        .iter()
        .filter(|agent| agent.review.is_proposed() && agent.review.is_sound());
    let due = sound.filter_map(|agent| {
        let earlier = history
            .attempts(Digest::of_json(agent.subject.valid()?))
            .map(|attempts| attempts.all.clone())
            .unwrap_or_default();
        (rerun || !is_complete(&agent.subject, &proposal.rules, &earlier))
            .then_some((agent, earlier))
    });
    let due: Vec<_> = due.collect();
    let progress = output::progress("The reviewer and the checker are reading", due.len());
    let attempts = futures_util::stream::iter(&due).map(|(agent, earlier)| {
        engine.consult(Case {
            subject: &agent.subject,
            review: &agent.review,
            rules: &proposal.rules,
            earlier,
            rerun,
        })
    });
    let mut attempts = attempts.buffer_unordered(AT_ONCE);
    while let Some(attempt) = attempts.next().await {
        progress.inc(1);
        let Some(attempt) = attempt else { continue };
        let is_worth_keeping = !attempt.calls.is_empty();
        let record = Record::new(
            "",
            String::new(),
            Timestamp::now(),
            Event::Consulted {
                asked_by: None,
                attempt: attempt.into(),
            },
        );
        history.apply("", &record);
        if let Some(Err(error)) = path
            .as_ref()
            .filter(|_| is_worth_keeping)
            .map(|path| keep(path, &record))
        {
            output::warn(format!(
                "warning: the answers cannot be kept for next time: {error:#}"
            ));
        }
    }
    Ok(())
}

fn keep(path: &std::path::Path, record: &Record) -> Result<()> {
    std::fs::create_dir_all(path.parent().context("the cache has no folder")?)?;
    let mut file = super::keys::private_file()
        .append(true)
        .create(true)
        .open(path)?;
    // Starts with a line break too, so that a line cut short by a crash spoils no other.
    Ok(file.write_all(
        format!("\n{}\n", crate::record::to_json(record).replace('\n', "")).as_bytes(),
    )?)
}
