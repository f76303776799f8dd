//! The repository that is being set up, and the steps that need neither the App nor the log's key.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use http::Method;
use jiff::Timestamp;
use serde_json::Value;

use crate::approval::{POLICY_PATH, Role};
use crate::audit::{self, LocalClone, Pins};
use crate::cli::access::Access;
use crate::cli::{Exit, output, refuse};
use crate::git::{Mainline, Oid, Repo};
use crate::github::{RepositoryInfo, rulesets};
use crate::log::LOG_REF;
use crate::registry;
use crate::standing::AgentState;
use crate::text::listed;

/// What every step of `setup` works on.
pub(super) struct Installer {
    pub repo: Repo,
    pub root: PathBuf,
    pub access: Access,
    pub info: RepositoryInfo,
    pub config: PathBuf,
    pub dry_run: bool,
}

impl Installer {
    /// Announces a step, and says whether to take it.
    pub(super) fn will(&self, what: &str) -> Result<bool> {
        let opening = if self.dry_run { "Would" } else { "Going to" };
        output::say(format!("{opening} {what}."))?;
        Ok(!self.dry_run)
    }

    /// Ends a dry run whose later steps depend on one that it did not take.
    pub(super) fn describe_the_rest(&self) -> Result<Exit> {
        self.will("create the log's key, commit the registry's files, and push them")?;
        self.will("create the branch countersign/log")?;
        for ruleset in rulesets(0, LOG_REF) {
            self.will(&format!("create the ruleset {}", ruleset["name"]))?;
        }
        Ok(Exit::Fine)
    }

    /// Once the gate is on, changing the keys takes two signers, so they must exist before.
    pub(super) async fn check_can_be_governed(&self) -> Result<()> {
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

    /// Creates each ruleset that is missing, and restores each that was changed.
    pub(super) async fn ensure_rulesets(&self, app: u64) -> Result<()> {
        let repository = &self.access.repository;
        let api = &repository.api;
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

    /// Prints the root of trust, and the agents that have never been reviewed.
    pub(super) fn list_unreviewed(&self, head: Oid, log_tip: Oid) -> Result<()> {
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
        if let Some(first) = never.first() {
            let names = listed(never.iter().map(|status| &status.name));
            output::say(format!("Never reviewed: {names}. {}", first.detail))?;
        }
        Ok(())
    }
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
