//! The log as rows: who did what, when and why, and what they saw.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

use super::LocalClone;
use crate::approval::Role;
use crate::log::{Entry, Foreign, Log};
use crate::record::{Event, Record, Reviewed};
use crate::rules::Tier;

/// Which records to list. Every condition that is set must hold.
#[derive(Default)]
pub struct Filter {
    pub agent: Option<String>,
    pub person: Option<String>,
    pub tier: Option<Tier>,
    pub events: Vec<String>,
    /// First and last day (UTC), both included.
    pub from: Option<Date>,
    pub until: Option<Date>,
}

/// One record, as `audit log` shows it.
#[derive(Serialize)]
pub struct Row {
    pub time: Timestamp,
    pub event: &'static str,
    pub agents: Vec<String>,
    pub tier: Option<Tier>,
    pub pull_request: Option<u64>,
    pub people: Vec<String>,
    pub role: Option<Role>,
    pub summary: String,
    pub reason: String,
    /// For a decision: each agent's tier and alarms in the review that it was made on.
    pub saw: Vec<String>,
    /// The log commit that holds that review in full.
    pub review: Option<String>,
    pub commit: String,
}

impl Filter {
    fn admits(&self, record: &Record) -> bool {
        let day = Offset::UTC.to_datetime(record.time).date();
        self.agent
            .as_ref()
            .is_none_or(|agent| record.agents.contains(agent))
            && self.person.as_ref().is_none_or(|person| {
                record
                    .people()
                    .iter()
                    .any(|login| login.eq_ignore_ascii_case(person.trim_start_matches('@')))
            })
            && self.tier.is_none_or(|tier| record.tier == Some(tier))
            && (self.events.is_empty() || self.events.iter().any(|event| event == record.kind()))
            && self.from.is_none_or(|from| from <= day)
            && self.until.is_none_or(|until| day <= until)
    }
}

/// The records that pass `filter`, oldest first, and the log's commits that do not count.
pub fn timeline(clone: &LocalClone, filter: &Filter) -> Result<(Vec<Row>, Vec<Foreign>)> {
    let (mut log, mut rows, mut reviews) = (Log::default(), Vec::new(), HashMap::new());
    log.advance(
        &clone.repo,
        &clone.line,
        clone.log_tip,
        |Entry { commit, record, .. }| {
            if let Event::Reviewed(reviewed) = &record.event {
                reviews.insert(
                    record.pull_request,
                    (commit.to_string(), describe(reviewed, filter)),
                );
            }
            if filter.admits(record) {
                let is_decision = matches!(
                    record.event,
                    Event::Reviewed(_)
                        | Event::Approved(_)
                        | Event::Rejected(_)
                        | Event::Overruled(_)
                        | Event::Committee(_)
                        | Event::Merged { .. }
                );
                let seen = if is_decision {
                    reviews.get(&record.pull_request)
                } else {
                    None
                };
                let (review, saw) = seen.cloned().unzip();
                rows.push(Row {
                    time: record.time,
                    event: record.kind(),
                    agents: record.agents.clone(),
                    tier: record.tier,
                    pull_request: record.pull_request,
                    people: record.people().into_iter().map(str::to_owned).collect(),
                    role: record.signed().map(|signed| signed.statement().role),
                    summary: record.sentence(),
                    reason: record.reason(),
                    saw: saw.unwrap_or_default(),
                    review,
                    commit: commit.to_string(),
                });
            }
            Ok(())
        },
    )?;
    Ok((rows, log.foreign))
}

fn describe(reviewed: &Reviewed, filter: &Filter) -> Vec<String> {
    let reviews = reviewed
        .reviews
        .iter()
        .filter(|review| filter.agent.is_none() || review.name == filter.agent);
    let lines = reviews.flat_map(|review| {
        let tier = review
            .tier
            .highest
            .map_or("no tier".into(), |tier| format!("Tier {tier}"));
        let alarms = review
            .alarms()
            .map(|alarm| format!("{} {}: {}", alarm.category, alarm.severity, alarm.reason));
        let count = crate::text::count(review.alarms().count(), "alarm");
        std::iter::once(format!("{} at {tier}, with {count}", review.label())).chain(alarms)
    });
    lines.collect()
}
