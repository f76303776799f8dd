//! Records the committee's rulings on unapproved commits, which it signs in comments on them.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::merges::pusher_of;
use super::mirror::View;
use super::{RepoService, security};
use crate::approval::{DenialReason, Endorsement, Role, Signed, committee_endorsement};
use crate::log::Draft;
use crate::record::{Event, Record};
use crate::standing::Bypass;

/// Looks at the comments on every bypass, and records the statements that count.
pub(super) async fn record_rulings(repo: &RepoService) -> Result<()> {
    let view = repo.mirror.latest()?;
    for bypass in &view.state.registry().bypasses {
        let mut drafts = Vec::new();
        for ruling in new_rulings(repo, &view, bypass)
            .await?
            .into_iter()
            .unique_by(Endorsement::id)
        {
            let record = Record::new(
                &repo.name,
                view.state.head().to_string(),
                Timestamp::now(),
                Event::Committee(ruling.into()),
            );
            drafts.push(Draft::from(Record {
                agents: bypass.agents.clone(),
                ..record
            }));
        }
        if !drafts.is_empty() {
            repo.recorder.append(drafts).await?;
        }
    }
    Ok(())
}

async fn new_rulings(repo: &RepoService, view: &View, bypass: &Bypass) -> Result<Vec<Endorsement>> {
    let api = repo.github.api().await?;
    let mut comments = api.commit_comments(&bypass.commit).await?;
    comments.retain(|comment| match Signed::find(&comment.body) {
        Some(Ok(signed)) => !view.state.registry().history.has_ruling(signed.id()),
        Some(Err(_)) => true,
        None => false,
    });
    if comments.is_empty() {
        return Ok(Vec::new());
    }
    // GitHub may not have named the pusher yet when the commit was recorded.
    let (teams, pusher) = tokio::try_join!(
        api.teams(bypass.committee.teams_of(&[Role::Committee])),
        pusher_of(&repo.github, &view.state.line, &bypass.commit)
    )?;
    let had_a_hand = |id: u64| {
        bypass.involved.contains(&id) || pusher.as_ref().is_some_and(|pusher| pusher.id == id)
    };
    let mut rulings = Vec::new();
    for comment in &comments {
        let reason = match committee_endorsement(
            comment,
            &repo.name,
            &bypass.commit,
            bypass.change,
            &bypass.committee,
            &teams,
        ) {
            Ok(ruling) if had_a_hand(ruling.account.id) => DenialReason::Contributed,
            Ok(ruling) => {
                rulings.push(ruling);
                continue;
            }
            Err(reason) => reason,
        };
        if repo.done.is_first(&(&bypass.commit, comment.id, &reason)) {
            security::denied(&repo.name, None, comment.account.as_ref(), &reason);
        }
    }
    Ok(rulings)
}
