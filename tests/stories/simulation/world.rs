//! What people do in one history, and the checks after each step and at the end.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use countersign::log::LOG_REF;
use git2::{Oid, Repository};
use parking_lot::Mutex;

use super::faults::{GIVEAWAY, TIMEOUT, Weather};
use super::oracle::{self, Pull, Said, Seen, Signature};
use crate::support::github::{Commit, Delivery};
use crate::support::people;
use crate::support::profiles::{leaky, of_tier, path};
use crate::support::stage::{Stage, statement_for};

/// Sets of statements, any one of which justifies a green check. An empty set needs none.
type Justifications = Vec<Vec<String>>;

pub struct World {
    stage: Stage,
    random: fastrand::Rng,
    weather: Arc<Mutex<Weather>>,
    story: Vec<String>,
    pulls: BTreeMap<u64, Pull>,
    absent: BTreeSet<&'static str>,
    /// Each green check as it went out: its commit, and the log's tip at that moment.
    greens: Arc<Mutex<Vec<(Oid, Oid)>>>,
    /// What has been true of each head at some moment since the service was last at rest. The
    /// service reads and then writes, so it may act on any of those moments.
    justified: HashMap<Oid, Justifications>,
    /// For each commit that landed: whether it had its signatures, and whether its check was green too.
    landed: Vec<(Oid, bool, bool)>,
    seen: Seen,
}

impl World {
    pub async fn new(seed: u64) -> Self {
        let mut stage = Stage::unstarted(&[]).await;
        stage.config["github"]["timeout_seconds"] = TIMEOUT.as_secs_f64().into();
        stage.config["service"]["retry_seconds"] = 0.001.into();
        stage.start().await;
        let greens = Arc::new(Mutex::new(Vec::new()));
        let observed = greens.clone();
        stage.github.on_check_run(move |repo, run| {
            if ["success", "neutral", "skipped"].map(Some).contains(&run.conclusion.as_deref()) {
                observed.lock().push((run.head, repo.tip("countersign/log").unwrap()));
            }
        });
        let (weather, mut random) = (Weather::over(&stage, seed), fastrand::Rng::with_seed(seed));
        weather.lock().rate = random.choice([0, 10, 30, 60]).unwrap();
        let story = vec![format!("seed {seed}")];
        Self {
            stage,
            random,
            weather,
            story,
            pulls: BTreeMap::new(),
            absent: BTreeSet::new(),
            greens,
            justified: HashMap::new(),
            landed: Vec::new(),
            seen: Seen::default(),
        }
    }

    fn git(&self) -> Repository {
        Repository::open_bare(self.stage.repo.path()).unwrap()
    }

    fn main(&self) -> Oid {
        self.stage.repo.tip("main").unwrap()
    }

    fn open(&self) -> Vec<u64> {
        self.pulls.keys().copied().filter(|number| self.stage.repo.is_open(*number)).collect()
    }

    #[track_caller]
    fn require(&self, holds: bool, what: impl Fn() -> String) {
        assert!(holds, "{}\n{}", what(), self.story.join("\n"));
    }

    fn justifications(&self, number: u64) -> Justifications {
        let (git, head, pull) = (self.git(), self.stage.repo.head(number), &self.pulls[&number]);
        let is_alone = self.open().iter().all(|other| *other == number || self.stage.repo.head(*other) != head);
        let objects = pull.objectors().iter().any(|(_, login)| !self.absent.contains(login));
        match oracle::change(&git, self.main(), head) {
            _ if !is_alone || git.merge_base(self.main(), head).unwrap() != self.main() => Vec::new(),
            None => vec![Vec::new()],
            Some(_) if objects => Vec::new(),
            Some(change) => pull
                .justifications(number, &change, &self.absent)
                .into_iter()
                .map(|set| set.into_iter().map(String::from).collect())
                .collect(),
        }
    }

    fn note_what_is_justified(&mut self) {
        for number in self.open() {
            let now = self.justifications(number);
            self.justified.entry(self.stage.repo.head(number)).or_default().extend(now);
        }
    }

    fn check_greens(&mut self) {
        for (head, log_tip) in std::mem::take(&mut *self.greens.lock()) {
            let records = oracle::records(&self.git(), log_tip);
            let is_recorded = |text: &String| {
                records.iter().any(|(kind, _, content)| kind == "approved" && content["statement"] == **text)
            };
            let sets = self.justified.get(&head).map_or(&[][..], Vec::as_slice);
            self.require(!sets.is_empty(), || format!("{head} turned green without its signatures"));
            self.require(sets.iter().any(|set| set.iter().all(is_recorded)), || {
                format!("{head} turned green before its record")
            });
            self.seen.greens += 1;
        }
    }

