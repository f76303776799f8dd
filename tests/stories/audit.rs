//! The auditor, in a clone, against every kind of tampering.

use countersign::approval::{Change, Decision, Statement, Target};
use countersign::log::{LOG_REF, Log};
use countersign::record::{Event, Record};
use git2::Oid;

use crate::support::github::Commit;
use crate::support::people::{self, LOG, allowed_signers, listing};
use crate::support::profiles::{leaky, of_tier, path};
use crate::support::stage::{Stage, log_key, log_of};
use crate::support::terminal::Ran;

const SIGNERS: &str = ".countersign/allowed_signers";

/// A registry in which `mailer` (Tier 2, with an alarm) and `teller` (Tier 3) are approved.
pub async fn in_good_order() -> Stage {
    let stage = Stage::new().await;
    stage.land(stage.propose("mailer", &leaky("mailer")).await).await;
    stage.land(stage.propose("teller", &of_tier("teller", 3)).await).await;
    stage
}

fn verify(stage: &Stage, arguments: &[&str]) -> Ran {
    stage.terminal("admin").countersign(&[&["audit", "verify"], arguments].concat())
}

fn records(stage: &Stage) -> Vec<Record> {
    log_of(&stage.repo).into_iter().map(|(_, record)| record).collect()
}

/// Replaces the whole log with `records`, signed with the key called `key`.
fn rewrite_log(stage: &Stage, key: &str, records: Vec<Record>) {
    let (repo, mut pen) = (countersign::git::Repo::discover(&stage.repo.path()).unwrap(), Log::default().pen());
    let tip = records
        .into_iter()
        .map(|record| pen.write(&repo, &log_key(key), &record.into()).unwrap())
        .collect::<Vec<_>>()
        .pop();
    stage.repo.force_ref(LOG_REF, tip);
}

fn position(records: &[Record], sentence: &str) -> usize {
    records.iter().position(|record| record.sentence().starts_with(sentence)).unwrap()
}

async fn bypass(stage: &Stage, commit: Commit) -> Oid {
    stage.push("admin", "main", commit).await
}

fn excuse(stage: &Stage, commit: Oid) -> Ran {
    stage.terminal("committee-1").countersign(&[
        "committee",
        "--commit",
        &commit.to_string(),
        "--expires",
        "2099-01-01",
        "--reason",
        "An emergency",
        "--yes",
    ])
}

#[tokio::test(flavor = "multi_thread")]
async fn an_honest_history_verifies_offline_from_its_pinned_root() {
    let mut stage = in_good_order().await;
    let auditor = stage.terminal("admin");
    let root = auditor.git(&["rev-list", "--max-parents=0", "HEAD"]);
    stage.stop().await;
    stage.github.clear_calls();
    auditor
        .countersign(&["audit", "verify", "--root", &root[..10]])
        .exits(0)
        .says("Verified: 2 of 2")
        .says("cannot prove that a profile is truthful");
    assert!(stage.github.calls().is_empty());
    auditor.countersign(&["audit", "verify", "--root", "HEAD"]).exits(1).says("The root of trust is");
    auditor.countersign(&["status", "teller", "--root", "HEAD"]).exits(1);
}

