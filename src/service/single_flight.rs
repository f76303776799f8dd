//! Lets many callers share one read without any of them seeing a stale answer.

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::time::Instant;

pub(super) struct SingleFlight<T>(Mutex<Option<(Instant, Result<T, String>)>>);

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> SingleFlight<T> {
    /// The result of a read that started after this call did: another caller's, or else `read`.
    pub async fn get(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        let asked = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((_, result)) = last.as_ref().filter(|(started, _)| *started > asked) {
            return result.clone().map_err(anyhow::Error::msg);
        }
        let (started, result) = (Instant::now(), read.await);
        *last = Some((
            started,
            result
                .as_ref()
                .cloned()
                .map_err(|error| format!("{error:#}")),
        ));
        result
    }
}
