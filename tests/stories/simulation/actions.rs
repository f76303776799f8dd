//! What people do.

use std::collections::BTreeSet;

use super::faults::GIVEAWAY;
use super::oracle::{self, Pull, Said, Signature};
use super::world::World;
use crate::support::github::Commit;
use crate::support::people;
use crate::support::profiles::{leaky, of_tier, path};
use crate::support::stage::statement_for;

impl World {
    pub(super) fn profile(&mut self, agent: &str) -> Commit {
        let text = match self.random.u8(..8) {
            _ if agent.starts_with("raised") => {
                format!("{}description: It {GIVEAWAY}.\n", of_tier(agent, 1))
            }
            0 => leaky(agent),
            roll => of_tier(agent, [1, 1, 2, 3, 3, 3, 4][usize::from(roll) - 1]),
        };
        Commit::new().write(
            &path(agent),
            format!(
                "{text}attested: 2027-01-{:02}\n# {}\n",
                self.random.u8(1..4),
                self.story.len()
            ),
        )
    }

    pub(super) fn propose(&mut self) -> String {
        let branch = format!("branch-{}", self.story.len());
        let agent = self
            .random
            .choice([
                "alpha".into(),
                "beta".into(),
                format!("own-{branch}"),
                format!("raised-{branch}"),
            ])
            .unwrap();
        let commit = self.profile(&agent);
        let head = self.stage.repo.push("builder", &branch, commit).unwrap();
        let number = self.stage.repo.open_pull("builder", &branch);
        self.pulls.insert(
            number,
            Pull {
                branch,
                heads: vec![head],
                agent: agent.clone(),
                ..Pull::default()
            },
        );
        format!("#{number} opens on {head} for {agent}")
    }

    pub(super) fn act_on(&mut self, number: u64) -> String {
        let (repo, pull) = (self.stage.repo.clone(), self.pulls[&number].clone());
        let approver = self
            .random
            .choice(["appsec-1", "appsec-2", "risk-1", "risk-2"])
            .unwrap();
        let awaited = if repo
            .check(number)
            .is_some_and(|check| check.title.ends_with("for Model Risk"))
        {
            "risk-1"
        } else {
            "appsec-1"
        };
        let did = match self.random.u8(..100) {
            0..50 if self.stage.is_green(number) && self.random.bool() => {
                self.merge("builder", number)
            }
            0..32 => self.sign(awaited, number, true),
            32..46 => self.sign(approver, number, true),
            46..50 => self.sign(approver, number, false),
            50..54 => {
                let replayed = pull.reviews.iter().rev().find_map(|(_, _, said)| {
                    if let Said::Dismissed(signature) = said {
                        signature.clone()
                    } else {
                        None
                    }
                });
                self.submit(
                    replayed
                        .as_ref()
                        .map_or(approver, |signature| signature.login),
                    number,
                    replayed,
                )
            }
            54..59 => {
                let id = repo.review(approver, number, "REQUEST_CHANGES", "No.");
                self.pulls
                    .get_mut(&number)
                    .unwrap()
                    .reviews
                    .push((id, approver, Said::Objection));
                format!("{approver} objects")
            }
            59..68 => self.dismiss(number),
            68..77 => {
                let pusher = if self.random.u8(..3) == 0 {
                    "appsec-2"
                } else {
                    "builder"
                };
                let commit = self.profile(&pull.agent).author("builder");
                let head = repo.push(pusher, &pull.branch, commit).unwrap();
                let known = self.pulls.get_mut(&number).unwrap();
                known.heads.push(head);
                known.pushers.insert(pusher);
                format!("{pusher} pushes {head}")
            }
            77..80 => format!(
                "a force-push back: {:?}",
                repo.set_ref(
                    "builder",
                    &format!("refs/heads/{}", pull.branch),
                    self.random.choice(pull.heads)
                )
            ),
            80..88 => format!(
                "the branch is updated: {:?}",
                repo.update_branch("builder", number)
            ),
            88..91 => self.merge("builder", number),
            91..95 => self.merge("admin", number),
            95..97 => {
                repo.close("builder", number);
                "closed".into()
            }
            _ => {
                let branch = format!("copy-{}", self.story.len());
                repo.set_ref(
                    "builder",
                    &format!("refs/heads/{branch}"),
                    Some(repo.head(number)),
                )
                .unwrap();
                let copy = (self
                    .git()
                    .merge_base(self.main(), repo.head(number))
                    .unwrap()
                    != repo.head(number))
                .then(|| repo.open_pull("builder", &branch));
                self.pulls.extend(copy.map(|copy| {
                    (
                        copy,
                        Pull {
                            branch,
                            heads: vec![repo.head(number)],
                            agent: pull.agent,
                            ..Pull::default()
                        },
                    )
                }));
                format!("copied as {copy:?}")
            }
        };
        format!("#{number}: {did}")
    }

