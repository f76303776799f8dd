//! The log, replayed: all that the service must remember.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Event, PullHistory, Record};
use crate::approval::{Endorsement, Proposal, Target};
use crate::crypto::Digest;
use crate::review::{Consultation, Involvement, Precedent, Raise, Stop};
use crate::rules::Acceptance;

/// Failed attempts on one content before a person must ask again.
const MOST_FAILURES: u32 = 3;

/// Every attempt to have one profile content reviewed by the models.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempts {
    pub all: Vec<Consultation>,
    /// Since a person last asked.
    failures: u32,
    last: Timestamp,
}

/// What an incomplete review waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelsNeeded {
    After(SignedDuration),
    Person,
}

impl Attempts {
    /// When to try again, if the wait after the first failure is `pause`.
    pub fn next(&self, now: Timestamp, pause: SignedDuration) -> ModelsNeeded {
        const DAY: i64 = 24 * 60 * 60;
        let wait = match self.all.last().and_then(|attempt| attempt.stopped.as_ref()) {
            _ if self.failures >= MOST_FAILURES => return ModelsNeeded::Person,
            Some(Stop::ReviewBudget) => return ModelsNeeded::Person,
            Some(Stop::DayBudget) => {
                SignedDuration::from_secs(DAY - self.last.as_second().rem_euclid(DAY))
            }
            Some(Stop::Failed(_)) => pause * self.failures as i32,
            None => SignedDuration::ZERO,
        };
        ModelsNeeded::After((wait - now.duration_since(self.last)).max(SignedDuration::ZERO))
    }
}

/// A commit that reached the default branch without its signatures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unapproved {
    pub change: Digest,
    pub agents: Vec<String>,
    /// The accounts that proposed or pushed it, which cannot excuse it.
    pub had_a_hand: Vec<u64>,
    /// The committee's latest outcome: on the commit, or else on its pull request beforehand.
    pub committee: Option<Endorsement>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// The last governed commit of the default branch that has its record.
    pub accounted_for: Option<String>,
    pub unapproved: BTreeMap<String, Unapproved>,
    pulls: HashMap<u64, PullHistory>,
    /// The pull requests that are reviewed and not merged.
    unmerged: BTreeSet<u64>,
    attempts: HashMap<Digest, Attempts>,
    precedents: HashMap<String, Precedent>,
    committee: BTreeSet<Digest>,
    commits: BTreeSet<String>,
    spend: BTreeMap<Date, f64>,
}

impl History {
    pub fn pull(&self, number: u64) -> Option<&PullHistory> {
        self.pulls.get(&number)
    }

    pub fn unmerged(&self) -> impl Iterator<Item = (u64, &PullHistory)> {
        self.unmerged
            .iter()
            .filter_map(|number| Some((*number, self.pull(*number)?)))
    }

    pub fn attempts(&self, content: Digest) -> Option<&Attempts> {
        self.attempts.get(&content)
    }

    pub fn has_heard(&self, statement: Digest) -> bool {
        self.committee.contains(&statement)
    }

    pub fn spent_on(&self, day: Date) -> f64 {
        self.spend.get(&day).copied().unwrap_or_default()
    }

    /// Whether `record` would tell the log anything. Writing only news makes every step safe to repeat.
    pub fn is_news(&self, record: &Record) -> bool {
        match (
            &record.event,
            record.pull_request.and_then(|number| self.pull(number)),
        ) {
            // Two attempts can fail alike, so their time tells them apart.
            (Event::Consulted { attempt, .. }, _) => self
                .attempts(attempt.content)
                .is_none_or(|known| known.last != record.time),
            (Event::Committee(outcome), _) => !self.committee.contains(&outcome.id()),
            (
                Event::Merged { commit, .. }
                | Event::Unapproved { commit, .. }
                | Event::Retired { commit },
                _,
            ) => !self.commits.contains(commit),
            (event, Some(pull)) => pull.is_news(event),
            (event, None) => PullHistory::default().is_news(event),
        }
    }

    pub fn apply(&mut self, log_commit: &str, record: &Record) {
        match &record.event {
            Event::Consulted { asked_by, attempt } => {
                *self
                    .spend
                    .entry(Offset::UTC.to_datetime(record.time).date())
                    .or_default() += attempt.usd();
                let attempts = self.attempts.entry(attempt.content).or_default();
                let earlier = if asked_by.is_some() {
                    0
                } else {
                    attempts.failures
                };
                attempts.failures =
                    earlier + u32::from(matches!(attempt.stopped, Some(Stop::Failed(_))));
                attempts.last = record.time;
                attempts.all.push(Consultation::clone(attempt));
            }
            Event::Committee(outcome) if self.committee.insert(outcome.id()) => {
                match &outcome.statement().target {
                    Target::PullRequest { number, .. } => self
                        .pulls
                        .entry(*number)
                        .or_default()
                        .apply(log_commit, &record.event),
                    Target::Commit(commit) => {
                        self.unapproved.entry(commit.clone()).and_modify(|bypass| {
                            bypass.committee = Some(Endorsement::clone(outcome))
                        });
                    }
                }
            }
            Event::Merged {
                commit, statements, ..
            } => self.land(commit, record, statements),
            Event::Unapproved {
                commit,
                change,
                pushed_by,
                opened_by,
                ..
            } => {
                let pull = record.pull_request.and_then(|number| self.pull(number));
                let had_a_hand = [pushed_by, opened_by]
                    .into_iter()
                    .flatten()
                    .map(|account| account.id)
                    .collect();
                let beforehand = pull.and_then(|pull| pull.committee.clone());
                let committee =
                    beforehand.filter(|outcome| outcome.statement().change == change.digest());
                self.unapproved.insert(
                    commit.clone(),
                    Unapproved {
                        change: change.digest(),
                        agents: record.agents.clone(),
                        had_a_hand,
                        committee,
                    },
                );
                self.land(commit, record, &[]);
            }
            Event::Opened {} | Event::Retired { .. } | Event::Committee(_) => {}
            event => {
                let Some(number) = record.pull_request else {
                    return;
                };
                let pull = self.pulls.entry(number).or_default();
                pull.apply(log_commit, event);
                if let Event::Reviewed(reviewed) = event {
                    self.unmerged.insert(number);
                    for review in reviewed
                        .reviews
                        .iter()
                        .filter(|review| !review.raises.is_empty())
                    {
                        remember(&mut pull.raises, &review.raises);
                        remember(
                            &mut self
                                .precedents
                                .entry(review.label().into())
                                .or_default()
                                .raises,
                            &review.raises,
                        );
                    }
                }
            }
        }
    }

