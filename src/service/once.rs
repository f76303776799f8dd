//! Things that are done once and leave no trace on GitHub.

use std::collections::HashSet;

use parking_lot::Mutex;
use serde::Serialize;

use crate::crypto::Digest;

/// Remembers what this process has done, so that it is not done again.
#[derive(Default)]
pub(super) struct Once(Mutex<HashSet<Digest>>);

impl Once {
    /// Notes `what`, and says whether it is new.
    pub(super) fn is_first(&self, what: &impl Serialize) -> bool {
        self.0.lock().insert(Digest::of_json(what))
    }

    /// Whether `what` has been noted.
    pub(super) fn has(&self, what: &impl Serialize) -> bool {
        self.0.lock().contains(&Digest::of_json(what))
    }
}
