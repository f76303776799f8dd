//! Runs each job one at a time and different jobs side by side. Asking for a job that is already
//! waiting adds nothing, so the queue holds at most one entry for each pull request.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use super::RepoService;
use crate::github::ApiError;

const MOST_JOBS: usize = 10_000;
/// After this many failures in a row a job is left to the sweep.
const MOST_FAILURES: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Job {
    Pull(u64),
    EveryPull,
    /// The pull requests with this head.
    Head(String),
    /// The default branch and the log.
    Branches,
    /// The branches, the caches, and whether GitHub enforces the gate.
    Upkeep,
    MergeGroup(String),
}

/// When a job that succeeded should run again unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    Rest,
    After(Duration),
}

#[derive(Default)]
struct Slot {
    asked_again: bool,
    wake: Arc<Notify>,
}

pub(super) struct Queue {
    pub first_retry: Duration,
    slots: Mutex<HashMap<(usize, Job), Slot>>,
    busy: watch::Sender<usize>,
    closed: AtomicBool,
}

/// Keeps the queue from counting as idle.
pub(super) struct Busy(watch::Sender<usize>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Queue {
    pub fn new(first_retry: Duration) -> Self {
        Self {
            first_retry,
            slots: Mutex::default(),
            busy: watch::Sender::new(0),
            closed: AtomicBool::new(false),
        }
    }

    pub fn busy(&self) -> Busy {
        self.busy.send_modify(|count| *count += 1);
        Busy(self.busy.clone())
    }

    pub async fn idle(&self) {
        let _ = self.busy.subscribe().wait_for(|count| *count == 0).await;
    }

    pub fn length(&self) -> usize {
        self.slots.lock().len()
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Jobs under way finish, and none waits to be retried.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        self.slots
            .lock()
            .values()
            .for_each(|slot| slot.wake.notify_one());
    }

    pub fn push(&self, site: &Arc<RepoService>, job: Job) -> bool {
        let key = (site.index, job);
        let mut slots = self.slots.lock();
        if let Some(slot) = slots.get_mut(&key) {
            slot.asked_again = true;
            slot.wake.notify_one();
        } else if slots.len() < MOST_JOBS && !self.is_closed() {
            tokio::spawn(work(site.clone(), key.clone(), self.busy()));
            slots.insert(key, Slot::default());
        } else {
            return false;
        }
        true
    }
}

async fn work(site: Arc<RepoService>, key: (usize, Job), _busy: Busy) {
    let queue = &site.shared.queue;
    let mut failures = 0;
    loop {
        // Whatever was asked before this moment, this run answers.
        let wake = Arc::new(Notify::new());
        queue.slots.lock().insert(
            key.clone(),
            Slot {
                asked_again: false,
                wake: wake.clone(),
            },
        );
        let next = attempt(&site, &key.1, &mut failures).await;
        if let Next::After(wait) = next
            && !queue.is_closed()
        {
            let _ = tokio::time::timeout(wait, wake.notified()).await;
        }
        let mut slots = queue.slots.lock();
        let is_asked = slots.get(&key).is_some_and(|slot| slot.asked_again);
        let is_due =
            next == Next::After(Duration::ZERO) || next != Next::Rest && !queue.is_closed();
        if !is_asked && !is_due {
            slots.remove(&key);
            return;
        }
    }
}

async fn attempt(site: &Arc<RepoService>, job: &Job, failures: &mut u32) -> Next {
    let started = std::time::Instant::now();
    // A task of its own, so that even a panic leaves the job able to run again.
    let (own_site, own_job, so_far) = (site.clone(), job.clone(), *failures);
    let outcome = tokio::spawn(async move { own_site.run(&own_job, so_far).await })
        .await
        .unwrap_or_else(|panic| Err(panic.into()));
    site.shared
        .metrics
        .job_ran(job.into(), started.elapsed(), outcome.is_ok());
    let first_retry = site.shared.queue.first_retry;
    match outcome {
        Ok(next) => {
            *failures = 0;
            next
        }
        Err(error) => match error.downcast_ref() {
            Some(ApiError::RateLimited(wait)) => Next::After(first_retry.max(*wait)),
            _ => {
                tracing::warn!(
                    repository = site.name,
                    ?job,
                    failures,
                    error = format!("{error:#}"),
                    "job failed"
                );
                *failures += 1;
                if *failures >= MOST_FAILURES {
                    Next::Rest
                } else {
                    Next::After(first_retry * (1 << (*failures - 1)))
                }
            }
        },
    }
}
