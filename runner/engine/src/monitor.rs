//! What the parts of a runner say about themselves, for the report and the metrics.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use prometheus::{Histogram, HistogramOpts, IntCounter, IntCounterVec, Opts};
use weirgate_crds::report::{Phase, Report, Stall};

use crate::Budget;

/// Each part sets and clears its own stalls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Preflight,
    Observer,
    Source,
    Delivery,
}

/// A loop that must keep turning, whatever the servers do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worker {
    Source,
    Delivery,
}

pub struct Monitor {
    pub budget: Budget,
    pub request_seconds: Histogram,
    pub sink_errors: IntCounterVec,
    pub record_errors: IntCounterVec,
    pub records_lost: IntCounter,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    report: Report,
    stalls: BTreeMap<Part, Vec<Stall>>,
    stalled_since: Option<Instant>,
    turns: BTreeMap<Worker, Instant>,
    waited_for_sink: Duration,
    samples: VecDeque<Sample>,
}

#[derive(Clone, Copy)]
struct Sample {
    at: Instant,
    settled: u64,
    waited_for_sink: Duration,
}

impl Monitor {
    const RATE_WINDOW: Duration = Duration::from_secs(5);
    const MAX_STALLS: usize = 16;

    pub fn new(spec_hash: String, budget: Budget) -> Self {
        const VALID: &str = "the metric's name is fixed and valid";
        let counter = |name, help, label| IntCounterVec::new(Opts::new(name, help), &[label]).expect(VALID);
        let seconds = HistogramOpts::new("sink_request_seconds", "Time from a request to the sink until its reply.")
            .buckets(vec![0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0]);
        Self {
            budget,
            request_seconds: Histogram::with_opts(seconds).expect(VALID),
            sink_errors: counter(
                "sink_errors_total",
                "Requests that had to be sent again, wholly or in part.",
                "reason",
            ),
            record_errors: counter("record_errors_total", "Bad records, by the stage that refused them.", "stage"),
            records_lost: IntCounter::new("records_lost_total", "Records that Kafka deleted before they were read.")
                .expect(VALID),
            state: Mutex::new(State { report: Report { spec_hash, ..Report::default() }, ..State::default() }),
        }
    }

    pub fn report(&self) -> Report {
        let state = self.lock();
        let mut stalls: Vec<_> = state.stalls.values().flatten().cloned().collect();
        stalls.sort_by_key(|stall| stall.reason);
        stalls.dedup();
        stalls.truncate(Self::MAX_STALLS);
        Report { stalls, ..state.report.clone() }
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Report) -> T) -> T {
        change(&mut self.lock().report)
    }

    /// Replaces the stalls of one part, and logs a reason that comes or goes.
    pub fn set_stalls(&self, part: Part, stalls: impl IntoIterator<Item = Stall>) {
        let stalls: Vec<_> = stalls.into_iter().take(Self::MAX_STALLS).collect();
        let mut state = self.lock();
        let reasons =
            |state: &State| state.stalls.values().flatten().map(|stall| stall.reason).collect::<BTreeSet<_>>();
        let before = reasons(&state);
        for stall in stalls.iter().filter(|stall| !before.contains(&stall.reason)) {
            tracing::warn!(reason = %stall.reason, "stalled: {}", stall.message);
        }
        state.stalls.insert(part, stalls);
        state.stalls.retain(|_, stalls| !stalls.is_empty());
        // A drain clears a stall by giving up, which is not good news.
        for reason in before.difference(&reasons(&state)).filter(|_| state.report.phase != Phase::Draining) {
            tracing::info!(%reason, "no longer stalled");
        }
        state.stalled_since = (!state.stalls.is_empty()).then(|| state.stalled_since.unwrap_or_else(Instant::now));
    }

    /// How long nothing has been settled while something was wrong.
    pub fn stalled_for(&self) -> Duration {
        self.lock().stalled_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn note_wait_for_sink(&self, waited: Duration) {
        self.lock().waited_for_sink += waited;
    }

    pub fn note_turn(&self, worker: Worker) {
        self.lock().turns.insert(worker, Instant::now());
    }

    /// The time since the slowest loop last turned.
    pub fn longest_silence(&self) -> Duration {
        self.lock().turns.values().map(Instant::elapsed).max().unwrap_or_default()
    }

    /// Brings the rates up to date.
    pub(crate) fn sample(&self, at: Instant) {
        let state = &mut *self.lock();
        let counts = state.report.counts;
        let settled = counts.written + counts.dead_lettered + counts.skipped + counts.dropped;
        if state.samples.back().is_some_and(|last| settled > last.settled) {
            state.stalled_since = state.stalled_since.map(|_| at);
        }
        state.samples.push_back(Sample { at, settled, waited_for_sink: state.waited_for_sink });
        while state.samples.len() > 2 && at - state.samples[0].at > Self::RATE_WINDOW {
            state.samples.pop_front();
        }
        let first = state.samples[0];
        let seconds = (at - first.at).as_secs_f64().max(0.001);
        state.report.rate = (settled - first.settled) as f64 / seconds;
        state.report.sink_pressure = ((state.waited_for_sink - first.waited_for_sink).as_secs_f64() / seconds).min(1.0);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
