//! The service's copy of a registry and its log. It is only a cache: GitHub's copy decides.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::{Mutex, RwLock};
use tokio::sync::oneshot;

use super::single_flight::SingleFlight;
use super::{RepoService, security};
use crate::approval::Snapshot;
use crate::crypto::LogKey;
use crate::git::{Mainline, Oid, Repo};
use crate::github::Window;
use crate::log::{Draft, LOG_REF, Log, Tampered};
use crate::record::{Event, History};
use crate::registry::Snapshots;

const PUSHES_A_MINUTE: usize = 6;
const MOST_PACKS: usize = 1000;
/// Log commits read before the saved state is worth renewing.
const SAVE_EVERY: usize = 200;

#[derive(Default)]
pub(super) struct State {
    pub line: Mainline,
    pub log: Log,
}

type Waiting = (Vec<Draft>, oneshot::Sender<Result<(), String>>);

pub(super) struct Mirror {
    pub repo: Repo,
    pub state: Arc<RwLock<State>>,
    pub key: Arc<LogKey>,
    snapshots: Arc<Snapshots>,
    synced: SingleFlight<Oid>,
    cache: PathBuf,
    saved_length: AtomicUsize,
    spend_counted: AtomicBool,
    waiting: Mutex<Vec<Waiting>>,
    writer: tokio::sync::Mutex<()>,
    pushes: Option<Window>,
}

impl Mirror {
    pub fn open(folder: &Path, key: LogKey, pacing: bool) -> Result<Self> {
        let cache = folder.join("history.json");
        let log = Log::from_cache(&cache);
        Ok(Self {
            repo: Repo::cache(&folder.join("git"))?,
            saved_length: log.length.into(),
            state: Arc::new(RwLock::new(State {
                line: Mainline::default(),
                log,
            })),
            key: key.into(),
            snapshots: Arc::default(),
            synced: SingleFlight::default(),
            cache,
            spend_counted: false.into(),
            waiting: Mutex::default(),
            writer: Default::default(),
            pushes: pacing.then(|| Window::new(PUSHES_A_MINUTE, Duration::from_secs(60))),
        })
    }

    pub fn history<T>(&self, read: impl FnOnce(&History) -> T) -> T {
        read(&self.state.read().log.history)
    }

    pub fn save(&self) {
        let log = &self.state.read().log;
        if self.saved_length.swap(log.length, Ordering::Relaxed) != log.length {
            log.save(&self.cache).unwrap_or_else(|error| {
                tracing::warn!(error = format!("{error:#}"), "cannot save the log's cache")
            });
        }
    }

    pub async fn tidy(&self) -> Result<()> {
        let _writer = self.writer.lock().await;
        self.repo.empty_if_cluttered(MOST_PACKS)
    }
}

impl RepoService {
    /// Brings the mirror up to date, and returns the default branch's tip.
    pub(super) async fn sync(self: &Arc<Self>) -> Result<Oid> {
        let synced = self.mirror.synced.get(self.fetch_branches()).await;
        if let Some(tampered) = synced
            .as_ref()
            .err()
            .and_then(|error| error.downcast_ref::<Tampered>())
            && self.is_first(&tampered.to_string())
        {
            security::log_tampered(&self.name, &tampered.to_string());
        }
        synced
    }

    async fn fetch_branches(self: &Arc<Self>) -> Result<Oid> {
        let remote = self.remote().await?;
        let before = self.mirror.state.read().log.tip();
        let tips = remote
            .fetch(
                &self.mirror.repo,
                &[&format!("refs/heads/{}", self.default_branch()), LOG_REF],
                usize::MAX,
            )
            .await?;
        let (base, log_tip) = (
            tips[0].context("the repository has no default branch yet")?,
            tips[1].ok_or(Tampered::Missing)?,
        );
        let site = self.clone();
        let read = self.mirror.repo.blocking(move |repo| {
            let mut state = site.mirror.state.write();
            state.line.move_to(repo, base)?;
            // If we pushed while this fetch was under way, it may have seen the tip before ours.
            let ours = state.log.tip().filter(|ours| Some(*ours) != before);
            let is_overtaken = ours.is_some_and(|ours| {
                repo.merge_base(ours, log_tip)
                    .is_ok_and(|common| common == log_tip)
            });
            site.read_log(
                repo,
                &mut state,
                ours.filter(|_| is_overtaken).unwrap_or(log_tip),
            )?;
            let length = state.log.length;
            drop(state);
            if length
                >= site.mirror.saved_length.load(Ordering::Relaxed) + SAVE_EVERY.max(length / 50)
            {
                site.mirror.save();
            }
            Ok(base)
        });
        read.await
    }

