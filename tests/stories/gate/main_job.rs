//! The everyday paths.

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn tier_three_needs_appsec_and_then_model_risk() {
    let (stage, pull) = tier_three().await;
    assert_eq!(
        stage.title(pull),
        "Tier 3: waiting for AppSec, then Model Risk"
    );
    assert_eq!(stage.repo.requested_teams(pull), ["appsec"]);
    assert!(stage.comment(pull).contains("countersign approve 1"));

    stage.approve("appsec-1", pull).await;
    assert_eq!(stage.repo.requested_teams(pull), ["model-risk"]);
    assert!(stage.merge("builder", pull).await.is_err());

    stage.approve("risk-1", pull).await;
    stage.merge("builder", pull).await.unwrap();
    assert_eq!(
        stage.events(pull),
        ["reviewed", "approved", "approved", "merged"]
    );
    assert_eq!(stage.comments(pull).len(), 1, "one comment, kept current");
    assert!(
        stage
            .comment(pull)
            .contains("`risk-1` signed for Model Risk")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approver_works_from_the_command_line() {
    let stage = Stage::new().await;
    let (quiet, loud) = (
        stage.propose("wiki", &of_tier("wiki", 1)).await,
        stage.propose("mailer", &leaky("mailer")).await,
    );
    let approver = stage.terminal("appsec-1");
    approver
        .countersign(&["queue"])
        .exits(0)
        .says("#2 Tier 2, 1 alarm, for AppSec: mailer")
        .says("2 changes waiting");
    stage
        .terminal("risk-1")
        .countersign(&["queue"])
        .says("Nothing waiting");
    stage
        .terminal("builder")
        .countersign(&["approve", "1", "--yes"])
        .exits(1)
        .says("you opened");

    approver
        .countersign(&["approve", "1"])
        .exits(2)
        .says("pass --yes");
    approver
        .countersign(&["approve", "2", "--yes"])
        .exits(2)
        .says("--reason");
    approver
        .countersign(&["reject", "2", "--yes", "--reason", "Limit the destinations"])
        .exits(0);
    stage.settle().await;
    assert_eq!(stage.title(loud), "Tier 2: changes requested");

    approver
        .countersign(&["approve", "1", "2", "--yes", "--reason", "Mail is filtered"])
        .exits(0)
        .says("data-theft")
        .says("recorded in the log");
    stage.settle().await;
    assert!(stage.is_green(quiet) && stage.is_green(loud));
    assert_eq!(
        stage.events(loud),
        ["reviewed", "rejected", "withdrawn", "approved"]
    );
    approver
        .countersign(&["approve", "1", "--yes"])
        .exits(0)
        .says("already signed");
}

#[tokio::test(flavor = "multi_thread")]
async fn plain_ssh_keygen_and_a_browser_work_too() {
    let stage = Stage::new().await;
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    let approver = stage.terminal("appsec-1");
    approver.write(
        "statement",
        approver
            .countersign(&["approve", "1", "--print"])
            .exits(0)
            .out,
    );
    approver
        .run(
            "ssh-keygen",
            &[
                "-Y",
                "sign",
                "-n",
                "countersign",
                "-f",
                "../.ssh/id_ed25519",
                "statement",
            ],
        )
        .exits(0);
    let pasted = format!(
        "Looks fine.\n\n{}{}\n\n",
        approver.read("statement"),
        approver.read("statement.sig")
    )
    .replace('\n', "\r\n    ");
    stage.review("appsec-1", pull, "APPROVE", &pasted).await;
    assert!(stage.is_green(pull));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_with_a_passphrase_signs_through_the_agent() {
    let stage = Stage::new().await;
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    let approver = stage.terminal("appsec-1");
    let script = r#"ssh-add -q ~/.ssh/id_ed25519 && ssh-keygen -q -p -N "a passphrase" -P "" -f ~/.ssh/id_ed25519 && "$0" approve 1 --yes"#;
    approver
        .run("ssh-agent", &["sh", "-c", script, &crate::binary()])
        .exits(0);
    stage.settle().await;
    assert!(stage.is_green(pull));
}

#[tokio::test(flavor = "multi_thread")]
async fn alarms_go_on_their_lines_and_need_a_reason() {
    let stage = Stage::new().await;
    let pull = stage.propose("mailer", &leaky("mailer")).await;
    let inline = &stage.repo.reviews(pull)[0].comments;
    assert_eq!((inline.len(), inline[0].line), (1, 17));
    assert!(
        stage
            .check(pull)
            .annotations
            .iter()
            .any(|note| note.start_line == 17 && note.title.contains("data-theft"))
    );
    assert!(stage.comment(pull).contains("```mermaid"));

    stage
        .submit(
            "appsec-1",
            pull,
            Statement {
                reason: String::new(),
                ..stage.statement("appsec-1", pull)
            },
        )
        .await;
    assert_eq!(stage.denials(pull), ["no_reason"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_leads_with_what_changed_and_folds_what_was_accepted() {
    let stage = Stage::new().await;
    stage
        .land(stage.propose("mailer", &leaky("mailer")).await)
        .await;
    let edited = format!(
        "# A comment moves every line.\n{}",
        leaky("mailer").replace("scope: narrow", "scope: admin")
    );
    let pull = stage.open("edit", writing("mailer", &edited)).await;
    let comment = stage.comment(pull);
    let (open, folded) = comment.split_once("<details>").unwrap();
    assert!(
        open.contains("narrow → admin")
            && open.contains("ASI03 high, new")
            && !open.contains("ASI01"),
        "{open}"
    );
    assert!(
        folded.contains("Accepted by `appsec-1`") && folded.contains("The controls are adequate.")
    );

    let approver = stage.terminal("builder");
    approver
        .write(&path("mailer"), edited)
        .countersign(&["review", "--base", "main"])
        .exits(0)
        .says("narrow → admin")
        .says("Accepted by `appsec-1`");
}

#[tokio::test(flavor = "multi_thread")]
async fn lowering_a_tier_needs_the_old_tiers_signatures_and_deleting_needs_appsec() {
    let (stage, pull) = tier_three().await;
    stage.land(pull).await;
    let lowered = stage
        .open("lower", writing("teller", &of_tier("teller", 1)))
        .await;
    assert_eq!(
        stage.title(lowered),
        "Tier 3: waiting for AppSec, then Model Risk"
    );

    let deleted = stage
        .open("retire", Commit::new().remove(&path("teller")))
        .await;
    stage.land(deleted).await;
    assert_eq!(
        stage.events(deleted),
        ["reviewed", "approved", "merged", "retired"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn tier_four_goes_to_the_committee_and_is_never_green() {
    let stage = Stage::new().await;
    let pull = stage.propose("refunder", &of_tier("refunder", 4)).await;
    assert_eq!(
        (stage.repo.labels(pull), stage.repo.requested_teams(pull)),
        (vec!["tier-4".to_owned()], vec!["committee".to_owned()])
    );
    let Event::Referred { pack } = stage.records(pull).pop().unwrap().event else {
        panic!("not referred")
    };
    assert!(stage.check(pull).summary.contains(&pack));
    let pack = String::from_utf8(stage.repo.read(LOG_REF, &pack).unwrap()).unwrap();
    for part in [
        "name: refunder",
        "ASI02 critical",
        "The checker, `checker`, arrives at Tier 4",
        "require confirmation on issue",
        "Change: `sha256:",
    ] {
        assert!(pack.contains(part), "{part} is not in:\n{pack}");
    }

    stage.approve_both(pull).await;
    assert_eq!(stage.denials(pull), ["tier_four", "tier_four"]);
    assert!(stage.merge("builder", pull).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secret_blocks_before_any_model_call_and_is_never_repeated() {
    let stage = Stage::new().await;
    let pull = stage
        .propose(
            "wiki",
            &format!(
                "{}description: Signs in with {}\n",
                of_tier("wiki", 1),
                fake_token()
            ),
        )
        .await;
    assert_eq!(stage.title(pull), "Blocked: a profile holds a secret");
    assert!(stage.models.requests().is_empty());
    let everything = format!(
        "{:?}{:?}{}",
        stage.check(pull),
        stage.repo.reviews(pull),
        stage
            .terminal("admin")
            .git(&["log", "-p", "origin/countersign/log"])
    );
    assert!(!everything.contains(&fake_token()[..12]));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_fault_freezes_nothing_and_an_old_secret_can_be_removed() {
    let leaked = format!("{}description: {}\n", of_tier("wiki", 1), fake_token());
    let twins = ["a", "b"].map(|file| (path(file), of_tier("twin", 1)));
    let stage = Stage::with_files(
        &[
            &twins[..],
            &[(path("broken"), "name: [".into()), (path("wiki"), leaked)],
        ]
        .concat(),
    )
    .await;
    stage
        .land(stage.propose("wiki", &of_tier("wiki", 1)).await)
        .await;
    stage
        .land(stage.open("twin", writing("a", &of_tier("twin", 2))).await)
        .await;
    assert!(
        !stage
            .terminal("admin")
            .git(&["log", "-p", "origin/countersign/log"])
            .contains(&fake_token())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_governed_passes_and_an_invalid_profile_says_where() {
    let stage = Stage::new().await;
    let docs = stage
        .open("docs", Commit::new().write("README.md", "Hello"))
        .await;
    assert!(
        stage.is_green(docs) && stage.comments(docs).is_empty() && stage.events(docs).is_empty()
    );

    let typo = stage
        .propose("wiki", &of_tier("wiki", 1).replace("[read]", "[raed]"))
        .await;
    let note = &stage.check(typo).annotations[0];
    assert_eq!(
        (
            note.start_line,
            note.message.contains("did you mean `read`?")
        ),
        (16, true)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draft_gets_the_rules_alone_until_it_is_ready() {
    let stage = Stage::new().await;
    stage
        .repo
        .push("builder", "wiki", writing("wiki", &of_tier("wiki", 1)))
        .unwrap();
    let pull = stage.repo.open_pull_with(
        "builder",
        "wiki",
        PullOptions {
            draft: true,
            ..PullOptions::default()
        },
    );
    stage.settle().await;
    assert!(
        stage.title(pull).contains("draft")
            && stage.models.requests().is_empty()
            && stage.repo.requested_teams(pull).is_empty()
    );

    stage.repo.mark_ready("builder", pull);
    stage.settle().await;
    assert_eq!(stage.title(pull), "Tier 1: waiting for AppSec");
}

#[tokio::test(flavor = "multi_thread")]
async fn forty_agents_take_one_comment_and_one_pair_of_signatures() {
    let stage = Stage::new().await;
    let names = (0..40).map(|number| format!("agent-{number}"));
    let commit = names.fold(writing("teller", &of_tier("teller", 3)), |commit, name| {
        commit.write(&path(&name), leaky(&name))
    });
    let pull = stage.open("many", commit).await;
    assert_eq!(stage.comments(pull).len(), 1);
    assert!(stage.comment(pull).contains("agent-39"));
    stage.land(pull).await;
    assert_eq!(stage.records(pull).pop().unwrap().agents.len(), 41);
}

#[tokio::test(flavor = "multi_thread")]
async fn someone_who_presses_approve_is_told_once_what_to_do() {
    let (stage, pull) = tier_three().await;
    stage.review("appsec-1", pull, "APPROVE", "LGTM").await;
    stage.review("appsec-1", pull, "APPROVE", "").await;
    stage.sweep().await;
    let hints: Vec<_> = stage
        .comments(pull)
        .into_iter()
        .filter(|body| body.contains("@appsec-1"))
        .collect();
    assert!(
        hints.len() == 1 && hints[0].contains("countersign approve 1"),
        "{hints:?}"
    );
    assert_eq!(stage.denials(pull), ["unsigned", "unsigned"]);
}
