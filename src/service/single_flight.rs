//! Lets many callers share one read without any of them seeing a stale answer.

use anyhow::{Result, anyhow};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::queue::rate_limit;
use crate::github::ApiError;

/// The last read, and when it started.
pub(super) struct SingleFlight<T>(Mutex<Option<(Instant, Result<T>)>>);

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> SingleFlight<T> {
    /// The result of a read that started after this call did: another caller's, or else `read`.
    pub(super) async fn get(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((started, result)) = last.as_ref()
            && *started > asked
        {
            return copy_of(result);
        }
        let started = Instant::now();
        let result = read.await;
        *last = Some((started, copy_of(&result)));
        result
    }
}

/// An error cannot be cloned. Its words are kept, and a rate limit stays one.
pub(super) fn copy_of<T: Clone>(result: &Result<T>) -> Result<T> {
    match result {
        Ok(value) => Ok(value.clone()),
        Err(error) => match rate_limit(error) {
            Some(wait) => Err(ApiError::RateLimited(wait).into()),
            None => Err(anyhow!("{error:#}")),
        },
    }
}
