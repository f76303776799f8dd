//! Checks the log itself, and gathers what it claims about each commit.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::LocalClone;
use super::walk::{Claim, Walk};
use crate::approval::{Snapshot, Target};
use crate::git::Mainline;
use crate::log::{Entry, Log, Tampered};
use crate::record::Event;
use crate::registry;
use crate::report::{AgentStatus, Bypass};

/// What an auditor knows from elsewhere, such as the last audit.
#[derive(Default)]
pub struct Pins<'a> {
    pub root: Option<&'a str>,
    /// A commit that the log must still hold.
    pub since: Option<&'a str>,
}

#[derive(Default, Serialize)]
pub struct Audit {
    pub repository: String,
    pub root: String,
    pub head: String,
    pub log: String,
    pub log_commits: usize,
    pub governed_commits: usize,
    pub approved_commits: usize,
    /// Whether history matches the auditor's pins, and the log can be read to its end.
    pub is_anchored: bool,
    pub failures: Vec<String>,
    pub notices: Vec<String>,
    pub bypasses: Vec<Bypass>,
    pub agents: BTreeMap<String, AgentStatus>,
    /// The registry at `head`.
    #[serde(skip)]
    pub snapshot: Snapshot,
}

/// Proves every governed commit on the default branch. `observe` sees each record that counts.
pub fn verify(
    clone: &LocalClone,
    pins: &Pins,
    now: Timestamp,
    mut observe: impl FnMut(&Entry),
) -> Result<Audit> {
    let LocalClone {
        repo,
        line,
        head,
        log_tip,
    } = clone;
    let root = registry::root_of_trust(repo, line)?
        .context("no commit on the default branch has a policy and a log key")?;
    let mut audit = Audit {
        root: line.commits()[root].to_string(),
        head: head.to_string(),
        log: log_tip.to_string(),
        ..Audit::default()
    };
    if let Some(pinned) = pins
        .root
        .filter(|pinned| repo.resolve(pinned).ok() != Some(line.commits()[root]))
    {
        audit.failures.push(format!(
            "The root of trust is {}, not {pinned}.",
            audit.root
        ));
    }

    let (mut log, mut claims, mut signed) = (Log::default(), HashMap::new(), Vec::new());
    let read = log.advance(repo, line, *log_tip, |entry, history| {
        let record = &entry.record;
        audit.repository.clone_from(&record.repository);
        match &record.event {
            Event::Merged { commit, .. } | Event::Unapproved { commit, .. } => {
                let pull = record
                    .pull_request
                    .and_then(|number| history.pull(number))
                    .cloned()
                    .unwrap_or_default();
                let cause = if let Event::Unapproved { cause, .. } = &record.event {
                    Some(cause.clone())
                } else {
                    None
                };
                claims.entry(commit.clone()).or_insert(Claim {
                    repository: record.repository.clone(),
                    number: record.pull_request,
                    pull,
                    unapproved: cause,
                });
            }
            // An outcome for a commit is checked against the keys before that commit instead.
            Event::Approved(endorsement) | Event::Committee(endorsement)
                if !matches!(endorsement.statement().target, Target::Commit(_)) =>
            {
                signed.push((entry.commit, endorsement.clone(), entry.signers.clone()));
            }
            _ => {}
        }
        observe(entry);
    });
    match read {
        Err(error) if error.is::<Tampered>() => audit
            .failures
            .push(format!("The log cannot be read to its end: {error}.")),
        read => read?,
    }
    audit.log_commits = log.length;
    check_log_commits(clone, pins, &log, &mut audit)?;
    let forged = signed
        .par_iter()
        .filter_map(|(commit, endorsement, signers)| {
            let ground = endorsement.check_signature(signers).err()?;
            Some(format!(
                "Log commit {commit} holds a forged statement in the name of {}: {ground}.",
                endorsement.account.login
            ))
        });
    audit.failures.par_extend(forged);
    let mut strays: Vec<_> = claims
        .keys()
        .filter(|commit| line.find(commit).is_none())
        .collect();
    strays.sort();
    audit.failures.extend(strays.into_iter().map(|commit| {
        format!("The log records commit {commit}, which is not on the default branch.")
    }));
    Walk::new(audit, &claims, &log.history, now).run(repo, &line.commits()[root..])
}

/// A foreign commit fails an audit once. A later audit that passes `--since` it only mentions it.
fn check_log_commits(clone: &LocalClone, pins: &Pins, log: &Log, audit: &mut Audit) -> Result<()> {
    let (chain, since) = match pins.since {
        Some(since) => (
            Mainline::of(&clone.repo, clone.log_tip)?,
            clone.repo.resolve(since).ok(),
        ),
        None => (Mainline::default(), None),
    };
    let seen_up_to = since.and_then(|since| chain.position(since));
    if let Some(since) = pins.since.filter(|_| seen_up_to.is_none()) {
        audit.failures.push(format!(
            "The log was rewound or rewritten: it does not hold commit {since}."
        ));
    }
    audit.is_anchored = audit.failures.is_empty();
    for foreign in &log.foreign {
        let was_seen = seen_up_to.is_some() && chain.find(&foreign.commit) <= seen_up_to;
        let list = if was_seen {
            &mut audit.notices
        } else {
            &mut audit.failures
        };
        list.push(format!(
            "Log commit {} does not count: {}.",
            foreign.commit, foreign.cause
        ));
    }
    Ok(())
}
