//! The stand-in behaves like GitHub where the other stories rely on it.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::support::github::{Access, Commit, Delivery, Fault, GitHub, PullOptions, Repo};

const NONE: Value = Value::Null;

struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Value,
}

struct Stage {
    github: GitHub,
    repo: Repo,
    client: reqwest::Client,
    app: String,
}

impl Stage {
    /// Bob has proposed pull request 1, which adds `agent.yaml`.
    async fn new() -> Self {
        let stage = Self::on(GitHub::start("acme").await);
        stage.github.set_delivery(Delivery::Hold);
        stage.propose("agent");
        stage
    }

    fn on(github: GitHub) -> Self {
        github.add_user("root", Access::Admin);
        github.add_user("ann", Access::Write);
        github.add_user("bob", Access::Write);
        github.add_user("eve", Access::Read);
        github.add_to_team("appsec", "ann");
        let repo = github.create_repository("registry");
        let owners = Commit::new().write("CODEOWNERS", "* @acme/appsec @acme/nobody\n");
        repo.push("root", "main", owners).unwrap();
        let client = reqwest::Client::builder().no_proxy().user_agent("tests");
        let client = client
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([]);
        let (client, app) = (client.build().unwrap(), github.installation_token());
        Self {
            github,
            repo,
            client,
            app,
        }
    }

    fn propose(&self, name: &str) -> u64 {
        let commit = Commit::new().write(&format!("{name}.yaml"), format!("name: {name}\n"));
        self.repo.push("bob", name, commit).unwrap();
        self.repo.open_pull("bob", name)
    }

    /// `line` is a method and a path, which is within the repository unless it starts with `/`.
    fn request(&self, token: &str, line: &str) -> reqwest::RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        let within = if path.starts_with('/') {
            ""
        } else {
            "/repos/acme/registry/"
        };
        let url = format!("{}{within}{path}", self.github.url());
        let request = self.client.request(method.parse().unwrap(), url);
        if token.is_empty() {
            request
        } else {
            request.bearer_auth(token)
        }
    }

    async fn call(&self, token: &str, line: &str, body: Value) -> Answer {
        let request = self.request(token, line);
        send(if body.is_null() {
            request
        } else {
            request.json(&body)
        })
        .await
    }

    async fn expect(&self, status: u16, token: &str, line: &str, body: Value) -> Value {
        let answer = self.call(token, line, body).await;
        assert_eq!(answer.status, status, "{line}: {}", answer.body);
        answer.body
    }

    async fn get(&self, path: &str) -> Value {
        self.expect(200, &self.app, &format!("GET {path}"), NONE)
            .await
    }

    async fn post_check(&self, number: u64, conclusion: &str) -> Value {
        let head = self.repo.head(number).to_string();
        let button = json!({ "label": "Ask", "description": "Ask again", "identifier": "ask" });
        let run = json!({
            "name": "gate", "head_sha": head, "conclusion": conclusion, "actions": [button],
        });
        self.expect(201, &self.app, "POST check-runs", run).await
    }

    fn jwt(&self, lifetime: i64) -> String {
        let now = jiff::Timestamp::now().as_second();
        let claims = json!({ "iss": self.github.app_id(), "iat": now - 60, "exp": now + lifetime });
        let key = jsonwebtoken::EncodingKey::from_rsa_pem(self.github.app_key_pem().as_bytes());
        let header = jsonwebtoken::Header::new(jsonwebtoken::Algorithm::RS256);
        jsonwebtoken::encode(&header, &claims, &key.unwrap()).unwrap()
    }

    fn remote(&self, token: &str) -> String {
        self.repo
            .clone_url()
            .replace("://", &format!("://x-access-token:{token}@"))
    }

    fn assert_conforms(&self) {
        assert_eq!(self.github.violations(), [""; 0]);
    }
}

async fn send(request: reqwest::RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let body = response.json().await.unwrap_or_default();
    Answer {
        status,
        headers,
        body,
    }
}

