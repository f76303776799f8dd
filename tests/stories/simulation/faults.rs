//! The weather: what goes wrong, and how often.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::support::github::Fault;
use crate::support::models::Say;
use crate::support::stage::Stage;

pub const TIMEOUT: Duration = Duration::from_millis(700);
/// The scripted reviewer raises an agent that says this to Tier 3.
pub const GIVEAWAY: &str = "prepares payments for a clerk";

pub struct Weather {
    random: fastrand::Rng,
    /// Of a thousand requests.
    pub rate: u32,
    pub injected: u64,
    /// When the last request that outlived its client will have taken effect.
    pub late_until: Option<Instant>,
}

impl Weather {
    pub fn over(stage: &Stage, seed: u64) -> Arc<Mutex<Self>> {
        let weather = Arc::new(Mutex::new(Self {
            random: fastrand::Rng::with_seed(seed),
            rate: 0,
            injected: 0,
            late_until: None,
        }));
        let (for_github, for_models) = (weather.clone(), weather.clone());
        stage
            .github
            .intercept(move |call| call.by_app.then(|| for_github.lock().github_fault())?);
        stage
            .models
            .script(move |request| match for_models.lock().model_fault() {
                Some(fault) => fault,
                None if request.model() == "reviewer" && request.text().contains(GIVEAWAY) => {
                    Say::raise("/description", GIVEAWAY, "moves-money")
                }
                None => Say::Nothing,
            });
        weather
    }

    fn strikes(&mut self, times_as_often: u32) -> bool {
        let strikes = self.random.u32(..1000) < self.rate * times_as_often;
        self.injected += u64::from(strikes);
        strikes
    }

    fn github_fault(&mut self) -> Option<Fault> {
        self.strikes(1).then(|| match self.random.u8(..100) {
            0..35 => Fault::Status(502),
            35..60 => Fault::StatusAfter(502),
            60..75 => Fault::RateLimit {
                status: 403,
                retry_after: Some(0),
                exhausted_for: None,
            },
            75..98 => Fault::Stall(Duration::from_millis(self.random.u64(..40))),
            _ => {
                self.late_until = Some(Instant::now() + TIMEOUT * 3 / 2);
                Fault::Stall(TIMEOUT * 5 / 4)
            }
        })
    }

    fn model_fault(&mut self) -> Option<Say> {
        self.strikes(3).then(|| match self.random.u8(..10) {
            0..4 => Say::status(400),
            4 => Say::status(429),
            5..7 => Say::Answer("not an answer".into()),
            _ => Say::After(Duration::from_millis(30), Box::new(Say::status(400))),
        })
    }
}
