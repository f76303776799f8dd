//! Decides which profiles go to the models. Nothing here calls one.

use std::sync::Arc;

use jiff::SignedDuration;

use super::facts::{Facts, needs_models};
use super::queue::Next;
use crate::approval::{Account, Models};
use crate::crypto::Digest;
use crate::record::ModelsNeeded;
use crate::review::{Affected, Consultation, ModelStatus};
use crate::rules::RuleSet;

/// One agent on its way to the models.
pub(super) struct ModelTask {
    pub number: u64,
    pub content: Digest,
    pub agent: Affected,
    pub rules: Arc<RuleSet>,
    pub earlier: Vec<Consultation>,
    pub asked_by: Option<Account>,
    pub rerun: bool,
}

/// How far the models' part has come, and what it needs next.
pub(super) struct ModelPlan {
    pub progress: Models,
    pub start: Vec<ModelTask>,
    /// Contents that they are reading already.
    pub wait_for: Vec<Digest>,
    /// When to try again after a failure.
    pub next: Next,
}

/// The calls that are due for a pull request.
pub(super) fn plan_models(facts: &Facts) -> ModelPlan {
    let Facts {
        proposal, models, ..
    } = facts;
    let mut plan = ModelPlan {
        progress: Models::Done,
        start: Vec::new(),
        wait_for: Vec::new(),
        next: Next::Rest,
    };
    if !needs_models(&facts.governance, proposal) {
        return plan;
    }
    if !proposal.is_sound() || facts.pull.draft || facts.overlaps_base {
        plan.progress = Models::Withheld;
        return plan;
    }
    let is_approver = |asker: &Account| {
        facts
            .teams
            .values()
            .flatten()
            .any(|member| member.id == asker.id)
    };
    let asker = models
        .requested_by
        .as_ref()
        .filter(|asker| models.author_can_write || is_approver(asker));
    // A re-run of an incomplete review finishes it; of a complete one, asks everything again.
    let all_complete = proposal
        .reviews()
        .all(|review| review.models.status != ModelStatus::Incomplete);
    let rerun = asker.is_some() && all_complete && models.are_configured;
    for agent in &proposal.agents {
        if agent.review.is_proposed() {
            let progress = plan.add(facts, agent, asker, rerun);
            plan.progress = plan.progress.max(progress);
        }
    }
    plan
}

impl ModelPlan {
    fn add(
        &mut self,
        facts: &Facts,
        agent: &Affected,
        asker: Option<&Account>,
        rerun: bool,
    ) -> Models {
        let models = &facts.models;
        let content = agent.subject.content();
        if models.running.contains(&content) {
            self.wait_for.push(content);
            return Models::Running;
        }
        if agent.review.models.status == ModelStatus::Complete && !rerun {
            return Models::Done;
        }
        if !models.are_configured {
            return Models::NotConfigured;
        }
        let attempts = facts.registry.history.answers.on(content);
        if asker.is_none() {
            let pause = models.pause.try_into().unwrap_or(SignedDuration::MAX);
            match attempts.map(|attempts| attempts.next(facts.now, pause)) {
                None if !models.author_can_write => return Models::NotAsked,
                Some(ModelsNeeded::Person) => return Models::GaveUp,
                Some(ModelsNeeded::After(wait)) if !wait.is_zero() => {
                    // A wait for tomorrow's budget is left to the sweep.
                    if wait.unsigned_abs() <= models.pause * 3 {
                        self.next = Next::After(wait.unsigned_abs());
                    }
                    return Models::WillRetry;
                }
                _ => {}
            }
        }
        if !models.service_is_stopping {
            self.start.push(ModelTask {
                number: facts.pull.number,
                content,
                agent: agent.clone(),
                rules: facts.proposal.rules.clone(),
                earlier: attempts
                    .map(|attempts| attempts.all.clone())
                    .unwrap_or_default(),
                asked_by: asker.cloned(),
                rerun,
            });
        }
        Models::Running
    }
}
