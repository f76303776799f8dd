use anyhow::Result;

use super::desk::Desk;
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
        let desk = Desk::open().await?;
        let open = desk.repository.open_pulls().await?;
        let mut rows: Vec<_> = open.iter().filter_map(|pull| waiting(&desk, pull)).collect();
        let unheard = desk
            .history
            .unapproved
            .iter()
            .filter(|(_, bypass)| bypass.committee.is_none() && desk.fills(Role::Committee));
        rows.extend(unheard.map(|(commit, bypass)| {
            format!(
                "Unapproved commit {commit:.12}: {}\n    countersign committee --commit {commit:.12}",
                listed(&bypass.agents)
            )
        }));
        let total = if rows.is_empty() { "Nothing".into() } else { count(rows.len(), "change") };
        rows.push(format!("{total} waiting for {}.", desk.me.login));
        output::say(rows.join("\n")).map(|()| Exit::Fine)
    }
}

fn waiting(desk: &Desk, pull: &Pull) -> Option<String> {
    let known = desk.history.pull(pull.number).filter(|known| known.objections.is_empty())?;
    let review =
        known.review.as_ref().filter(|review| review.signable && !pull.draft && pull.is_into_default_branch())?;
    let (seating, _) = known.seating(&desk.repository.name, pull.number, review, &desk.governance);
    let has_signed = seating.counted.iter().any(|approval| approval.account.id == desk.me.id);
    let is_heard = known
        .committee
        .as_ref()
        .is_some_and(|outcome| outcome.signed.statement.change == review.outcome.change.digest());
    let (role, command) = match seating.tier {
        crate::rules::Tier::Four => {
            (desk.fills(Role::Committee) && !is_heard).then_some((Role::Committee, "committee"))?
        }
        _ => seating
            .next()
            .find(|seat| !has_signed && seat.teams.iter().any(|team| desk.my_teams.contains(team)))
            .map(|seat| (seat.role, "approve"))?,
    };
    let author = pull.user.as_ref().filter(|author| author.id != desk.me.id)?;
    let alarms = count(review.outcome.agents.iter().map(|agent| agent.alarms.len()).sum(), "alarm");
    let names = review.outcome.names();
    let what = if names.is_empty() { "the registry's settings".into() } else { listed(names) };
    let (number, title) = (pull.number, line(&shorten(&pull.title, 80)));
    Some(format!(
        "#{number} Tier {}, {alarms}, for {}: {}\n    \"{title}\" by {}\n    countersign {command} {number}",
        seating.tier,
        role.title(),
        shorten(&what, 100),
        author.login
    ))
}
