//! The GitHub App, and the configuration that names it.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::installer::Installer;
use super::manifest;
use crate::cli::keys::private_file;
use crate::cli::{Config, output};
use crate::github::{Api, App, Installation};

/// The configuration, with an App. `None` in a dry run that would have to create one.
pub(super) async fn ensure_config(
    installer: &Installer,
    webhook_url: Option<&str>,
    port: u16,
) -> Result<Option<Config>> {
    let existing = if installer.config.exists() {
        Config::load(Some(&installer.config))?
    } else {
        Config::default()
    };
    if existing.github.is_some() {
        return Ok(Some(existing));
    }
    let webhook_url = webhook_url.filter(|url| url.starts_with("http")).context(
        "pass --webhook-url, the address at which GitHub will reach `countersign serve`",
    )?;
    let webhook_url = format!(
        "{}/webhook",
        webhook_url
            .trim_end_matches('/')
            .trim_end_matches("/webhook")
    );
    let permissions = &manifest::manifest(&installer.info, &webhook_url)["default_permissions"];
    if !installer.will(&format!("create a GitHub App with {permissions}"))? {
        return Ok(None);
    }
    // GitHub shows the App's key only once, so the place for it is made sure of first.
    let folder = installer
        .config
        .parent()
        .context("--config needs a file name")?;
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let mut file = private_file()
        .append(true)
        .create(true)
        .open(&installer.config)
        .with_context(|| format!("cannot write {}", installer.config.display()))?;
    let api = &installer.access.repository.api;
    let app = manifest::create_app(api, &installer.info, &webhook_url, port).await?;
    let id = app.id;
    let name = &installer.info.full_name;
    for (file, secret) in [
        (format!("app-{id}.pem"), &app.pem),
        (format!("app-{id}.webhook-secret"), &app.webhook_secret),
    ] {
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
    Config::load(Some(&installer.config)).map(Some)
}

/// The App's installation, waited for if need be. `None` in a dry run that would have to wait.
pub(super) async fn ensure_installed(
    installer: &Installer,
    app: &Api,
) -> Result<Option<Installation>> {
    let route = installer.access.repository.route("/installation");
    if let Some(installation) = app.find(&route).await? {
        return Ok(Some(installation));
    }
    if !installer.will("wait until the App is installed")? {
        return Ok(None);
    }
    let slug = app.get::<App>("/app").await?.slug;
    output::say(format!(
        "Install it on {} here:\n  {}/apps/{slug}/installations/new",
        installer.info.full_name,
        manifest::web_root(&installer.info)
    ))?;
    for _ in 0..900 {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if let Some(installation) = app.find(&route).await? {
            return Ok(Some(installation));
        }
    }
    bail!("the App is still not installed; run `countersign setup` again once it is")
}
