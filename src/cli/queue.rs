use anyhow::Result;

use super::approver::Approver;
use super::{Exit, output};
use crate::approval::Role;
use crate::github::Pull;
use crate::report::escape::line;
use crate::text::{count, listed, shorten};

/// List what waits for my signature
#[derive(clap::Args)]
#[command(after_help = "Run it in a clone of the registry, with GH_TOKEN set or `gh` logged in.")]
pub(super) struct Queue;

impl Queue {
    pub async fn run(self) -> Result<Exit> {
        let approver = Approver::open().await?;
        let open = approver.repository.open_pulls().await?;
        let mut rows: Vec<_> = open
            .iter()
            .filter_map(|pull| waiting(&approver, pull))
            .collect();
        let unheard = approver
            .registry()
            .bypasses
            .iter()
            .filter(|bypass| !bypass.has_ruling() && approver.fills(Role::Committee));
        rows.extend(unheard.map(|bypass| { let commit = &bypass.commit;
            format!(
                "Unapproved commit {commit:.12}: {}\n    countersign committee --commit {commit:.12}",
                listed(&bypass.agents)
            )
        }));
        let total = if rows.is_empty() {
            "Nothing".into()
        } else {
            count(rows.len(), "change")
        };
        rows.push(format!("{total} waiting for {}.", approver.me.login));
        output::say(rows.join("\n")).map(|()| Exit::Fine)
    }
}

fn waiting(approver: &Approver, pull: &Pull) -> Option<String> {
    let known = approver
        .registry()
        .history
        .pull(pull.number)
        .filter(|known| known.objections.is_empty())?;
    let review = known
        .review
        .as_ref()
        .filter(|review| review.signable && !pull.draft && pull.is_into_default_branch())?;
    let approvals = approver.approvals(pull.number, review);
    let has_signed = approvals
        .counted
        .iter()
        .any(|approval| approval.account.id == approver.me.id);
    let is_heard = known
        .committee
        .as_ref()
        .is_some_and(|outcome| outcome.statement().change == review.outcome.change.digest());
    let (role, command) = match approvals.tier {
        crate::rules::Tier::Four => (approver.fills(Role::Committee) && !is_heard)
            .then_some((Role::Committee, "committee"))?,
        _ => approvals
            .next()
            .find(|requirement| {
                !has_signed
                    && requirement
                        .teams
                        .iter()
                        .any(|team| approver.my_teams.contains(team))
            })
            .map(|requirement| (requirement.role, "approve"))?,
    };
    let author = pull
        .user
        .as_ref()
        .filter(|author| author.id != approver.me.id)?;
    let alarms = count(
        review
            .outcome
            .agents
            .iter()
            .map(|agent| agent.alarms.len())
            .sum(),
        "alarm",
    );
    let names = review.outcome.names();
    let what = if names.is_empty() {
        "the registry's settings".into()
    } else {
        listed(names)
    };
    let (number, title) = (pull.number, line(&shorten(&pull.title, 80)));
    Some(format!(
        "#{number} Tier {}, {alarms}, for {}: {}\n    \"{title}\" by {}\n    countersign {command} {number}",
        approvals.tier,
        role.title(),
        shorten(&what, 100),
        author.login
    ))
}
