//! A record as a commit message: a sentence and trailers. Only names that cannot hold a line
//! break or a colon go into it; free text stays in the record.

use std::collections::BTreeSet;

use super::{Event, Record};
use crate::approval::{Decision, Signed};
use crate::rules::Tier;
use crate::text::count;

fn plain(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_ascii_alphanumeric() || "-_[]".contains(*c))
        .take(100)
        .collect()
}

impl Record {
    /// The people behind the event.
    pub fn people(&self) -> Vec<&str> {
        let account = match &self.event {
            Event::Approved(endorsement) | Event::Committee(endorsement) => {
                Some(&endorsement.account)
            }
            Event::Rejected(objection) => Some(&objection.account),
            Event::Withdrawn(withdrawal) => Some(&withdrawal.account),
            Event::Denied(denial) => denial.account.as_ref(),
            Event::Consulted {
                asked_by: account, ..
            }
            | Event::Unapproved {
                pushed_by: account, ..
            } => account.as_ref(),
            Event::Merged { signers, .. } => return signers.iter().map(String::as_str).collect(),
            _ => None,
        };
        account
            .map(|account| account.login.as_str())
            .into_iter()
            .collect()
    }

    pub fn signed(&self) -> Option<&Signed> {
        match &self.event {
            Event::Approved(endorsement) | Event::Committee(endorsement) => {
                Some(&endorsement.signed)
            }
            Event::Rejected(objection) => objection.signed.as_ref(),
            _ => None,
        }
    }

    /// The reason that a person gave, or that the service had.
    pub fn reason(&self) -> String {
        match &self.event {
            Event::Rejected(objection) => objection.reason.clone(),
            Event::Denied(denial) => denial.ground.to_string(),
            Event::Unapproved { cause, .. } => cause.clone(),
            Event::NeedsReview { reasons } => {
                let distinct: BTreeSet<_> =
                    reasons.values().flatten().map(String::as_str).collect();
                distinct.into_iter().collect::<Vec<_>>().join(" ")
            }
            Event::Consulted { attempt, .. } => attempt
                .stopped
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
            _ => self
                .signed()
                .map(|signed| signed.statement().reason.clone())
                .unwrap_or_default(),
        }
    }

    pub fn sentence(&self) -> String {
        let what = match self.agents.as_slice() {
            [] => "the registry's settings".to_owned(),
            [one] => plain(one),
            [one, other] => format!("{} and {}", plain(one), plain(other)),
            [one, others @ ..] => format!("{} and {} others", plain(one), others.len()),
        };
        let people: Vec<_> = self.people().into_iter().map(plain).collect();
        let who = if people.is_empty() {
            "A deleted account".into()
        } else {
            people.join(" and ")
        };
        let tier = self
            .tier
            .map(|tier| format!(" at Tier {tier}"))
            .unwrap_or_default();
        let sentence = match &self.event {
            Event::Opened {} => "Countersign opens the decision log".into(),
            Event::Consulted { attempt, .. } if attempt.stopped.is_some() => {
                format!("The models do not finish reviewing {what}")
            }
            Event::Consulted { .. } => format!("The models give their opinions of {what}"),
            Event::Reviewed(reviewed) if !reviewed.signable => {
                format!("Countersign reviews {what}, which cannot be signed yet")
            }
            Event::Reviewed(reviewed) => format!(
                "Countersign reviews {what}{tier} with {}",
                count(
                    reviewed.outcome.agents.iter().map(|a| a.alarms.len()).sum(),
                    "alarm"
                )
            ),
            Event::Approved(approval) if approval.statement().tier() == Some(Tier::Four) => {
                format!("{who} raises {what} to Tier 4")
            }
            Event::Approved(approval) => {
                format!(
                    "{who} approves {what}{tier} for {}",
                    approval.statement().role.title()
                )
            }
            Event::Rejected(_) => format!("{who} requests changes to {what}"),
            Event::Withdrawn(withdrawal) if withdrawal.statement.is_some() => {
                format!("{who}'s approval of {what} is withdrawn")
            }
            Event::Withdrawn(_) => format!("{who}'s objection to {what} is withdrawn"),
            Event::Denied(denial) => {
                format!(
                    "{who}'s approval of {what} does not count: {}",
                    <&str>::from(&denial.ground).replace('_', " ")
                )
            }
            Event::Referred { .. } => {
                format!("Countersign refers {what} to the committee at Tier 4")
            }
            Event::Committee(outcome) => match outcome.statement().decision {
                Decision::Exception { expires, .. } => {
                    format!("{who} grants {what} an exception until {expires}")
                }
                _ => format!("{who} refuses {what} an exception"),
            },
            Event::Merged { .. } => {
                format!("The change to {what} is merged{tier}, signed by {who}")
            }
            Event::Retired { .. } => format!("{what} is retired"),
            Event::NeedsReview { .. } => {
                format!("The rules have moved under {what}, and a review is due")
            }
            Event::Cleared {} => format!("A review of {what} is no longer due"),
            Event::Unapproved { commit, .. } => {
                format!("UNAPPROVED commit {:.12} changes {what}", plain(commit))
            }
        };
        sentence
            + &self
                .pull_request
                .map(|number| format!(" (#{number})"))
                .unwrap_or_default()
    }

    pub fn message(&self) -> String {
        let mut trailers = vec![("Event", self.kind().to_owned())];
        trailers.extend(self.agents.iter().map(|agent| ("Agent", plain(agent))));
        trailers.extend(self.tier.map(|tier| ("Tier", tier.to_string())));
        trailers.extend(
            self.pull_request
                .map(|number| ("Pull-Request", number.to_string())),
        );
        let decided = matches!(
            self.event,
            Event::Approved(_)
                | Event::Rejected(_)
                | Event::Withdrawn(_)
                | Event::Committee(_)
                | Event::Merged { .. }
        );
        let deciders = if decided {
            self.people()
        } else {
            vec!["countersign"]
        };
        trailers.extend(
            deciders
                .into_iter()
                .map(|login| ("Decided-By", plain(login))),
        );
        let trailers: String = trailers
            .into_iter()
            .map(|(name, value)| format!("{name}: {value}\n"))
            .collect();
        format!("{}\n\n{trailers}", self.sentence())
    }
}
