//! Git over HTTP, and the rulesets that guard it.

use super::*;

#[tokio::test]
async fn git_clones_pushes_and_is_refused_ref_by_ref() {
    let stage = Stage::new().await;
    stage.repo.add_ruleset(gate(stage.github.app_id()));
    // Enough branches that git compresses its request.
    for branch in 0..40 {
        stage
            .repo
            .push("bob", &format!("b{branch}"), Commit::new())
            .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| git(folder.path(), arguments);
    run(&format!("clone {} .", stage.repo.clone_url())).unwrap_err();
    run(&format!(
        "clone {} .",
        stage.remote(&stage.github.token("ann"))
    ))
    .unwrap();
    run("switch agent").unwrap();
    for file in 0..150 {
        std::fs::write(folder.path().join(format!("{file}.txt")), file.to_string()).unwrap();
    }
    run("add .").unwrap();
    run("commit -m More").unwrap();
    run("tag -a v1 -m One").unwrap();

    let refusal = run("push origin agent v1 agent:main agent:refs/pull/1/head").unwrap_err();
    assert!(refusal.contains("through a pull request"), "{refusal}");
    assert!(refusal.contains("hidden ref"), "{refusal}");
    assert_eq!(
        stage.repo.head(1).to_string(),
        run("rev-parse HEAD").unwrap()
    );
    assert!(run("ls-remote origin").unwrap().contains("refs/tags/v1^{}"));
    let activity = stage.get("activity?ref=agent&per_page=1").await;
    assert_eq!(activity[0]["actor"]["login"], "ann");
    assert_eq!(
        stage.get("pulls/1/commits").await[1]["author"]["login"],
        "bob"
    );
    run(&format!(
        "push {} agent:other",
        stage.remote(&stage.github.token("eve"))
    ))
    .unwrap_err();
    run("push origin :agent").unwrap();
    assert!(!stage.repo.is_open(1));
    stage.assert_conforms();
}

#[tokio::test]
async fn libgit2_fetches_a_forks_commit_and_only_the_app_moves_its_branch() {
    let stage = Stage::new().await;
    let app = json!({ "actor_type": "Integration", "actor_id": stage.github.app_id() });
    stage.repo.add_ruleset(ruleset(
        "refs/heads/gate/*",
        json!([{ "type": "update" }]),
        app,
    ));
    stage.repo.push("root", "gate/log", Commit::new()).unwrap();
    stage
        .repo
        .push("root", "gate/log", Commit::new())
        .unwrap_err();
    let fork = stage.repo.fork("eve");
    let odd = Commit::new()
        .symlink("a/link", "..")
        .submodule("a/module")
        .remove("CODEOWNERS");
    let head = fork.push("eve", "idea", odd).unwrap();
    stage.repo.open_pull_with(
        "eve",
        "idea",
        PullOptions {
            fork: Some(&fork),
            ..Default::default()
        },
    );

    let folder = tempfile::tempdir().unwrap();
    let clone = git2::Repository::init_bare(folder.path()).unwrap();
    let mut remote = clone.remote_anonymous(&stage.remote(&stage.app)).unwrap();
    remote
        .fetch(
            &[head.to_string().as_str(), "+refs/heads/*:refs/heads/*"],
            None,
            None,
        )
        .unwrap();
    let tree = clone.find_commit(head).unwrap().tree().unwrap();
    let log = clone
        .find_commit(stage.repo.tip("gate/log").unwrap())
        .unwrap();
    let (name, who) = ("refs/heads/gate/log", log.author());
    let entry = clone
        .commit(Some(name), &who, &who, "Entry", &tree, &[&log])
        .unwrap();
    remote.push(&[name], None).unwrap();
    assert_eq!(stage.repo.tip("gate/log"), Some(entry));
    assert_eq!(
        stage.repo.read("refs/pull/2/head", "a/link").unwrap(),
        b".."
    );
    assert_eq!(
        stage.get("rules/branches/gate/log").await[0]["type"],
        "update"
    );
    stage.assert_conforms();
}

#[tokio::test]
async fn merging_obeys_the_ruleset() {
    let stage = Stage::new().await;
    let Stage { github, repo, .. } = &stage;
    repo.add_ruleset(gate(github.app_id()));
    let refused = |method: &str, reason: &str| {
        let refusal = repo.merge("bob", 1, method).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    };
    github.add_bot("other[bot]");
    repo.post_check("other[bot]", repo.head(1), "gate", "success");
    refused("merge", "is expected");
    stage.post_check(1, "success").await;
    stage.post_check(1, "failure").await;
    refused("merge", "is failing");
    repo.review("eve", 1, "APPROVE", "");
    refused("merge", "approving review");
    repo.review("ann", 1, "APPROVE", "");
    let objection = repo.review("root", 1, "REQUEST_CHANGES", "No");
    refused("merge", "Changes were requested");
    repo.dismiss("ann", 1, objection);
    refused("rebase", "not allowed");

    repo.push("root", "main", Commit::new()).unwrap_err();
    repo.merge("root", stage.propose("bypassed"), "rebase")
        .unwrap();
    refused("merge", "not up to date");
    let bob = github.token("bob");
    stage
        .expect(202, &bob, "PUT pulls/1/update-branch", NONE)
        .await;
    stage.expect(405, &bob, "PUT pulls/1/merge", NONE).await;
    stage.post_check(1, "neutral").await;
    stage
        .expect(
            200,
            &bob,
            "PUT pulls/1/merge",
            json!({ "merge_method": "squash" }),
        )
        .await;
    assert!(
        repo.read("main", "agent.yaml")
            .and(repo.read("main", "bypassed.yaml"))
            .is_some()
    );
    let merged = stage
        .get(&format!("commits/{}/pulls", repo.tip("main").unwrap()))
        .await;
    assert_eq!(merged[0]["number"], 1);
    assert_eq!(
        stage.get("activity?ref=refs/heads/main").await[0]["activity_type"],
        "pr_merge"
    );
    stage.assert_conforms();
}
