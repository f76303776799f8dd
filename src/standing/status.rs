//! How an agent stands on a given day.

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use super::agent::{Agent, Basis};
use super::bypass::{BypassId, Cover};
use super::signatures::Signatures;
use super::{Registry, Signer};
use crate::rules::{Network, ProfileIndex, Tier};
use crate::text::listed;

/// An agent is in the last of these states that holds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum AgentState {
    Approved,
    /// It came in round the gate, and the committee's exception for that still runs.
    Exception,
    Expired,
    /// It was in the repository before the gate was.
    #[strum(serialize = "never reviewed")]
    NeverReviewed,
    Unapproved,
    Retired,
}

/// An agent as it stands on the default branch.
#[derive(Clone, Debug, Serialize)]
pub struct AgentStatus {
    pub name: String,
    pub path: String,
    pub owner: String,
    pub state: AgentState,
    pub tier: Option<Tier>,
    pub signers: Vec<Signer>,
    pub expires: Option<Timestamp>,
    /// The commit that last changed it.
    pub commit: String,
    pub pull_request: Option<u64>,
    /// Why it is not approved, or an exception's conditions.
    pub detail: String,
    /// Its tier by the rules as they are now.
    #[serde(skip)]
    pub tier_today: Option<Tier>,
}

/// How the agent called `name` stands at `now`. `profiles` are those that were last replayed.
pub fn status_of(
    registry: &Registry,
    profiles: &ProfileIndex,
    name: &str,
    now: Timestamp,
) -> Option<AgentStatus> {
    let agent = registry.agents.get(name)?;
    let own = profiles.at(&agent.path);
    let mut around = profiles.neighbourhood(own);
    around.extend(own.map(|subject| (subject.path.as_str(), subject)));
    let network = Network::new(around.into_values().cloned());
    Some(status(registry, profiles, &network, name, agent, now))
}

/// How every agent stands at `now`, by name.
pub fn every_status(
    registry: &Registry,
    profiles: &ProfileIndex,
    now: Timestamp,
) -> Vec<AgentStatus> {
    let network = Network::new(profiles.all().cloned());
    let agents = registry.agents.par_iter();
    agents
        .map(|(name, agent)| status(registry, profiles, &network, name, agent, now))
        .collect()
}

fn status(
    registry: &Registry,
    profiles: &ProfileIndex,
    network: &Network,
    name: &str,
    agent: &Agent,
    now: Timestamp,
) -> AgentStatus {
    let mut support = match &agent.basis {
        Basis::NeverReviewed => Support::none(AgentState::NeverReviewed, NEVER_REVIEWED.into()),
        Basis::Signed(signatures) => Support::signed(signatures),
        Basis::Bypass(id) => Support::of_bypass(registry, *id),
    };
    let (mut tier, mut commit, mut pull_request) = (agent.tier, &agent.commit, agent.pull_request);
    for exposure in &agent.exposures {
        let added = Support::of_bypass(registry, exposure.bypass);
        if support.state == AgentState::Approved || added.state == AgentState::Unapproved {
            let bypass = &registry.bypasses[exposure.bypass];
            (support, commit, pull_request) = (added, &bypass.commit, bypass.pull_request);
        }
        tier = tier.max(exposure.tier);
    }
    if agent.is_retired {
        (support.state, support.expires) = (AgentState::Retired, None);
    }
    let files: Vec<_> = profiles
        .named(name)
        .into_iter()
        .map(|subject| &subject.path)
        .collect();
    let is_astray = !files.is_empty() && (agent.is_retired || files != [&agent.path]);
    if is_astray && matches!(support.state, AgentState::Approved | AgentState::Retired) {
        support.state = AgentState::Unapproved;
        support.detail = format!(
            "Its name is in {}, which is not what was approved.",
            listed(&files)
        );
    }
    if support.expires.is_some_and(|expires| expires < now) {
        support.state = support.state.max(AgentState::Expired);
    }
    let mut tier_today = None;
    if support.state != AgentState::Retired
        && let (Ok(rules), Some(position)) =
            (registry.trust.branch.rules(), network.position(&agent.path))
    {
        tier_today = rules.tier(network, position);
    }
    AgentStatus {
        name: name.into(),
        path: agent.path.clone(),
        owner: agent.owner.clone(),
        state: support.state,
        tier: tier.or(tier_today),
        signers: support.signers,
        expires: support.expires,
        commit: commit.clone(),
        pull_request,
        detail: support.detail,
        tier_today,
    }
}

const NEVER_REVIEWED: &str = "It was here before the gate. To bring it in, open a pull request that sets `attested` to today's date.";

/// What one commit's signatures or exception give an agent.
struct Support {
    state: AgentState,
    signers: Vec<Signer>,
    expires: Option<Timestamp>,
    detail: String,
}

impl Support {
    fn none(state: AgentState, detail: String) -> Self {
        Self {
            state,
            signers: Vec::new(),
            expires: None,
            detail,
        }
    }

    fn signed(signatures: &Signatures) -> Self {
        Self {
            state: AgentState::Approved,
            signers: signatures.signers.clone(),
            expires: signatures.expires,
            detail: String::new(),
        }
    }

    fn of_bypass(registry: &Registry, id: BypassId) -> Self {
        let bypass = &registry.bypasses[id];
        match bypass.cover() {
            Cover::Signatures(signatures) => Self::signed(signatures),
            Cover::Exception(exception) => Self {
                state: AgentState::Exception,
                signers: vec![exception.signer.clone()],
                expires: Some(exception.expires),
                detail: exception.conditions.clone(),
            },
            Cover::Nothing => Self::none(
                AgentState::Unapproved,
                format!(
                    "Commit {:.12} is unapproved: {}.",
                    bypass.commit, bypass.cause
                ),
            ),
        }
    }
}
