//! `countersign approve`.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::approver::Approver;
use super::case::Case;
use super::overrule::overruling;
use super::signing::Signing;
use super::{Exit, Refusal, output, refuse};
use crate::approval::{
    Approvals, Decision, Endorsement, Requirement, Role, Statement, requirements,
};
use crate::crypto::Digest;
use crate::record::History;
use crate::rules::Tier;
use crate::standing::check_before_signing;
use crate::text::listed;

/// Show a pull request's recorded review, sign it, and submit the approval
#[derive(clap::Args)]
#[command(after_help = "Examples:
  countersign approve 42
  countersign approve 42 43 --reason \"Outbound mail is filtered at the gateway\" --yes
  countersign approve 42 --lower loan-adviser --reason \"It no longer advises on credit\"
  countersign approve 42 --overrule jsmith --reason \"The confirmation was added, and Jo is on leave\"

Run it in a clone of the registry, with GH_TOKEN set or `gh` logged in.")]
pub(super) struct Approve {
    #[arg(required = true, value_name = "PR", value_parser = pull_number)]
    pulls: Vec<u64>,
    #[command(flatten)]
    signing: Signing,
    /// Sign for a higher tier than the review's
    #[arg(long)]
    tier: Option<Tier>,
    /// Drop a signer's raise from this agent; each of its signers must say so
    #[arg(long, value_name = "NAME")]
    lower: Vec<String>,
    /// End this colleague's request for changes; you must be in their role
    #[arg(long, value_name = "LOGIN")]
    overrule: Vec<String>,
    /// appsec or model_risk [default: the one whose turn it is]
    #[arg(long)]
    role: Option<Role>,
    /// Print the statement and stop, to sign it with ssh-keygen yourself
    #[arg(long)]
    print: bool,
}

/// `42`, `#42`, or the pull request's address.
pub(super) fn pull_number(text: &str) -> Result<u64, &'static str> {
    let number = match text.split_once("/pull/") {
        Some((_, rest)) => rest.split(['/', '#']).next().unwrap_or(rest),
        None => text,
    };
    number
        .trim_start_matches('#')
        .parse()
        .map_err(|_| "expected a pull request's number")
}

