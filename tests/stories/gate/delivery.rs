//! Webhooks that are forged, lost, late, repeated or ahead of GitHub's own reads.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_unsigned_or_oversized_delivery_changes_nothing() {
    let stage = Stage::new().await;
    stage.github.set_delivery(Delivery::Hold);
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    let mut forged = stage.github.take_held().pop().unwrap();
    forged.signature = format!("sha256={}", "0".repeat(64));
    assert_eq!(stage.github.deliver(&forged).await, 401);
    forged.body = vec![b' '; 6 << 20].into();
    assert!(
        [413, 0].contains(&stage.github.deliver(&forged).await),
        "refused, perhaps before it was all sent"
    );
    stage.settle().await;
    assert!(stage.repo.check(pull).is_none() && log_of(&stage.repo).len() == 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn reads_that_trail_the_webhook_never_turn_the_new_head_green() {
    let (stage, pull) = tier_three().await;
    stage.approve_both(pull).await;
    stage.repo.lag(pull, true);
    let new_head = stage.push("builder", "teller", another_tool()).await;
    assert!(
        stage
            .repo
            .check_runs(new_head)
            .iter()
            .all(|run| run.conclusion.as_deref() != Some("success"))
    );
    stage.repo.lag(pull, false);
    stage.sweep().await;
    assert_eq!(
        stage.title(pull),
        "Tier 3: waiting for AppSec, then Model Risk"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sweep_makes_up_for_a_lost_approval_dismissal_and_merge() {
    let (stage, pull) = tier_three().await;
    stage.approve("appsec-1", pull).await;
    stage.github.set_delivery(Delivery::Drop);
    let review = stage.approve("risk-1", pull).await;
    stage.sweep().await;
    assert!(stage.is_green(pull));

    stage.repo.dismiss("admin", pull, review);
    stage.sweep().await;
    assert!(!stage.is_green(pull));

    stage.approve("risk-2", pull).await;
    stage.sweep().await;
    stage.merge("builder", pull).await.unwrap();
    stage.sweep().await;
    stage.sweep().await;
    assert_eq!(
        stage.events(pull),
        [
            "reviewed",
            "approved",
            "approved",
            "withdrawn",
            "approved",
            "merged"
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_on_a_green_that_a_lost_dismissal_left_standing_is_unapproved() {
    let (stage, pull) = tier_three().await;
    let [_, model_risk] = stage.approve_both(pull).await;
    stage.github.set_delivery(Delivery::Drop);
    stage.repo.dismiss("admin", pull, model_risk);
    stage.merge("builder", pull).await.unwrap();
    stage.sweep().await;
    assert!(stage.events(pull).ends_with(&["withdrawn", "unapproved"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dismissal_delivered_before_its_approval_and_twice_still_blocks() {
    let stage = Stage::new().await;
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    stage.github.set_delivery(Delivery::Hold);
    stage
        .repo
        .dismiss("admin", pull, stage.approve("appsec-1", pull).await);
    let held = stage.github.take_held();
    for webhook in held.iter().rev().chain(&held) {
        stage.github.deliver(webhook).await;
        stage.settle().await;
    }
    assert_eq!(
        (stage.is_green(pull), stage.events(pull)),
        (false, vec!["reviewed", "withdrawn"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_report_that_github_would_reject_is_cut_and_the_log_keeps_it_whole() {
    let stage = Stage::with_files(&[(path("wiki"), of_tier("wiki", 1))]).await;
    stage.models.reviewer_says(|| {
        Say::finding(
            "/purpose",
            "staff answer questions",
            "ASI09",
            "high",
            &"word ".repeat(20_000),
        )
    });
    let pull = stage
        .open(
            "edit",
            writing("wiki", &(of_tier("wiki", 1) + "attested: 2027-01-02\n")),
        )
        .await;
    assert!(
        stage.comment(pull).contains("ASI09 high")
            && stage.repo.reviews(pull)[0].comments.is_empty()
    );
    assert_eq!(stage.title(pull), "Tier 1: waiting for AppSec");
    assert!(countersign::record::to_json(&stage.records(pull)[0]).len() > 100_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn inline_comments_that_github_refuses_do_not_lose_the_review() {
    let stage = Stage::new().await;
    stage
        .github
        .intercept(|call| call.body["comments"].get(0).map(|_| Fault::Status(422)));
    let pull = stage.propose("mailer", &leaky("mailer")).await;
    assert!(stage.comment(pull).contains("data-theft"));
}
