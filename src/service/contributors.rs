//! Who wrote or pushed a pull request's governed changes. Commit authors can be forged, so the
//! pushes that GitHub authenticated count too. Pressing "Update branch" is neither.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::RepoService;
use super::gather::MOST_FETCHED;
use crate::approval::{Account, Involved, PullReview, Signed};
use crate::git::{Oid, Repo};
use crate::github::{Commit, Pull, Push, User};
use crate::registry;

/// GitHub lists no more of a pull request's commits than this.
const MOST_COMMITS: usize = 250;
const MOST_PUSH_PAGES: usize = 10;

impl RepoService {
    /// `None` if GitHub does not say who pushed. Both lists are read even before anyone signs, so
    /// that a signature costs only conditional requests.
    pub(super) async fn involved(
        &self,
        pull: &Pull,
        base: Oid,
        reviews: &[PullReview],
    ) -> Result<Option<Involved>> {
        let repository = &self.connect().await?.repository;
        let Some(source) = &pull.head.repo else {
            return Ok(None);
        };
        let (commits, pushes) = tokio::try_join!(
            repository.commits(pull.number),
            repository.pushes(&source.full_name, &pull.head.name, MOST_PUSH_PAGES)
        )?;
        let Some(mut pushes) = pushes else {
            return Ok(None);
        };
        ensure!(
            commits.len() < MOST_COMMITS && pushes.len() < MOST_PUSH_PAGES * 100,
            "the branch is past the limit of 249 commits or 999 pushes; open the change from a fresh branch"
        );
        let opener = pull.user.as_ref().map(|user| user.id);
        let signers: Vec<_> = reviews
            .iter()
            .filter(|review| Signed::find(&review.body).is_some())
            .filter_map(|review| review.account.clone())
            .collect();
        if signers.is_empty() {
            return Ok(Some(Involved {
                opener,
                contributors: BTreeSet::new(),
            }));
        }
        let knows_head = pushes.iter().any(|push| push.after == pull.head.sha)
            && commits.iter().any(|commit| commit.sha == pull.head.sha);
        ensure!(
            knows_head,
            "GitHub does not say yet who wrote and pushed the head commit"
        );

        pushes.retain(|push| signers.iter().any(|signer| is(&push.actor, signer)));
        let repo = &self.mirror.repo;
        let ends = pushes
            .iter()
            .flat_map(|push| [&push.before, &push.after])
            .filter(|end| {
                end.parse()
                    .is_ok_and(|end: Oid| !end.is_zero() && !repo.has_commit(end))
            });
        for end in ends.collect::<BTreeSet<_>>() {
            // A force-pushed commit may be gone for good; the push then counts against its pusher.
            let _ = self.remote().await?.fetch(repo, &[end], MOST_FETCHED).await;
        }
        let contributors = repo.blocking(move |repo| {
            Ok(signers
                .iter()
                .filter(|signer| contributed(repo, base, signer, &commits, &pushes))
                .map(|signer| signer.id)
                .collect())
        });
        Ok(Some(Involved {
            opener,
            contributors: contributors.await?,
        }))
    }
}

fn is(user: &Option<User>, account: &Account) -> bool {
    user.as_ref().is_some_and(|user| user.id == account.id)
}

/// Whatever cannot be established counts as a contribution.
fn contributed(
    repo: &Repo,
    base: Oid,
    signer: &Account,
    commits: &[Commit],
    pushes: &[Push],
) -> bool {
    let change_at = |end: &str| match end.parse::<Oid>().ok()? {
        end if end.is_zero() => Some(Vec::new()),
        end => Some(
            registry::own_changes(repo, base, end)
                .ok()?
                .into_iter()
                .map(|diff| (diff.path, diff.new))
                .collect(),
        ),
    };
    let mut own_pushes = pushes
        .iter()
        .filter(|push| is(&push.actor, signer))
        .peekable();
    // A rebase makes whoever asked for it the committer, so their pushes speak for them instead.
    let has_pushed = own_pushes.peek().is_some();
    let co_author = format!("<{}+{}@users.noreply.", signer.id, signer.login);
    let wrote = |commit: &&Commit| {
        is(&commit.author, signer)
            || !has_pushed && is(&commit.committer, signer)
            || commit.commit.message.contains(&co_author)
    };
    own_pushes.any(|push| {
        change_at(&push.before)
            .zip(change_at(&push.after))
            .is_none_or(|(before, after)| before != after)
    }) || commits.iter().filter(wrote).any(|commit| {
        commit
            .sha
            .parse()
            .map_or(true, |id| registry::touched(repo, id).unwrap_or(true))
    })
}