    pub(super) fn sign(&mut self, login: &'static str, number: u64, with_own_key: bool) -> String {
        let statement = statement_for(&self.stage.repo, login, number);
        self.submit(
            login,
            number,
            statement.map(|statement| Signature {
                login,
                text: statement.to_string(),
                with_own_key,
            }),
        )
    }

    pub(super) fn submit(
        &mut self,
        login: &'static str,
        number: u64,
        signature: Option<Signature>,
    ) -> String {
        let body = signature.as_ref().map(|signature| {
            people::sign(
                if signature.with_own_key {
                    login
                } else {
                    "stranger"
                },
                signature.text.parse().unwrap(),
            )
            .body()
        });
        let id = self
            .stage
            .repo
            .review(login, number, "APPROVE", &body.unwrap_or_default());
        let did = format!(
            "{login} approves in review {id}: {:?}",
            signature.as_ref().map(|signature| (
                signature.with_own_key,
                signature
                    .text
                    .lines()
                    .skip(4)
                    .take(3)
                    .map(|line| format!("{line:.22}"))
                    .collect::<Vec<_>>()
            ))
        );
        self.pulls
            .get_mut(&number)
            .unwrap()
            .reviews
            .push((id, login, Said::Approval(signature)));
        did
    }

    pub(super) fn dismiss(&mut self, number: u64) -> String {
        let live = self
            .pulls
            .get_mut(&number)
            .unwrap()
            .reviews
            .iter_mut()
            .filter(|(_, _, said)| !matches!(said, Said::Dismissed(_)));
        let Some((id, login, said)) = self.random.choice(live.collect::<Vec<_>>()) else {
            return "nothing to dismiss".into();
        };
        // Only its author can end an objection.
        let by = if matches!(said, Said::Objection) {
            *login
        } else {
            "admin"
        };
        self.stage.repo.dismiss(by, number, *id);
        *said = Said::Dismissed(if let Said::Approval(signature) = said {
            signature.clone()
        } else {
            None
        });
        format!("review {id} is dismissed")
    }

    pub(super) fn merge(&mut self, login: &str, number: u64) -> String {
        let (before, log_tip) = (self.main(), self.stage.repo.tip("countersign/log").unwrap());
        // The check may still be green for a dismissed approval, whose successor the service has yet to see.
        let was_rightly_green = self.stage.is_green(number)
            && self.is_recorded(&self.justifications(number), log_tip)
            && self.pulls[&number].objectors().is_empty();
        let merged = self.stage.repo.merge(
            login,
            number,
            self.random.choice(["squash", "merge"]).unwrap(),
        );
        if let Some((commit, change)) = merged
            .clone()
            .ok()
            .and_then(|commit| Some((commit, oracle::change(&self.git(), before, commit)?)))
        {
            let was_signed = !self.pulls[&number]
                .justifications(number, &change, &BTreeSet::new())
                .is_empty();
            self.landed.push((commit, was_signed, was_rightly_green));
        }
        format!("{login} merges: {merged:?}")
    }

    pub(super) fn push_to_main(&mut self) -> String {
        let is_governed = self.random.u8(..3) == 0;
        let commit = if is_governed {
            self.profile("pushed")
        } else {
            Commit::new().write("README.md", self.story.len().to_string())
        };
        let commit = self.stage.repo.push("admin", "main", commit).unwrap();
        self.landed
            .extend(is_governed.then_some((commit, false, false)));
        format!("admin pushes {commit} to main")
    }

    pub(super) fn change_team(&mut self) -> String {
        let (login, team) = self
            .random
            .choice([("appsec-1", "appsec"), ("risk-1", "model-risk")])
            .unwrap();
        if self.absent.remove(login) {
            self.stage.github.add_to_team(team, login);
        } else {
            self.absent.insert(login);
            self.stage.github.remove_from_team(team, login);
        }
        format!("off their teams: {:?}", self.absent)
    }

    pub(super) async fn restart(&mut self) -> String {
        self.rest().await;
        self.stage.stop().await;
        let loses_disk = self.random.bool();
        loses_disk.then(|| std::fs::remove_dir_all(self.stage.path("data")));
        self.stage.start().await;
        format!("a restart, losing the disk: {loses_disk}")
    }
}
