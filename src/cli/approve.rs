use anyhow::Result;

use super::desk::{Case, Desk, Signing};
use super::{Exit, output, refuse};
use crate::approval::{Decision, Endorsement, Outcome, Proposal, Role, Seating, Statement, all_seats};
use crate::crypto::Digest;
use crate::record::History;
use crate::registry::Snapshots;
use crate::rules::Tier;
use crate::text::listed;

/// Show a pull request's recorded review, sign it, and submit the approval
#[derive(clap::Args)]
#[command(after_help = "Examples:
  countersign approve 42
  countersign approve 42 43 --reason \"Outbound mail is filtered at the gateway\" --yes

Run it in a clone of the registry, with GH_TOKEN set or `gh` logged in.")]
pub(super) struct Approve {
    #[arg(required = true, value_name = "PR", value_parser = pull_number)]
    pulls: Vec<u64>,
    #[command(flatten)]
    signing: Signing,
    /// Sign for a higher tier than the review's
    #[arg(long)]
    tier: Option<Tier>,
    /// appsec or model_risk [default: the one whose turn it is]
    #[arg(long)]
    role: Option<Role>,
    /// Print the statement and stop, to sign it with ssh-keygen yourself
    #[arg(long)]
    print: bool,
}

/// Request changes to a pull request, with a signed reason
#[derive(clap::Args)]
#[command(after_help = "Example:\n  countersign reject 42 --reason \"The refund tool needs a confirmation\"")]
pub(super) struct Reject {
    #[arg(value_name = "PR", value_parser = pull_number)]
    pull: u64,
    #[command(flatten)]
    signing: Signing,
}

/// `42`, `#42`, or the pull request's address.
pub(super) fn pull_number(text: &str) -> Result<u64, &'static str> {
    let number = text.split_once("/pull/").map_or(text, |(_, rest)| rest.split(['/', '#']).next().unwrap_or(rest));
    number.trim_start_matches('#').parse().map_err(|_| "expected a pull request's number")
}

impl Approve {
    pub async fn run(self) -> Result<Exit> {
        let mut desk = Desk::open().await?;
        let (mut exit, mut submitted) = (Exit::Fine, Vec::new());
        for &number in &self.pulls {
            match self.approve(&mut desk, number).await {
                Ok(statement) => submitted.extend(statement.map(|id| (number, id))),
                Err(error) => exit = exit.max(output::explain(&error)),
            }
        }
        desk.wait_for_record(|history| submitted.iter().all(|(number, id)| fate(history, *number, *id).is_some()))
            .await?;
        for (number, id) in submitted {
            match fate(&desk.history, number, id) {
                Some(Ok(())) => output::say(format!("Pull request {number}: signed, and recorded in the log."))?,
                Some(Err(ground)) => {
                    exit = exit.max(output::explain(
                        &super::Refusal(format!("pull request {number}: the approval does not count: {ground}")).into(),
                    ))
                }
                None => output::say(format!(
                    "Pull request {number}: signed and submitted. The check will show when the service has recorded it."
                ))?,
            }
        }
        Ok(exit)
    }

    /// The id of the statement, if one was submitted.
    async fn approve(&self, desk: &mut Desk, number: u64) -> Result<Option<Digest>> {
        let case = desk.case(number).await?;
        if !self.print {
            case.show()?;
        }
        let known = desk.history.pull(number).cloned().unwrap_or_default();
        let (seating, _) = known.seating(&desk.repository.name, number, &case.review, &desk.governance);
        let tier = self.tier.unwrap_or(seating.tier);
        check_signable(desk, &case, &seating, tier)?;
        let role = self.role(desk, &case, &seating, tier)?;
        let is_mine =
            |approval: &&Endorsement| approval.account.id == desk.me.id && approval.signed.statement.role == role;
        let has_objected = known.objections.iter().any(|objection| objection.account.id == desk.me.id);
        if !has_objected
            && seating.counted.iter().filter(is_mine).any(|approval| approval.signed.statement.tier() >= self.tier)
        {
            return output::say(format!("Pull request {number}: you have already signed for {}.", role.title()))
                .map(|()| None);
        }
        let question = "There are alarms. Why are they acceptable?";
        let reason = self.signing.reason(case.review.outcome.has_alarms().then_some(question))?;
        let earlier = seating
            .counted
            .iter()
            .filter(|approval| role == Role::ModelRisk && approval.signed.statement.role == Role::Appsec);
        let statement =
            desk.statement(Decision::Approve, case.target(tier), &case.review.outcome.change, role, &reason)?;
        let statement = Statement { follows: earlier.map(Endorsement::id).collect(), ..statement };
        if self.print {
            return output::data(|out| write!(out, "{statement}")).map(|()| None);
        }
        let signed = desk.sign(statement, &self.signing)?;
        desk.repository.submit_review(&case.pull, "APPROVE", &signed.body(), &[]).await?;
        Ok(Some(signed.statement.id()))
    }

