//! The ways in which an agent's tier comes to be above the rules'.

use serde::{Deserialize, Serialize};

use crate::rules::{Evidence, Source, Tier, Verdict};

/// A tier above the rules', from a criterion that a model saw met in the prose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Raise {
    pub tier: Tier,
    pub criterion: String,
    pub reason: String,
    pub sources: Vec<Source>,
    pub evidence: Evidence,
    /// Made on an earlier version, and kept because its quote still stands.
    pub carried: bool,
    pub check: Option<Verdict>,
}

/// An earlier raise whose sentence is gone, and what stands in its field now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reworded {
    pub tier: Tier,
    pub pointer: String,
    pub before: String,
    pub now: Option<String>,
}

/// A tier that a signer named, above the review's. It stays until that tier's signers lower it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignerRaise {
    pub tier: Tier,
    pub by: String,
    pub pull_request: u64,
    /// The id of the approval that made it.
    pub review: u64,
}

/// A raise on an agent that this one delegates to, at any distance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InheritedRaise {
    pub tier: Tier,
    pub from: String,
    pub reason: String,
    /// A model's quote from that agent's profile; none for a signer's raise.
    pub evidence: Option<Evidence>,
}

impl SignerRaise {
    /// The higher of two raises; of two alike, the earlier.
    pub fn higher<'a>(one: Option<&'a Self>, other: Option<&'a Self>) -> Option<&'a Self> {
        let both = one.into_iter().chain(other);
        both.max_by_key(|raise| (raise.tier, std::cmp::Reverse(raise.review)))
    }
}

/// Adds those of `raises` that `known` lacks.
pub fn add_raises(known: &mut Vec<Raise>, raises: &[Raise]) {
    for raise in raises {
        let is_same = |old: &Raise| {
            old.criterion == raise.criterion && old.evidence.quote == raise.evidence.quote
        };
        if !known.iter().any(is_same) {
            known.push(raise.clone());
        }
    }
}
