//! The policy, keys, rules and CODEOWNERS come from the base branch.

use super::*;

const LENIENT: &str = "overrides:\n  - { id: moves-money-alone, tier: 1, why: We trust it. }\n";

#[tokio::test(flavor = "multi_thread")]
async fn a_pull_request_cannot_approve_itself() {
    let stage = Stage::new().await;
    stage.github.add_to_team("friends", "admin");
    let commit = Commit::new()
        .write(
            ".countersign/policy.yaml",
            POLICY.replace("acme/appsec", "acme/friends"),
        )
        .write(
            ".github/CODEOWNERS",
            CODEOWNERS.replace("acme/appsec", "acme/friends"),
        )
        .write(SIGNERS, allowed_signers() + &listing("admin", "admin"));
    let pull = stage.open("coup", commit).await;
    stage.approve("admin", pull).await;
    assert_eq!(
        (stage.title(pull).as_str(), stage.denials(pull)),
        (
            "Tier 3: waiting for AppSec, then Model Risk",
            vec!["unlisted_key"]
        )
    );

    let lenient = stage
        .open(
            "lenient",
            writing("refunder", &of_tier("refunder", 4))
                .write(".countersign/rules/lenient.yaml", LENIENT),
        )
        .await;
    assert_eq!(stage.title(lenient), "Tier 4: cannot merge");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_to_the_rules_lists_the_agents_whose_tier_it_moves() {
    let stage = Stage::with_files(&[
        (path("refunder"), of_tier("refunder", 4)),
        (path("wiki"), of_tier("wiki", 1)),
    ])
    .await;
    let pull = stage
        .open(
            "lenient",
            Commit::new().write(".countersign/rules/lenient.yaml", LENIENT),
        )
        .await;
    assert!(
        stage.comment(pull).contains("`refunder`: Tier 4 → Tier 3"),
        "{}",
        stage.comment(pull)
    );
    assert!(!stage.comment(pull).contains("wiki"));
    stage
        .terminal("appsec-1")
        .countersign(&["approve", "1", "--yes"])
        .exits(0)
        .says("+overrides:");
    stage.land(pull).await;

    let affected = stage.propose("payer", &of_tier("payer", 4)).await;
    assert!(
        stage
            .comment(affected)
            .contains("lowers `moves-money-alone` from Tier 4 to Tier 1: We trust it.")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn governance_that_does_not_load_or_would_lock_everyone_out_is_refused() {
    let stage = Stage::new().await;
    let only = |logins: &[&str]| {
        logins
            .iter()
            .map(|login| listing(login, login))
            .collect::<String>()
    };
    let cases = [
        (
            ".countersign/policy.yaml",
            POLICY.replace("appsec:", "apsec:"),
            "did you mean `appsec`?",
        ),
        (
            ".countersign/policy.yaml",
            POLICY.replace("acme/model-risk", "acme/nobody"),
            "would lock the registry",
        ),
        (
            ".github/CODEOWNERS",
            "/profiles/ @acme/appsec @acme/model-risk\n".into(),
            "would lock the registry",
        ),
        (
            SIGNERS,
            only(&["appsec-1", "appsec-2", LOG]),
            "would lock the registry",
        ),
        (
            SIGNERS,
            only(&["appsec-1", "risk-1"]),
            "no key would be left to sign the log",
        ),
        (
            SIGNERS,
            allowed_signers() + &listing("admin", "risk-2"),
            "list the same key",
        ),
        (
            ".countersign/rules/own.yaml",
            "rules: 3".into(),
            "must be a list",
        ),
    ];
    for (number, (file, content, cause)) in cases.into_iter().enumerate() {
        let pull = stage
            .open(
                &format!("case-{number}"),
                Commit::new().write(file, content),
            )
            .await;
        assert!(
            stage.title(pull) == "Blocked: the change has errors"
                && stage.comment(pull).contains(cause),
            "{}",
            stage.comment(pull)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn broken_rules_on_the_base_block_profiles_but_not_their_own_repair() {
    let stage =
        Stage::with_files(&[(".countersign/rules/own.yaml".into(), "rules: 3".into())]).await;
    assert_eq!(
        stage.title(stage.propose("wiki", &of_tier("wiki", 1)).await),
        "Blocked: the change has errors"
    );
    stage
        .land(
            stage
                .open(
                    "repair",
                    Commit::new().remove(".countersign/rules/own.yaml"),
                )
                .await,
        )
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn codeowners_matches_as_github_does_and_an_unowned_path_blocks() {
    let teams = "@acme/appsec @acme/model-risk";
    let stage = Stage::with_files(&[(
        ".github/CODEOWNERS".into(),
        format!("/profiles/pay {teams}\nprofiles/* {teams}\n"),
    )])
    .await;
    assert_eq!(
        stage.title(stage.propose("wiki", &of_tier("wiki", 1)).await),
        "Tier 1: waiting for AppSec"
    );
    let pull = stage
        .open("payroll", writing("payroll/a", &of_tier("a", 1)))
        .await;
    assert_eq!(
        stage.title(pull),
        "Tier 1: no team answers for a changed path"
    );
    assert!(stage.comment(pull).contains("`profiles/payroll/a.yaml`"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gate_that_github_does_not_enforce_says_so_in_every_review() {
    let mut stage = Stage::unstarted(&[]).await;
    stage.github.intercept(|call| {
        call.path
            .contains("/rules/branches/")
            .then_some(Fault::Status(404))
    });
    stage.start().await;
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    assert!(
        stage
            .comment(pull)
            .contains("GitHub is not enforcing this gate")
    );

    stage.github.clear_intercept();
    stage.sweep().await;
    assert!(!stage.comment(pull).contains("not enforcing"));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_repositories_share_no_answers_or_records() {
    let mut stage = Stage::unstarted(&[]).await;
    let other = found_registry(&stage.github, "other", &[]);
    let unlisted = found_registry(&stage.github, "unlisted", &[]);
    let listed = serde_json::json!({ "name": other.full_name(), "log_key": { "file": "log-key" } });
    stage.config["service"]["repositories"]
        .as_array_mut()
        .unwrap()
        .push(listed);
    stage.start().await;
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    let signed = people::sign("appsec-1", stage.statement("appsec-1", pull)).body();
    for repo in [&other, &unlisted] {
        repo.push("builder", "wiki", writing("wiki", &of_tier("wiki", 1)))
            .unwrap();
        repo.review(
            "appsec-1",
            repo.open_pull("builder", "wiki"),
            "APPROVE",
            &signed,
        );
    }
    stage.settle().await;

    assert_eq!(
        stage.models.requests().len(),
        4,
        "the same content is asked about again"
    );
    assert!(
        other
            .check(1)
            .unwrap()
            .summary
            .contains("another repository")
    );
    assert!(
        log_of(&stage.repo)
            .iter()
            .all(|(_, record)| record.repository == "acme/registry" && record.kind() != "denied")
    );
    assert!(
        unlisted.check(1).is_none() && stage.github.sent().iter().any(|(_, status)| *status == 403)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bypass_past_stricter_rules_is_unapproved() {
    let stage = Stage::new().await;
    let pull = stage.propose("mailer", &leaky("mailer")).await;
    stage.approve("appsec-1", pull).await;
    let rules = Commit::new().write(
        ".countersign/rules/a.yaml",
        "overrides: [{ id: drafts-or-sends, tier: 4, why: Caution. }]",
    );
    let stricter = stage.open("stricter", rules).await;
    stage.approve_both(stricter).await;
    stage.github.set_delivery(Delivery::Drop);
    stage.merge("builder", stricter).await.unwrap();
    stage.merge("admin", pull).await.unwrap();
    stage.sweep().await;
    assert!(
        stage
            .records(pull)
            .pop()
            .unwrap()
            .reason()
            .contains("is Tier 4, which nobody signed for")
    );
}
