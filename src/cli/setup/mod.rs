mod app;
mod log;
mod manifest;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use http::Method;
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::access::Access;
use super::{Exit, output, refuse};
use crate::approval::{POLICY_PATH, Role};
use crate::audit::{self, LocalClone, Pins};
use crate::crypto::LogKey;
use crate::git::{Mainline, Oid, Remote, Repo};
use crate::github::{RepositoryInfo, rulesets};
use crate::log::LOG_REF;
use crate::registry;
use crate::standing::AgentState;
use crate::text::listed;

/// Create the GitHub App, the log's key and branch, and the rulesets
///
/// Run it in the registry's clone, after `init` and `enroll`, with an administrator's token in GH_TOKEN.
/// It does only what is missing, so it is safe to repeat. Secrets go beside the file named by --config.
#[derive(clap::Args)]
#[command(after_help = "Example:
  countersign setup --config ~/countersign/config.yaml --webhook-url https://countersign.example.com/webhook")]
pub(super) struct Setup {
    /// Where GitHub will send webhooks; needed to create the App
    #[arg(long, value_name = "URL")]
    webhook_url: Option<String>,
    /// Say what would be done, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The local port for the browser step [default: any]
    #[arg(long, default_value = "0", hide_default_value = true)]
    port: u16,
}

struct Installer {
    repo: Repo,
    root: PathBuf,
    access: Access,
    info: RepositoryInfo,
    config: PathBuf,
    dry_run: bool,
}

impl Setup {
    pub async fn run(self, config: Option<PathBuf>) -> Result<Exit> {
        let repo = Repo::discover(Path::new("."))?;
        let (root, access) = (repo.work_dir()?.canonicalize()?, Access::of(&repo)?);
        let config = std::path::absolute(config.context(
            "pass --config with a path outside the clone; the App's secrets are written beside it",
        )?)?;
        ensure!(
            !is_inside(&config, &root),
            "--config: choose a path outside the clone, so that no secret is ever committed"
        );
        let installer = Installer {
            info: access.repository.info().await?,
            repo,
            root,
            access,
            config,
            dry_run: self.dry_run,
        };
        installer.check_can_be_governed().await?;

        let Some(config) = installer.ensure_config(&self).await? else {
            return installer.describe_the_rest();
        };
        let (github, service) = config.serving()?;
        let app = github.connection().as_app(
            github.app_id,
            &github.private_key.read("github.private_key")?,
        )?;
        let listed = service
            .repositories
            .iter()
            .find(|listed| listed.name.eq_ignore_ascii_case(&installer.info.full_name));
        let listed = listed.with_context(|| {
            format!(
                "add {} and its `log_key` to `service.repositories` in {}",
                installer.info.full_name,
                installer.config.display()
            )
        })?;
        let (Some(installation), true) = (
            installer.ensure_installed(&app).await?,
            installer.ensure_key_file(listed.log_key.file.as_deref())?,
        ) else {
            return installer.describe_the_rest();
        };
        let key = LogKey::parse(listed.log_key.read("log_key")?.expose_secret())?;
        let as_app = Remote {
            token: app
                .installation(installation.id)?
                .installation_token()
                .await?,
            ..installer.access.remote(&installer.info)
        };
        let tips = installer.ensure_log(&key, &as_app).await?;
        installer.ensure_rulesets(github.app_id).await?;
        tips.map_or(Ok(()), |tips| installer.list_unreviewed(tips))?;
        let models = if config.models.is_none() {
            "add `models` to the configuration, "
        } else {
            ""
        };
        output::say(format!(
            "\nNext: {models}run `countersign doctor`, then `countersign serve`, each with --config {}",
            installer.config.display()
        ))
        .map(|()| Exit::Fine)
    }
}

impl Installer {
    /// Announces a step, and says whether to take it.
    fn will(&self, what: &str) -> Result<bool> {
        output::say(format!(
            "{} {what}.",
            if self.dry_run { "Would" } else { "Going to" }
        ))
        .map(|()| !self.dry_run)
    }

    fn describe_the_rest(&self) -> Result<Exit> {
        self.will("create the log's key, commit the registry's files, and push them")?;
        self.will("create the branch countersign/log")?;
        rulesets(0, LOG_REF).iter().try_for_each(|ruleset| {
            self.will(&format!("create the ruleset {}", ruleset["name"]))
                .map(drop)
        })?;
        Ok(Exit::Fine)
    }

    /// Once the gate is on, changing the keys takes two signers, so they must exist before.
    async fn check_can_be_governed(&self) -> Result<()> {
        let governance = registry::governance_in(&self.root)?;
        ensure!(
            governance.has_policy(),
            "this is not a registry yet; run `countersign init` first"
        );
        let faults = governance.faults();
        ensure!(
            faults.is_empty(),
            "{}",
            faults
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join("\n")
        );
        let teams = self
            .access
            .repository
            .teams(governance.teams_of(Role::ALL))
            .await?;
        if !governance.can_be_signed_for(POLICY_PATH, &teams) {
            return refuse(
                "the gate would lock: first `countersign enroll` a member of the AppSec team, and another of the Model Risk team",
            );
        }
        Ok(())
    }

    async fn ensure_rulesets(&self, app: u64) -> Result<()> {
        let (repository, api) = (&self.access.repository, &self.access.repository.api);
        let existing: Vec<Value> = api
            .list(&repository.route("/rulesets?includes_parents=false"))
            .await?;
        for wanted in rulesets(app, LOG_REF) {
            let (method, route, verb) = match existing
                .iter()
                .find(|ruleset| ruleset["name"] == wanted["name"])
            {
                Some(ruleset) => (
                    Method::PUT,
                    repository.route(&format!("/rulesets/{}", ruleset["id"])),
                    "restore",
                ),
                None => (Method::POST, repository.route("/rulesets"), "create"),
            };
            let is_right = method == Method::PUT && includes(&api.get(&route).await?, &wanted);
            if !is_right && self.will(&format!("{verb} the ruleset {}", wanted["name"]))? {
                api.write::<Value>(method, &route, &wanted)
                    .await
                    .context("rulesets need an administrator's token")?;
            }
        }
        Ok(())
    }

    fn list_unreviewed(&self, (head, log_tip): (Oid, Oid)) -> Result<()> {
        let clone = LocalClone {
            repo: self.repo.clone(),
            line: Mainline::of(&self.repo, head)?.into(),
            head,
            log_tip,
        };
        let audit = audit::verify(&clone, &Pins::default(), Timestamp::now())?;
        output::say(format!(
            "The root of trust is {}. Give it to your auditors.",
            audit.root
        ))?;
        let never: Vec<_> = audit
            .agents
            .values()
            .filter(|status| status.state == AgentState::NeverReviewed)
            .collect();
        never.first().map_or(Ok(()), |first| {
            output::say(format!(
                "Never reviewed: {}. {}",
                listed(never.iter().map(|status| &status.name)),
                first.detail
            ))
        })
    }
}

/// `path` may not exist yet.
fn is_inside(path: &Path, root: &Path) -> bool {
    path.ancestors()
        .find_map(|folder| folder.canonicalize().ok())
        .is_some_and(|nearest| nearest.starts_with(root))
}

/// Whether `actual` says all that `wanted` does. GitHub adds fields of its own.
fn includes(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (_, Value::Object(fields)) => fields
            .iter()
            .all(|(name, value)| includes(&actual[name], value)),
        (Value::Array(have), Value::Array(want)) => {
            have.len() == want.len()
                && want
                    .iter()
                    .all(|item| have.iter().any(|own| includes(own, item)))
        }
        _ => actual == wanted,
    }
}
