//! What an approver's commands share: who they are, and the registry and its log as they stand now.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;

use super::access::Access;
use super::keys::Key;
use super::{output, refuse};
use crate::approval::{
    Account, Change, Decision, FileChange, Governance, Role, Signed, Statement, Target, Team,
};
use crate::git::{Oid, Remote, Repo};
use crate::github::{Pull, Repository, User};
use crate::log::{LOG_REF, Tampered, record_at};
use crate::record::{Event, LastReview, Reviewed};
use crate::registry;
use crate::report::{self, Report};
use crate::rules::{Tier, secrets};
use crate::standing::Registry;
use crate::state::{self, RegistryState};

/// How long to wait for the service to record a review, and a signature.
const REVIEW_PATIENCE: Duration = Duration::from_secs(20);
const RECORD_PATIENCE: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
pub(super) struct Signing {
    /// Your private SSH key [default: found in the agent or in ~/.ssh]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Why; it goes in the log
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

pub(super) struct Approver {
    pub repo: Repo,
    pub repository: Repository,
    pub me: Account,
    /// The policy's teams that I am on.
    pub my_teams: Vec<Team>,
    pub governance: Arc<Governance>,
    pub state: RegistryState,
    remote: Remote,
    default_ref: String,
}

/// A pull request whose recorded review is of its present content.
pub(super) struct Case {
    pub pull: Pull,
    pub review: Arc<LastReview>,
    pub reviewed: Reviewed,
    pub files: Vec<FileChange>,
}

impl Approver {
    /// Signs in, and reads the registry from GitHub.
    pub async fn open() -> Result<Self> {
        let repo = Repo::discover(Path::new("."))?;
        let access = Access::of(&repo)?;
        let (info, me) = tokio::try_join!(
            access.repository.info(),
            access.repository.api.get::<User>("/user")
        )?;
        let (remote, default_ref) = (
            access.remote(&info),
            format!("refs/heads/{}", info.default_branch),
        );
        let (head, log_tip) = fetch(&repo, &remote, &default_ref).await?;
        let state = state::read_cached(&repo, head, log_tip, "approver")?;
        let governance = state.registry().branch_governance().clone();
        let repository = Repository {
            name: info.full_name,
            ..access.repository
        };
        let mut teams = repository.teams(governance.teams_of(Role::ALL)).await?;
        teams.retain(|_, members| members.iter().any(|member| member.id == me.id));
        Ok(Self {
            repo,
            repository,
            me: me.account(),
            my_teams: teams.into_keys().collect(),
            governance,
            state,
            remote,
            default_ref,
        })
    }

    /// The registry, as it was last read.
    pub fn registry(&self) -> &Registry {
        self.state.registry()
    }

    async fn refresh(&mut self) -> Result<()> {
        let (head, log_tip) = fetch(&self.repo, &self.remote, &self.default_ref).await?;
        self.state.advance(&self.repo, head, log_tip, |_| {})?;
        self.governance = self.registry().branch_governance().clone();
        Ok(())
    }

    pub fn fills(&self, role: Role) -> bool {
        self.governance
            .teams_in(role)
            .iter()
            .any(|team| self.my_teams.contains(team))
    }

    /// Reads the log again and again until `is_there`, or for `patience`. Says whether it came.
    async fn wait_until(
        &mut self,
        patience: Duration,
        is_there: impl Fn(&Registry) -> bool,
    ) -> Result<bool> {
        let (started, mut pause) = (Instant::now(), Duration::from_millis(40));
        while !is_there(self.registry()) && started.elapsed() < patience {
            tokio::time::sleep(pause).await;
            pause = (pause * 3 / 2).min(Duration::from_secs(2));
            self.refresh().await?;
        }
        Ok(is_there(self.registry()))
    }

    pub async fn wait_for_record(&mut self, is_there: impl Fn(&Registry) -> bool) -> Result<bool> {
        self.wait_until(RECORD_PATIENCE, is_there).await
    }

    /// The change is worked out here, from git, so that a signature never rests on the service's word for it.
    pub async fn case(&mut self, number: u64) -> Result<Case> {
        let pull =
            self.repository.pull(number).await?.with_context(|| {
                format!("{} has no pull request {number}", self.repository.name)
            })?;
        if pull.state != "open" || !pull.is_into_default_branch() {
            return refuse(format!(
                "pull request {number} is closed, or not into the default branch"
            ));
        }
        let head = pull.head.sha.parse()?;
        if !self.repo.has_commit(head) {
            self.remote
                .fetch(
                    &self.repo,
                    &[&format!("refs/pull/{number}/head")],
                    usize::MAX,
                )
                .await?;
        }
        let branch = registry::proposed(&self.repo, self.state.head(), head)?;
        if branch.files.is_empty() || branch.overlaps_base {
            return refuse(format!(
                "pull request {number} changes nothing governed, or its branch must be updated first"
            ));
        }
        let change = Change::of(&branch.files);
        let current = |registry: &Registry| {
            registry
                .history
                .pull(number)?
                .review
                .clone()
                .filter(|review| review.outcome.change == change)
        };
        if current(self.registry()).is_none() {
            output::warn(format!(
                "Waiting for the service to record its review of pull request {number}..."
            ));
            self.wait_until(REVIEW_PATIENCE, |registry| current(registry).is_some())
                .await?;
        }
        let Some(review) = current(self.registry()) else {
            return refuse(format!(
                "the log has no review of pull request {number} as it now stands; try again once its check has finished"
            ));
        };
        let Event::Reviewed(reviewed) = record_at(&self.repo, &review.commit)?.event else {
            bail!("log commit {} holds no review", review.commit)
        };
        Ok(Case {
            pull,
            review,
            reviewed: *reviewed,
            files: branch.files,
        })
    }