impl Approve {
    /// Signs each pull request, and waits to hear whether the signatures count.
    pub(super) async fn run(self) -> Result<Exit> {
        let mut approver = Approver::open().await?;
        let (mut exit, mut submitted) = (Exit::Fine, Vec::new());
        for &number in &self.pulls {
            match self.approve(&mut approver, number).await {
                Ok(statement) => submitted.extend(statement.map(|id| (number, id))),
                Err(error) => exit = exit.max(output::explain(&error)),
            }
        }
        let all_are_known = |history: &History| {
            submitted
                .iter()
                .all(|(number, id)| fate(history, *number, *id).is_some())
        };
        approver
            .wait_for_record(|registry| all_are_known(&registry.history))
            .await?;
        for (number, id) in submitted {
            match fate(&approver.registry().history, number, id) {
                Some(Ok(())) => output::say(format!(
                    "Pull request {number}: signed, and recorded in the log."
                ))?,
                Some(Err(reason)) => {
                    let refusal = Refusal(format!(
                        "pull request {number}: the approval does not count: {reason}"
                    ));
                    exit = exit.max(output::explain(&refusal.into()));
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
        let approvals = approver.approvals(number, &case.review);
        let tier = self.tier_to_sign(approver, &case, &approvals)?;
        if let Some(distrust) = approver.registry().distrust(Timestamp::now(), &case.files) {
            return refuse(format!(
                "{} changed without approval, and pull request {number} cannot merge while that stands; its check names the ways out",
                listed(&distrust.paths)
            ));
        }
        let objections = approver.holds(number, &case.review).objections;
        let (overrules, role) = match overruling(approver, &objections, &self.overrule)? {
            Some((overrules, role)) => (overrules, role),
            None => (Vec::new(), self.role(approver, &case, &approvals, tier)?),
        };
        if role == Role::ModelRisk
            && !overrules.is_empty()
            && approvals.next().any(|open| open.role == Role::Appsec)
        {
            return refuse(format!(
                "AppSec signs pull request {number} first; Model Risk then countersigns"
            ));
        }
        let ends_objection = !overrules.is_empty()
            || objections
                .iter()
                .any(|objection| objection.account.id == approver.me.id);
        let says_as_much = |approval: &Endorsement| {
            let signed = approval.statement();
            approval.account.id == approver.me.id
                && signed.role == role
                && signed.tier() >= self.tier
                && self.lower.iter().all(|name| signed.lowers.contains(name))
        };
        if !ends_objection && approvals.counted.iter().any(says_as_much) {
            output::say(format!(
                "Pull request {number}: you have already signed for {}.",
                role.title()
            ))?;
            return Ok(None);
        }
        let reason = self.signing.reason(self.question(&case))?;
        let mut statement = Statement {
            lowers: self.lower.clone(),
            overrules,
            ..approver.statement(Decision::Approve, case.at(tier), role, &reason)?
        };
        if role == Role::ModelRisk {
            let appsec = approvals
                .counted
                .iter()
                .filter(|approval| approval.statement().role == Role::Appsec);
            statement.follows = appsec.map(Endorsement::id).collect();
        }
        if self.print {
            approver.check_statement(&statement)?;
            output::data(|out| write!(out, "{statement}"))?;
            return Ok(None);
        }
        let signed = approver.sign(statement, &self.signing)?;
        approver
            .repository
            .submit_review(&case.pull, "APPROVE", &signed.body(), &[])
            .await?;
        Ok(Some(signed.id()))
    }

    /// What to ask, if this takes a reason.
    fn question(&self, case: &Case) -> Option<&'static str> {
        if !self.overrule.is_empty() {
            return Some("Why may the objection be set aside?");
        }
        if !self.lower.is_empty() {
            return Some("Why may the tier fall?");
        }
        case.review
            .outcome
            .has_alarms()
            .then_some("There are alarms. Why are they acceptable?")
    }

    /// The tier for the statement, unless the gate would refuse it.
    fn tier_to_sign(
        &self,
        approver: &Approver,
        case: &Case,
        approvals: &Approvals,
    ) -> Result<Tier> {
        let (number, outcome) = (case.pull.number, &case.review.outcome);
        if case
            .pull
            .user
            .as_ref()
            .is_some_and(|author| author.id == approver.me.id)
        {
            return refuse(format!(
                "you opened pull request {number}, so you cannot sign it"
            ));
        }
        for name in &self.lower {
            let is_raised = outcome
                .agent(name)
                .is_some_and(|agent| agent.tier_if_lowered.is_some());
            if !is_raised
                && !approvals.raises.contains_key(name)
                && !approvals.lowered.contains(name)
            {
                return refuse(format!(
                    "--lower: no signer has raised an agent called `{name}` in pull request {number}"
                ));
            }
        }
        let all_is_tier_four =
            approvals.needs.values().all(|tier| *tier == Tier::Four) && self.lower.is_empty();
        let (Some(least), false) = (outcome.tier_to_sign(&self.lower), all_is_tier_four) else {
            return refuse(format!(
                "pull request {number} is Tier 4, which nobody can approve"
            ));
        };
        if !case.review.signable {
            return refuse(format!(
                "the review of pull request {number} is incomplete or has errors; its check says what comes next"
            ));
        }
        // Someone who follows a raise of the whole change signs for that tier too.
        let is_all_raised =
            approvals.needs.values().all(|tier| *tier == approvals.tier) && self.lower.is_empty();
        let tier = self
            .tier
            .unwrap_or(if is_all_raised { approvals.tier } else { least });
        if tier < least {
            return refuse(format!(
                "pull request {number} is Tier {least}; a signer may raise a tier, never lower it"
            ));
        }
        if tier == Tier::Four && outcome.tier() == Tier::Four {
            return refuse(format!("pull request {number} is Tier 4 already"));
        }
        let profiles = approver.state.profiles(&approver.repo)?;
        let raised = (tier > least).then_some(tier);
        match check_before_signing(
            approver.registry(),
            &profiles,
            &approver.governance,
            &case.files,
            &case.review,
            raised,
        ) {
            Ok(()) => Ok(tier),
            Err(cause) => refuse(format!(
                "the recorded review of pull request {number} says less than this program finds: {cause}. Wait for a new review"
            )),
        }
    }

    /// The signatures that the change needs once this statement is added.
    fn requirements(
        &self,
        approver: &Approver,
        case: &Case,
        approvals: &Approvals,
        tier: Tier,
    ) -> Vec<Requirement> {
        let outcome = &case.review.outcome;
        let is_raise = Some(tier) > outcome.tier_to_sign(&self.lower);
        let mut needs = outcome.needs_lowering(&self.lower);
        for (path, needed) in &mut needs {
            if *needed < Tier::Four {
                let raised = approvals
                    .needs
                    .get(path)
                    .copied()
                    .max(is_raise.then_some(tier));
                *needed = raised.unwrap_or(*needed).max(*needed).min(Tier::Three);
            }
        }
        requirements(&needs, &approver.governance)
    }

    fn role(
        &self,
        approver: &Approver,
        case: &Case,
        approvals: &Approvals,
        tier: Tier,
    ) -> Result<Role> {
        let (number, me) = (case.pull.number, &approver.me);
        let needed = self.requirements(approver, case, approvals, tier);
        // An approval that lowers nothing is no part of a lowering.
        let is_open = |requirement: &Requirement| {
            let agrees = |approval: &&Endorsement| {
                self.lower
                    .iter()
                    .all(|name| approval.statement().lowers.contains(name))
            };
            !approvals
                .counted
                .iter()
                .filter(agrees)
                .any(|approval| requirement.is_met_by(approval))
        };
        let is_mine = |requirement: &&Requirement| {
            self.role.is_none_or(|role| role == requirement.role)
                && requirement
                    .teams
                    .iter()
                    .any(|team| approver.my_teams.contains(team))
        };
        let mine: Vec<_> = needed.iter().filter(is_mine).collect();
        let signed_first = approvals.counted.iter().any(|approval| {
            approval.account.id == me.id && approval.statement().role == Role::Appsec
        });
        let open_to_me = mine.iter().find(|requirement| {
            is_open(requirement) && !(signed_first && requirement.role == Role::ModelRisk)
        });
        let Some(role) = open_to_me
            .or(mine.first())
            .map(|requirement| requirement.role)
        else {
            let teams: BTreeSet<_> = needed
                .iter()
                .flat_map(|requirement| &requirement.teams)
                .collect();
            return refuse(format!(
                "pull request {number} is for members of {} to sign, and {} is not one",
                listed(teams),
                me.login
            ));
        };
        let appsec_is_due = needed
            .iter()
            .any(|requirement| requirement.role == Role::Appsec && is_open(requirement));
        if role == Role::ModelRisk && appsec_is_due && tier < Tier::Four {
            let how = if self.lower.is_empty() {
                ""
            } else {
                ", with the same --lower"
            };
            return refuse(format!(
                "AppSec signs pull request {number} first{how}; Model Risk then countersigns"
            ));
        }
        Ok(role)
    }
}

/// What the log says of a statement, once it says anything.
fn fate(history: &History, number: u64, id: Digest) -> Option<Result<(), String>> {
    if history.is_merged(number) {
        return Some(Ok(()));
    }
    let known = history.pull(number)?;
    if known.approvals.iter().any(|approval| approval.id() == id) {
        return Some(Ok(()));
    }
    known.denial_of(id).map(|reason| Err(reason.to_string()))
}
