//! A person's way to GitHub: their token, and the repository that their clone came from.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use secrecy::SecretString;

use crate::git::{Remote, Repo};
use crate::github::{Connection, DEFAULT_API_URL, Repository, RepositoryInfo};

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
    pub fn of(repo: &Repo) -> Result<Self> {
        let origin = repo
            .origin_url()
            .context("this clone has no remote named `origin`")?;
        let api_url = variable("GITHUB_API_URL");
        let host = origin
            .rsplit("://")
            .next()
            .and_then(|address| address.split('/').next()?.rsplit('@').next())
            .unwrap_or_default();
        // Otherwise a token for a company's own server would be sent to GitHub.com.
        let is_public = host
            .split([':', '-'])
            .next()
            .is_some_and(|host| ["github.com", "ssh.github.com"].contains(&host));
        ensure!(
            api_url.is_some() || is_public,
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

    pub fn remote(&self, info: &RepositoryInfo) -> Remote {
        Remote {
            url: info.clone_url.clone(),
            token: self.token.clone(),
            timeout: Duration::from_secs(60),
        }
    }
}

pub(super) fn repository_name(origin: &str) -> Option<String> {
    let mut steps = origin
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit(['/', ':']);
    let (name, owner) = (steps.next()?, steps.next()?);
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
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().into())
}
