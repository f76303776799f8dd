//! Gathers the figures of the auditor's report in the same pass that verifies.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::{LocalClone, Pins, Replayed};
use crate::log::Entry;
use crate::record::{Event, Record, Reviewed};
use crate::report::{AgentEntry, Inventory, Risk};
use crate::rules::{Category, Finding, Network, Subject, Tier};
use crate::standing::{AgentState, AgentStatus};

/// An alarm as the figures count it: by agent and identity.
type Alarm = (String, String, Category);

struct OpenPull {
    first_review: Timestamp,
    last_signature: Option<Timestamp>,
    ever: HashSet<Alarm>,
    now: HashSet<Alarm>,
    risks: Vec<(String, Vec<Risk>)>,
}

#[derive(Default)]
struct Figures {
    open: HashMap<Option<u64>, OpenPull>,
    histories: HashMap<String, Vec<(Timestamp, String)>>,
    /// Each agent's findings in the review that was last merged, by that commit.
    risks: HashMap<String, (String, Vec<Risk>)>,
    owners: HashMap<String, String>,
    spend: Vec<(String, String, f64)>,
    hours: BTreeMap<Tier, Vec<f64>>,
    alarms: BTreeMap<Category, (u32, u32)>,
}

fn risks(findings: &[Finding]) -> Vec<Risk> {
    findings
        .iter()
        .map(|finding| Risk {
            category: finding.category,
            severity: finding.severity,
            reason: finding.reason.clone(),
        })
        .collect()
}

impl Figures {
    fn take(&mut self, record: &Record) {
        match &record.event {
            Event::Consulted { attempt, .. } => {
                return self.spend.push((
                    record.time.strftime("%Y-%m").to_string(),
                    record.agents.concat(),
                    attempt.usd(),
                ));
            }
            Event::Reviewed(reviewed) => self.take_review(record, reviewed),
            Event::Approved(_) => {
                _ = self
                    .open
                    .entry(record.pull_request)
                    .and_modify(|pull| pull.last_signature = Some(record.time))
            }
            Event::Merged { commit, .. } | Event::Unapproved { commit, .. } => {
                self.take_landing(record, commit)
            }
            _ => {}
        }
        let sentence = record.sentence();
        record.agents.iter().for_each(|agent| {
            self.histories
                .entry(agent.clone())
                .or_default()
                .push((record.time, sentence.clone()))
        });
    }

    fn take_review(&mut self, record: &Record, reviewed: &Reviewed) {
        let fresh = || OpenPull {
            first_review: record.time,
            last_signature: None,
            ever: HashSet::new(),
            now: HashSet::new(),
            risks: Vec::new(),
        };
        let pull = self.open.entry(record.pull_request).or_insert_with(fresh);
        let alarms = reviewed.reviews.iter().flat_map(|review| {
            review
                .alarms()
                .filter(|alarm| alarm.accepted.is_none())
                .map(|alarm| (review.label().to_owned(), alarm.identity(), alarm.category))
        });
        pull.now = alarms.collect();
        pull.ever.extend(pull.now.iter().cloned());
        pull.risks = reviewed
            .reviews
            .iter()
            .map(|review| (review.label().to_owned(), risks(&review.findings)))
            .collect();
        // Only an agent that never merges needs its owner from here.
        for (review, text) in reviewed
            .reviews
            .iter()
            .filter_map(|review| Some((review, reviewed.profiles.get(&review.path)?)))
        {
            self.owners.insert(review.label().into(), text.clone());
        }
    }

    fn take_landing(&mut self, record: &Record, commit: &str) {
        let Some(pull) = self
            .open
            .remove(&record.pull_request)
            .filter(|_| matches!(record.event, Event::Merged { .. }))
        else {
            return;
        };
        self.risks.extend(
            pull.risks
                .into_iter()
                .map(|(agent, risks)| (agent, (commit.to_owned(), risks))),
        );
        if let Some((tier, signed)) = record.tier.zip(pull.last_signature) {
            self.hours.entry(tier).or_default().push(
                signed
                    .duration_since(pull.first_review)
                    .as_secs_f64()
                    .max(0.0)
                    / 3600.0,
            );
        }
        for alarm in &pull.ever {
            let (fixed, accepted) = self.alarms.entry(alarm.2).or_default();
            *(if pull.now.contains(alarm) {
                accepted
            } else {
                fixed
            }) += 1;
        }
    }
}

pub fn inventory(clone: &LocalClone, pins: &Pins, now: Timestamp) -> Result<Inventory> {
    let mut figures = Figures::default();
    let replayed = Replayed::read(clone, pins, |entry: &Entry| figures.take(&entry.record))?;
    let audit = replayed.audit_at(now);
    let mut spend = BTreeMap::<_, f64>::new();
    for (month, agent, usd) in &figures.spend {
        let proposed = || {
            Some(
                Subject::read("", figures.owners.get(agent)?.as_bytes())
                    .value("/owner")?
                    .trim()
                    .to_owned(),
            )
        };
        let owner = audit
            .agents
            .get(agent)
            .map(|status| status.owner.clone())
            .or_else(proposed)
            .unwrap_or("unknown".into());
        *spend.entry((month.clone(), owner)).or_default() += usd;
    }
    // An agent that has no approved review is shown as the rules see it today.
    let network = Network::new(replayed.profiles.all().cloned());
    let by_rules = |status: &AgentStatus| {
        Some(risks(
            &replayed
                .state
                .registry()
                .branch_governance()
                .rules()
                .ok()?
                .assess(&network, network.position(&status.path)?)
                .findings,
        ))
    };
    let gathered = audit.agents.into_values().map(|status| {
        let recorded = figures
            .risks
            .remove(&status.name)
            .filter(|(commit, _)| status.state == AgentState::Approved || *commit == status.commit);
        (
            figures.histories.remove(&status.name).unwrap_or_default(),
            recorded.map(|(_, risks)| risks),
            status,
        )
    });
    let agents = gathered
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(|(history, recorded, status)| {
            let risks = recorded
                .or_else(|| by_rules(&status))
                .filter(|_| status.state != AgentState::Retired)
                .unwrap_or_default();
            AgentEntry {
                status,
                risks,
                history,
            }
        });
    Ok(Inventory {
        agents: agents.collect(),
        repository: audit.repository,
        made: now,
        head: audit.head,
        log: audit.log,
        failures: audit.failures,
        bypasses: audit.bypasses,
        hours_to_decision: figures.hours,
        alarms: figures.alarms,
        spend,
    })
}