    /// Notes that `commit` is on the default branch, with these statements behind it if it was approved.
    fn land(&mut self, commit: &str, record: &Record, statements: &[Digest]) {
        self.accounted_for = Some(commit.into());
        self.commits.insert(commit.into());
        let Some(number) = record.pull_request else {
            return;
        };
        self.unmerged.remove(&number);
        let pull = self
            .pulls
            .insert(number, PullHistory::spent())
            .unwrap_or_default();
        let Some(review) = pull.review else { return };
        let approvals: Vec<_> = pull
            .approvals
            .iter()
            .filter(|approval| statements.contains(&approval.id()))
            .collect();
        let acceptance = acceptance(number, &approvals);
        let raised = pull
            .approvals
            .iter()
            .filter_map(|approval| approval.statement().tier())
            .max()
            .filter(|tier| *tier > review.outcome.tier());
        for agent in review.agents {
            let precedent = self.precedents.entry(agent.name).or_default();
            // Only an agent's own teams can accept its findings, or let its tier and raises fall.
            let Some(acceptance) = acceptance
                .as_ref()
                .filter(|_| agent.involvement != Some(Involvement::Worsened))
            else {
                precedent.tier = precedent.tier.max(agent.tier).max(raised);
                continue;
            };
            let earlier = std::mem::replace(&mut precedent.raises, agent.raises);
            remember(&mut precedent.dormant, &earlier);
            precedent.tier = agent
                .tier
                .map(|tier| raised.map_or(tier, |raised| raised.max(tier)));
            let accepted = |finding| {
                (
                    finding,
                    precedent
                        .accepted
                        .get(&finding)
                        .unwrap_or(acceptance)
                        .clone(),
                )
            };
            precedent.accepted = agent.findings.into_iter().map(accepted).collect();
        }
    }

    /// Adds to a proposal what the log knows: the models' stored answers, earlier raises, accepted findings.
    pub fn inform(&self, proposal: &mut Proposal, number: Option<u64>, models_required: bool) {
        for agent in &mut proposal.agents {
            let (review, subject) = (&mut agent.review, &agent.subject);
            let attempts = subject
                .valid()
                .filter(|_| review.is_sound())
                .and_then(|profile| self.attempts(Digest::of_json(profile)));
            if review.involvement != Some(Involvement::Retired)
                && (attempts.is_some()
                    || models_required && review.is_proposed() && review.is_sound())
            {
                review.add_opinions(
                    subject,
                    &proposal.rules,
                    attempts.map_or(&[], |attempts| &attempts.all),
                );
            }
            let mut precedent = self
                .precedents
                .get(review.label())
                .cloned()
                .unwrap_or_default();
            // Renaming the agent, in this pull request or since the last, sheds no raise.
            let last_name = agent
                .previous
                .as_ref()
                .and_then(|old| self.precedents.get(old.name()?));
            remember(
                &mut precedent.raises,
                last_name.map_or(&[], |last| &last.raises),
            );
            remember(
                &mut precedent.dormant,
                number
                    .and_then(|number| self.pull(number))
                    .map_or(&[], |pull| &pull.raises),
            );
            review.add_precedent(subject, &proposal.rules, &precedent);
            if let Some(difference) = &mut review.difference {
                difference.previous_tier = difference.previous_tier.map(|tier| {
                    last_name
                        .and_then(|last| last.tier)
                        .map_or(tier, |signed| signed.max(tier))
                });
            }
        }
    }
}

fn remember(known: &mut Vec<Raise>, raises: &[Raise]) {
    for raise in raises {
        if known.iter().all(|old| {
            (&old.criterion, &old.evidence.quote) != (&raise.criterion, &raise.evidence.quote)
        }) {
            known.push(raise.clone());
        }
    }
}

fn acceptance(pull_request: u64, approvals: &[&Endorsement]) -> Option<Acceptance> {
    let statements = || approvals.iter().map(|approval| approval.statement());
    let reasons: Vec<_> = statements()
        .map(|statement| statement.reason.as_str())
        .filter(|reason| !reason.is_empty())
        .collect();
    Some(Acceptance {
        by: statements()
            .map(|statement| statement.signer.clone())
            .collect(),
        at: statements().map(|statement| statement.time).max()?,
        reason: reasons.join(" / "),
        pull_request,
    })
}
