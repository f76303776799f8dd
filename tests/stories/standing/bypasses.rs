//! Rule 6: governance that came by a bypass is not trusted.

use super::*;

const UNTRUSTED: &str = "Blocked: the registry's settings were changed without approval";

/// An administrator swaps `appsec-1`'s key for another. Pull request 1 adds `wiki`.
async fn with_a_swapped_key() -> (Stage, Oid, u64) {
    let stage = Stage::new().await;
    let keys = allowed_signers().replace(
        &listing("appsec-1", "appsec-1"),
        &listing("appsec-1", "new key"),
    );
    let swapped = stage
        .push("admin", "main", Commit::new().write(SIGNERS, keys))
        .await;
    let pull = stage.ask(writing("wiki", &of_tier("wiki", 1))).await;
    (stage, swapped, pull)
}

async fn approve_with_the_new_key(stage: &Stage, pull: u64) {
    let signed = people::sign("new key", stage.statement("appsec-1", pull));
    stage
        .review("appsec-1", pull, "APPROVE", &signed.body())
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_key_opens_the_gate_while_it_stands_and_the_check_names_the_ways_out() {
    let (stage, swapped, pull) = with_a_swapped_key().await;
    approve_with_the_new_key(&stage, pull).await;
    stage.approve("appsec-2", pull).await;
    assert_eq!(stage.title(pull), UNTRUSTED);
    let summary = stage.check(pull).summary;
    for way_out in [
        "git revert",
        "--expires",
        &format!("--commit {:.12} --ratify", swapped.to_string()),
    ] {
        assert!(summary.contains(way_out), "{way_out}");
    }
    assert!(stage.is_green(stage.ask(Commit::new().write("README.md", "Hello")).await));

    stage.merge("admin", pull).await.unwrap();
    assert_eq!(stage.stands("wiki"), "unapproved 1, fails");
}

#[tokio::test(flavor = "multi_thread")]
async fn restoring_the_trusted_bytes_with_the_trusted_keys_ends_the_distrust() {
    let (stage, swapped, _) = with_a_swapped_key().await;
    let almost = stage
        .ask(Commit::new().write(SIGNERS, allowed_signers() + &listing("builder", "builder")))
        .await;
    assert_eq!(stage.title(almost), UNTRUSTED);

    let revert = stage
        .ask(Commit::new().write(SIGNERS, allowed_signers()))
        .await;
    approve_with_the_new_key(&stage, revert).await;
    assert_eq!(stage.title(revert), BOTH_ROLES);
    stage.land(revert).await;
    stage.register("teller", &of_tier("teller", 3)).await;
    assert_eq!(stage.stands("teller"), "approved 3");
    assert_eq!(stage.audit_in(0).failures.len(), 1);

    stage
        .signs(
            "committee-1",
            &format!("committee --commit {swapped} --refuse"),
        )
        .await
        .exits(0);
    let audit = stage.audit_in(0);
    assert!(
        audit.failures.is_empty()
            && audit.notices[0].contains("refused it, and its content is gone")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_ratified_key_counts_for_good() {
    let (stage, swapped, pull) = with_a_swapped_key().await;
    approve_with_the_new_key(&stage, pull).await;
    stage
        .signs(
            "committee-1",
            &format!("committee --commit {swapped} --ratify"),
        )
        .await
        .exits(0);
    stage.merge("builder", pull).await.unwrap();
    assert!(stage.audit_in(5000).failures.is_empty());

    // The lost key must not come back as if that restored anything.
    stage
        .push(
            "admin",
            "main",
            Commit::new().write(SIGNERS, allowed_signers()),
        )
        .await;
    assert_eq!(
        stage.title(stage.ask(writing("teller", &of_tier("teller", 3))).await),
        UNTRUSTED
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn appsec_and_then_model_risk_may_ratify() {
    let (stage, swapped, pull) = with_a_swapped_key().await;
    let ratify = format!("committee --commit {swapped} --ratify");
    stage
        .signs("risk-1", &ratify)
        .await
        .exits(1)
        .says("the turn of AppSec");
    stage.signs("builder", &ratify).await.exits(1);
    stage
        .signs("appsec-2", &ratify)
        .await
        .exits(0)
        .says("then Model Risk");
    assert_eq!(stage.title(pull), UNTRUSTED);
    stage
        .terminal("risk-1")
        .countersign(&["queue"])
        .says("--ratify");
    stage.signs("risk-1", &ratify).await.exits(0);
    assert_eq!(stage.title(pull), "Tier 1: waiting for AppSec");
    assert!(stage.audit_in(0).notices[0].contains("ratified by appsec-2, risk-1"));
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_committee_can_ratify_what_it_has_refused() {
    let (stage, swapped, _) = with_a_swapped_key().await;
    stage
        .signs(
            "committee-1",
            &format!("committee --commit {swapped} --refuse"),
        )
        .await
        .exits(0);
    stage
        .signs(
            "appsec-2",
            &format!("committee --commit {swapped} --ratify"),
        )
        .await
        .exits(1)
        .says("only the committee");
    assert!(stage.audit_in(0).failures[0].contains("still in place"));
}

#[tokio::test(flavor = "multi_thread")]
async fn ratifying_covers_no_profile() {
    let stage = Stage::new().await;
    let mixed = writing("wiki", &of_tier("wiki", 1)).write(HOUSE_RULES, STRICTER);
    let mixed = stage.push("admin", "main", mixed).await;
    stage
        .signs(
            "committee-1",
            &format!("committee --commit {mixed} --ratify"),
        )
        .await
        .exits(0);
    assert_eq!(stage.stands("wiki"), "unapproved 1, fails");
    assert!(stage.audit_in(0).failures[0].contains("does not cover wiki"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signed_edit_on_top_of_an_excepted_key_does_not_make_it_last() {
    let stage = Stage::new().await;
    let keys = allowed_signers() + &listing("appsec-1", "new key");
    let planted = stage
        .push("admin", "main", Commit::new().write(SIGNERS, &keys))
        .await;
    stage
        .signs(
            "committee-1",
            &format!("committee --commit {planted} --expires {}", day(5)),
        )
        .await
        .exits(0);
    stage
        .land(
            stage
                .ask(Commit::new().write(SIGNERS, keys + "# Tidied\n"))
                .await,
        )
        .await;
    assert!(stage.audit_in(4).failures.is_empty());
    assert!(stage.audit_in(6).failures[0].contains("still in place"));

    stage
        .signs(
            "committee-1",
            &format!("committee --commit {planted} --refuse"),
        )
        .await
        .exits(0);
    assert_eq!(
        stage.title(stage.ask(writing("wiki", &of_tier("wiki", 1))).await),
        UNTRUSTED
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_policy_broken_by_a_bypass_can_be_restored_through_the_gate() {
    let stage = Stage::new().await;
    let policy = |text: &str| Commit::new().write(".countersign/policy.yaml", text);
    stage.push("admin", "main", policy("roles: [")).await;
    stage.land(stage.ask(policy(POLICY)).await).await;
    stage.register("wiki", &of_tier("wiki", 1)).await;
    assert_eq!(stage.stands("wiki"), "approved 1");
}
