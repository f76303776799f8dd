//! Records each governed commit on the default branch as merged or unapproved. It needs no
//! webhook, so it also covers outages and direct pushes.

use anyhow::Result;
use jiff::Timestamp;

use super::RepoService;
use super::github_link::GitHubLink;
use crate::approval::{Account, Change, Objection, ReviewState, Role, Withdrawal};
use crate::git::Mainline;
use crate::github::Pull;
use crate::log::Draft;
use crate::record::{Event, PullHistory, Record};
use crate::review::Involvement;
use crate::standing::{GovernedCommit, Registry, Verdict};

/// Each wait is twice the last, so by default they add up to about two minutes.
const MOST_WAITS: u32 = 7;

/// Writes the records of the commits that have none.
pub(super) async fn record_merges(repo: &RepoService) -> Result<()> {
    let _one_at_a_time = repo.recording_merges.lock().await;
    let view = repo.mirror.latest()?;
    if view.state.unrecorded().is_empty() {
        return Ok(());
    }
    // Each commit is judged after those before it, on a copy of the replay.
    let mut replay = view.state.replay();
    let mut profiles = tokio::task::block_in_place(|| view.state.profiles(&view.repo))?;
    let mut drafts = Vec::new();
    for commit in view.state.unrecorded() {
        let pull = pull_behind(repo, replay.registry(), commit).await?;
        let number = pull.as_ref().map(|pull| pull.number);
        let last_words = last_words(&repo.github, replay.registry(), pull.as_ref()).await?;
        let subject = Record {
            pull_request: number,
            ..Record::new(
                &repo.name,
                view.state.head().to_string(),
                Timestamp::now(),
                Event::Opened {},
            )
        };
        let mut records = replay
            .registry()
            .history
            .news_among(last_words.into_iter().map(|event| subject.with(event)));
        for record in &records {
            replay.note("", record);
        }
        let verdict = tokio::task::block_in_place(|| replay.judge(commit, number, &profiles));
        let event = match &verdict.approvals {
            Ok(approvals) => Event::Merged {
                commit: commit.id.clone(),
                statements: approvals
                    .counted
                    .iter()
                    .map(|approval| approval.id())
                    .collect(),
                signers: approvals
                    .counted
                    .iter()
                    .map(|approval| approval.account.login.clone())
                    .collect(),
            },
            Err(cause) => Event::Unapproved {
                commit: commit.id.clone(),
                change: verdict.outcome.change.clone(),
                cause: cause.clone(),
                pushed_by: pusher_of(&repo.github, &view.state.line, &commit.id).await?,
                opened_by: pull.and_then(|pull| pull.user).map(|user| user.account()),
            },
        };
        let merge = subject.with(event);
        tokio::task::block_in_place(|| replay.land(commit, Some(&merge), &mut profiles));
        replay.note("", &merge);
        records.push(merge);
        for record in &mut records {
            (record.agents, record.tier) = (verdict.outcome.names(), Some(verdict.tier()));
        }
        records.extend(retirements(&subject, commit, &verdict));
        drafts.extend(records.into_iter().map(Draft::from));
    }
    repo.recorder.append(drafts).await
}

fn retirements(subject: &Record, commit: &GovernedCommit, verdict: &Verdict) -> Vec<Record> {
    let mut records = Vec::new();
    for review in verdict.proposal.reviews() {
        if verdict.approvals.is_ok()
            && review.involvement == Some(Involvement::Retired)
            && let Some(name) = &review.name
        {
            records.push(Record {
                agents: vec![name.clone()],
                ..subject.with(Event::Retired {
                    commit: commit.id.clone(),
                })
            });
        }
    }
    records
}

/// Dismissals and objections from before the merge that no webhook told us of.
async fn last_words(
    github: &GitHubLink,
    registry: &Registry,
    pull: Option<&Pull>,
) -> Result<Vec<Event>> {
    let known = pull.and_then(|pull| registry.history.pull(pull.number));
    let (Some(pull), Some(known)) = (pull, known) else {
        return Ok(Vec::new());
    };
    if known.approvals.is_empty() {
        return Ok(Vec::new());
    }
    let (api, governance) = (github.api().await?, registry.branch_governance());
    let reviews = api.reviews(pull).await?;
    let objects = reviews
        .iter()
        .any(|review| review.state == ReviewState::ChangesRequested);
    let teams = api
        .teams(governance.teams_of(if objects { Role::ALL } else { &[] }))
        .await?;
    let mut events: Vec<_> = Withdrawal::among(&reviews, &known.recorded)
        .into_iter()
        .map(Event::Withdrawn)
        .collect();
    for objection in Objection::among(&reviews, &known.objections, governance, &teams) {
        events.push(Event::Rejected(objection.into()));
    }
    Ok(events)
}

/// The pull request that GitHub merged as `commit`. Its API can trail git, and "unapproved" is for
/// ever, so while a signed one with this very change still looks open, it is asked again.
async fn pull_behind(
    repo: &RepoService,
    registry: &Registry,
    commit: &GovernedCommit,
) -> Result<Option<Pull>> {
    let api = repo.github.api().await?;
    let change = Change::of(&commit.files);
    let is_alike = |known: &PullHistory| {
        let is_signed = !known.approvals.is_empty() || known.committee.is_some();
        is_signed
            && known
                .review
                .as_ref()
                .is_some_and(|review| review.outcome.change == change)
    };
    let alike: Vec<_> = registry
        .history
        .unmerged()
        .filter(|(_, known)| is_alike(known))
        .map(|(number, _)| number)
        .collect();
    for asked in 0..=MOST_WAITS {
        let mut candidates = api.pulls_of_commit(&commit.id).await?;
        if !candidates.iter().any(|pull| pull.was_merged_as(&commit.id)) {
            for number in &alike {
                candidates.extend(api.pull(*number).await?);
            }
        }
        let may_trail = candidates
            .iter()
            .any(|pull| pull.state == "open" && alike.contains(&pull.number));
        candidates.retain(|pull| pull.was_merged_as(&commit.id));
        // One commit can merge two pull requests with the same head.
        let merged = candidates
            .into_iter()
            .max_by_key(|pull| alike.contains(&pull.number));
        if merged.is_some() || !may_trail || asked == MOST_WAITS {
            return Ok(merged);
        }
        tokio::time::sleep(repo.shared.queue.first_retry * (1 << asked)).await;
    }
    Ok(None)
}

/// The account whose push brought `commit`, if it is among the last hundred.
pub(super) async fn pusher_of(
    github: &GitHubLink,
    line: &Mainline,
    commit: &str,
) -> Result<Option<Account>> {
    let pushes = github
        .api()
        .await?
        .pushes(&github.name, &github.default_branch(), 1)
        .await?;
    let position = line.find(commit);
    for push in pushes.unwrap_or_default() {
        if line.find(&push.before) < position && position <= line.find(&push.after) {
            return Ok(push.actor.map(|actor| actor.account()));
        }
    }
    Ok(None)
}
