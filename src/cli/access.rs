//! A person's way to GitHub: their token, and the repository that their clone came from.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use secrecy::SecretString;

use crate::git::{Remote, Repo};
use crate::github::{Connection, DEFAULT_API_URL, Repository, RepositoryInfo};

/// The clone's repository on GitHub, as the person at the terminal.
pub(super) struct Access {
    pub repository: Repository,
    token: SecretString,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

impl Access {
    /// Finds the API, the token and the repository from the environment and from `origin`.
    pub(super) fn of(repo: &Repo) -> Result<Self> {
        let origin = repo
            .origin_url()
            .context("this clone has no remote named `origin`")?;
        let api_url = variable("GITHUB_API_URL");
        // Otherwise a token for a company's own server would be sent to GitHub.com.
        ensure!(
            api_url.is_some() || is_on_github_com(&origin),
            "`origin` is not on GitHub.com; set GITHUB_API_URL, such as https://HOST/api/v3"
        );
        let api_url = api_url.unwrap_or(DEFAULT_API_URL.into());
        let token = variable("GH_TOKEN")
            .or_else(|| variable("GITHUB_TOKEN"))
            .or_else(|| token_from_gh(&api_url));
        let token = SecretString::from(
            token.context("no GitHub token: set GH_TOKEN, or run `gh auth login`")?,
        );
        let name = variable("GH_REPO")
            .or_else(|| repository_name(&origin))
            .context("cannot tell the repository from `origin`; set GH_REPO to owner/name")?;
        let api = Connection {
            api_url,
            timeout: Duration::from_secs(30),
            pacing: false,
        }
        .as_user(&token)?;
        Ok(Self {
            repository: Repository {
                api: Arc::new(api),
                name,
            },
            token,
        })
    }

    /// The repository as a git remote, with the person's token.
    pub(super) fn remote(&self, info: &RepositoryInfo) -> Remote {
        Remote {
            url: info.clone_url.clone(),
            token: self.token.clone(),
            timeout: Duration::from_secs(60),
        }
    }
}

fn is_on_github_com(origin: &str) -> bool {
    let address = origin.rsplit("://").next().unwrap_or_default();
    let authority = address.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    // A colon starts a port or a path, and a hyphen an SSH alias such as `github.com-work`.
    let host = host.split([':', '-']).next().unwrap_or_default();
    ["github.com", "ssh.github.com"].contains(&host)
}

/// The `owner/name` at the end of a remote's address.
pub(super) fn repository_name(origin: &str) -> Option<String> {
    let mut steps = origin
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit(['/', ':']);
    let name = steps.next()?;
    let owner = steps.next()?;
    Some(format!("{owner}/{name}"))
}

fn token_from_gh(api_url: &str) -> Option<String> {
    let host = reqwest::Url::parse(api_url)
        .ok()?
        .host_str()?
        .trim_start_matches("api.")
        .to_owned();
    let output = Command::new("gh")
        .args(["auth", "token", "--hostname", &host])
        .output()
        .ok()?;
    if !output.status.success() {
        return None;
    }
    Some(String::from_utf8(output.stdout).ok()?.trim().into())
}
