use anyhow::Result;

use super::approver::{Approver, Case, Signing};
use super::{Exit, output, refuse};
use crate::approval::{
    Approvals, Decision, Endorsement, Outcome, Proposal, Role, Statement, requirements,
};
use crate::crypto::Digest;
use crate::record::History;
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
#[command(
    after_help = "Example:\n  countersign reject 42 --reason \"The refund tool needs a confirmation\""
)]
pub(super) struct Reject {
    #[arg(value_name = "PR", value_parser = pull_number)]
    pull: u64,
    #[command(flatten)]
    signing: Signing,
}

/// `42`, `#42`, or the pull request's address.
pub(super) fn pull_number(text: &str) -> Result<u64, &'static str> {
    let number = text.split_once("/pull/").map_or(text, |(_, rest)| {
        rest.split(['/', '#']).next().unwrap_or(rest)
    });
    number
        .trim_start_matches('#')
        .parse()
        .map_err(|_| "expected a pull request's number")
}

impl Approve {
    pub async fn run(self) -> Result<Exit> {
        let mut approver = Approver::open().await?;
        let (mut exit, mut submitted) = (Exit::Fine, Vec::new());
        for &number in &self.pulls {
            match self.approve(&mut approver, number).await {
                Ok(statement) => submitted.extend(statement.map(|id| (number, id))),
                Err(error) => exit = exit.max(output::explain(&error)),
            }
        }
        approver
            .wait_for_record(|registry| {
                submitted
                    .iter()
                    .all(|(number, id)| fate(&registry.history, *number, *id).is_some())
            })
            .await?;
        for (number, id) in submitted {
            match fate(&approver.registry().history, number, id) {
                Some(Ok(())) => output::say(format!(
                    "Pull request {number}: signed, and recorded in the log."
                ))?,
                Some(Err(ground)) => {
                    exit = exit.max(output::explain(
                        &super::Refusal(format!(
                            "pull request {number}: the approval does not count: {ground}"
                        ))
                        .into(),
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
    async fn approve(&self, approver: &mut Approver, number: u64) -> Result<Option<Digest>> {
        let case = approver.case(number).await?;
        if !self.print {
            case.show()?;
        }
        let known = approver
            .registry()
            .history
            .pull(number)
            .cloned()
            .unwrap_or_default();
        let (valid, _) = known.valid_approvals(
            &approver.repository.name,
            number,
            &case.review.outcome,
            &approver.governance,
        );
        let approvals = Approvals::new(&case.review.outcome, &approver.governance, valid);
        let tier = self.tier.unwrap_or(approvals.tier);
        check_signable(approver, &case, &approvals, tier)?;
        let role = self.role(approver, &case, &approvals, tier)?;
        let is_mine = |approval: &&Endorsement| {
            approval.account.id == approver.me.id && approval.statement().role == role
        };
        let has_objected = known
            .objections
            .iter()
            .any(|objection| objection.account.id == approver.me.id);
        if !has_objected
            && approvals
                .counted
                .iter()
                .filter(is_mine)
                .any(|approval| approval.statement().tier() >= self.tier)
        {
            return output::say(format!(
                "Pull request {number}: you have already signed for {}.",
                role.title()
            ))
            .map(|()| None);
        }
        let question = "There are alarms. Why are they acceptable?";
        let reason = self
            .signing
            .reason(case.review.outcome.has_alarms().then_some(question))?;
        let earlier = approvals.counted.iter().filter(|approval| {
            role == Role::ModelRisk && approval.statement().role == Role::Appsec
        });
        let statement = approver.statement(
            Decision::Approve,
            case.target(tier),
            &case.review.outcome.change,
            role,
            &reason,
        )?;
        let statement = Statement {
            follows: earlier.map(Endorsement::id).collect(),
            ..statement
        };
        if self.print {
            return output::data(|out| write!(out, "{statement}")).map(|()| None);
        }
        let signed = approver.sign(statement, &self.signing)?;
        approver
            .repository
            .submit_review(&case.pull, "APPROVE", &signed.body(), &[])
            .await?;
        Ok(Some(signed.id()))
    }

    fn role(
        &self,
        approver: &Approver,
        case: &Case,
        approvals: &Approvals,
        tier: Tier,
    ) -> Result<Role> {
        let (number, needed) = (
            case.pull.number,
            requirements(&case.review.outcome, &approver.governance, tier),
        );
        let mine: Vec<_> = needed
            .iter()
            .filter(|requirement| {
                self.role.is_none_or(|role| role == requirement.role)
                    && requirement
                        .teams
                        .iter()
                        .any(|team| approver.my_teams.contains(team))
            })
            .collect();
        let signed_first = approvals.counted.iter().any(|approval| {
            approval.account.id == approver.me.id && approval.statement().role == Role::Appsec
        });
        let open_to_me = mine.iter().find(|requirement| {
            approvals.open.contains(requirement)
                && !(signed_first && requirement.role == Role::ModelRisk)
        });
        let Some(role) = open_to_me
            .or(mine.first())
            .map(|requirement| requirement.role)
        else {
            let teams: std::collections::BTreeSet<_> = needed
                .iter()
                .flat_map(|requirement| &requirement.teams)
                .collect();
            return refuse(format!(
                "pull request {number} is for members of {} to sign, and {} is not one",
                listed(teams),
                approver.me.login
            ));
        };
        if role == Role::ModelRisk
            && approvals
                .open
                .iter()
                .any(|requirement| requirement.role == Role::Appsec)
            && tier < Tier::Four
        {
            return refuse(format!(
                "AppSec signs pull request {number} first; Model Risk then countersigns"
            ));
        }
        Ok(role)
    }
}

fn check_signable(
    approver: &Approver,
    case: &Case,
    approvals: &Approvals,
    tier: Tier,
) -> Result<()> {
    let number = case.pull.number;
    let recomputed = Outcome::of(&Proposal::review(
        &crate::registry::snapshot_at(&approver.repo, approver.state.head())?,
        &case.files,
    ));
    match case.review.outcome.understates(tier, &recomputed) {
        _ if case
            .pull
            .user
            .as_ref()
            .is_some_and(|author| author.id == approver.me.id) =>
        {
            refuse(format!(
                "you opened pull request {number}, so you cannot sign it"
            ))
        }
        _ if approvals.tier == Tier::Four => refuse(format!(
            "pull request {number} is Tier 4, which nobody can approve"
        )),
        _ if !case.review.signable => refuse(format!(
            "the review of pull request {number} is incomplete or has errors; its check says what comes next"
        )),
        _ if tier < case.review.outcome.tier() => refuse(format!(
            "pull request {number} is Tier {}; a signer may raise a tier, never lower it",
            approvals.tier
        )),
        Some((path, higher)) => refuse(format!(
            "this program's rules put {path} in Tier {higher}, above the recorded review; sign with --tier {higher}, or wait for a new review"
        )),
        None => Ok(()),
    }
}

/// What the log says of a statement, once it says anything.
fn fate(history: &History, number: u64, id: Digest) -> Option<Result<(), String>> {
    if history.is_merged(number) {
        return Some(Ok(()));
    }
    let known = history.pull(number)?;
    let counts = known.approvals.iter().any(|approval| approval.id() == id);
    if counts {
        Some(Ok(()))
    } else {
        known.denial_of(id).map(|ground| Err(ground.to_string()))
    }
}

impl Reject {
    pub async fn run(self) -> Result<Exit> {
        let mut approver = Approver::open().await?;
        let case = approver.case(self.pull).await?;
        case.show()?;
        let Some(role) = Role::ALL.iter().copied().find(|role| approver.fills(*role)) else {
            return refuse(format!(
                "{} is on none of the policy's teams",
                approver.me.login
            ));
        };
        let reason = self.signing.reason(Some("What must change?"))?;
        let outcome = &case.review.outcome;
        let signed = approver.sign(
            approver.statement(
                Decision::Reject,
                case.target(outcome.tier()),
                &outcome.change,
                role,
                &reason,
            )?,
            &self.signing,
        )?;
        approver
            .repository
            .submit_review(&case.pull, "REQUEST_CHANGES", &signed.body(), &[])
            .await?;
        output::say(format!(
            "Pull request {}: changes requested. It stays blocked until you approve.",
            self.pull
        ))
        .map(|()| Exit::Fine)
    }
}
