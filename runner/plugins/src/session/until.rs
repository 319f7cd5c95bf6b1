//! Ends a finite run.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use weirgate_crds::KafkaConnectorSpec;
use weirgate_engine::{Ending, SourceOptions};

use super::Session;
use super::tasks::{State, Task};

const COUNT_NOTE: &str = "run";

pub struct Until {
    is_finite: bool,
    idle: Option<Duration>,
    max_records: Option<u64>,
    run_id: String,
    active_at: Instant,
}

/// How many records a run has committed, so that a restart goes on counting.
#[derive(Deserialize)]
struct Count {
    id: String,
    records: u64,
}

impl Until {
    pub fn new(spec: &KafkaConnectorSpec, options: &SourceOptions) -> Self {
        let until = spec.until.clone().unwrap_or_default();
        Self {
            is_finite: spec.until.is_some(),
            idle: until.idle.map(|idle| idle.0),
            max_records: until.max_records.map(|records| records as u64),
            run_id: options.run_id.clone().unwrap_or_else(|| spec.hash()),
            active_at: Instant::now(),
        }
    }

    pub fn note_activity(&mut self) {
        self.active_at = Instant::now();
    }
}

impl Session {
    fn committed_in_run(&self) -> u64 {
        self.store.note::<Count>(COUNT_NOTE).filter(|count| count.id == self.until.run_id).map_or(0, |it| it.records)
    }

    /// How many more records may be read.
    pub(super) fn room_in_run(&self) -> u64 {
        let Some(most) = self.until.max_records else { return u64::MAX };
        let uncommitted: u64 = self.tasks.all.values().map(|task| task.records - task.committed_records).sum();
        most.saturating_sub(self.committed_in_run() + uncommitted)
    }

    pub(super) fn count_note(&self, more: u64) -> Option<(String, Value)> {
        self.until.max_records?;
        Some((COUNT_NOTE.to_owned(), json!({"id": self.until.run_id, "records": self.committed_in_run() + more})))
    }

    /// A run without an id of its own counts afresh the next time.
    pub(super) fn forget_count_if_complete(&mut self, ending: &Ending) {
        if *ending == Ending::Complete
            && self.until.max_records.is_some()
            && self.shared.options.run_id.is_none()
            && let Err(stall) = self.store.save(Vec::new(), &[(COUNT_NOTE.to_owned(), Value::Null)])
        {
            tracing::warn!("the next run will go on from this one's count: {}", stall.message);
        }
    }

    pub(super) fn watch_until(&mut self) {
        if !self.until.is_finite || self.ending.is_some() {
            return;
        }
        let tasks = || self.tasks.all.values();
        let is_settled = self.steering.is_in_effect && tasks().all(|task| task.is_settled() && !task.is_leaving());
        let is_quiet = is_settled && !self.tasks.has_backlog() && self.tasks.stalls().next().is_none();
        if !is_quiet || self.working_since.is_none() {
            self.until.note_activity();
        }
        let halt = |task: &Task| match &task.state {
            State::Halted(cause) if task.is_settled() => Some(Ending::Halted(cause.clone())),
            _ => None,
        };
        // A plugin that keeps failing gives no records either, which is not the end of its data.
        let is_idle =
            self.until.idle.is_some_and(|idle| self.until.active_at.elapsed() >= idle) && self.failure.is_none();
        let is_complete = is_idle || (is_settled && self.room_in_run() == 0);
        self.ending = tasks().find_map(halt).or(is_complete.then_some(Ending::Complete));
    }
}