    async fn rest(&mut self) {
        self.stage.settle().await;
        let late_until = self.weather.lock().late_until;
        if let Some(late_until) = late_until.filter(|until| *until > std::time::Instant::now()) {
            tokio::time::sleep_until(late_until.into()).await;
            self.stage.settle().await;
        }
        self.check_greens();
        self.justified.clear();
        self.note_what_is_justified();
    }

    pub async fn step(&mut self) {
        let delivery = self
            .random
            .choice([
                Delivery::Drop,
                Delivery::Hold,
                Delivery::Immediate,
                Delivery::Immediate,
                Delivery::Immediate,
                Delivery::Immediate,
            ])
            .unwrap();
        self.stage.github.set_delivery(delivery);
        let open = self.open();
        let did =
            match (self.random.choice(open.iter().rev().take(2).copied().collect::<Vec<_>>()), self.random.u8(..100)) {
                (Some(number), 0..80) => self.act_on(number),
                (_, 0..88) => self.propose(),
                (_, 88..91) => self.push_to_main(),
                (_, 91..94) => self.change_team(),
                (_, 94..97) => self.restart().await,
                _ => {
                    self.stage.service.as_ref().unwrap().sweep().await;
                    "a sweep".into()
                }
            };
        self.story.push(format!("{did} ({delivery:?})"));
        self.note_what_is_justified();
        if self.random.u8(..3) == 0 {
            let mut held = self.stage.github.take_held();
            held.extend(held.clone());
            self.random.shuffle(&mut held);
            for webhook in &held {
                self.stage.github.deliver(webhook).await;
            }
        }
        match self.random.u8(..4) {
            0 => tokio::time::sleep(std::time::Duration::from_millis(self.random.u64(..25))).await,
            _ => self.rest().await,
        }
        self.check_greens();
    }

    fn profile(&mut self, agent: &str) -> Commit {
        let text = match self.random.u8(..8) {
            _ if agent.starts_with("raised") => format!("{}description: It {GIVEAWAY}.\n", of_tier(agent, 1)),
            0 => leaky(agent),
            roll => of_tier(agent, [1, 1, 2, 3, 3, 3, 4][usize::from(roll) - 1]),
        };
        Commit::new().write(
            &path(agent),
            format!("{text}attested: 2027-01-{:02}\n# {}\n", self.random.u8(1..4), self.story.len()),
        )
    }

    fn propose(&mut self) -> String {
        let branch = format!("branch-{}", self.story.len());
        let agent = self
            .random
            .choice(["alpha".into(), "beta".into(), format!("own-{branch}"), format!("raised-{branch}")])
            .unwrap();
        let commit = self.profile(&agent);
        let head = self.stage.repo.push("builder", &branch, commit).unwrap();
        let number = self.stage.repo.open_pull("builder", &branch);
        self.pulls.insert(number, Pull { branch, heads: vec![head], agent: agent.clone(), ..Pull::default() });
        format!("#{number} opens on {head} for {agent}")
    }

    fn act_on(&mut self, number: u64) -> String {
        let (repo, pull) = (self.stage.repo.clone(), self.pulls[&number].clone());
        let approver = self.random.choice(["appsec-1", "appsec-2", "risk-1", "risk-2"]).unwrap();
        let awaited = if repo.check(number).is_some_and(|check| check.title.ends_with("for Model Risk")) {
            "risk-1"
        } else {
            "appsec-1"
        };
        let did = match self.random.u8(..100) {
            0..50 if self.stage.is_green(number) && self.random.bool() => self.merge("builder", number),
            0..32 => self.sign(awaited, number, true),
            32..46 => self.sign(approver, number, true),
            46..50 => self.sign(approver, number, false),
            50..54 => {
                let replayed = pull.reviews.iter().rev().find_map(|(_, _, said)| {
                    if let Said::Dismissed(signature) = said { signature.clone() } else { None }
                });
                self.submit(replayed.as_ref().map_or(approver, |signature| signature.login), number, replayed)
            }
            54..59 => {
                let id = repo.review(approver, number, "REQUEST_CHANGES", "No.");
                self.pulls.get_mut(&number).unwrap().reviews.push((id, approver, Said::Objection));
                format!("{approver} objects")
            }
            59..68 => self.dismiss(number),
            68..77 => {
                let pusher = if self.random.u8(..3) == 0 { "appsec-2" } else { "builder" };
                let commit = self.profile(&pull.agent).author("builder");
                let head = repo.push(pusher, &pull.branch, commit).unwrap();
                let known = self.pulls.get_mut(&number).unwrap();
                known.heads.push(head);
                known.pushers.insert(pusher);
                format!("{pusher} pushes {head}")
            }
            77..80 => format!(
                "a force-push back: {:?}",
                repo.set_ref("builder", &format!("refs/heads/{}", pull.branch), self.random.choice(pull.heads))
            ),
            80..88 => format!("the branch is updated: {:?}", repo.update_branch("builder", number)),
            88..91 => self.merge("builder", number),
            91..95 => self.merge("admin", number),
            95..97 => {
                repo.close("builder", number);
                "closed".into()
            }
            _ => {
                let branch = format!("copy-{}", self.story.len());
                repo.set_ref("builder", &format!("refs/heads/{branch}"), Some(repo.head(number))).unwrap();
                let copy = (self.git().merge_base(self.main(), repo.head(number)).unwrap() != repo.head(number))
                    .then(|| repo.open_pull("builder", &branch));
                self.pulls.extend(copy.map(|copy| {
                    (copy, Pull { branch, heads: vec![repo.head(number)], agent: pull.agent, ..Pull::default() })
                }));
                format!("copied as {copy:?}")
            }
        };
        format!("#{number}: {did}")
    }

