//! Checks all that the guarantees rest on, and says how to mend each.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::RepoService;
use crate::approval::{
    CODEOWNERS_PATHS, Governance, ModelUse, POLICY_PATH, Role, SIGNERS_PATH, Snapshot,
};
use crate::crypto::{LOG_PRINCIPAL, Namespace};
use crate::engine::Engine;
use crate::github::{APP_EVENTS, APP_PERMISSIONS, BranchRule, CHECK_NAME};
use crate::log::LOG_BRANCH;
use crate::review::{AgentReview, Answer, Prompt, blind_prompt};
use crate::rules::{RuleSet, Source, Subject};
use crate::text::{count, listed, shorten};

const RUN_SETUP: &str = "Run `countersign setup` again with an administrator's token.";

pub struct Diagnosis {
    /// What should be true.
    pub claim: &'static str,
    /// What is wrong, and how to mend it.
    pub fault: Option<(String, &'static str)>,
}

fn diagnosis(
    claim: &'static str,
    faults: impl IntoIterator<Item = String>,
    mend: &'static str,
) -> Diagnosis {
    let faults = faults.into_iter().collect::<Vec<_>>().join(" ");
    Diagnosis {
        claim,
        fault: (!faults.is_empty()).then(|| (shorten(&faults, 600).into(), mend)),
    }
}

fn unless(holds: bool, fault: &str) -> Option<String> {
    (!holds).then(|| fault.into())
}

/// Every check but the models', which costs money.
pub async fn examine(site: &Arc<RepoService>) -> Result<Vec<Diagnosis>> {
    let mut found = enforcement(site).await?;
    found.extend(configuration(site).await?);
    Ok(found)
}

/// Makes sure that reviews can say whether GitHub enforces the gate.
pub(super) async fn ensure_warnings(site: &Arc<RepoService>) -> Result<()> {
    if site.unenforced.lock().is_none() {
        let warnings = warnings(&enforcement(site).await?);
        site.unenforced.lock().get_or_insert(warnings);
    }
    Ok(())
}

/// Runs the checks and logs what fails. Returns whether reviews must now say something else.
pub(super) async fn refresh_warnings(site: &Arc<RepoService>) -> Result<bool> {
    let enforcement = enforcement(site).await?;
    let now = warnings(&enforcement);
    let changed = site
        .unenforced
        .lock()
        .replace(now.clone())
        .is_some_and(|before| before != now);
    for found in enforcement.iter().chain(&configuration(site).await?) {
        if let Some((fault, mend)) = &found.fault {
            tracing::warn!(
                repository = site.name,
                check = found.claim,
                fault,
                mend,
                "a doctor check fails"
            );
        }
    }
    Ok(changed)
}

fn warnings(enforcement: &[Diagnosis]) -> Vec<String> {
    enforcement
        .iter()
        .filter_map(|found| Some(found.fault.as_ref()?.0.clone()))
        .collect()
}

async fn enforcement(site: &RepoService) -> Result<Vec<Diagnosis>> {
    let repository = &site.connect().await?.repository;
    let (info, branch) = (&site.connect().await?.info, site.default_branch());
    // A plan or a server without rulesets enforces nothing.
    let rules_on = async |branch: &str| match repository.branch_rules(branch).await {
        Err(error) if matches!(crate::github::status_of(&error), Some(403 | 404)) => Ok(Vec::new()),
        rules => rules,
    };
    let (gate, log) = tokio::try_join!(rules_on(&branch), rules_on(LOG_BRANCH))?;
    let of = |rules: &[BranchRule], kind: &str| {
        rules
            .iter()
            .filter(|rule| rule.kind == kind)
            .cloned()
            .collect::<Vec<_>>()
    };
    let ours = json!({ "context": CHECK_NAME, "integration_id": site.shared.app_id });
    let mut pinned = of(&gate, "required_status_checks");
    pinned.retain(|rule| {
        rule.parameters["required_status_checks"]
            .as_array()
            .is_some_and(|checks| checks.contains(&ours))
    });
    let pull_rules = of(&gate, "pull_request");
    let any_pull_rule =
        |test: fn(&Value) -> bool| pull_rules.iter().any(|rule| test(&rule.parameters));
    let bars_rebase = any_pull_rule(|rule| {
        rule["allowed_merge_methods"]
            .as_array()
            .is_some_and(|methods| !methods.contains(&"rebase".into()))
    });
    // The App bypasses whichever ruleset restricts updates, so that one protects nothing else.
    let bypassed: Vec<_> = of(&log, "update")
        .iter()
        .map(|rule| rule.ruleset_id)
        .collect();
    let binds_the_app = |kind: &str| {
        of(&log, kind)
            .iter()
            .any(|rule| !bypassed.contains(&rule.ruleset_id))
    };
    Ok(vec![
        diagnosis(
            "The check is required, from this App",
            unless(
                !pinned.is_empty(),
                "No ruleset requires the `countersign` check from this App.",
            ),
            RUN_SETUP,
        ),
        diagnosis(
            "Branches must be up to date",
            unless(
                pinned.is_empty()
                    || pinned.iter().any(|rule| {
                        rule.parameters["strict_required_status_checks_policy"] == true
                    }),
                "A branch that is behind can merge.",
            ),
            RUN_SETUP,
        ),
        diagnosis(
            "One native review is required",
            unless(
                any_pull_rule(|rule| rule["required_approving_review_count"].as_u64() >= Some(1)),
                "No ruleset requires a review.",
            ),
            RUN_SETUP,
        ),
        diagnosis(
            "Only squash and merge commits, with no merge queue",
            [
                unless(
                    bars_rebase || info.allow_rebase_merge == Some(false),
                    "Rebase merging is allowed.",
                ),
                unless(of(&gate, "merge_queue").is_empty(), "A merge queue is on."),
            ]
            .into_iter()
            .flatten(),
            "Run `countersign setup` again, and remove any merge queue rule.",
        ),
        diagnosis(
            "Only the App updates the log",
            unless(
                !bypassed.is_empty(),
                "Anyone with write access can push to the log.",
            ),
            RUN_SETUP,
        ),
        diagnosis(
            "Nobody deletes or rewrites the log",
            unless(
                binds_the_app("deletion") && binds_the_app("non_fast_forward"),
                "The log can be deleted or force-pushed.",
            ),
            RUN_SETUP,
        ),
    ])
}

async fn configuration(site: &Arc<RepoService>) -> Result<Vec<Diagnosis>> {
    let installation = site.installation().await?;
    let granted = |name: &str| installation.permissions.get(name).map(String::as_str);
    let missing = APP_PERMISSIONS
        .iter()
        .filter(|(name, level)| granted(name) != Some(level) && granted(name) != Some("write"));
    let missing = missing.map(|(name, level)| format!("It lacks `{name}: {level}`."));
    let excess = ["administration", "organization_administration", "workflows"]
        .into_iter()
        .filter(|name| granted(name) == Some("write"));
    let unheard = APP_EVENTS
        .iter()
        .filter(|event| !installation.events.iter().any(|heard| heard == *event));
    let in_settings =
        "Change it in the App's settings, then accept the change on its installation.";
    let mut found = vec![
        diagnosis(
            "The App has the least permissions that it needs",
            missing.chain(excess.map(|name| format!("It can write `{name}`."))),
            in_settings,
        ),
        diagnosis(
            "The App gets its events",
            unheard.map(|event| format!("It is not subscribed to `{event}`.")),
            in_settings,
        ),
    ];
    let synced = site.sync().await;
    let foreign = site.mirror.state.read().log.foreign.len();
    let log_faults = synced
        .as_ref()
        .err()
        .map(|error| format!("{error:#}."))
        .into_iter();
    let log_faults = log_faults.chain((foreign > 0).then(|| {
        format!(
            "It holds {} that the service did not sign.",
            count(foreign, "commit")
        )
    }));
    found.push(diagnosis(
        "The decision log is intact",
        log_faults,
        "Run `countersign audit verify` in a clone.",
    ));
    if let Ok(base) = synced {
        let snapshot = site.snapshot(base).await?;
        found.extend(registry(site, &snapshot).await?);
    }
    Ok(found)
}

async fn registry(
    site: &RepoService,
    Snapshot {
        profiles,
        governance,
    }: &Snapshot,
) -> Result<Vec<Diagnosis>> {
    let repository = &site.connect().await?.repository;
    let teams = repository.teams(governance.teams_of(Role::ALL)).await?;
    let githubs: Option<Value> = repository
        .api
        .find(&repository.route("/codeowners/errors"))
        .await?;
    let githubs = githubs
        .iter()
        .flat_map(|reply| reply["errors"].as_array())
        .flatten()
        .map(|error| {
            format!(
                "CODEOWNERS line {}: {}.",
                error["line"],
                error["kind"].as_str().unwrap_or("invalid")
            )
        });
    let standard = [
        POLICY_PATH,
        SIGNERS_PATH,
        CODEOWNERS_PATHS[0],
        "profiles/new-agent.yaml",
    ];
    let paths: Vec<_> = standard
        .into_iter()
        .chain(profiles.all().map(|subject| subject.path.as_str()))
        .collect();
    let (mut unowned, mut thin) = (Vec::new(), BTreeSet::new());
    let mut seen = BTreeSet::new();
    for (role, path) in paths
        .iter()
        .flat_map(|path| [Role::Appsec, Role::ModelRisk].map(|role| (role, *path)))
    {
        let owners = governance.teams_for(role, path);
        if owners.is_empty() {
            unowned.push(format!("{path} has no {} team.", role.title()));
        } else if seen.insert((role, owners.clone()))
            && governance.able_signers(role, path, &teams).len() < 2
        {
            thin.insert(format!(
                "{} ({}) has fewer than two members with keys.",
                role.title(),
                listed(owners)
            ));
        }
    }
    let committee = governance
        .teams_in(Role::Committee)
        .iter()
        .filter_map(|team| teams.get(team))
        .flatten();
    thin.extend(unless(
        committee
            .into_iter()
            .any(|member| governance.signers().can_approve(&member.login)),
        "No committee member has a key, so lost keys could not be recovered from.",
    ));
    let is_listed =
        governance
            .signers()
            .allows(LOG_PRINCIPAL, Namespace::Git, site.mirror.key.public());
    Ok(vec![
        diagnosis(
            "The policy, keys, rules and CODEOWNERS load",
            governance
                .faults()
                .iter()
                .map(|fault| format!("{fault}."))
                .chain(githubs),
            "Mend the file in a pull request.",
        ),
        diagnosis(
            "The service's log key is listed",
            unless(is_listed, "`allowed_signers` does not list it."),
            "Add it in a pull request, with `countersign enroll --log`.",
        ),
        diagnosis(
            "Every governed path has both teams",
            unowned,
            "Name both teams for the path in CODEOWNERS.",
        ),
        diagnosis(
            "Each role has two signers",
            thin,
            "Add members to the team, and their keys with `countersign enroll`.",
        ),
        budgets(site.shared.engine.as_ref(), governance),
    ])
}

fn budgets(engine: Option<&Engine>, governance: &Governance) -> Diagnosis {
    let required = governance
        .policy()
        .is_ok_and(|policy| policy.models == ModelUse::Required);
    let faults = match engine {
        None => vec![unless(
            !required,
            "The policy requires models, and none are configured.",
        )],
        Some(engine) => {
            let (limits, prompt) = (engine.ledger.limits, trial_prompt());
            let dearest = [Source::Reviewer, Source::Checker]
                .iter()
                .flat_map(|role| engine.models(*role))
                .map(|model| model.worst_case(&prompt))
                .fold(0.0, f64::max);
            vec![
                unless(
                    dearest <= limits.per_review,
                    &format!("One call can cost {dearest:.4} USD, more than `budget.per_review`."),
                ),
                unless(
                    engine.ledger.spent_today() + dearest <= limits.per_day,
                    "`budget.per_day` leaves no room for a call today.",
                ),
            ]
        }
    };
    diagnosis(
        "The models and their budgets allow a review",
        faults.into_iter().flatten(),
        "Change `models` or `budget` in the configuration.",
    )
}

fn trial_prompt() -> Prompt {
    let subject = Subject::read("", include_bytes!("../../profiles/policy-search.yaml"));
    blind_prompt(
        subject.valid().expect("the example profile is valid"),
        &AgentReview::default(),
        &RuleSet::built_in(),
    )
}

/// Puts a small profile to every endpoint, fallbacks included.
pub async fn try_models(site: &RepoService) -> Option<Diagnosis> {
    let (engine, prompt) = (site.shared.engine.as_ref()?, &trial_prompt());
    let endpoints = [Source::Reviewer, Source::Checker]
        .into_iter()
        .flat_map(|role| engine.models(role).iter().map(move |model| (role, model)));
    let failures = endpoints.map(async |(role, model)| {
        let answer = model
            .ask(prompt)
            .await
            .text
            .map_err(|failure| failure.cause)
            .and_then(|text| Answer::parse(&text));
        answer
            .err()
            .map(|cause| format!("The {role} ({}): {cause}.", model.endpoint.model))
    });
    Some(diagnosis(
        "Both models answer",
        futures_util::future::join_all(failures)
            .await
            .into_iter()
            .flatten(),
        "Check the endpoint's `url`, `model` and key.",
    ))
}
