use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::approve::pull_number;
use super::approver::Approver;
use super::case::show_difference;
use super::signing::Signing;
use super::{Exit, output, refuse};
use crate::approval::{Change, Decision, Role, Signed, Statement, Target};
use crate::registry;

/// Sign the committee's outcome for a Tier 4 pull request, or for an unapproved commit
///
/// The check stays red. An exception makes an administrator's bypass a recorded one, until it expires.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  countersign committee 42 --expires 2027-06-30 --conditions \"At most 20 refunds a day\" --reason \"Pilot\"
  countersign committee 42 --refuse --reason \"No business case\"
  countersign committee --commit 1a2b3c4 --expires 2027-03-31 --reason \"Replaced a lost key\"")]
pub(super) struct Committee {
    #[arg(value_name = "PR", value_parser = pull_number, required_unless_present = "commit", conflicts_with = "commit")]
    pull: Option<u64>,
    /// A commit that reached the default branch unapproved
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// The exception's last day (UTC)
    #[arg(long, value_name = "YYYY-MM-DD", required_unless_present = "refuse")]
    expires: Option<Date>,
    /// What the agent's owner must hold to
    #[arg(long, value_name = "TEXT")]
    conditions: Option<String>,
    /// Refuse an exception, or end an earlier one
    #[arg(long, conflicts_with_all = ["expires", "conditions"])]
    refuse: bool,
    #[command(flatten)]
    signing: Signing,
}

impl Committee {
    pub async fn run(self) -> Result<Exit> {
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        ensure!(
            self.expires.is_none_or(|expires| expires >= today),
            "--expires: that day has passed"
        );
        let conditions = Statement::one_line(self.conditions.as_deref().unwrap_or_default());
        let decision = self
            .expires
            .map_or(Decision::Reject, |expires| Decision::Exception {
                expires,
                conditions,
            });
        let mut approver = Approver::open().await?;
        let signed = match self.pull {
            Some(number) => self.for_pull(&mut approver, number, decision).await?,
            None => self.for_commit(&mut approver, decision).await?,
        };
        let is_recorded = approver
            .wait_for_record(|registry| registry.history.has_ruling(signed.id()))
            .await?;
        output::say(if is_recorded {
            "Signed, and recorded in the log."
        } else {
            "Signed and submitted. `countersign audit log` will show when the service has recorded it."
        })?;
        Ok(Exit::Fine)
    }

    async fn for_pull(
        &self,
        approver: &mut Approver,
        number: u64,
        decision: Decision,
    ) -> Result<Signed> {
        let case = approver.case(number).await?;
        case.show()?;
        if !approver.fills(Role::Committee)
            || case
                .pull
                .user
                .as_ref()
                .is_some_and(|author| author.id == approver.me.id)
        {
            return refuse(format!(
                "{} is not on the committee, or opened this pull request",
                approver.me.login
            ));
        }
        let (outcome, reason) = (&case.review.outcome, self.signing.reason(Some("Why?"))?);
        let signed = approver.sign(
            approver.statement(decision, case.at(outcome.tier()), Role::Committee, &reason)?,
            &self.signing,
        )?;
        approver
            .repository
            .submit_review(&case.pull, "COMMENT", &signed.body(), &[])
            .await
            .map(|()| signed)
    }

    async fn for_commit(&self, approver: &mut Approver, decision: Decision) -> Result<Signed> {
        let commit = approver
            .repo
            .resolve(self.commit.as_deref().unwrap_or_default())?;
        let sha = commit.to_string();
        approver
            .wait_for_record(|registry| registry.bypass(&sha).is_some())
            .await?;
        let Some(bypass) = approver.registry().bypass(&sha) else {
            return refuse(format!("the log does not list {sha} as unapproved"));
        };
        let parent = *approver
            .repo
            .parents(commit)?
            .first()
            .context("the commit has no parent")?;
        let (files, before) = (
            registry::between(&approver.repo, Some(parent), commit)?,
            &bypass.committee,
        );
        files.iter().try_for_each(show_difference)?;
        let teams = approver
            .repository
            .teams(before.teams_of(&[Role::Committee]))
            .await?;
        if !teams
            .values()
            .flatten()
            .any(|member| member.id == approver.me.id)
            || bypass.involved.contains(&approver.me.id)
        {
            return refuse(format!(
                "{} is not on the committee of before this commit, or proposed or pushed it",
                approver.me.login
            ));
        }
        let statement = approver.statement(
            decision,
            (Target::Commit(sha.clone()), Change::of(&files).digest()),
            Role::Committee,
            &self.signing.reason(Some("Why?"))?,
        )?;
        let signed = approver.sign_for(statement, &self.signing, before.signers())?;
        approver
            .repository
            .comment_on_commit(&sha, &signed.body())
            .await
            .map(|()| signed)
    }
}