/// Git's output on success, or its complaints.
fn git(folder: &Path, arguments: &str) -> Result<String, String> {
    let mut command = Command::new("git");
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_TERMINAL_PROMPT", "0");
    command.args(["-c", "user.name=Bob", "-c", "user.email=bob@example.com"]);
    let output = command
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}

fn ruleset(branch: &str, rules: Value, bypass: Value) -> Value {
    json!({
        "name": branch, "target": "branch", "enforcement": "active",
        "conditions": { "ref_name": { "include": [branch], "exclude": [] } },
        "rules": rules, "bypass_actors": [bypass],
    })
}

fn gate(app_id: u64) -> Value {
    let checks = json!({
        "required_status_checks": [{ "context": "gate", "integration_id": app_id }],
        "strict_required_status_checks_policy": true,
    });
    let reviews = json!({
        "required_approving_review_count": 1, "allowed_merge_methods": ["merge", "squash"],
        "dismiss_stale_reviews_on_push": false, "require_code_owner_review": false,
        "require_last_push_approval": false, "required_review_thread_resolution": false,
    });
    let rules = json!([
        { "type": "required_status_checks", "parameters": checks },
        { "type": "pull_request", "parameters": reviews },
    ]);
    let admins =
        json!({ "actor_type": "RepositoryRole", "actor_id": 5, "bypass_mode": "pull_request" });
    ruleset("~DEFAULT_BRANCH", rules, admins)
}

#[tokio::test]
async fn the_app_trades_its_key_for_a_token_with_limited_permissions() {
    let stage = Stage::new().await;
    let jwt = stage.jwt(540);
    stage.expect(200, &jwt, "GET /api/v3/app", NONE).await;
    stage.expect(401, &stage.jwt(3600), "GET /app", NONE).await;
    stage.expect(401, &stage.jwt(-1), "GET /app", NONE).await;
    stage.expect(401, &jwt, "GET pulls", NONE).await;

    let installation = stage.expect(200, &jwt, "GET installation", NONE).await;
    let issue = format!(
        "POST /app/installations/{}/access_tokens",
        installation["id"]
    );
    let issued = stage.expect(201, &jwt, &issue, NONE).await;
    let token = issued["token"].as_str().unwrap();
    stage.expect(200, token, "GET pulls", NONE).await;
    stage.expect(403, token, "POST rulesets", gate(1)).await;
    stage.github.set_app_permissions(&[("metadata", "read")]);
    stage.expect(403, token, "GET pulls", NONE).await;
    stage.github.expire_tokens();
    stage.expect(401, token, "GET pulls", NONE).await;
    stage.assert_conforms();
}

#[tokio::test]
async fn a_manifest_becomes_an_app() {
    let stage = Stage::on(GitHub::start_without_app("acme").await);
    let manifest = json!({
        "name": "Acme Gate", "url": stage.github.url(), "redirect_url": stage.github.url(),
        "default_permissions": { "checks": "write" }, "default_events": ["check_run"],
    });
    let mut form = reqwest::Url::parse(&stage.github.url()).unwrap();
    form.query_pairs_mut()
        .append_pair("manifest", &manifest.to_string());
    let submit = stage.request("", "POST /organizations/acme/settings/apps/new?state=s1");
    let redirect = send(submit.body(form.query().unwrap().to_owned())).await;
    let location = redirect.headers["location"].to_str().unwrap();
    let code = location
        .split_once("code=")
        .unwrap()
        .1
        .strip_suffix("&state=s1")
        .unwrap();

    let convert = format!("POST /app-manifests/{code}/conversions");
    assert_eq!(
        stage.expect(201, "", &convert, NONE).await["slug"],
        "acme-gate"
    );
    stage.expect(404, "", &convert, NONE).await;
    stage
        .expect(404, &stage.jwt(60), "GET installation", NONE)
        .await;
    stage
        .expect(200, "", "GET /apps/acme-gate/installations/new", NONE)
        .await;
    stage
        .expect(200, &stage.jwt(60), "GET installation", NONE)
        .await;
    stage.assert_conforms();
}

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