    fn sign(&mut self, login: &'static str, number: u64, with_own_key: bool) -> String {
        let statement = statement_for(&self.stage.repo, login, number);
        self.submit(
            login,
            number,
            statement.map(|statement| Signature { login, text: statement.to_string(), with_own_key }),
        )
    }

    fn submit(&mut self, login: &'static str, number: u64, signature: Option<Signature>) -> String {
        let body = signature.as_ref().map(|signature| {
            people::sign(if signature.with_own_key { login } else { "stranger" }, signature.text.parse().unwrap())
                .body()
        });
        let id = self.stage.repo.review(login, number, "APPROVE", &body.unwrap_or_default());
        let did = format!(
            "{login} approves in review {id}: {:?}",
            signature.as_ref().map(|signature| (
                signature.with_own_key,
                signature.text.lines().skip(4).take(3).map(|line| format!("{line:.22}")).collect::<Vec<_>>()
            ))
        );
        self.pulls.get_mut(&number).unwrap().reviews.push((id, login, Said::Approval(signature)));
        did
    }

    fn dismiss(&mut self, number: u64) -> String {
        let live = self
            .pulls
            .get_mut(&number)
            .unwrap()
            .reviews
            .iter_mut()
            .filter(|(_, _, said)| !matches!(said, Said::Dismissed(_)));
        let Some((id, _, said)) = self.random.choice(live.collect::<Vec<_>>()) else {
            return "nothing to dismiss".into();
        };
        self.stage.repo.dismiss("admin", number, *id);
        *said = Said::Dismissed(if let Said::Approval(signature) = said { signature.clone() } else { None });
        format!("review {id} is dismissed")
    }

    fn merge(&mut self, login: &str, number: u64) -> String {
        let (before, was_rightly_green) =
            (self.main(), self.stage.is_green(number) && !self.justifications(number).is_empty());
        let merged = self.stage.repo.merge(login, number, self.random.choice(["squash", "merge"]).unwrap());
        if let Some((commit, change)) =
            merged.clone().ok().and_then(|commit| Some((commit, oracle::change(&self.git(), before, commit)?)))
        {
            let was_signed = !self.pulls[&number].justifications(number, &change, &BTreeSet::new()).is_empty();
            self.landed.push((commit, was_signed, was_rightly_green));
        }
        format!("{login} merges: {merged:?}")
    }

    fn push_to_main(&mut self) -> String {
        let is_governed = self.random.u8(..3) == 0;
        let commit = if is_governed {
            self.profile("pushed")
        } else {
            Commit::new().write("README.md", self.story.len().to_string())
        };
        let commit = self.stage.repo.push("admin", "main", commit).unwrap();
        self.landed.extend(is_governed.then_some((commit, false, false)));
        format!("admin pushes {commit} to main")
    }

    fn change_team(&mut self) -> String {
        let (login, team) = self.random.choice([("appsec-1", "appsec"), ("risk-1", "model-risk")]).unwrap();
        if self.absent.remove(login) {
            self.stage.github.add_to_team(team, login);
        } else {
            self.absent.insert(login);
            self.stage.github.remove_from_team(team, login);
        }
        format!("off their teams: {:?}", self.absent)
    }

    async fn restart(&mut self) -> String {
        self.rest().await;
        self.stage.stop().await;
        let loses_disk = self.random.bool();
        loses_disk.then(|| std::fs::remove_dir_all(self.stage.path("data")));
        self.stage.start().await;
        format!("a restart, losing the disk: {loses_disk}")
    }

