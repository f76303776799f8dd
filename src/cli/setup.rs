use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::Method;
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::access::Access;
use super::desk::refuse;
use super::enroll::add_signer;
use super::keys::private_file;
use super::{Config, Exit, manifest, output};
use crate::approval::{CODEOWNERS_PATHS, POLICY_PATH, Role};
use crate::audit::{self, LocalClone, Pins};
use crate::crypto::{LOG_PRINCIPAL, LogKey, Namespace};
use crate::git::{Line, Oid, Remote, Repo};
use crate::github::{Api, App, Installation, RepositoryInfo, rulesets};
use crate::log::{LOG_REF, Log};
use crate::profile::words::listed;
use crate::record::{Event, Record};
use crate::registry;
use crate::report::AgentState;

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

struct Site {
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
        let config = std::path::absolute(
            config.context("pass --config with a path outside the clone; the App's secrets are written beside it")?,
        )?;
        ensure!(
            !is_inside(&config, &root),
            "--config: choose a path outside the clone, so that no secret is ever committed"
        );
        let site = Site { info: access.repository.info().await?, repo, root, access, config, dry_run: self.dry_run };
        site.check_can_be_governed().await?;

        let Some(config) = site.ensure_config(&self).await? else { return site.describe_the_rest() };
        let (github, service) = config.serving()?;
        let app = github.connection().as_app(github.app_id, &github.private_key.read("github.private_key")?)?;
        let listed = service.repositories.iter().find(|listed| listed.name.eq_ignore_ascii_case(&site.info.full_name));
        let listed = listed.with_context(|| {
            format!(
                "add {} and its `log_key` to `service.repositories` in {}",
                site.info.full_name,
                site.config.display()
            )
        })?;
        let (Some(installation), true) =
            (site.ensure_installed(&app).await?, site.ensure_key_file(listed.log_key.file.as_deref())?)
        else {
            return site.describe_the_rest();
        };
        let key = LogKey::parse(listed.log_key.read("log_key")?.expose_secret())?;
        let as_app = Remote {
            token: app.installation(installation.id)?.installation_token().await?,
            ..site.access.remote(&site.info)
        };
        let tips = site.ensure_log(&key, &as_app).await?;
        site.ensure_rulesets(github.app_id).await?;
        tips.map_or(Ok(()), |tips| site.list_unreviewed(tips))?;
        let models = if config.models.is_none() { "add `models` to the configuration, " } else { "" };
        output::say(format!(
            "\nNext: {models}run `countersign doctor`, then `countersign serve`, each with --config {}",
            site.config.display()
        ))
        .map(|()| Exit::Fine)
    }
}

impl Site {
    /// Announces a step, and says whether to take it.
    fn will(&self, what: &str) -> Result<bool> {
        output::say(format!("{} {what}.", if self.dry_run { "Would" } else { "Going to" })).map(|()| !self.dry_run)
    }

    fn describe_the_rest(&self) -> Result<Exit> {
        self.will("create the log's key, commit the registry's files, and push them")?;
        self.will("create the branch countersign/log")?;
        rulesets(0, LOG_REF)
            .iter()
            .try_for_each(|ruleset| self.will(&format!("create the ruleset {}", ruleset["name"])).map(drop))?;
        Ok(Exit::Fine)
    }

