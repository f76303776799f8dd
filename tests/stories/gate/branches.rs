//! Base branches, shared commits, renames and forks.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_pull_request_into_another_branch_gets_no_check_to_carry_over() {
    let stage = Stage::new().await;
    stage
        .repo
        .push(
            "builder",
            "scratch",
            Commit::new().write(".countersign/policy.yaml", format!("{POLICY}models: off\n")),
        )
        .unwrap();
    stage
        .repo
        .push(
            "builder",
            "docs",
            Commit::new()
                .write("README.md", "Hello")
                .on(stage.repo.tip("scratch").unwrap()),
        )
        .unwrap();
    let pull = stage.repo.open_pull_with(
        "builder",
        "docs",
        PullOptions {
            base: Some("scratch"),
            ..PullOptions::default()
        },
    );
    stage.review("appsec-1", pull, "APPROVE", "").await;
    assert!(stage.repo.check(pull).is_none());

    stage.github.set_delivery(Delivery::Hold);
    stage.repo.retarget("builder", pull, "main");
    assert!(stage.merge("builder", pull).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn two_pull_requests_on_one_commit_are_both_blocked() {
    let (stage, first) = tier_three().await;
    stage.approve_both(first).await;
    stage
        .repo
        .set_ref("builder", "refs/heads/copy", Some(stage.repo.head(first)))
        .unwrap();
    let second = stage.repo.open_pull("builder", "copy");
    stage.settle().await;
    assert_eq!(
        stage.title(first),
        "Blocked: several pull requests share this commit"
    );

    stage.repo.close("builder", second);
    stage.settle().await;
    assert!(stage.is_green(first));
    stage.repo.close("builder", first);
    stage.settle().await;
    assert!(
        !stage.is_green(first),
        "a closed pull request leaves no green behind"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_merges_before_the_service_reacts_is_recorded_as_unapproved() {
    let (stage, first) = tier_three().await;
    stage.approve_both(first).await;
    stage.github.set_delivery(Delivery::Drop);
    stage
        .repo
        .set_ref("builder", "refs/heads/copy", Some(stage.repo.head(first)))
        .unwrap();
    let second = stage.repo.open_pull("builder", "copy");
    stage.repo.review("admin", second, "APPROVE", "");
    stage.merge("builder", second).await.unwrap();
    stage.sweep().await;
    assert_eq!(stage.events(second), ["unapproved"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_retarget_while_the_models_run_changes_nothing_that_they_see() {
    let stage = Stage::new().await;
    stage
        .repo
        .push(
            "builder",
            "teller",
            writing("teller", &of_tier("teller", 3)),
        )
        .unwrap();
    stage
        .repo
        .set_ref("builder", "refs/heads/decoy", stage.repo.tip("teller"))
        .unwrap();
    stage
        .repo
        .push("builder", "teller", writing("wiki", &of_tier("wiki", 1)))
        .unwrap();
    let repo = stage.repo.clone();
    stage.models.script(move |_| {
        ["decoy", "main"]
            .into_iter()
            .for_each(|base| repo.retarget("builder", 1, base));
        Say::Nothing
    });
    let pull = stage.repo.open_pull("builder", "teller");
    stage.settle().await;
    stage.settle().await;
    assert_eq!(stage.last_review(pull).outcome.names(), ["teller", "wiki"]);
    assert_eq!(
        stage.title(pull),
        "Tier 3: waiting for AppSec, then Model Risk"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_queue_gets_a_failing_check_that_says_why() {
    let (stage, pull) = tier_three().await;
    stage.approve_both(pull).await;
    let group = stage.repo.enqueue(pull);
    stage.settle().await;
    let runs = stage.repo.check_runs(group);
    assert_eq!(
        (
            runs.len(),
            runs[0].conclusion.as_deref(),
            runs[0].title.as_str()
        ),
        (1, Some("failure"), "Merge queues are not supported")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn two_harmless_pull_requests_cannot_merge_into_tier_four() {
    let confirmed = of_tier("refunder", 1)
        + "  - name: adjust\n    confirmation: always\n    description: One.\n    sandbox: false\n    destinations: [ledger.example]\n    permissions: [read]\n";
    let stage = Stage::with_files(&[(path("refunder"), confirmed.clone())]).await;
    let first = stage
        .open(
            "power",
            writing(
                "refunder",
                &confirmed.replace(
                    "example]\n    permissions: [read]",
                    "example]\n    permissions: [write]",
                ),
            ),
        )
        .await;
    let second = stage
        .open(
            "freedom",
            writing(
                "refunder",
                &confirmed.replace("confirmation: always", "confirmation: never"),
            ),
        )
        .await;
    stage.approve("appsec-1", second).await;
    assert!(stage.is_green(second));
    stage.land(first).await;
    assert!(stage.merge("builder", second).await.is_err());

    stage.repo.update_branch("builder", second).unwrap();
    stage.settle().await;
    assert_eq!(stage.title(second), "Tier 4: cannot merge");
}

#[tokio::test(flavor = "multi_thread")]
async fn two_pull_requests_cannot_merge_into_a_duplicate_name() {
    let stage = Stage::new().await;
    let (first, second) = (
        stage.propose("one", &of_tier("wiki", 1)).await,
        stage.propose("other", &of_tier("wiki", 1)).await,
    );
    stage.approve("appsec-1", second).await;
    stage.land(first).await;
    stage.repo.update_branch("builder", second).unwrap();
    stage.settle().await;
    assert!(
        !stage.is_green(second)
            && stage
                .comment(second)
                .contains("also used by profiles/one.yaml")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_that_follows_a_rename_into_profiles_is_reviewed() {
    let stage = Stage::with_files(&[("drafts/wiki.yaml".into(), of_tier("wiki", 1))]).await;
    let edit = stage
        .open(
            "edit",
            Commit::new().write(
                "drafts/wiki.yaml",
                of_tier("wiki", 1).replace("[read]", "[delete]"),
            ),
        )
        .await;
    stage.review("admin", edit, "APPROVE", "").await;
    assert!(stage.is_green(edit));
    stage
        .land(
            stage
                .open(
                    "rename",
                    writing("wiki", &of_tier("wiki", 1)).remove("drafts/wiki.yaml"),
                )
                .await,
        )
        .await;
    assert!(stage.merge("builder", edit).await.is_err());

    stage.repo.update_branch("builder", edit).unwrap();
    stage.settle().await;
    assert_eq!(stage.title(edit), "Tier 4: cannot merge");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_profile_cannot_hide_by_moving_out_or_behind_three_thousand_files() {
    let stage = Stage::with_files(&[(path("teller"), of_tier("teller", 3))]).await;
    let moved = stage
        .open(
            "move",
            Commit::new()
                .remove(&path("teller"))
                .write("attic/teller.yaml", of_tier("teller", 3)),
        )
        .await;
    assert_eq!(stage.title(moved), "Removal: waiting for AppSec");

    let crowd = (0..3000).fold(
        writing("refunder", &of_tier("refunder", 4)),
        |commit, number| commit.write(&format!("a/{number}"), "x"),
    );
    assert_eq!(
        stage.title(stage.open("crowd", crowd).await),
        "Tier 4: cannot merge"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn links_and_submodules_on_governed_paths_block() {
    let stage = Stage::new().await;
    let commits = [
        Commit::new().symlink(&path("wiki"), "../drafts/wiki.yaml"),
        Commit::new().submodule("profiles/vendor"),
        Commit::new().symlink("profiles", "drafts"),
        Commit::new().symlink(".countersign/rules", "../drafts"),
    ];
    for (number, commit) in commits.into_iter().enumerate() {
        let pull = stage.open(&format!("branch-{number}"), commit).await;
        assert_eq!(stage.title(pull), "Blocked: the change has errors");
        assert!(stage.comment(pull).contains("must be a regular file"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_names_the_other_agents_that_it_makes_worse_and_needs_their_tier() {
    let stage = Stage::with_files(&[
        (path("front"), delegating("front", 1, "back")),
        (path("back"), of_tier("back", 1)),
    ])
    .await;
    let pull = stage
        .open("edit", writing("back", &of_tier("back", 3)))
        .await;
    let outcome = stage.last_review(pull).outcome;
    assert_eq!(outcome.needs[&path("front")], Tier::Three);
    assert!(
        stage
            .comment(pull)
            .contains("another agent's change raises its tier")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_fork_is_reviewed_by_the_rules_and_stays_blocked() {
    let stage = Stage::new().await;
    stage.github.add_user("outsider", Access::Read);
    let fork = stage.repo.fork("outsider");
    fork.push("outsider", "mailer", writing("mailer", &leaky("mailer")))
        .unwrap();
    let pull = stage.repo.open_pull_with(
        "outsider",
        "mailer",
        PullOptions {
            fork: Some(&fork),
            ..PullOptions::default()
        },
    );
    stage.settle().await;
    assert!(stage.comment(pull).contains("data-theft") && stage.models.requests().is_empty());

    stage.repo.press("appsec-1", pull, "ask-models");
    stage.settle().await;
    stage.approve("appsec-1", pull).await;
    assert_eq!(
        stage.title(pull),
        "Tier 2: blocked, because GitHub does not say who pushed"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn past_the_limit_on_files_comes_a_clear_refusal() {
    let stage = Stage::new().await;
    let pull = stage
        .open(
            "flood",
            (0..1001).fold(Commit::new(), |commit, number| {
                commit.write(&path(&number.to_string()), "x")
            }),
        )
        .await;
    assert!(
        stage
            .check(pull)
            .summary
            .contains("limit of 1000 governed files")
    );
}