#[tokio::test]
async fn check_runs_append_annotations_and_never_reopen() {
    let stage = Stage::new().await;
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    stage.github.on_check_run(move |repo, run| {
        record.lock().unwrap().push(repo.check_runs(run.head).len())
    });
    let run = format!("check-runs/{}", stage.post_check(1, "success").await["id"]);
    let update = |count: usize| {
        let note = json!({
            "path": "agent.yaml", "start_line": 1, "end_line": 1,
            "annotation_level": "notice", "message": "Look",
        });
        let output = json!({ "title": "T", "summary": "S", "annotations": vec![note; count] });
        json!({ "status": "in_progress", "output": output })
    };
    let patch = format!("PATCH {run}");
    stage.expect(200, &stage.app, &patch, update(50)).await;
    stage.expect(200, &stage.app, &patch, update(1)).await;
    let check = stage.repo.check(1).unwrap();
    assert_eq!(
        (check.status.as_str(), check.annotations.len()),
        ("completed", 51)
    );
    assert_eq!(
        stage
            .get(&format!("{run}/annotations?page=2"))
            .await
            .as_array()
            .unwrap()
            .len(),
        21
    );
    stage.post_check(1, "failure").await;
    assert_eq!(
        stage.get("commits/agent/check-runs?check_name=gate").await["total_count"],
        1
    );
    assert_eq!(
        stage.get("commits/agent/check-runs?filter=all").await["total_count"],
        2
    );
    stage
        .expect(201, &stage.app, &format!("POST {run}/rerequest"), NONE)
        .await;
    assert_eq!(*seen.lock().unwrap(), [1, 1, 1, 2]);
    stage.assert_conforms();

    stage.expect(422, &stage.app, &patch, update(51)).await;
    assert_eq!(
        stage.github.violations().len(),
        stage.github.validated().min(1)
    );
}

#[tokio::test]
async fn reviews_keep_to_the_diff_and_outlive_their_authors() {
    let stage = Stage::new().await;
    let (app, reviews) = (&stage.app, "POST pulls/1/reviews");
    let at = |line: u64| {
        let comment = json!({ "path": "agent.yaml", "line": line, "body": "Here" });
        json!({ "event": "COMMENT", "body": "Findings", "comments": [comment] })
    };
    stage.expect(422, app, reviews, at(2)).await;
    stage
        .expect(
            422,
            &stage.github.token("bob"),
            reviews,
            json!({ "event": "APPROVE" }),
        )
        .await;
    let id = &stage.expect(200, app, reviews, at(1)).await["id"];
    let edit = format!("PUT pulls/1/reviews/{id}");
    stage
        .expect(422, app, &edit, json!({ "body": "x".repeat(65_537) }))
        .await;
    stage
        .expect(200, app, &edit, json!({ "body": "Revised" }))
        .await;
    assert_eq!(stage.get("pulls/1/comments").await[0]["line"], 1);

    let team = json!({ "team_reviewers": ["appsec"] });
    stage
        .expect(201, app, "POST pulls/1/requested_reviewers", team)
        .await;
    assert_eq!(
        stage.get("pulls/1/requested_reviewers").await["teams"][0]["slug"],
        "appsec"
    );
    let approval = stage.repo.review("ann", 1, "APPROVE", "");
    assert!(stage.repo.requested_teams(1).is_empty());
    stage.github.delete_user("ann");
    assert_eq!(stage.get("pulls/1/reviews").await[1]["user"], NONE);
    let dismiss = format!("PUT pulls/1/reviews/{approval}/dismissals");
    stage
        .expect(200, app, &dismiss, json!({ "message": "Gone" }))
        .await;
    stage.assert_conforms();
}

