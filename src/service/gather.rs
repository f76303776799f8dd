//! Reads a pull request's present state, and judges it.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;

use super::RepoService;
use super::queue::Next;
use crate::approval::*;
use crate::git::Oid;
use crate::github::Pull;

use crate::registry;
use crate::rules::Tier;

/// The most that is downloaded for one pull request.
pub(super) const MOST_FETCHED: usize = 256 << 20;

/// A pull request, judged at one base and one head.
pub(super) struct Judged {
    pub pull: Pull,
    pub base: Oid,
    pub governance: Arc<Governance>,
    pub proposal: Proposal,
    pub outcome: Outcome,
    pub reviews: Vec<PullReview>,
    pub teams: Teams,
    pub tally: Tally,
    pub circumstances: Circumstances,
    pub state: GateState,
    /// When the models should next be tried.
    pub next: Next,
}

impl Judged {
    /// Whether this is a result to record and comment on, as opposed to a moment on the way to one.
    pub fn is_settled(&self) -> bool {
        self.circumstances.models != Models::Running && !self.circumstances.overlaps_base
    }

    pub fn is_signable(&self) -> bool {
        self.proposal.is_sound() && self.circumstances.models == Models::Done
    }

    pub fn goes_to_committee(&self) -> bool {
        self.state == GateState::TierFour
            && self.is_settled()
            && !self.pull.draft
            && !matches!(
                self.circumstances.models,
                Models::WillRetry | Models::NotAsked
            )
    }
}

impl RepoService {
    pub(super) async fn judge(
        self: &Arc<Self>,
        pull: &Pull,
        open: &[Pull],
        base: Oid,
    ) -> Result<Judged> {
        let repository = &self.connect().await?.repository;
        let ((mut proposal, governance, branch), reviews, _) = tokio::try_join!(
            self.review_change(pull, base),
            repository.reviews(pull),
            self.conclusion(&pull.head.sha)
        )?;
        let policy = governance.policy().map_err(|faults| {
            anyhow!(
                "the policy on the default branch cannot be read: {}",
                crate::text::listed(faults)
            )
        })?;
        let is_governed = !proposal.change.0.is_empty();
        let needs_models = policy.models == ModelUse::Required
            && proposal.reviews().any(|review| review.is_proposed());
        let author_can_write = async {
            match pull.user.as_ref().filter(|_| needs_models) {
                // An App can open a pull request from a branch of the registry only if it can write to it.
                Some(author) if author.account().bot => Ok(pull
                    .head
                    .repo
                    .as_ref()
                    .is_some_and(|from| from.full_name.eq_ignore_ascii_case(&self.name))),
                Some(author) => repository.can_write(&author.login).await,
                None => Ok(false),
            }
        };
        let wanted_teams = self.teams_to_ask_about(pull, &proposal, &governance, &reviews);
        let involved = async {
            if is_governed {
                self.involved(pull, base, &reviews).await
            } else {
                Ok(Some(Involved::default()))
            }
        };
        let (teams, involved, author_can_write) =
            tokio::try_join!(repository.teams(wanted_teams), involved, author_can_write)?;
        proposal.check_lockout(&teams);

        let wanted = needs_models && proposal.is_sound() && !pull.draft && !branch.overlaps_base;
        let (models, next) = self.bring_in_models(
            pull,
            &mut proposal,
            needs_models,
            wanted.then_some((author_can_write, &teams)),
        );
        let outcome = Outcome::of(&proposal);
        let known = self
            .mirror
            .history(|history| history.pull(pull.number).cloned())
            .unwrap_or_default();
        let inputs = ReviewInputs {
            repository: &self.name,
            number: pull.number,
            governance: &governance,
            outcome: &outcome,
            signable: proposal.is_sound() && models == Models::Done && involved.is_some(),
            reviews: if is_governed { &reviews } else { &[] },
            teams: &teams,
            involved: &involved.clone().unwrap_or_default(),
            recorded: &known.recorded,
            withdrawn: &known.withdrawn,
            objections: &known.objections,
            now: Timestamp::now(),
        };
        let tally = inputs.tally();
        let sharing: Vec<_> = open
            .iter()
            .filter(|other| other.head.sha == pull.head.sha)
            .map(|other| other.number)
            .collect();
        let circumstances = Circumstances {
            sharing_head: if sharing.len() > 1 {
                sharing
            } else {
                Vec::new()
            },
            draft: pull.draft,
            contains_base: branch.contains_base,
            overlaps_base: branch.overlaps_base,
            pushers_known: involved.is_some(),
            models,
        };
        let state = decide(&proposal, &tally, &circumstances);
        Ok(Judged {
            pull: pull.clone(),
            base,
            governance,
            proposal,
            outcome,
            reviews,
            teams,
            tally,
            circumstances,
            state,
            next,
        })
    }

    /// The rules' review of the change, from git at the pinned commits.
    async fn review_change(
        &self,
        pull: &Pull,
        base: Oid,
    ) -> Result<(Proposal, Arc<Governance>, registry::BranchChange)> {
        let (repo, head) = (&self.mirror.repo, pull.head.sha.parse()?);
        let fetch_head = async {
            if !repo.has_commit(head) {
                self.remote()
                    .await?
                    .fetch(
                        repo,
                        &[&format!("refs/pull/{}/head", pull.number)],
                        MOST_FETCHED,
                    )
                    .await?;
                ensure!(
                    repo.has_commit(head),
                    "GitHub does not serve the head commit yet"
                );
            }
            Ok(())
        };
        let (snapshot, ()) = tokio::try_join!(self.snapshot(base), fetch_head)?;
        let review = repo.blocking(move |repo| {
            let branch = registry::proposed(repo, base, head)?;
            Ok((
                Proposal::review(&snapshot, &branch.files),
                snapshot.governance.clone(),
                branch,
            ))
        });
        review.await
    }

    /// The teams that could sign; all of the policy's if someone else's word could matter.
    fn teams_to_ask_about(
        &self,
        pull: &Pull,
        proposal: &Proposal,
        governance: &Governance,
        reviews: &[PullReview],
    ) -> BTreeSet<Team> {
        let mut outcome = Outcome::of(proposal);
        // A signer or a model may raise any path to Tier 3.
        outcome
            .needs
            .values_mut()
            .for_each(|tier| *tier = Tier::Three);
        let mut teams: BTreeSet<_> = requirements(&outcome, governance, Tier::Three)
            .into_iter()
            .flat_map(|requirement| requirement.teams)
            .collect();
        let speaks = |review: &PullReview| {
            review.state == ReviewState::ChangesRequested || review.body.contains("Role: committee")
        };
        let needs_all =
            reviews.iter().any(speaks) || self.asked.lock().contains_key(&pull.head.sha);
        let policies = [
            Some(governance).filter(|_| needs_all),
            proposal.proposed.as_deref(),
        ];
        teams.extend(
            policies
                .into_iter()
                .flatten()
                .flat_map(|each| each.teams_of(Role::ALL)),
        );
        teams
    }
}
