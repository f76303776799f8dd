//! Has the models read a profile, apart from any reconcile, so that a slow model delays no check.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::Shared;
use super::mirror::Mirror;
use super::model_plan::ModelTask;
use super::queue::Job;
use super::recorder::Recorder;
use crate::approval::Account;
use crate::crypto::Digest;
use crate::engine::Case;
use crate::record::{Event, Record};

/// The paid calls that are under way for one repository.
pub(super) struct ModelRunner {
    shared: Arc<Shared>,
    /// The repository's name, and its index in the queue.
    repository: (String, usize),
    mirror: Arc<Mirror>,
    recorder: Arc<Recorder>,
    /// Profile contents that the models are reading, and the pull requests that wait for each.
    running: Mutex<HashMap<Digest, BTreeSet<u64>>>,
    /// Who has asked for the models on a head commit.
    requests: Mutex<HashMap<String, Account>>,
}

impl ModelRunner {
    /// Runs nothing yet.
    pub(super) fn new(
        shared: Arc<Shared>,
        repository: (String, usize),
        mirror: Arc<Mirror>,
        recorder: Arc<Recorder>,
    ) -> Self {
        Self {
            shared,
            repository,
            mirror,
            recorder,
            running: Mutex::default(),
            requests: Mutex::default(),
        }
    }

    /// The contents that the models are reading. An attempt leaves this set only once it is in the
    /// log, so whoever reads this first and the log second sees it in one or the other.
    pub(super) fn running(&self) -> HashSet<Digest> {
        self.running.lock().keys().copied().collect()
    }

    /// Notes that someone pressed the button on the check of `head`.
    pub(super) fn note_request(&self, head: &str, asker: Account) {
        self.requests.lock().insert(head.into(), asker);
    }

    /// Who did, if that has not been dealt with.
    pub(super) fn requested_by(&self, head: &str) -> Option<Account> {
        self.requests.lock().get(head).cloned()
    }

    /// Notes that it has been dealt with.
    pub(super) fn forget_request(&self, head: &str) {
        self.requests.lock().remove(head);
    }

    /// Has pull request `number` looked at again once the models have read `content`.
    pub(super) fn wait_for(&self, content: Digest, number: u64) {
        match self.running.lock().get_mut(&content) {
            Some(waiting) => _ = waiting.insert(number),
            None => self.look_again(number),
        }
    }

    /// Starts a task, unless another has started or finished on its content since it was planned.
    pub(super) fn start(self: &Arc<Self>, task: ModelTask) {
        let mut running = self.running.lock();
        if let Some(waiting) = running.get_mut(&task.content) {
            waiting.insert(task.number);
            return;
        }
        let recorded = self.mirror.latest().ok().and_then(|view| {
            let attempts = view.state.registry().history.answers.on(task.content)?;
            Some(attempts.all.len())
        });
        if recorded.unwrap_or_default() != task.earlier.len() {
            return self.look_again(task.number);
        }
        running.insert(task.content, [task.number].into());
        let (runner, busy) = (self.clone(), self.shared.queue.busy());
        tokio::spawn(async move {
            runner.run(task).await;
            drop(busy);
        });
    }

    async fn run(&self, task: ModelTask) {
        let case = Case {
            subject: &task.agent.subject,
            review: task.agent.by_rules(),
            rules: &task.rules,
            earlier: &task.earlier,
            rerun: task.rerun,
        };
        if let Some(engine) = &self.shared.engine
            && let Some(attempt) = engine.consult(case).await
        {
            let event = Event::Consulted {
                asked_by: task.asked_by,
                attempt: attempt.into(),
            };
            // The recorder fills in the base.
            let record = Record::new(&self.repository.0, String::new(), Timestamp::now(), event);
            let agents = task.agent.review.name.into_iter().collect();
            self.record_without_fail(Record {
                pull_request: Some(task.number),
                agents,
                ..record
            })
            .await;
        }
        let waiting = self.running.lock().remove(&task.content);
        for number in waiting.unwrap_or_default() {
            self.look_again(number);
        }
    }

    /// The answers are paid for, so they are held until the log takes them.
    async fn record_without_fail(&self, record: Record) {
        let mut wait = self.shared.queue.first_retry;
        let longest = (wait * 64).min(Duration::from_secs(60));
        while let Err(error) = self.recorder.append(vec![record.clone().into()]).await {
            tracing::warn!(
                repository = self.repository.0,
                error = format!("{error:#}"),
                "the models' answers are not recorded yet"
            );
            tokio::time::sleep(wait).await;
            wait = (wait * 2).min(longest);
            let _ = self.mirror.sync().await;
        }
    }

    fn look_again(&self, number: u64) {
        self.shared.queue.push(self.repository.1, Job::Pull(number));
    }
}