    fn read_log(&self, repo: &Repo, State { line, log }: &mut State, tip: Oid) -> Result<()> {
        let known_foreign = log.foreign.len();
        let advanced = log.advance(repo, line, tip, |_, _| {});
        for foreign in &log.foreign[known_foreign..] {
            security::log_tampered(
                &self.name,
                &format!("commit {} is skipped: {}", foreign.commit, foreign.cause),
            );
        }
        advanced?;
        if let Some(engine) = self
            .shared
            .engine
            .as_ref()
            .filter(|_| !self.mirror.spend_counted.swap(true, Ordering::Relaxed))
        {
            engine.ledger.carry_over(|day| log.history.spent_on(day));
        }
        Ok(())
    }

    pub(super) async fn snapshot(&self, commit: Oid) -> Result<Arc<Snapshot>> {
        let snapshots = self.mirror.snapshots.clone();
        self.mirror
            .repo
            .blocking(move |repo| snapshots.at(repo, commit))
            .await
    }

    /// Returns once GitHub holds those of `drafts` that are news. Whatever is waiting when a push
    /// may go shares it.
    pub(super) async fn append(self: &Arc<Self>, drafts: Vec<Draft>) -> Result<()> {
        let (sender, mut receiver) = oneshot::channel();
        self.mirror.waiting.lock().push((drafts, sender));
        let _writer = self.mirror.writer.lock().await;
        if let Ok(outcome) = receiver.try_recv() {
            return outcome.map_err(anyhow::Error::msg);
        }
        if let Some(pushes) = &self.mirror.pushes {
            pushes.wait_for(1).await;
        }
        let (batches, senders): (Vec<_>, Vec<_>) = std::mem::take(&mut *self.mirror.waiting.lock())
            .into_iter()
            .unzip();
        let outcomes = self.push(batches).await;
        for (index, sender) in senders.into_iter().enumerate() {
            let outcome = outcomes.as_ref().map_or_else(
                |error| Err(format!("{error:#}")),
                |each| each[index].clone(),
            );
            let _ = sender.send(
                outcome.map_err(|cause| format!("the decision log cannot be written: {cause}")),
            );
        }
        receiver.await?.map_err(anyhow::Error::msg)
    }

    async fn push(self: &Arc<Self>, batches: Vec<Vec<Draft>>) -> Result<Vec<Result<(), String>>> {
        let site = self.clone();
        let (outcomes, written, tip) = self
            .mirror
            .repo
            .blocking(move |repo| site.write_commits(repo, batches))
            .await?;
        let Some(tip) = tip else { return Ok(outcomes) };
        self.remote()
            .await?
            .push(&self.mirror.repo, tip, LOG_REF)
            .await?;
        written
            .iter()
            .for_each(|draft| security::recorded(&self.shared.metrics, &draft.record));
        let site = self.clone();
        let read_back = self.mirror.repo.blocking(move |repo| {
            let mut state = site.mirror.state.write();
            let is_read = state.log.tip().is_some_and(|known| {
                repo.merge_base(known, tip)
                    .is_ok_and(|common| common == tip)
            });
            if is_read {
                Ok(())
            } else {
                site.read_log(repo, &mut state, tip)
            }
        });
        read_back.await.map(|()| outcomes)
    }

    #[expect(clippy::type_complexity)]
    fn write_commits(
        &self,
        repo: &Repo,
        mut batches: Vec<Vec<Draft>>,
    ) -> Result<(Vec<Result<(), String>>, Vec<Draft>, Option<Oid>)> {
        let mut state = self.mirror.state.write();
        let State { line, log } = &mut *state;
        let base = line
            .commits()
            .last()
            .ok_or_else(|| anyhow!("the default branch has not been read"))?
            .to_string();
        let mut outcomes = Vec::new();
        for batch in &mut batches {
            batch.retain(|draft| log.history.is_news(&draft.record));
            // What the models said, and what landed, is as true at a newer base. A judgement of signatures is not.
            let is_fact = |draft: &&mut Draft| {
                matches!(
                    draft.record.event,
                    Event::Consulted { .. }
                        | Event::Merged { .. }
                        | Event::Retired { .. }
                        | Event::Unapproved { .. }
                )
            };
            batch
                .iter_mut()
                .filter(is_fact)
                .for_each(|draft| draft.record.base.clone_from(&base));
            let checked = batch.iter().try_for_each(|draft| {
                log.check_writable(repo, line, &self.mirror.key, &draft.record)
            });
            checked.is_err().then(|| batch.clear());
            outcomes.push(checked.map_err(|error| error.to_string()));
        }
        let mut drafts: Vec<_> = batches.into_iter().flatten().collect();
        drafts.sort_by_key(|draft| line.find(&draft.record.base));
        let mut writer = log.writer();
        drop(state);
        let tip = drafts.iter().try_fold(None, |_, draft| {
            writer.write(repo, &self.mirror.key, draft).map(Some)
        })?;
        Ok((outcomes, drafts, tip))
    }
}
