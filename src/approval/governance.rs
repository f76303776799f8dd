//! A registry at one moment: its agents, and the policy, keys, owners and rules that govern them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, OnceLock};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::owners::Owners;
use super::{Content, FileChange, Policy, Role, Team, is_profile};
use crate::crypto::AllowedSigners;
use crate::document::{Document, Form, Problem, decode};
use crate::profile::has_profile_extension;
use crate::review::Edit;
use crate::rules::{ProfileIndex, RuleSet, Subject, secrets};

pub const POLICY_PATH: &str = ".countersign/policy.yaml";
pub const SIGNERS_PATH: &str = ".countersign/allowed_signers";
pub const RULES_FOLDER: &str = ".countersign/rules/";
/// In the order that GitHub looks.
pub const CODEOWNERS_PATHS: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

static POLICY: LazyLock<Form<Policy>> = LazyLock::new(Form::new);

/// A problem, with the file that it is in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub path: String,
    pub line: u32,
    pub message: String,
}

impl Fault {
    pub fn new(path: &str, problem: Problem) -> Self {
        Self {
            path: path.into(),
            line: problem.line,
            message: secrets::blotted(&problem.message),
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}: {}", self.path, self.line, self.message)
    }
}

/// The governed files that are not profiles. Each is parsed when first needed.
#[derive(Default, Serialize, Deserialize)]
pub struct Governance {
    files: BTreeMap<String, Content>,
    #[serde(skip)]
    policy: OnceLock<Result<Policy, Vec<Fault>>>,
    #[serde(skip)]
    rules: OnceLock<Result<Arc<RuleSet>, Vec<Fault>>>,
    #[serde(skip)]
    signers: OnceLock<AllowedSigners>,
    #[serde(skip)]
    owners: OnceLock<Owners>,
}

impl Governance {
    fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path)?.bytes()
    }

    fn text(&self, path: &str) -> Result<String, Problem> {
        decode(
            self.bytes(path)
                .ok_or_else(|| Problem::on_line(1, "the file is missing"))?,
        )
    }

    pub fn has_policy(&self) -> bool {
        self.files.contains_key(POLICY_PATH)
    }

    pub fn policy(&self) -> Result<&Policy, &[Fault]> {
        let load = || {
            let document = self
                .text(POLICY_PATH)
                .and_then(Document::parse)
                .map_err(|problem| vec![problem]);
            let policy = document.and_then(|document| POLICY.read(&document));
            policy.map_err(|problems| {
                problems
                    .into_iter()
                    .map(|problem| Fault::new(POLICY_PATH, problem))
                    .collect()
            })
        };
        self.policy
            .get_or_init(load)
            .as_ref()
            .map_err(Vec::as_slice)
    }

    pub fn rules(&self) -> Result<&Arc<RuleSet>, &[Fault]> {
        let load = || {
            let files = self
                .files
                .iter()
                .filter(|(path, _)| path.starts_with(RULES_FOLDER) && has_profile_extension(path));
            let files = files.map(|(path, content)| {
                (
                    path.as_str(),
                    content.bytes().unwrap_or(b"not a regular file"),
                )
            });
            RuleSet::built_in().with_files(files).map_err(|faults| {
                faults
                    .into_iter()
                    .map(|(path, problem)| Fault::new(&path, problem))
                    .collect()
            })
        };
        self.rules.get_or_init(load).as_ref().map_err(Vec::as_slice)
    }

    pub fn signers(&self) -> &AllowedSigners {
        self.signers
            .get_or_init(|| AllowedSigners::parse(&self.text(SIGNERS_PATH).unwrap_or_default()))
    }

    fn owners_path(&self) -> &'static str {
        CODEOWNERS_PATHS
            .into_iter()
            .find(|path| self.files.contains_key(*path))
            .unwrap_or(CODEOWNERS_PATHS[0])
    }

    fn parse_owners(&self, lenient: bool) -> Owners {
        Owners::parse(&self.text(self.owners_path()).unwrap_or_default(), lenient)
    }

    /// The teams that the policy lists for `role`; none if it cannot be read.
    pub fn teams_in(&self, role: Role) -> &[Team] {
        self.policy().map_or(&[], |policy| policy.teams(role))
    }

    pub fn teams_of(&self, roles: &[Role]) -> BTreeSet<Team> {
        roles
            .iter()
            .flat_map(|role| self.teams_in(*role))
            .cloned()
            .collect()
    }

    /// The code owners of `path` that the policy lists for `role`.
    pub fn teams_for(&self, role: Role, path: &str) -> Vec<Team> {
        // A faulty line must not stand in the way of its own repair.
        let mut teams = match path == self.owners_path() {
            true => self.parse_owners(true).teams(path),
            false => self
                .owners
                .get_or_init(|| self.parse_owners(false))
                .teams(path),
        };
        teams.retain(|team| self.teams_in(role).contains(team));
        teams.sort();
        teams
    }

    /// Whether a committee could sign under this. If not, the last governance that could stands in.
    pub fn has_a_committee(&self) -> bool {
        self.policy().is_ok() && self.signers().has_approvers()
    }

    /// Everything that is wrong with these files.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = [self.policy().err(), self.rules().err()]
            .into_iter()
            .flatten()
            .flatten()
            .cloned()
            .collect::<Vec<_>>();
        for path in [SIGNERS_PATH, self.owners_path()] {
            faults.extend(
                self.text(path)
                    .err()
                    .map(|problem| Fault::new(path, problem)),
            );
        }
        let signer_faults = self
            .signers()
            .faults
            .iter()
            .map(|(line, cause)| Problem::on_line(*line, cause));
        faults.extend(signer_faults.map(|problem| Fault::new(SIGNERS_PATH, problem)));
        faults.extend(
            self.parse_owners(false)
                .faults
                .into_iter()
                .map(|problem| Fault::new(self.owners_path(), problem)),
        );
        faults
    }

    /// This governance with `files` applied; itself, if they leave it alone.
    pub fn after(self: &Arc<Self>, files: &[FileChange]) -> Arc<Self> {
        let mut changed = files
            .iter()
            .filter(|file| !is_profile(&file.path))
            .peekable();
        if changed.peek().is_none() {
            return self.clone();
        }
        let mut next = self.files.clone();
        for file in changed {
            match &file.new {
                Some(content) => next.insert(file.path.clone(), content.clone()),
                None => next.remove(&file.path),
            };
        }
        Arc::new(Self {
            files: next,
            ..Self::default()
        })
    }
}

#[derive(Clone, Default)]
pub struct Snapshot {
    pub profiles: Arc<ProfileIndex>,
    pub governance: Arc<Governance>,
}

impl Snapshot {
    pub fn apply(&mut self, files: &[FileChange]) {
        self.governance = self.governance.after(files);
        let profiles = Arc::make_mut(&mut self.profiles);
        for (path, subject) in edits(files) {
            profiles.set(&path, subject);
        }
    }
}

/// The profiles among `files`, parsed.
pub(super) fn edits(files: &[FileChange]) -> Vec<Edit> {
    let read = |path: &str, content: &Content| match content {
        Content::File(bytes) => Subject::read(path, bytes),
        Content::Irregular { fault, .. } => Subject::unreadable(path, Problem::on_line(1, fault)),
    };
    let profiles = files.par_iter().filter(|file| is_profile(&file.path));
    profiles
        .map(|file| {
            (
                file.path.clone(),
                file.new
                    .as_ref()
                    .map(|content| Arc::new(read(&file.path, content))),
            )
        })
        .collect()
}
