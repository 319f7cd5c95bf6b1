//! Back-off for one line of work, and the stall that it amounts to.

use std::time::{Duration, Instant};

use weirgate_crds::report::{Reason, Stall};

pub struct Retry {
    random: fastrand::Rng,
    in_flight_since: Option<Instant>,
    failing: Option<Failing>,
}

struct Failing {
    /// When the first attempt that failed began, and when it ended.
    since: (Instant, Instant),
    attempts: u32,
    not_before: Instant,
    cause: Stall,
}

impl Retry {
    const FIRST_DELAY: Duration = Duration::from_millis(10);
    const LONGEST_DELAY: Duration = Duration::from_secs(5);
    /// A hiccup shorter than this is not worth turning a resource red.
    const REPORT_FAILURE_AFTER: Duration = Duration::from_secs(2);
    const REPORT_SILENCE_AFTER: Duration = Duration::from_secs(10);

    pub fn new(random: fastrand::Rng) -> Self {
        Self { random, in_flight_since: None, failing: None }
    }

    pub fn is_ready(&self, now: Instant) -> bool {
        self.in_flight_since.is_none() && self.not_before().is_none_or(|earliest| now >= earliest)
    }

    pub fn is_in_flight(&self) -> bool {
        self.in_flight_since.is_some()
    }

    pub fn not_before(&self) -> Option<Instant> {
        self.failing.as_ref().map(|failing| failing.not_before)
    }

    pub fn start(&mut self, now: Instant) {
        self.in_flight_since = Some(now);
    }

    pub fn succeeded(&mut self) {
        self.in_flight_since = None;
        self.failing = None;
    }

    pub fn failed(&mut self, cause: Stall, now: Instant) {
        let started = self.in_flight_since.take().unwrap_or(now);
        let (since, attempts) =
            self.failing.take().map_or(((started, now), 0), |failing| (failing.since, failing.attempts));
        let delay = (Self::FIRST_DELAY * (1 << attempts.min(16))).min(Self::LONGEST_DELAY);
        let not_before = now + delay.mul_f32(0.5 + self.random.f32() / 2.0);
        self.failing = Some(Failing { since, attempts: attempts + 1, not_before, cause });
    }

    /// Ends an attempt that says nothing about the destination's health.
    pub fn interrupt(&mut self) {
        self.in_flight_since = None;
    }

    /// For when the work that failed is no longer wanted.
    pub fn forget_failures(&mut self) {
        self.failing = None;
    }

    pub fn failing_for(&self, now: Instant) -> Duration {
        self.failing.as_ref().map_or(Duration::ZERO, |failing| now - failing.since.1)
    }

    pub fn cause(&self) -> Option<&Stall> {
        self.failing.as_ref().map(|failing| &failing.cause)
    }

    /// `silence` is the reason to give when `whom` does not answer at all.
    pub fn stall(&self, now: Instant, silence: Reason, whom: &str) -> Option<Stall> {
        if self.in_flight_since.is_some_and(|since| now - since >= Self::REPORT_SILENCE_AFTER) {
            let seconds = Self::REPORT_SILENCE_AFTER.as_secs();
            return Some(Stall::new(
                silence,
                format!("{whom} has not answered for over {seconds} s; check its load and the network"),
            ));
        }
        self.failing
            .as_ref()
            .filter(|failing| now - failing.since.0 >= Self::REPORT_FAILURE_AFTER)
            .map(|failing| failing.cause.clone())
    }
}
