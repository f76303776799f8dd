//! Raises travel from a delegate to its callers.

use std::cmp::Reverse;
use std::collections::VecDeque;

use super::{InheritedRaise, Raise, SignerRaise};
use crate::rules::{Evidence, Network};

/// For each agent, the highest raise on any agent that it delegates to, at any distance.
pub(super) fn inherit(
    network: &Network,
    model_raises: &[Vec<Raise>],
    signer_raises: &[Option<SignerRaise>],
) -> Vec<Option<InheritedRaise>> {
    let mut origins = Vec::new();
    for (agent, subject) in network.subjects().iter().enumerate() {
        let from = subject.name().unwrap_or_default();
        for raise in &model_raises[agent] {
            // A bypass can take the words away and leave the raise.
            let quoted = subject.quote_part(&raise.evidence.pointer, &raise.evidence.quote);
            let evidence = quoted.map(|quoted| Evidence {
                path: Some(subject.path.clone()),
                ..quoted
            });
            origins.push((
                agent,
                InheritedRaise {
                    tier: raise.tier,
                    from: from.into(),
                    reason: raise.reason.clone(),
                    evidence,
                },
            ));
        }
        if let Some(raise) = &signer_raises[agent] {
            let reason = format!(
                "`{}` raised it in pull request {}.",
                raise.by, raise.pull_request
            );
            origins.push((
                agent,
                InheritedRaise {
                    tier: raise.tier,
                    from: from.into(),
                    reason,
                    evidence: None,
                },
            ));
        }
    }
    // The highest go first, so each agent is given one raise and visited once.
    origins.sort_by_key(|(_, raise)| Reverse(raise.tier));
    let mut inherited = vec![None; network.subjects().len()];
    for (origin, raise) in origins {
        let mut pending = VecDeque::from([origin]);
        while let Some(agent) = pending.pop_front() {
            for &caller in network.callers(agent) {
                if caller != origin && inherited[caller].is_none() {
                    inherited[caller] = Some(raise.clone());
                    pending.push_back(caller);
                }
            }
        }
    }
    inherited
}
