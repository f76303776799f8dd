//! One repository that the service looks after. Two sites share no answers, keys or records.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::checks::Checks;
use super::mirror::Mirror;
use super::queue::{Job, Next};
use super::single_flight::SingleFlight;
use super::{RepositorySettings, Shared, doctor};
use crate::approval::Account;
use crate::crypto::{Digest, LogKey};
use crate::git::{Oid, Remote};
use crate::github::{App, Installation, Pull, Repository, RepositoryInfo};
use crate::report::Check;

/// What is learnt from GitHub once.
pub(super) struct Connected {
    pub repository: Repository,
    pub info: RepositoryInfo,
    /// The login under which our own reviews appear.
    pub bot: String,
}

pub struct RepoService {
    pub name: String,
    pub(super) index: usize,
    pub(super) shared: Arc<Shared>,
    pub(super) mirror: Mirror,
    pub(super) checks: Checks,
    pub(super) connected: OnceCell<Connected>,
    default_branch: Mutex<String>,
    open_pulls: SingleFlight<Arc<Vec<Pull>>>,
    /// Profile contents that the models are reading, and the pull requests that wait for each.
    pub(super) consulting: Mutex<HashMap<Digest, BTreeSet<u64>>>,
    /// Who has asked for the models on a head commit.
    pub(super) asked: Mutex<HashMap<String, Account>>,
    /// Things done once that GitHub does not let us see afterwards.
    pub(super) done: Mutex<HashSet<Digest>>,
    /// The commit up to which the default branch is known to be recorded.
    pub(super) walked: Mutex<Option<Oid>>,
    pub(super) walking: tokio::sync::Mutex<()>,
    pub(super) unenforced: Mutex<Option<Vec<String>>>,
    pub(super) ready: AtomicBool,
}

impl RepoService {
    pub(super) fn open(
        shared: Arc<Shared>,
        index: usize,
        settings: &RepositorySettings,
    ) -> Result<Arc<Self>> {
        let setting = format!("service.repositories[{index}].log_key");
        let key = LogKey::parse(secrecy::ExposeSecret::expose_secret(
            &settings.log_key.read(&setting)?,
        ))
        .context(setting)?;
        let folder = shared.settings.data_dir.join(settings.name.to_lowercase());
        Ok(Arc::new(Self {
            name: settings.name.clone(),
            index,
            mirror: Mirror::open(&folder, key, shared.app.connection.pacing)
                .context("service.data_dir")?,
            shared,
            checks: Checks::default(),
            connected: OnceCell::new(),
            default_branch: Mutex::default(),
            open_pulls: SingleFlight::default(),
            consulting: Mutex::default(),
            asked: Mutex::default(),
            done: Mutex::default(),
            walked: Mutex::default(),
            walking: Default::default(),
            unenforced: Mutex::default(),
            ready: AtomicBool::new(false),
        }))
    }

    pub(super) async fn installation(&self) -> Result<Installation> {
        let found = self
            .shared
            .app
            .find(&format!("/repos/{}/installation", self.name))
            .await?;
        found.with_context(|| format!("the App is not installed on {}", self.name))
    }

    pub(super) async fn connect(&self) -> Result<&Connected> {
        let connect = async || {
            let (app, installation) =
                tokio::try_join!(self.shared.app.get::<App>("/app"), self.installation())?;
            let repository = Repository {
                api: Arc::new(self.shared.app.installation(installation.id)?),
                name: self.name.clone(),
            };
            let info = repository.info().await?;
            *self.default_branch.lock() = info.default_branch.clone();
            anyhow::Ok(Connected {
                repository,
                info,
                bot: format!("{}[bot]", app.slug),
            })
        };
        self.connected.get_or_try_init(connect).await
    }

    pub(super) fn default_branch(&self) -> String {
        self.default_branch.lock().clone()
    }

    pub(super) async fn remote(&self) -> Result<Remote> {
        let Connected {
            repository, info, ..
        } = self.connect().await?;
        Ok(Remote {
            url: info.clone_url.clone(),
            token: repository.api.installation_token().await?,
            timeout: repository.api.connection.timeout,
        })
    }

    pub(super) async fn open_pulls(&self, repository: &Repository) -> Result<Arc<Vec<Pull>>> {
        let open = self
            .open_pulls
            .get(async { repository.open_pulls().await.map(Arc::new) })
            .await?;
        if let Some(current) = open.iter().find_map(|pull| pull.base.repo.as_ref()) {
            self.default_branch
                .lock()
                .clone_from(&current.default_branch);
        }
        Ok(open)
    }

    /// Whether this is the first time that `what` is done by this process.
    pub(super) fn is_first(&self, what: &impl serde::Serialize) -> bool {
        self.done.lock().insert(Digest::of_json(what))
    }

    /// `false` if the queue is full or closed; the next sweep makes up for it.
    pub(super) fn ask_for(self: &Arc<Self>, job: Job) -> bool {
        self.shared.queue.push(self, job)
    }

    pub(super) async fn run(self: &Arc<Self>, job: &Job, failures: u32) -> Result<Next> {
        let repository = &self.connect().await?.repository;
        match job {
            Job::Pull(number) => return self.reconcile(*number, failures).await,
            Job::EveryPull => self.ask_for_pulls(|_| true).await?,
            Job::Head(commit) => self.ask_for_pulls(|pull| pull.head.sha == *commit).await?,
            Job::Branches => self.follow_branches().await?,
            Job::Upkeep => {
                *self.default_branch.lock() = repository.info().await?.default_branch;
                self.mirror.tidy().await?;
                let followed = self.follow_branches().await;
                if doctor::refresh_warnings(self).await? {
                    self.ask_for(Job::EveryPull);
                }
                followed?;
            }
            Job::MergeGroup(commit) => {
                let cause =
                    "A merge queue combines pull requests into a commit that nobody has signed.";
                let check = Check::failure(
                    "Merge queues are not supported",
                    cause,
                    "an administrator turns the merge queue off. The ruleset already demands an up-to-date branch.",
                );
                self.publish(commit, None, &check).await?;
            }
        }
        Ok(Next::Rest)
    }

    async fn ask_for_pulls(self: &Arc<Self>, wanted: impl Fn(&Pull) -> bool) -> Result<()> {
        let open = self.open_pulls(&self.connect().await?.repository).await?;
        open.iter()
            .filter(|pull| wanted(pull))
            .for_each(|pull| _ = self.ask_for(Job::Pull(pull.number)));
        Ok(())
    }

    /// Records what has landed on the default branch. Only a green check can be wrong because of
    /// it; the others block already, and wait for the sweep.
    async fn follow_branches(self: &Arc<Self>) -> Result<()> {
        let synced = self.sync().await;
        self.checks
            .green_pulls()
            .into_iter()
            .for_each(|number| _ = self.ask_for(Job::Pull(number)));
        let base = synced?;
        self.ready.store(true, Ordering::Relaxed);
        self.record_merges(base).await?;
        self.snapshot(base).await?;
        self.record_rulings(base).await
    }
}