#[tokio::test(flavor = "multi_thread")]
async fn records_edited_dropped_or_reordered_without_the_key_count_for_nothing() {
    let mut stage = in_good_order().await;
    stage.stop().await;
    let git = git2::Repository::open(stage.repo.path()).unwrap();
    let honest: Vec<_> = log_of(&stage.repo).into_iter().map(|(commit, _)| commit).collect();
    let order: Vec<_> = (0..honest.len()).collect();
    let (dropped, swapped) = ([&order[..3], &order[4..]].concat(), [&order[..2], &[3, 2], &order[4..]].concat());
    for (order, edit) in
        [(order.clone(), ("Decided-By: appsec-1", "Decided-By: appsec-2")), (dropped, ("", "")), (swapped, ("", ""))]
    {
        // Each commit keeps its signature, and gets whatever parent now comes before it.
        let relinked = order.iter().fold(None, |parent: Option<Oid>, index| {
            let raw = String::from_utf8(git.odb().unwrap().read(honest[*index]).unwrap().data().to_vec())
                .unwrap()
                .replace(edit.0, edit.1);
            let raw =
                parent.map_or(raw.clone(), |parent| raw.replace(&honest[index - 1].to_string(), &parent.to_string()));
            Some(git.odb().unwrap().write(git2::ObjectType::Commit, raw.as_bytes()).unwrap())
        });
        stage.repo.force_ref(LOG_REF, relinked);
        verify(&stage, &[]).exits(1).says("the signature does not match").says("0 of 2");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stolen_service_key_cannot_make_an_approval() {
    let mut stage = in_good_order().await;
    stage.stop().await;
    let honest = records(&stage);
    let countersignature = position(&honest, "risk-1 approves teller");
    type Forge = fn(&mut Vec<Record>, usize);
    let forgeries: [(Forge, &str); 5] = [
        (|records, at| _ = records.remove(at), "Model Risk had not signed"),
        (|records, at| records.swap(at, at + 1), "Model Risk had not signed"),
        (
            |records, at| {
                if let Event::Approved(approval) = &mut records[at].event {
                    approval.signed = people::sign(LOG, approval.signed.statement.clone())
                }
            },
            "forged statement in the name of risk-1",
        ),
        (
            |records, at| {
                if let Event::Approved(approval) = &mut records[at].event {
                    approval.signed.statement.reason = "Reworded.".into()
                }
            },
            "does not match the text",
        ),
        (
            |records, at| {
                records.remove(at);
                let Event::Reviewed(reviewed) = &mut records[at - 2].event else { unreachable!() };
                reviewed.outcome.needs.values_mut().for_each(|tier| *tier = countersign::rules::Tier::One);
            },
            "Model Risk had not signed",
        ),
    ];
    for (forge, cause) in forgeries {
        let mut forged = honest.clone();
        forge(&mut forged, countersignature);
        rewrite_log(&stage, LOG, forged);
        verify(&stage, &[]).exits(1).says(cause);
        stage.terminal("admin").countersign(&["status", "teller"]).exits(1);
    }
    rewrite_log(&stage, "someone else", honest);
    verify(&stage, &[]).exits(1).says("not signed with a key that `allowed_signers` lists");
}

#[tokio::test(flavor = "multi_thread")]
async fn since_detects_a_rewind_that_is_otherwise_consistent() {
    let mut stage = in_good_order().await;
    stage.propose("wiki", &of_tier("wiki", 1)).await;
    stage.stop().await;
    let log = log_of(&stage.repo);
    let seen = log.last().unwrap().0.to_string();
    verify(&stage, &["--since", &seen]).exits(0);
    stage.repo.force_ref(LOG_REF, Some(log[log.len() - 2].0));
    verify(&stage, &[]).exits(0);
    verify(&stage, &["--since", &seen]).exits(1).says("rewound or rewritten");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rewritten_default_branch_is_noticed() {
    let mut stage = in_good_order().await;
    stage.stop().await;
    stage.repo.force_ref("refs/heads/main", records(&stage)[0].base.parse().ok());
    verify(&stage, &[]).exits(1).says("the default branch no longer holds commit");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_direct_push_is_named_and_a_revert_and_reapply_cannot_reuse_an_approval() {
    let mut stage = in_good_order().await;
    let reverted = bypass(&stage, Commit::new().remove(&path("teller"))).await;
    stage.stop().await;
    let reapplied =
        stage.repo.push("admin", "main", Commit::new().write(&path("teller"), of_tier("teller", 3))).unwrap();
    verify(&stage, &[])
        .exits(1)
        .says(&format!("{reverted} changes teller without approval: it was pushed without"))
        .says("the log has no record of it");

    let mut forged = records(&stage);
    let again = forged.iter().rfind(|record| record.kind() == "merged").unwrap().with(Event::Merged {
        commit: reapplied.to_string(),
        statements: Vec::new(),
        signers: Vec::new(),
    });
    forged.push(Record { base: reapplied.to_string(), ..again });
    rewrite_log(&stage, LOG, forged);
    verify(&stage, &[]).exits(1).says("approvals were used by an earlier commit");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_added_by_bypass_vouches_for_nothing_until_the_committee_does() {
    let stage = in_good_order().await;
    let keys = allowed_signers().replace(&listing("appsec-1", "appsec-1"), &listing("appsec-1", "replacement"))
        + &listing("committee-1", "planted");
    let added = bypass(&stage, Commit::new().write(SIGNERS, keys)).await;
    let pull = stage.propose("wiki", &of_tier("wiki", 1)).await;
    stage
        .review("appsec-1", pull, "APPROVE", &people::sign("replacement", stage.statement("appsec-1", pull)).body())
        .await;
    stage.merge("builder", pull).await.unwrap();

    let Some(Event::Unapproved { change, .. }) =
        records(&stage).into_iter().map(|record| record.event).find(|event| matches!(event, Event::Unapproved { .. }))
    else {
        unreachable!()
    };
    let exception = Decision::Exception { expires: jiff::civil::date(2099, 1, 1), conditions: String::new() };
    let statement = Statement {
        decision: exception,
        target: Target::Commit(added.to_string()),
        change: Change::digest(&change),
        ..stage.statement("committee-1", pull)
    };
    stage.repo.comment_on_commit("committee-1", added, &people::sign("planted", statement).body());
    stage.settle().await;
    verify(&stage, &[]).exits(1).says("its signatures rest on keys or a policy that the unapproved commit");
    stage.terminal("admin").countersign(&["status", "wiki"]).exits(1);
    stage.terminal("admin").countersign(&["status", "teller"]).exits(0);

    stage.terminal("committee-1").countersign(&["queue"]).says("Unapproved commit");
    excuse(&stage, added).exits(0).says("recorded in the log");
    verify(&stage, &[]).exits(0).says("under an exception from committee-1 until 2099-01-01: An emergency");
    stage.terminal("admin").countersign(&["status", "wiki"]).exits(0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_log_key_is_replaced_by_a_bypass_and_an_exception() {
    let mut stage = in_good_order().await;
    stage.stop().await;
    let replaced = stage
        .repo
        .push(
            "admin",
            "main",
            Commit::new().write(SIGNERS, allowed_signers().replace(&listing(LOG, LOG), &listing(LOG, "new log key"))),
        )
        .unwrap();
    people::write_key("new log key", &stage.path("log-key"));
    stage.start().await;
    excuse(&stage, replaced).exits(0);
    stage.land(stage.propose("wiki", &of_tier("wiki", 1)).await).await;
    verify(&stage, &[]).exits(0).says("3 of 4");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_committees_exception_leaves_the_check_red_and_runs_out() {
    let stage = Stage::new().await;
    let pull = stage.propose("refunder", &of_tier("refunder", 4)).await;
    let arguments =
        ["committee", "1", "--expires", "2099-01-01", "--conditions", "Twenty a day", "--reason", "A pilot", "--yes"];
    stage.terminal("appsec-1").countersign(&arguments).exits(1).says("not on the committee");
    stage.terminal("committee-1").countersign(&arguments).exits(0);
    stage.settle().await;
    assert!(
        stage.merge("builder", pull).await.is_err()
            && stage.comment(pull).contains("granted an exception until 2099-01-01")
    );

    let merged = stage.merge("admin", pull).await.unwrap();
    assert_eq!(stage.events(pull), ["reviewed", "referred", "committee", "unapproved"]);
    verify(&stage, &[]).exits(0).says("changes refunder under an exception");
    let pipeline = stage.terminal("builder");
    pipeline.countersign(&["status", "refunder"]).exits(1).says("exception, Tier 4").says("Twenty a day");
    pipeline.countersign(&["status", "refunder", "--allow-exception"]).exits(0);

    let clone = countersign::audit::LocalClone::open(&pipeline.folder, None).unwrap();
    let later =
        countersign::audit::verify(&clone, &Default::default(), "2099-01-02T00:00:00Z".parse().unwrap(), |_| {})
            .unwrap();
    assert!(later.failures[0].contains("expired on 2099-01-01, and is still in place"));

    stage
        .terminal("committee-1")
        .countersign(&["committee", "--commit", &merged.to_string(), "--refuse", "--reason", "Pilot over", "--yes"])
        .exits(0);
    verify(&stage, &[]).exits(1);
}

#[tokio::test(flavor = "multi_thread")]
async fn stricter_rules_are_a_notice_and_not_a_failure() {
    let stage = in_good_order().await;
    stage
        .land(
            stage
                .open(
                    "stricter",
                    Commit::new().write(
                        ".countersign/rules/a.yaml",
                        "overrides: [{ id: drafts-or-sends, tier: 3, why: Caution. }]",
                    ),
                )
                .await,
        )
        .await;
    verify(&stage, &[]).exits(0).says("notice: Today's rules put mailer in Tier 3; it was approved at Tier 2.");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shallow_or_single_branch_clone_is_told_the_command_that_mends_it() {
    let stage = in_good_order().await;
    let mut terminal = stage.terminal("admin");
    let url = terminal.git(&["remote", "get-url", "origin"]);
    for (name, option) in [("shallow", "--depth=1"), ("single", "--single-branch")] {
        terminal.git(&["clone", "--quiet", option, url.trim(), &format!("../{name}")]);
        terminal.folder.set_file_name(name);
        let refusal = terminal.countersign(&["audit", "verify"]).exits(2).err;
        terminal.run("sh", &["-c", refusal.split_once("Run: ").unwrap().1]).exits(0);
        terminal.countersign(&["audit", "verify"]).exits(0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_command_says_who_approved_an_agent_when_why_and_what_they_saw() {
    let stage = in_good_order().await;
    let auditor = stage.terminal("admin");
    let log = |arguments: &[&str]| auditor.countersign(&[&["audit", "log"], arguments].concat()).exits(0);
    let answer = log(&["--agent", "mailer", "--event", "approved"]);
    answer
        .says(" UTC  ")
        .says("appsec-1 approves mailer at Tier 2")
        .says("why: The controls are adequate.")
        .says("saw: mailer at Tier 2, with 1 alarm")
        .says("ASI01 critical: Untrusted input");

    let rows = |arguments: &[&str]| log(&[arguments, &["--format", "jsonl"]].concat()).out.lines().count();
    assert_eq!(
        [rows(&[]), rows(&["--person", "RISK-1"]), rows(&["--tier", "3"]), rows(&["--event", "merged,approved"])],
        [10, 2, 4, 5]
    );
    assert_eq!([rows(&["--until", "2001-01-01"]), rows(&["--from", "2001-01-01"])], [0, 10]);
    assert_eq!(log(&["--format", "csv"]).out.lines().count(), 11);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_docs_check_one_decision_with_git_and_ssh_keygen_alone() {
    let stage = in_good_order().await;
    let script = crate::docs::block_after(include_str!("../../docs/auditors.md"), "## Check one decision by hand")
        .replace("refund-helper", "teller");
    stage
        .terminal("admin")
        .run("sh", &["-ec", &script])
        .exits(0)
        .says("Good \"git\" signature for countersign@log")
        .says("Good \"countersign\" signature for risk-1");
}

#[test]
fn the_report_has_every_section_and_loads_nothing() {
    let (_folder, clone) = crate::formats::version_one();
    clone.countersign(&["audit", "report"]).exits(0).says("Wrote countersign-audit.html");
    let html = clone.read("countersign-audit.html");
    for part in [
        "Inventory",
        "Agents by OWASP category",
        "Time from first review",
        "Fixed before merge",
        "Model spend",
        "Exceptions",
        "expiring",
        "id=\"agent-mailer\"",
        "Accepted: Untrusted input",
    ] {
        assert!(html.contains(part), "{part}");
    }
    assert!(["<script", "src=", "href=\"http", "url("].iter().all(|outside| !html.contains(outside)));
}

/// Writes a fixture for a new format version. An existing fixture is never replaced.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by hand, with FIXTURE naming the bundle to create"]
async fn write_fixture() {
    let stage = in_good_order().await;
    let pull =
        stage.open("edit", Commit::new().write(&path("teller"), of_tier("teller", 3).replace("narrow", "admin"))).await;
    stage.review("appsec-2", pull, "APPROVE", "").await;
    stage.repo.dismiss("admin", pull, stage.approve("appsec-1", pull).await);
    stage
        .terminal("risk-1")
        .countersign(&["reject", &pull.to_string(), "--reason", "Not with admin rights", "--yes"])
        .exits(0);
    stage.models.reviewer_says(|| {
        crate::support::models::Say::finding(
            "/purpose",
            "staff answer questions",
            "ASI09",
            "medium",
            "Staff may not check its answers.",
        )
    });
    stage
        .push("builder", "edit", Commit::new().write(&path("teller"), of_tier("teller", 3) + "attested: 2027-01-02\n"))
        .await;
    stage.land(pull).await;
    let refused = stage.propose("refunder", &of_tier("refunder", 4)).await;
    stage
        .terminal("committee-1")
        .countersign(&["committee", &refused.to_string(), "--expires", "2999-01-01", "--reason", "A pilot", "--yes"])
        .exits(0);
    stage.merge("admin", refused).await.unwrap();
    stage.land(stage.open("retire", Commit::new().remove(&path("teller"))).await).await;
    let bundle = std::env::var("FIXTURE").unwrap();
    assert!(!std::path::Path::new(&bundle).exists());
    stage.terminal("admin").git(&[
        "-C",
        stage.repo.path().to_str().unwrap(),
        "bundle",
        "create",
        &bundle,
        "main",
        "countersign/log",
    ]);
}