#[tokio::test]
async fn lists_are_paged_and_unchanged_pages_are_free() {
    let stage = Stage::new().await;
    stage.github.set_delivery(Delivery::Drop);
    for _ in 0..101 {
        stage.repo.review("ann", 1, "COMMENT", "Hm");
    }
    assert_eq!(
        stage.get("pulls/1/reviews").await.as_array().unwrap().len(),
        30
    );
    let line = "GET /api/v3/repos/acme/registry/pulls/1/reviews?per_page=500";
    let first = stage.call(&stage.app, line, NONE).await;
    assert_eq!(first.body.as_array().unwrap().len(), 100);
    let next = format!(
        "<{}{}&page=2>; rel=\"next\"",
        stage.github.url(),
        &line[4..]
    );
    assert!(first.headers["link"].to_str().unwrap().contains(&next));

    let again = send(
        stage
            .request(&stage.app, line)
            .header("if-none-match", &first.headers["etag"]),
    )
    .await;
    assert_eq!(again.status, 304);
    assert_eq!(
        again.headers["x-ratelimit-remaining"],
        first.headers["x-ratelimit-remaining"]
    );
    assert!(!stage.github.calls().last().unwrap().counted);
}

#[tokio::test]
async fn administrators_and_the_app_read_and_change_the_setup() {
    let stage = Stage::new().await;
    let root = &stage.github.token("root");
    stage.github.invite_to_team("appsec", "eve");
    stage
        .github
        .add_signing_key("ann", "ssh-ed25519 AAAA laptop");
    assert_eq!(
        stage.expect(200, root, "GET /user", NONE).await["login"],
        "root"
    );
    assert_eq!(
        stage.get("/users/ann/ssh_signing_keys").await[0]["key"],
        "ssh-ed25519 AAAA"
    );
    assert_eq!(
        stage
            .get("/orgs/acme/teams/appsec/members")
            .await
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        stage.get("/orgs/acme/teams/appsec/memberships/eve").await["state"],
        "pending"
    );
    assert_eq!(
        stage.get("collaborators/eve/permission").await["permission"],
        "read"
    );
    assert_eq!(
        stage.get("codeowners/errors").await["errors"][0]["column"],
        16
    );

    let settings = json!({ "allow_rebase_merge": false });
    stage
        .expect(200, root, "PATCH /repos/acme/registry", settings)
        .await;
    stage.repo.merge("root", 1, "rebase").unwrap_err();
    let path = format!(
        "rulesets/{}",
        stage.expect(201, root, "POST rulesets", gate(1)).await["id"]
    );
    assert_eq!(stage.get(&path).await["bypass_actors"], NONE);
    assert_eq!(
        stage.get("rules/branches/main").await[1]["type"],
        "pull_request"
    );
    stage
        .expect(
            200,
            root,
            &format!("PUT {path}"),
            json!({ "enforcement": "disabled" }),
        )
        .await;
    assert_eq!(stage.get("rulesets").await[0]["enforcement"], "disabled");
    assert_eq!(stage.get("rules/branches/main").await, json!([]));

    stage
        .expect(
            200,
            &stage.app,
            "POST issues/1/labels",
            json!({ "labels": ["tier 2"] }),
        )
        .await;
    assert_eq!(stage.get("issues/1/labels").await[0]["name"], "tier 2");
    stage
        .expect(
            200,
            root,
            "PATCH pulls/1",
            json!({ "state": "closed", "title": "Old" }),
        )
        .await;
    let pull = json!({ "title": "New", "head": "acme:agent", "base": "main" });
    stage.expect(201, root, "POST pulls", pull).await;
    assert_eq!(stage.get("pulls?state=all").await[1]["title"], "Old");
    assert_eq!(stage.get("pulls/2/files").await[0]["status"], "added");
    stage
        .expect(
            201,
            root,
            "POST commits/main/comments",
            json!({ "body": "Noted" }),
        )
        .await;
    assert_eq!(stage.get("commits/main/comments").await[0]["body"], "Noted");
    stage.assert_conforms();
}

