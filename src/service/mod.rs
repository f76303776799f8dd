//! The webhook service. Webhooks, the sweep and start-up all do one thing: ask for a reconcile.

mod checks;
mod comment;
mod committee;
mod consult;
mod contributors;
pub mod doctor;
mod gather;
mod http;
mod merges;
mod metrics;
mod mirror;
mod pending_records;
mod queue;
mod reconcile;
mod repo_service;
mod security;
mod settings;
mod single_flight;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
pub use repo_service::RepoService;
pub use settings::{RepositorySettings, ServiceSettings};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::engine::Engine;
use crate::github::{Api, GitHubSettings};
use metrics::Metrics;
use queue::{Job, Queue};

/// What the repositories of one instance have in common.
pub struct Shared {
    app: Api,
    app_id: u64,
    engine: Option<Engine>,
    settings: ServiceSettings,
    queue: Queue,
    metrics: Metrics,
}

impl Shared {
    pub fn new(
        github: &GitHubSettings,
        settings: &ServiceSettings,
        engine: Option<Engine>,
    ) -> Result<Arc<Self>> {
        let app = github.connection().as_app(
            github.app_id,
            &github.private_key.read("github.private_key")?,
        )?;
        let queue = Queue::new(Duration::from_secs_f64(settings.retry_seconds));
        Ok(Arc::new(Self {
            app,
            app_id: github.app_id,
            engine,
            settings: settings.clone(),
            queue,
            metrics: Metrics::new(),
        }))
    }

    pub fn sites(self: &Arc<Self>) -> Result<Vec<Arc<RepoService>>> {
        let names: std::collections::BTreeSet<_> = self
            .settings
            .repositories
            .iter()
            .map(|listed| listed.name.to_lowercase())
            .collect();
        ensure!(
            names.len() == self.settings.repositories.len(),
            "service.repositories: a repository is listed twice"
        );
        self.settings
            .repositories
            .iter()
            .enumerate()
            .map(|(index, listed)| RepoService::open(self.clone(), index, listed))
            .collect()
    }
}

/// A running service.
pub struct Service {
    pub address: SocketAddr,
    pub metrics_address: SocketAddr,
    shared: Arc<Shared>,
    sites: Vec<Arc<RepoService>>,
    tasks: JoinSet<()>,
}

impl Service {
    pub async fn start(
        github: &GitHubSettings,
        settings: &ServiceSettings,
        engine: Option<Engine>,
    ) -> Result<Self> {
        let shared = Shared::new(github, settings, engine)?;
        let secret = github.webhook_secret.read("github.webhook_secret")?;
        let bind = async |address: SocketAddr, key: &str| {
            TcpListener::bind(address)
                .await
                .with_context(|| format!("{key}: cannot listen on {address}"))
        };
        let (webhooks, metrics) = (
            bind(settings.listen, "service.listen").await?,
            bind(settings.metrics_listen, "service.metrics_listen").await?,
        );
        let sites = shared.sites()?;
        let mut service = Self {
            address: webhooks.local_addr()?,
            metrics_address: metrics.local_addr()?,
            shared: shared.clone(),
            sites: sites.clone(),
            tasks: JoinSet::new(),
        };
        let (webhook_routes, metrics_routes) = http::routes(shared.clone(), sites.clone(), secret);
        service.tasks.spawn(http::serve(webhooks, webhook_routes));
        service.tasks.spawn(http::serve(metrics, metrics_routes));
        for site in sites {
            let mut starting = Some(shared.queue.busy());
            service.tasks.spawn(async move {
                loop {
                    site.sweep().await;
                    drop(starting.take());
                    tokio::time::sleep(Duration::from_secs(
                        site.shared.settings.sweep_seconds.into(),
                    ))
                    .await;
                }
            });
        }
        tracing::info!(address = %service.address, metrics = %service.metrics_address, "listening");
        Ok(service)
    }

    /// Looks at everything now, as the periodic sweep would.
    pub async fn sweep(&self) {
        join_all(self.sites.iter().map(|site| site.sweep())).await;
    }

    /// Waits until no work is under way or about to be retried.
    pub async fn settle(&self) {
        self.shared.queue.idle().await;
    }

    /// Stops taking webhooks, and finishes the work in hand, model calls included, within `patience`.
    pub async fn drain(mut self, patience: Duration) {
        self.shared.queue.close();
        let drained = tokio::time::timeout(patience, self.settle()).await.is_ok();
        self.tasks.shutdown().await;
        self.sites.iter().for_each(|site| site.mirror.save());
        tracing::info!(drained, "stopped");
    }
}

impl RepoService {
    async fn sweep(self: &Arc<Self>) {
        /// Spreads a sweep's requests, so that they leave room for those that people wait for.
        const BETWEEN_PULLS: Duration = Duration::from_millis(600);
        const UNPACED: usize = 20;
        self.ask_for(Job::Upkeep);
        let listed = async { self.open_pulls(&self.connect().await?.repository).await };
        match listed.await {
            Ok(open) => {
                self.checks
                    .green_pulls()
                    .into_iter()
                    .for_each(|number| _ = self.ask_for(Job::Pull(number)));
                for (position, pull) in open.iter().enumerate() {
                    if position >= UNPACED && self.shared.app.connection.pacing {
                        tokio::time::sleep(BETWEEN_PULLS).await;
                    }
                    self.ask_for(Job::Pull(pull.number));
                }
            }
            Err(_) => _ = self.ask_for(Job::EveryPull),
        }
    }
}
