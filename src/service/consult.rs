//! Has the models read a profile, apart from any reconcile, so that a slow model delays no check.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::RepoService;
use super::queue::{Job, Next};
use crate::approval::{Account, Models, Proposal, Teams};
use crate::crypto::Digest;
use crate::engine::Case;
use crate::github::Pull;
use crate::record::{Event, ModelsNeeded, Record};
use crate::review::{Affected, Consultation, ModelStatus};
use crate::rules::RuleSet;

/// How much longer the wait after a model's failure is than after GitHub's.
const MODEL_PATIENCE: u32 = 30;

/// One agent on its way to the models.
struct ModelTask {
    number: u64,
    content: Digest,
    /// Its review by the rules alone.
    agent: Affected,
    rules: Arc<RuleSet>,
    earlier: Vec<Consultation>,
    asked_by: Option<Account>,
    rerun: bool,
}

impl RepoService {
    /// Adds the log's knowledge to `proposal`, and starts whatever model calls are due. `wanted`
    /// says whether the author can write and who the approvers are; it is `None` if no call may be made.
    pub(super) fn bring_in_models(
        self: &Arc<Self>,
        pull: &Pull,
        proposal: &mut Proposal,
        required: bool,
        wanted: Option<(bool, &Teams)>,
    ) -> (Models, Next) {
        // Held throughout, so that an attempt is seen either as running or as recorded, never as neither.
        let mut consulting = self.consulting.lock();
        let state = self.mirror.state.read();
        let by_rules = proposal.agents.clone();
        state
            .log
            .history
            .inform(proposal, Some(pull.number), required);
        let asker = self.asked.lock().remove(&pull.head.sha);
        let Some((author_can_write, teams)) = wanted else {
            return (
                if required {
                    Models::Withheld
                } else {
                    Models::Done
                },
                Next::Rest,
            );
        };
        let asker = asker.filter(|asker| {
            author_can_write || teams.values().flatten().any(|member| member.id == asker.id)
        });

        let pause = self.shared.queue.first_retry * MODEL_PATIENCE;
        let (mut models, mut next) = (Models::Done, Next::Rest);
        let all_complete = proposal
            .reviews()
            .all(|review| review.models.status != ModelStatus::Incomplete);
        for (agent, informed) in by_rules
            .into_iter()
            .zip(proposal.reviews())
            .filter(|(agent, _)| agent.review.is_proposed())
        {
            let content = Digest::of_json(&agent.subject.valid());
            let attempts = state.log.history.attempts(content);
            let due = attempts.map(|attempts| {
                attempts.next(
                    Timestamp::now(),
                    pause.try_into().unwrap_or(SignedDuration::MAX),
                )
            });
            let is_complete = informed.models.status == ModelStatus::Complete;
            let progress = match (consulting.get_mut(&content), due) {
                (Some(waiting), _) => {
                    waiting.insert(pull.number);
                    Models::Running
                }
                // A re-run of an incomplete review finishes it; of a complete one, asks everything again.
                _ if is_complete
                    && !(asker.is_some() && all_complete && self.shared.engine.is_some()) =>
                {
                    Models::Done
                }
                _ if self.shared.engine.is_none() => Models::NotConfigured,
                (_, None) if asker.is_none() && !author_can_write => Models::NotAsked,
                (_, Some(ModelsNeeded::Person)) if asker.is_none() => Models::GaveUp,
                (_, Some(ModelsNeeded::After(wait))) if asker.is_none() && !wait.is_zero() => {
                    // A wait for tomorrow's budget is left to the sweep.
                    next = Some(wait.unsigned_abs())
                        .filter(|wait| *wait <= pause * 3)
                        .map_or(next, Next::After);
                    Models::WillRetry
                }
                _ if self.shared.queue.is_closed() => Models::Running,
                _ => {
                    consulting.insert(content, [pull.number].into());
                    let earlier = attempts
                        .map(|attempts| attempts.all.clone())
                        .unwrap_or_default();
                    let task = ModelTask {
                        number: pull.number,
                        content,
                        agent,
                        rules: proposal.rules.clone(),
                        earlier,
                        asked_by: asker.clone(),
                        rerun: is_complete,
                    };
                    tokio::spawn(self.clone().run_task(task, self.shared.queue.busy()));
                    Models::Running
                }
            };
            models = models.max(progress);
        }
        (models, next)
    }

    async fn run_task(self: Arc<Self>, task: ModelTask, _busy: super::queue::Busy) {
        let ModelTask {
            number,
            content,
            agent,
            rules,
            earlier,
            asked_by,
            rerun,
        } = task;
        let case = Case {
            subject: &agent.subject,
            review: &agent.review,
            rules: &rules,
            earlier: &earlier,
            rerun,
        };
        let attempt = match &self.shared.engine {
            Some(engine) => engine.consult(case).await,
            None => None,
        };
        if let Some(attempt) = attempt {
            let event = Event::Consulted {
                asked_by,
                attempt: attempt.into(),
            };
            // The writer fills in the base.
            let record = Record::new(&self.name, String::new(), Timestamp::now(), event);
            self.record_without_fail(Record {
                pull_request: Some(number),
                agents: agent.review.name.into_iter().collect(),
                ..record
            })
            .await;
        }
        let waiting = self.consulting.lock().remove(&content);
        waiting
            .into_iter()
            .flatten()
            .for_each(|number| _ = self.ask_for(Job::Pull(number)));
    }

    /// The answers are paid for, so they are held until the log takes them.
    async fn record_without_fail(self: &Arc<Self>, record: Record) {
        let mut wait = self.shared.queue.first_retry;
        while let Err(error) = self.append(vec![record.clone().into()]).await {
            tracing::warn!(
                repository = self.name,
                error = format!("{error:#}"),
                "the models' answers are not recorded yet"
            );
            tokio::time::sleep(wait).await;
            wait = (wait * 2)
                .min(self.shared.queue.first_retry * 64)
                .min(Duration::from_secs(60));
            let _ = self.sync().await;
        }
    }
}