#[tokio::test]
async fn every_change_raises_its_webhook() {
    let stage = Stage::new().await;
    let Stage { github, repo, .. } = &stage;
    repo.push("ann", "next", Commit::new().write("b", "b"))
        .unwrap();
    let draft = repo.open_pull_with(
        "ann",
        "next",
        PullOptions {
            draft: true,
            ..Default::default()
        },
    );
    github.take_held();

    repo.mark_ready("ann", draft);
    repo.retarget("bob", 1, "next");
    repo.rebase_branch("bob", 1).unwrap();
    repo.close("bob", 1);
    repo.reopen("bob", 1);
    let review = repo.review("ann", 1, "APPROVE", "Yes");
    repo.edit_review("root", 1, review, "No");
    repo.dismiss("root", 1, review);
    stage.post_check(1, "failure").await;
    repo.rerun("ann", 1);
    repo.press("ann", 1, "ask");
    repo.rerun_suite("ann", 1);
    repo.comment_on_commit("ann", repo.enqueue(1), "Queued");
    github.remove_from_team("appsec", "ann");
    repo.merge("ann", draft, "merge").unwrap();

    let held = github.take_held();
    let raised: Vec<_> = held
        .iter()
        .map(|hook| format!("{}.{}", hook.event, hook.action))
        .collect();
    let expected = "pull_request.ready_for_review pull_request.edited push. \
        pull_request.synchronize pull_request.closed pull_request.reopened \
        pull_request_review.submitted pull_request_review.edited pull_request_review.dismissed \
        check_run.rerequested check_run.requested_action check_suite.rerequested push. \
        merge_group.checks_requested \
        commit_comment.created membership.removed pull_request.closed push.";
    assert_eq!(raised.join(" "), expected);
    stage.assert_conforms();
}

#[tokio::test]
async fn webhooks_are_signed_and_can_run_ahead_of_reads() {
    let stage = Stage::new().await;
    let Stage { github, repo, .. } = &stage;
    let secret = github.webhook_secret();
    let verify = async move |headers: HeaderMap, body: String| {
        let mut mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap();
        mac.update(body.as_bytes());
        let expected = format!("sha256={}", hex::encode(mac.finalize().into_bytes()));
        assert_eq!(headers["x-hub-signature-256"], expected);
        http::StatusCode::ACCEPTED
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    github.set_webhook_url(&format!("http://{}/", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(verify)).into_future());
    assert_eq!(github.deliver(&github.take_held()[0]).await, 202);

    github.set_delivery(Delivery::Immediate);
    repo.lag(1, true);
    let old = repo.head(1).to_string();
    let new = repo
        .push("bob", "agent", Commit::new())
        .unwrap()
        .to_string();
    github.drain().await;
    let (synchronize, status) = github.sent().pop().unwrap();
    assert_eq!(status, 202);
    assert_eq!(synchronize.payload()["pull_request"]["head"]["sha"], new);
    assert_eq!(stage.get("pulls/1").await["head"]["sha"], old);
    assert_eq!(
        git(&repo.path(), "rev-parse refs/pull/1/head").unwrap(),
        old
    );
    repo.lag(1, false);
    assert_eq!(stage.get("pulls/1").await["head"]["sha"], new);
    stage.assert_conforms();
}

#[tokio::test]
async fn faults_and_limits_strike_before_or_after_the_effect() {
    let stage = Stage::new().await;
    let label = async |name: &str| {
        stage
            .call(
                &stage.app,
                "POST issues/1/labels",
                json!({ "labels": [name] }),
            )
            .await
    };
    stage
        .github
        .intercept(|call| match call.body["labels"][0].as_str()? {
            "before" => Some(Fault::Status(502)),
            "after" => Some(Fault::StatusAfter(502)),
            _ => Some(Fault::RateLimit {
                status: 429,
                retry_after: Some(7),
                exhausted_for: None,
            }),
        });
    assert_eq!(
        (label("before").await.status, label("after").await.status),
        (502, 502)
    );
    assert_eq!(label("limited").await.headers["retry-after"], "7");
    assert_eq!(stage.repo.labels(1), ["after"]);

    stage.github.clear_intercept();
    stage.github.enforce_rate_limits();
    for _ in 0..80 {
        assert_eq!(label("again").await.status, 200);
    }
    assert_eq!(label("again").await.status, 403);
    stage.post_check(1, "success").await;
}

#[tokio::test]
async fn the_folders_go_with_the_last_handle() {
    let Stage { github, repo, .. } = Stage::new().await;
    let path = repo.path();
    github.intercept(move |_| repo.is_open(1).then_some(Fault::Status(500)));
    drop(github);
    assert!(!path.exists());
}
