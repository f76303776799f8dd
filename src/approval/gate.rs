//! The gate's decision.

use super::{Proposal, Tally};
use crate::rules::Tier;

/// How far the models' part of a review has come. Of several agents' states, the greatest is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Models {
    /// They have answered, or are not needed.
    Done,
    /// An attempt failed, and another will follow by itself.
    WillRetry,
    /// Attempts have failed, and only a person's re-run makes another.
    GaveUp,
    /// The author has no write access, so an approver must ask for them.
    NotAsked,
    /// The policy requires them, and the service has none.
    NotConfigured,
    /// A draft or a change with errors is not sent to them.
    Withheld,
    Running,
}

/// What GitHub and git say about a pull request, apart from its content and reviews.
#[derive(Clone, Debug)]
pub struct Circumstances {
    /// Every open pull request with this head, if there are several. They would share one check.
    pub sharing_head: Vec<u64>,
    pub draft: bool,
    pub contains_base: bool,
    /// The base branch has changed one of the same governed files since this branch left it.
    pub overlaps_base: bool,
    /// Whether GitHub says who pushed to the branch.
    pub pushers_known: bool,
    pub models: Models,
}

/// Where a pull request stands: the first thing that blocks it, or that nothing does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GateState {
    SharedHead(Vec<u64>),
    Faulty,
    TierFour,
    Unowned,
    Draft,
    Models(Models),
    UnknownPushers,
    Objected,
    AwaitingSignatures,
    Behind,
    NothingGoverned,
    Approved,
}

impl GateState {
    pub fn is_green(&self) -> bool {
        matches!(self, Self::NothingGoverned | Self::Approved)
    }
}

pub fn decide(proposal: &Proposal, tally: &Tally, circumstances: &Circumstances) -> GateState {
    let Circumstances {
        sharing_head,
        draft,
        contains_base,
        overlaps_base,
        pushers_known,
        models,
    } = circumstances;
    let approvals = &tally.approvals;
    let governed = !proposal.change.0.is_empty();
    let obstacles = [
        (
            !sharing_head.is_empty(),
            GateState::SharedHead(sharing_head.clone()),
        ),
        (*overlaps_base, GateState::Behind),
        (!proposal.is_sound(), GateState::Faulty),
        (approvals.tier == Tier::Four, GateState::TierFour),
        (
            approvals
                .open
                .iter()
                .any(|requirement| requirement.teams.is_empty()),
            GateState::Unowned,
        ),
        (governed && *draft, GateState::Draft),
        (*models != Models::Done, GateState::Models(*models)),
        (governed && !pushers_known, GateState::UnknownPushers),
        (
            governed && !tally.objections.is_empty(),
            GateState::Objected,
        ),
        (!approvals.is_complete(), GateState::AwaitingSignatures),
        (!contains_base, GateState::Behind),
    ];
    let clear = if governed {
        GateState::Approved
    } else {
        GateState::NothingGoverned
    };
    obstacles
        .into_iter()
        .find_map(|(applies, obstacle)| applies.then_some(obstacle))
        .unwrap_or(clear)
}
