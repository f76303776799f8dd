//! The operator's file, composed of each module's settings. It is never looked for in a checkout.

use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::document::Form;
use crate::engine::{BudgetSettings, Engine};
use crate::github::GitHubSettings;
use crate::models::ModelSettings;
use crate::service::ServiceSettings;

/// Countersign's configuration.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub models: Option<ModelSettings>,
    #[serde(default)]
    pub budget: BudgetSettings,
    pub github: Option<GitHubSettings>,
    pub service: Option<ServiceSettings>,
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|path| !path.as_os_str().is_empty()) else {
            return Ok(Self::default());
        };
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut config: Self = Form::new().read_file(&path.to_string_lossy(), &bytes)?;
        config.anchor_paths(path.parent().unwrap_or(Path::new("")));
        Ok(config)
    }

    fn anchor_paths(&mut self, folder: &Path) {
        let roles = self
            .models
            .iter_mut()
            .flat_map(|models| [&mut models.reviewer, &mut models.checker]);
        let model_keys = roles
            .flat_map(|role| std::iter::once(&mut role.endpoint).chain(&mut role.fallback))
            .flat_map(|endpoint| &mut endpoint.key_file);
        let app_secrets = self
            .github
            .iter_mut()
            .flat_map(|github| {
                [
                    &mut github.private_key.file,
                    &mut github.webhook_secret.file,
                ]
            })
            .flatten();
        let service = self.service.iter_mut().flat_map(|service| {
            service
                .repositories
                .iter_mut()
                .flat_map(|listed| &mut listed.log_key.file)
                .chain([&mut service.data_dir])
        });
        model_keys
            .chain(app_secrets)
            .chain(service)
            .for_each(|path| *path = folder.join(&*path));
    }

    pub fn engine(&self) -> Result<Option<Engine>> {
        self.models
            .as_ref()
            .map(|models| Engine::new(models, self.budget))
            .transpose()
    }

    pub(super) fn serving(&self) -> Result<(&GitHubSettings, &ServiceSettings)> {
        let missing = |section: &str| {
            format!(
                "the configuration has no `{section}` section; pass --config with the file that `countersign setup` wrote"
            )
        };
        Ok((
            self.github.as_ref().with_context(|| missing("github"))?,
            self.service.as_ref().with_context(|| missing("service"))?,
        ))
    }
}