    /// Once the gate is on, changing the keys takes two signers, so they must exist before.
    async fn check_can_be_governed(&self) -> Result<()> {
        let governance = registry::governance_in(&self.root)?;
        ensure!(governance.has_policy(), "this is not a registry yet; run `countersign init` first");
        let faults = governance.faults();
        ensure!(faults.is_empty(), "{}", faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
        let teams = self
            .access
            .repository
            .teams(governance.policy().iter().flat_map(|policy| policy.all_teams()).cloned().collect())
            .await?;
        let [appsec, model_risk] =
            [Role::Appsec, Role::ModelRisk].map(|role| governance.able_signers(role, POLICY_PATH, &teams));
        if appsec.is_empty() || model_risk.is_empty() || appsec.union(&model_risk).count() < 2 {
            return refuse(
                "the gate would lock: first `countersign enroll` a member of the AppSec team, and another of the Model Risk team",
            );
        }
        Ok(())
    }

    /// The configuration, with an App. `None` in a dry run that would have to create one.
    async fn ensure_config(&self, setup: &Setup) -> Result<Option<Config>> {
        let existing = if self.config.exists() { Config::load(Some(&self.config))? } else { Config::default() };
        if existing.github.is_some() {
            return Ok(Some(existing));
        }
        let webhook_url = setup
            .webhook_url
            .as_deref()
            .filter(|url| url.starts_with("http"))
            .context("pass --webhook-url, the address at which GitHub will reach `countersign serve`")?;
        let webhook_url = format!("{}/webhook", webhook_url.trim_end_matches('/').trim_end_matches("/webhook"));
        if !self.will(&format!(
            "create a GitHub App with {}",
            manifest::manifest(&self.info, &webhook_url)["default_permissions"]
        ))? {
            return Ok(None);
        }
        // GitHub shows the App's key only once, so the place for it is made sure of first.
        let folder = self.config.parent().context("--config needs a file name")?;
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let mut file = private_file()
            .append(true)
            .create(true)
            .open(&self.config)
            .with_context(|| format!("cannot write {}", self.config.display()))?;
        let api = &self.access.repository.api;
        let app = manifest::create_app(api, &self.info, &webhook_url, setup.port).await?;
        let (id, name) = (app.id, &self.info.full_name);
        for (file, secret) in
            [(format!("app-{id}.pem"), &app.pem), (format!("app-{id}.webhook-secret"), &app.webhook_secret)]
        {
            private_file()
                .write(true)
                .create(true)
                .truncate(true)
                .open(folder.join(file))?
                .write_all(secret.as_bytes())?;
        }
        let api_url = Value::from(api.connection.api_url.as_str());
        write!(
            file,
            "\ngithub:\n  api_url: {api_url}\n  app_id: {id}\n  private_key: {{ file: app-{id}.pem }}\n  webhook_secret: {{ file: app-{id}.webhook-secret }}\n"
        )?;
        if existing.service.is_none() {
            write!(
                file,
                "service:\n  listen: 127.0.0.1:8080\n  data_dir: data\n  repositories:\n    - {{ name: {name}, log_key: {{ file: {}.log-key }} }}\n",
                name.replace('/', "-")
            )?;
        }
        Config::load(Some(&self.config)).map(Some)
    }

    async fn ensure_installed(&self, app: &Api) -> Result<Option<Installation>> {
        let route = self.access.repository.route("/installation");
        let mut found = app.find(&route).await?;
        if found.is_none() && self.will("wait until the App is installed")? {
            let slug = app.get::<App>("/app").await?.slug;
            output::say(format!(
                "Install it on {} here:\n  {}/apps/{slug}/installations/new",
                self.info.full_name,
                manifest::web_root(&self.info)
            ))?;
            for _ in 0..900 {
                tokio::time::sleep(Duration::from_secs(1)).await;
                found = app.find(&route).await?;
                if found.is_some() {
                    break;
                }
            }
            ensure!(found.is_some(), "the App is still not installed; run `countersign setup` again once it is");
        }
        Ok(found)
    }

    /// Whether the key can now be read.
    fn ensure_key_file(&self, file: Option<&Path>) -> Result<bool> {
        let Some(file) = file.filter(|file| !file.exists()) else { return Ok(true) };
        if self.will(&format!("create the log's key, {}", file.display()))? {
            run(Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-C", LOG_PRINCIPAL, "-f"])
                .arg(file))?;
        }
        Ok(!self.dry_run)
    }

    /// The tips of the default branch and the log; `None` in a dry run that would create either.
    async fn ensure_log(&self, key: &LogKey, as_app: &Remote) -> Result<Option<(Oid, Oid)>> {
        let default_ref = format!("refs/heads/{}", self.info.default_branch);
        let mut tips = as_app.fetch(&self.repo, &[&default_ref, LOG_REF], usize::MAX).await?;
        let signers = tips[0]
            .map(|base| registry::governance_at(&self.repo, base))
            .transpose()?
            .filter(|governance| governance.has_policy() && governance.signers().has_log_key());
        match signers {
            Some(governance) if governance.signers().allows(LOG_PRINCIPAL, Namespace::Git, key.public()) => {}
            Some(_) => {
                return refuse(
                    "the registry lists another key for the log; add this one in a pull request, with `countersign enroll --log --key FILE`",
                );
            }
            None if self.will(&format!(
                "list the log's key, commit the registry's files, and push them to {}",
                self.info.default_branch
            ))? =>
            {
                tips[0] = Some(self.push_root(key, &default_ref).await?)
            }
            None => tips[0] = None,
        }
        if tips[1].is_none() && self.will("create the branch countersign/log")? {
            let base = tips[0].context("the default branch is missing")?.to_string();
            let opened = Log::default().pen().write(
                &self.repo,
                key,
                &Record::new(&self.info.full_name, base, Timestamp::now(), Event::Opened {}).into(),
            )?;
            as_app.push(&self.repo, opened, LOG_REF).await?;
            tips[1] = Some(opened);
        }
        Ok(tips[0].zip(tips[1]))
    }

    async fn push_root(&self, key: &LogKey, default_ref: &str) -> Result<Oid> {
        add_signer(&self.root, LOG_PRINCIPAL, Namespace::Git, key.public())?;
        let scaffold = [
            ".countersign",
            "profiles/README.md",
            ".github/pull_request_template.md",
            ".vscode/settings.json",
            "schemas/profile.schema.json",
            "schemas/policy.schema.json",
            "schemas/rules.schema.json",
        ];
        let paths: Vec<_> =
            scaffold.into_iter().chain(CODEOWNERS_PATHS).filter(|path| self.root.join(path).exists()).collect();
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            command.current_dir(&self.root).args(arguments).arg("--").args(&paths);
            command
        };
        run(&mut git(&["add", "--force"]))?;
        if !git(&["diff", "--cached", "--quiet"]).status()?.success() {
            run(&mut git(&["commit", "--quiet", "--message", "Put this registry under Countersign"]))?;
        }
        let head = self.repo.resolve("HEAD")?;
        self.access.remote(&self.info).push(&self.repo, head, default_ref).await.map(|()| head)
    }