    pub fn statement(
        &self,
        decision: Decision,
        target: Target,
        change: &Change,
        role: Role,
        reason: &str,
    ) -> Result<Statement> {
        let now = Timestamp::from_millisecond(Timestamp::now().as_millisecond())?;
        let (repository, signer) = (self.repository.name.clone(), self.me.login.clone());
        let statement = Statement {
            decision,
            repository,
            target,
            change: change.digest(),
            role,
            signer,
            time: now,
            follows: Vec::new(),
            reason: Statement::one_line(reason),
        };
        ensure!(
            secrets::find(&statement.to_string()).is_empty(),
            "the reason holds what looks like a secret, and the log is permanent"
        );
        statement.to_string().parse().map_err(anyhow::Error::msg)
    }

    /// Shows the statement, asks, and signs.
    pub fn sign(&self, statement: Statement, signing: &Signing) -> Result<Signed> {
        self.sign_for(statement, signing, self.governance.signers())
    }

    pub fn sign_for(
        &self,
        statement: Statement,
        signing: &Signing,
        signers: &crate::crypto::AllowedSigners,
    ) -> Result<Signed> {
        if !signers.can_approve(&self.me.login) {
            return refuse(format!(
                "{} has no key in .countersign/allowed_signers; ask the platform team to run `countersign enroll {0}`",
                self.me.login
            ));
        }
        let key = signing.key.clone().map_or_else(
            || Key::find(&self.repo, signers, &self.me.login),
            |path| Ok(Key::File(path)),
        )?;
        output::say(format!("You are signing:\n\n{statement}"))?;
        if !signing.yes
            && !output::ask("Sign and submit? [y/N]", "--yes")?
                .to_lowercase()
                .starts_with('y')
        {
            return refuse("nothing was signed");
        }
        key.sign(statement, signers)
    }
}

/// The tips of the default branch and the log on GitHub.
async fn fetch(repo: &Repo, remote: &Remote, default_ref: &str) -> Result<(Oid, Oid)> {
    let tips = remote
        .fetch(repo, &[default_ref, LOG_REF], usize::MAX)
        .await?;
    let head = tips[0].context("the repository has no default branch")?;
    Ok((head, tips[1].ok_or(Tampered::Missing)?))
}

impl Signing {
    /// The reason, asked for if one is `required` and none was given.
    pub fn reason(&self, required: Option<&str>) -> Result<String> {
        let reason = match (&self.reason, required) {
            (Some(reason), _) => reason.clone(),
            (None, Some(question)) => output::ask(question, "--reason, which this needs")?,
            (None, None) => String::new(),
        };
        ensure!(
            required.is_none() || reason.contains(char::is_alphanumeric),
            "this needs a reason; pass --reason"
        );
        Ok(reason)
    }
}

impl Case {
    pub fn target(&self, tier: Tier) -> Target {
        Target::PullRequest {
            number: self.pull.number,
            review: self.review.outcome.digest(),
            tier,
        }
    }

    /// Prints the review as it was recorded.
    pub fn show(&self) -> Result<()> {
        let author = self
            .pull
            .user
            .as_ref()
            .map_or("a deleted account", |user| &user.login);
        output::say(format!(
            "Pull request {}, by {author}: {}\n",
            self.pull.number,
            report::escape::line(&self.pull.title)
        ))?;
        let report = Report {
            profiles: self.reviewed.reviews.iter().collect(),
            errors: &self.reviewed.faults,
            tier_changes: &self.reviewed.tier_changes,
        };
        let pages: String = report
            .profiles
            .iter()
            .map(|review| report::terminal(review, "") + "\n")
            .collect();
        output::text(
            &(pages + &report::terminal_faults(&report) + &report::summary_line(&report) + "\n"),
        )?;
        self.files
            .iter()
            .filter(|file| !crate::approval::is_profile(&file.path))
            .try_for_each(show_difference)
    }
}

/// No review speaks for a change to the policy, keys, owners or rules, so its lines are shown.
pub(super) fn show_difference(file: &FileChange) -> Result<()> {
    let [old, new] = [&file.old, &file.new].map(|content| {
        content
            .as_ref()
            .and_then(|content| content.bytes())
            .unwrap_or_default()
    });
    let path = Some(Path::new(&file.path)).filter(|_| !file.path.contains('\0'));
    let patch = git2::Patch::from_buffers(
        old,
        path,
        new,
        path,
        git2::DiffOptions::new().force_text(true).into(),
    )?
    .to_buf()?;
    output::say(secrets::blotted(&String::from_utf8_lossy(&patch)))
}
