//! Where a pull request stands, and who must do what next.

use super::Report;
use super::escape::{code, prose};
use super::markdown::{self, Blocks};
use super::notes;
use crate::approval::{
    Decision, Endorsement, GateState, Models, Outcome, Proposal, Requirement, Role, Tally,
};
use crate::review::AgentReview;
use crate::rules::Tier;
use crate::text::{count, listed};

/// All that the check and the comment show.
pub struct PullView<'a> {
    pub number: u64,
    pub proposal: &'a Proposal,
    pub outcome: &'a Outcome,
    pub tally: &'a Tally,
    pub state: &'a GateState,
    /// Ways in which GitHub is not enforcing the gate.
    pub unenforced: &'a [String],
    /// The address of the evidence pack, once the log holds it.
    pub pack_url: Option<String>,
}

impl PullView<'_> {
    /// One line, made only of our own words.
    pub fn headline(&self) -> String {
        let only_removes = self.tally.approvals.tier == Tier::One
            && self
                .outcome
                .change
                .0
                .iter()
                .all(|changed| changed.new.is_none());
        let tier = if only_removes {
            "Removal".into()
        } else {
            format!("Tier {}", self.tally.approvals.tier)
        };
        match self.state {
            GateState::NothingGoverned => "No governed file changes".into(),
            GateState::Approved => format!("{tier}: approved, and ready to merge"),
            GateState::SharedHead(_) => "Blocked: several pull requests share this commit".into(),
            GateState::Faulty if self.proposal.reviews().any(AgentReview::holds_secret) => {
                "Blocked: a profile holds a secret".into()
            }
            GateState::Faulty => "Blocked: the change has errors".into(),
            GateState::TierFour => "Tier 4: cannot merge".into(),
            GateState::Unowned => format!("{tier}: no team answers for a changed path"),
            GateState::Draft => format!("{tier} by the rules: waiting until the draft is ready"),
            GateState::Models(Models::Running) => {
                format!("{tier} by the rules: the models are reviewing")
            }
            GateState::Models(Models::NotAsked) => {
                format!("{tier} by the rules: an approver must ask for the models")
            }
            GateState::Models(_) => format!("{tier} so far: the models' review is incomplete"),
            GateState::UnknownPushers => {
                format!("{tier}: blocked, because GitHub does not say who pushed")
            }
            GateState::Objected => format!("{tier}: changes requested"),
            GateState::Behind => "Update the branch".into(),
            GateState::AwaitingSignatures => {
                let mut roles: Vec<_> = self
                    .tally
                    .approvals
                    .open
                    .iter()
                    .map(|requirement| requirement.role.title())
                    .collect();
                roles.dedup();
                format!("{tier}: waiting for {}", roles.join(", then "))
            }
        }
    }

    pub(super) fn next_step(&self) -> String {
        let number = self.number;
        let step = match self.state {
            GateState::NothingGoverned => return "This pull request touches no profile, policy, key, rule or CODEOWNERS file.".into(),
            GateState::Approved => "merge it. The signatures are in the decision log.".into(),
            GateState::SharedHead(numbers) => format!("close all but one of pull requests {}, or push a new commit to this one. GitHub gives them a single check.", listed(numbers)),
            GateState::Faulty => "the author mends what is listed below, and pushes again.".into(),
            GateState::TierFour if self.tally.committee.last().is_some_and(|outcome| outcome.statement().decision != Decision::Reject) => {
                "an administrator merges by bypassing the ruleset, under the committee's exception. The check stays red.".into()
            }
            GateState::TierFour => { let pack = self.pack_url.as_ref().map_or("An evidence pack".into(), |url| format!("The [evidence pack]({url})"));
                format!("the author changes the agent so that its tier falls. Nobody can approve Tier 4. {pack} goes to the review committee, whose members record an outcome with `countersign committee {number}`.")
            }
            GateState::Unowned => {
                let unowned = self.tally.approvals.open.iter().filter(|requirement| requirement.teams.is_empty());
                let gaps = listed(unowned.map(|requirement| format!("{} for {}", requirement.role.title(), paths(requirement))));
                format!("in a separate pull request, give CODEOWNERS a team that the policy lists as {gaps}.")
            }
            GateState::Draft => "the author marks it ready for review, which brings in the models and the approvers.".into(),
            GateState::Models(Models::Running) => "nothing yet. The rules' findings are below, and the models' will follow.".into(),
            GateState::Models(Models::WillRetry) => "nothing yet. The service tries again by itself; **Ask the models** on the check tries now.".into(),
            GateState::Models(Models::NotAsked) => "the author has no write access, so an approver presses **Ask the models** on the check.".into(),
            GateState::Models(Models::NotConfigured) => "the operator adds `models` to the service's configuration, since the policy requires them.".into(),
            GateState::Models(_) => "once the cause below is mended, anyone with write access presses **Re-run** on the check.".into(),
            GateState::UnknownPushers => "someone who will not sign pushes this change to a branch of the registry itself, and opens it from there.".into(),
            GateState::Objected => "the author answers the request for changes. It stands until the same person approves, or it is dismissed.".into(),
            GateState::Behind => "the author presses **Update branch**. Signatures stay valid if the change and its review stay the same.".into(),
            GateState::AwaitingSignatures => return self.signing_step(),
        };
        format!("**Next:** {step}")
    }

    fn signing_step(&self) -> String {
        let requirements: Vec<_> = self.tally.approvals.next().collect();
        let who = requirements.iter().map(|requirement| {
            let teams = requirement
                .teams
                .iter()
                .map(|team| code(&team.to_string()))
                .collect::<Vec<_>>()
                .join(" or ");
            if requirements.len() > 1 {
                format!("a member of {teams} (for {})", paths(requirement))
            } else {
                format!("a member of {teams}")
            }
        });
        let reason = if self.outcome.has_alarms() {
            " --reason \"why the alarms are acceptable\""
        } else {
            ""
        };
        let command = format!("```sh\ncountersign approve {}{reason}\n```", self.number);
        format!(
            "**Next:** {} signs, in a clone of this repository:\n{command}",
            who.take(10).collect::<Vec<_>>().join(", and ")
        )
    }

    /// The tier, why, the next step, and the signatures so far.
    pub(super) fn opening(&self) -> Blocks {
        let mut blocks = Blocks::default();
        if !self.unenforced.is_empty() {
            blocks.push(format!(
                "> [!WARNING]\n> GitHub is not enforcing this gate. {} Run `countersign doctor`.",
                prose(&self.unenforced.join(" "))
            ));
        }
        let reviews = self.by_weight();
        reviews
            .iter()
            .take(3)
            .for_each(|review| blocks.push(markdown::why(review)));
        blocks.push(if reviews.len() > 3 {
            format!(
                "The change affects {}, listed below.",
                count(reviews.len(), "agent")
            )
        } else {
            String::new()
        });
        let earlier =
            |review: &&&AgentReview| review.difference.as_ref().and_then(|d| d.previous_tier);
        if reviews
            .iter()
            .any(|review| earlier(&review) >= Some(Tier::Three))
            && reviews
                .iter()
                .all(|review| review.tier.highest < Some(Tier::Three))
            && self.outcome.tier() == Tier::Three
        {
            blocks.push("An edit needs the signatures of the higher of the old and the new tier.");
        }
        let settings = self
            .outcome
            .change
            .0
            .iter()
            .filter(|changed| !crate::approval::is_profile(&changed.path));
        if settings.clone().next().is_some() {
            let files = listed(settings.take(8).map(|changed| code(&changed.path)));
            let calm = if self.proposal.tier_changes.is_empty() && self.proposal.is_sound() {
                " It moves no registered agent's tier."
            } else {
                ""
            };
            blocks.push(format!(
                "It changes how the registry is governed ({files}), which takes AppSec and then Model Risk.{calm}"
            ));
        }
        blocks.push(self.next_step());
        blocks.list("Signatures", self.signatures(), 15);
        blocks
    }

    fn signatures(&self) -> Vec<String> {
        let tally = self.tally;
        let because = |reason: &str| {
            if reason.is_empty() {
                ".".into()
            } else {
                format!(": {}", prose(reason))
            }
        };
        let signed = |approval: &Endorsement| {
            let statement = approval.statement();
            let raised = statement
                .tier()
                .filter(|tier| *tier > self.outcome.tier())
                .map(|tier| format!(", raising it to Tier {tier}"));
            let verb = match &statement.decision {
                Decision::Exception { expires, .. } => {
                    format!("granted an exception until {expires}")
                }
                _ if statement.role == Role::Committee => "refused an exception".into(),
                _ => "signed".into(),
            };
            format!(
                "{} {verb} for {}{}{}",
                code(&approval.account.login),
                statement.role.title(),
                raised.unwrap_or_default(),
                because(&statement.reason)
            )
        };
        let objections = tally.objections.iter().map(|objection| {
            format!(
                "{} requests changes{}",
                code(&objection.account.login),
                because(&objection.reason)
            )
        });
        let has_signed = |login: &str| {
            tally
                .approvals
                .counted
                .iter()
                .any(|approval| approval.account.login == login)
        };
        let denials = tally.denials.iter().rev().filter(|denial| {
            !has_signed(denial.who()) || denial.ground == crate::approval::DenialReason::SamePerson
        });
        let denials = denials.map(|denial| {
            format!(
                "The approval by {} does not count: {}.",
                code(denial.who()),
                prose(&denial.ground.to_string())
            )
        });
        let withdrawals = tally
            .withdrawals
            .iter()
            .filter(|withdrawal| !has_signed(&withdrawal.account.login));
        let withdrawals = withdrawals.map(|withdrawal| {
            format!(
                "The approval by {} was withdrawn.",
                code(&withdrawal.account.login)
            )
        });
        let mut rows: Vec<_> = tally
            .approvals
            .counted
            .iter()
            .chain(&tally.committee)
            .map(signed)
            .chain(objections)
            .chain(denials)
            .chain(withdrawals)
            .collect();
        rows.dedup();
        rows
    }

    fn by_weight(&self) -> Vec<&AgentReview> {
        let mut reviews: Vec<_> = self.proposal.reviews().collect();
        reviews.sort_by_key(|review| {
            std::cmp::Reverse((
                !review.is_sound(),
                review.tier.highest,
                review.is_proposed(),
                review.alarms().count(),
            ))
        });
        reviews
    }

    /// The findings, and the cost.
    pub(super) fn details(&self) -> Blocks {
        let report = Report {
            profiles: self.by_weight(),
            errors: &self.proposal.faults,
            tier_changes: &self.proposal.tier_changes,
        };
        let mut blocks = Blocks::default();
        markdown::registry_notes(&mut blocks, &report);
        match report.profiles.as_slice() {
            [] => return blocks,
            [only] => blocks.0.extend(markdown::agent(only, 3).0),
            several => several
                .iter()
                .take(200)
                .enumerate()
                .for_each(|(index, review)| {
                    let mut inside =
                        markdown::agent(review, if index == 0 { 3 } else { usize::MAX });
                    if index == 0 {
                        blocks.push(format!("#### {}", code(review.label())));
                        return blocks.0.append(&mut inside.0);
                    }
                    inside.0.insert(0, markdown::why(review));
                    // An agent's name holds only letters, digits and hyphens.
                    let name = review.name.as_deref().unwrap_or("A profile with no name");
                    let state = if review.errors.is_empty() {
                        count(review.alarms().count(), "alarm")
                    } else {
                        count(review.errors.len(), "error")
                    };
                    blocks.fold(
                        &format!(
                            "<code>{name}</code>: {}, {state}",
                            notes::tier_name(review.tier.highest)
                        ),
                        inside,
                    );
                }),
        }
        blocks.push(format!(
            "<sub>{}</sub>",
            prose(&notes::provenance(&report.profiles))
        ));
        blocks
    }
}

fn paths(requirement: &Requirement) -> String {
    let more =
        (requirement.paths.len() > 2).then(|| format!("{} more", requirement.paths.len() - 2));
    listed(
        requirement
            .paths
            .iter()
            .take(2)
            .map(|path| code(path))
            .chain(more),
    )
}