    async fn ensure_rulesets(&self, app: u64) -> Result<()> {
        let (repository, api) = (&self.access.repository, &self.access.repository.api);
        let existing: Vec<Value> = api.list(&repository.route("/rulesets?includes_parents=false")).await?;
        for wanted in rulesets(app, LOG_REF) {
            let (method, route, verb) = match existing.iter().find(|ruleset| ruleset["name"] == wanted["name"]) {
                Some(ruleset) => (Method::PUT, repository.route(&format!("/rulesets/{}", ruleset["id"])), "restore"),
                None => (Method::POST, repository.route("/rulesets"), "create"),
            };
            let is_right = method == Method::PUT && includes(&api.get(&route).await?, &wanted);
            if !is_right && self.will(&format!("{verb} the ruleset {}", wanted["name"]))? {
                api.write::<Value>(method, &route, &wanted).await.context("rulesets need an administrator's token")?;
            }
        }
        Ok(())
    }

    fn list_unreviewed(&self, (head, log_tip): (Oid, Oid)) -> Result<()> {
        let clone = LocalClone { repo: self.repo.clone(), line: Line::of(&self.repo, head)?, head, log_tip };
        let audit = audit::verify(&clone, &Pins::default(), Timestamp::now(), |_| {})?;
        output::say(format!("The root of trust is {}. Give it to your auditors.", audit.root))?;
        let never: Vec<_> = audit.agents.values().filter(|status| status.state == AgentState::NeverReviewed).collect();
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
    path.ancestors().find_map(|folder| folder.canonicalize().ok()).is_some_and(|nearest| nearest.starts_with(root))
}

/// Whether `actual` says all that `wanted` does. GitHub adds fields of its own.
fn includes(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, value)| includes(&actual[name], value)),
        (Value::Array(have), Value::Array(want)) => {
            have.len() == want.len() && want.iter().all(|item| have.iter().any(|own| includes(own, item)))
        }
        _ => actual == wanted,
    }
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    ensure!(command.status().with_context(|| format!("cannot run {program}"))?.success(), "{program} failed");
    Ok(())
}
