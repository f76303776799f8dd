//! Stays inside GitHub's rate limits: ahead of time where they are published, and on being told.

use std::collections::VecDeque;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use tokio::time::Instant;

const MINUTE: Duration = Duration::from_secs(60);

/// Allows so many units in any stretch of time.
pub struct Window {
    most: usize,
    length: Duration,
    used: Mutex<VecDeque<Instant>>,
}

impl Window {
    pub fn new(most: usize, length: Duration) -> Self {
        Self { most, length, used: Mutex::default() }
    }

    /// Takes `units`, or says how long until they are free.
    fn take(&self, units: usize) -> Result<(), Duration> {
        let (mut used, now) = (self.used.lock(), Instant::now());
        while used.pop_front_if(|at| now - *at >= self.length).is_some() {}
        match (used.len() + units).checked_sub(self.most + 1).and_then(|last_in_the_way| used.get(last_in_the_way)) {
            Some(at) => Err(self.length - (now - *at)),
            None => {
                used.extend(std::iter::repeat_n(now, units));
                Ok(())
            }
        }
    }

    pub async fn wait_for(&self, units: usize) {
        while let Err(wait) = self.take(units) {
            tokio::time::sleep(wait).await;
        }
    }
}

/// Each limit is set a little under GitHub's, since its clock is not ours.
pub(super) struct Pace {
    ahead: bool,
    points: Window,
    /// Keeps those who wait for points in order, so that reads cannot starve a write.
    turn: tokio::sync::Mutex<()>,
    content: [Window; 2],
    paused_until: Mutex<Instant>,
}

impl Pace {
    pub fn new(ahead: bool) -> Self {
        let content = [Window::new(75, MINUTE), Window::new(490, 60 * MINUTE)];
        Self {
            ahead,
            points: Window::new(850, MINUTE),
            turn: Default::default(),
            content,
            paused_until: Mutex::new(Instant::now()),
        }
    }

    pub fn pause_left(&self) -> Option<Duration> {
        self.paused_until.lock().checked_duration_since(Instant::now())
    }

    pub async fn spend_points(&self, points: usize) {
        if self.ahead {
            let _turn = self.turn.lock().await;
            self.points.wait_for(points).await;
        }
    }

    /// Room for one comment, review request or label, or how long until there is.
    pub fn room_for_content(&self) -> Result<(), Duration> {
        self.content.iter().filter(|_| self.ahead).try_for_each(|window| window.take(1))
    }

    /// Pauses if a reply says to, and then returns for how long.
    pub fn observe(&self, status: StatusCode, headers: &HeaderMap, message: &str) -> Option<Duration> {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
        let until_reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let until_reset = until_reset.map(|reset| reset.saturating_sub(jiff::Timestamp::now().as_second()));
        let unexplained = (status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit")).then_some(60);
        let refused = matches!(status.as_u16(), 403 | 429);
        let seconds = if refused { number("retry-after").or(until_reset).or(unexplained) } else { until_reset }?;
        let wait = Duration::from_secs(seconds.clamp(0, 3600) as u64);
        let mut paused_until = self.paused_until.lock();
        *paused_until = (*paused_until).max(Instant::now() + wait);
        refused.then_some(wait)
    }
}