    fn role(&self, desk: &Desk, case: &Case, seating: &Seating, tier: Tier) -> Result<Role> {
        let (number, seats) = (case.pull.number, all_seats(&case.review.outcome, &desk.governance, tier));
        let mine: Vec<_> = seats
            .iter()
            .filter(|seat| {
                self.role.is_none_or(|role| role == seat.role)
                    && seat.teams.iter().any(|team| desk.my_teams.contains(team))
            })
            .collect();
        let signed_first = seating
            .counted
            .iter()
            .any(|approval| approval.account.id == desk.me.id && approval.signed.statement.role == Role::Appsec);
        let open_to_me =
            mine.iter().find(|seat| seating.open.contains(seat) && !(signed_first && seat.role == Role::ModelRisk));
        let Some(role) = open_to_me.or(mine.first()).map(|seat| seat.role) else {
            let teams: std::collections::BTreeSet<_> = seats.iter().flat_map(|seat| &seat.teams).collect();
            return refuse(format!(
                "pull request {number} is for members of {} to sign, and {} is not one",
                listed(teams),
                desk.me.login
            ));
        };
        if role == Role::ModelRisk && seating.open.iter().any(|seat| seat.role == Role::Appsec) && tier < Tier::Four {
            return refuse(format!("AppSec signs pull request {number} first; Model Risk then countersigns"));
        }
        Ok(role)
    }
}

fn check_signable(desk: &Desk, case: &Case, seating: &Seating, tier: Tier) -> Result<()> {
    let number = case.pull.number;
    let recomputed = Outcome::of(&Proposal::review(&*Snapshots::default().at(&desk.repo, desk.base)?, &case.files));
    match case.review.understates(tier, &recomputed) {
        _ if case.pull.user.as_ref().is_some_and(|author| author.id == desk.me.id) => {
            refuse(format!("you opened pull request {number}, so you cannot sign it"))
        }
        _ if seating.tier == Tier::Four => refuse(format!("pull request {number} is Tier 4, which nobody can approve")),
        _ if !case.review.signable => refuse(format!(
            "the review of pull request {number} is incomplete or has errors; its check says what comes next"
        )),
        _ if tier < case.review.outcome.tier() => {
            refuse(format!("pull request {number} is Tier {}; a signer may raise a tier, never lower it", seating.tier))
        }
        Some((path, higher)) => refuse(format!(
            "this program's rules put {path} in Tier {higher}, above the recorded review; sign with --tier {higher}, or wait for a new review"
        )),
        None => Ok(()),
    }
}

/// What the log says of a statement, once it says anything.
fn fate(history: &History, number: u64, id: Digest) -> Option<Result<(), String>> {
    let known = history.pull(number)?;
    let counts = known.merged || known.approvals.iter().any(|approval| approval.id() == id);
    if counts { Some(Ok(())) } else { known.denial_of(id).map(|ground| Err(ground.to_string())) }
}

impl Reject {
    pub async fn run(self) -> Result<Exit> {
        let mut desk = Desk::open().await?;
        let case = desk.case(self.pull).await?;
        case.show()?;
        let Some(role) = Role::ALL.iter().copied().find(|role| desk.fills(*role)) else {
            return refuse(format!("{} is on none of the policy's teams", desk.me.login));
        };
        let reason = self.signing.reason(Some("What must change?"))?;
        let outcome = &case.review.outcome;
        let signed = desk.sign(
            desk.statement(Decision::Reject, case.target(outcome.tier()), &outcome.change, role, &reason)?,
            &self.signing,
        )?;
        desk.repository.submit_review(&case.pull, "REQUEST_CHANGES", &signed.body(), &[]).await?;
        output::say(format!("Pull request {}: changes requested. It stays blocked until you approve.", self.pull))
            .map(|()| Exit::Fine)
    }
}
