//! The registry's past, handed to a review.

use super::Registry;
use crate::crypto::Digest;
use crate::review::{Consultation, EarlierRaises, Memory, Prior};

/// What the replay remembers, for the review of one pull request or of someone's working tree.
pub struct PullMemory<'a> {
    pub registry: &'a Registry,
    pub number: Option<u64>,
}

impl Memory for PullMemory<'_> {
    fn attempts(&self, content: Digest) -> &[Consultation] {
        self.registry.history.attempts(content)
    }

    fn earlier_raises(&self, name: &str, last_name: Option<&str>) -> EarlierRaises {
        self.registry
            .history
            .earlier_raises(name, last_name, self.number)
    }

    fn prior(&self, name: &str) -> Option<&Prior> {
        self.registry.prior(name)
    }
}
