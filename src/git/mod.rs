//! A thin wrapper over git2.

mod mainline;
mod remote;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
pub use git2::Oid;
use git2::Repository;
pub use mainline::Mainline;
use parking_lot::Mutex;
pub use remote::Remote;
pub use tree::{Entry, Kind, PathDiff, Scope};

/// A repository that threads can share. libgit2's handles cannot be, so each use borrows one from a pool.
#[derive(Clone)]
pub struct Repo {
    git_dir: Arc<Path>,
    idle: Arc<Mutex<Vec<Repository>>>,
}

impl Repo {
    fn new(repository: Repository) -> Self {
        Self {
            git_dir: repository.path().into(),
            idle: Arc::new(Mutex::new(vec![repository])),
        }
    }

    /// The repository that `folder` is in.
    pub fn discover(folder: &Path) -> Result<Self> {
        let found =
            Repository::discover(folder).map_err(|error| anyhow::anyhow!("{}", error.message()));
        found
            .map(Self::new)
            .context("run this in a clone of the registry")
    }

    /// A bare repository that only caches a remote, created if need be.
    pub fn cache(folder: &Path) -> Result<Self> {
        // A process that was killed may have left a ref locked, or the folder half made.
        let locks = walkdir::WalkDir::new(folder.join("refs"))
            .into_iter()
            .flatten();
        locks
            .filter(|entry| entry.path().extension().is_some_and(|e| e == "lock"))
            .for_each(|lock| _ = std::fs::remove_file(lock.path()));
        let opened = Repository::open_bare(folder).or_else(|_| {
            let _ = std::fs::remove_dir_all(folder);
            Repository::init_opts(
                folder,
                git2::RepositoryInitOptions::new()
                    .bare(true)
                    .mkpath(true)
                    .external_template(false),
            )
        });
        opened
            .map(Self::new)
            .with_context(|| format!("cannot create {}", folder.display()))
    }

    /// Each fetch adds a pack, and libgit2 never merges them. Past `most`, empties this cache, so
    /// that the next fetch brings everything in one.
    pub fn empty_if_cluttered(&self, most: usize) -> Result<()> {
        let packs =
            std::fs::read_dir(self.git_dir.join("objects/pack")).map(|files| files.count() / 2);
        if packs.is_ok_and(|packs| packs <= most) {
            return Ok(());
        }
        let mut idle = self.idle.lock();
        let _ = std::fs::remove_dir_all(&self.git_dir);
        *idle = std::mem::take(&mut Self::cache(&self.git_dir)?.idle.lock());
        Ok(())
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    pub fn work_dir(&self) -> Result<PathBuf> {
        self.with(|repository| {
            repository
                .workdir()
                .map(Path::to_owned)
                .context("this clone has no working tree")
        })
    }

    pub fn with<T>(&self, action: impl FnOnce(&Repository) -> Result<T>) -> Result<T> {
        const MOST_IDLE: usize = 8;
        let pooled = self.idle.lock().pop();
        let repository = pooled.map_or_else(|| Repository::open(&self.git_dir), Ok)?;
        let result = action(&repository);
        let mut idle = self.idle.lock();
        if idle.len() < MOST_IDLE {
            idle.push(repository);
        }
        result
    }

    /// Runs `action` off the async threads.
    pub async fn blocking<T: Send + 'static>(
        &self,
        action: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let repo = self.clone();
        tokio::task::spawn_blocking(move || action(&repo)).await?
    }

    /// The commit of the first of these full ref names that exists.
    pub fn first_ref(&self, names: &[&str]) -> Option<Oid> {
        self.with(|repository| {
            Ok(names
                .iter()
                .find_map(|name| repository.refname_to_id(name).ok()))
        })
        .ok()
        .flatten()
    }

    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let commit = self
            .with(|repository| Ok(repository.revparse_single(revision)?.peel_to_commit()?.id()));
        commit.map_err(|_| anyhow::anyhow!("`{revision}` names no commit in this clone"))
    }

    pub fn has_commit(&self, commit: Oid) -> bool {
        self.with(|repository| Ok(repository.find_commit(commit).is_ok()))
            .unwrap_or(false)
    }

    pub fn parents(&self, commit: Oid) -> Result<Vec<Oid>> {
        self.with(|repository| Ok(repository.find_commit(commit)?.parent_ids().collect()))
    }

    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Oid> {
        self.with(|repository| {
            repository
                .merge_base(one, other)
                .context("the branch shares no history with its base")
        })
    }

    pub fn is_shallow(&self) -> bool {
        self.with(|repository| Ok(repository.is_shallow()))
            .unwrap_or(false)
    }

    pub fn origin_url(&self) -> Option<String> {
        self.config("remote.origin.url")
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.with(|repository| Ok(repository.config()?.get_string(key)?))
            .ok()
    }
}