    async fn sweep(&mut self) {
        self.note_what_is_justified();
        self.stage.sweep().await;
        self.rest().await;
    }

    /// The weather clears. Everything must come right by itself, and then stay put.
    pub async fn finish(mut self) -> Seen {
        self.weather.lock().rate = 0;
        self.rest().await;
        self.stage.github.set_delivery(Delivery::Immediate);
        self.sweep().await;
        for number in self.open() {
            self.require(self.stage.repo.check(number).is_some_and(|check| check.conclusion.is_some()), || {
                format!("#{number} has no finished check")
            });
            self.require(!self.stage.is_green(number) || !self.justifications(number).is_empty(), || {
                format!("#{number} stays green without its signatures")
            });
            let live =
                self.stage.comments(number).iter().filter(|body| body.starts_with("<!-- countersign result")).count();
            self.require(live <= 1, || format!("#{number} has {live} current comments"));
        }
        let state = |world: &Self| {
            (
                world.git().refname_to_id(LOG_REF).unwrap(),
                world
                    .open()
                    .iter()
                    .map(|number| (world.stage.check(*number).id, world.stage.comments(*number)))
                    .collect::<Vec<_>>(),
            )
        };
        let settled = state(&self);
        self.sweep().await;
        self.require(state(&self) == settled, || "a second sweep changed something".into());
        if let Some(number) = self.open().pop() {
            self.drive_to_green(number).await;
        }
        self.check_log();
        self.stage.stop().await;
        Seen { faults: self.weather.lock().injected, ..self.seen }
    }

    /// Whatever has happened to a pull request, doing the right things must still get it through.
    async fn drive_to_green(&mut self, number: u64) {
        let repo = self.stage.repo.clone();
        self.story.push(format!("#{number} is driven to green"));
        self.open().into_iter().filter(|other| *other != number).for_each(|other| repo.close("builder", other));
        self.note_what_is_justified();
        for (login, team) in [("appsec-1", "appsec"), ("risk-1", "model-risk")] {
            self.absent.remove(login).then(|| self.stage.github.add_to_team(team, login));
            self.note_what_is_justified();
        }
        for (_, objector) in self.pulls[&number].objectors() {
            self.submit(objector, number, None);
            self.note_what_is_justified();
        }
        let _ = repo.update_branch("builder", number);
        self.sweep().await;
        if self.stage.title(number).contains("incomplete") {
            repo.rerun("builder", number);
            self.sweep().await;
        }
        let is_current = self.git().merge_base(self.main(), repo.head(number)).unwrap() == self.main();
        let can_pass = is_current
            && oracle::change(&self.git(), self.main(), repo.head(number)).is_none_or(|change| change.tier < 4);
        for login in ["appsec-1", "risk-1"] {
            self.sign(login, number, true);
            self.note_what_is_justified();
            self.rest().await;
        }
        self.require(self.stage.is_green(number) == can_pass, || {
            format!("#{number} ends as: {}", self.stage.check(number).summary)
        });
    }

    fn check_log(&mut self) {
        let records = oracle::records(&self.git(), self.git().refname_to_id(LOG_REF).unwrap());
        let repeat = oracle::first_repeat(&records);
        self.require(repeat.is_none(), || format!("logged twice: {repeat:?}"));
        let landings: Vec<_> = records.iter().filter(|(kind, ..)| kind == "merged" || kind == "unapproved").collect();
        self.require(landings.len() == self.landed.len(), || {
            format!("{} landings are logged, of {}", landings.len(), self.landed.len())
        });
        // A green check that outlived its client's time-out can land after the log has moved on.
        let greens_are_timely = self.weather.lock().late_until.is_none();
        for ((kind, _, content), (commit, was_signed, was_rightly_green)) in landings.iter().zip(&self.landed) {
            let is_right = if kind == "merged" { *was_signed } else { !(*was_rightly_green && greens_are_timely) };
            self.require(content["commit"] == commit.to_string() && is_right, || {
                format!("{commit} is logged as {kind}: {content}")
            });
        }
        let merged = landings.iter().filter(|(kind, ..)| kind == "merged").count() as u64;
        self.seen =
            Seen { merged, unapproved: landings.len() as u64 - merged, records: records.len() as u64, ..self.seen };

        let clone = countersign::audit::LocalClone::open(&self.stage.repo.path(), None).unwrap();
        let audit = countersign::audit::verify(&clone, &Default::default(), jiff::Timestamp::now(), |_| {}).unwrap();
        self.require(
            audit.approved_commits as u64 == merged && audit.failures.len() as u64 == self.seen.unapproved,
            || format!("the audit disagrees: {:?}", audit.failures),
        );
    }
}
