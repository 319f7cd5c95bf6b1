//! The tasks that this runner runs, each as one claim, and their frames that wait for room.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use weirgate_crds::report::Stall;
use weirgate_engine::{Batch, BatchBuilder, ClaimId, Event};

use super::{STOP_PATIENCE, Session};
use crate::host::protocol::{Order, Records, TaskConfig};

#[derive(Default)]
pub struct Tasks {
    pub all: BTreeMap<ClaimId, Task>,
    backlog: VecDeque<Records>,
    builder: BatchBuilder,
    last_claim: u64,
}

pub struct Task {
    pub number: usize,
    /// With its secrets masked.
    pub config: TaskConfig,
    pub state: State,
    has_started: bool,
    retrying: Option<Stall>,
    /// Delivery has every record below this position.
    read: i64,
    /// The sink has acknowledged every record below this one.
    settled: i64,
    /// The host has answered with the offsets of every record below this one.
    pub answered: i64,
    /// How many records delivery has got, and how many of them were committed.
    pub records: u64,
    pub committed_records: u64,
}

#[derive(Clone, PartialEq)]
pub enum State {
    Polling,
    /// Records were left out because the run has its count, so no later one may be taken.
    Full,
    Halted(Stall),
    /// Delivery finishes what it has begun.
    Draining,
    Stopping(Instant),
}

impl Task {
    pub fn is_leaving(&self) -> bool {
        matches!(self.state, State::Draining | State::Stopping(_))
    }

    pub fn is_settled(&self) -> bool {
        self.settled >= self.read
    }
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn numbers(&self) -> Vec<usize> {
        let mut numbers: Vec<_> = self.all.values().map(|task| task.number).collect();
        numbers.sort_unstable();
        numbers
    }

    pub fn have_started(&self) -> bool {
        self.all.values().all(|task| task.has_started)
    }

    pub fn stalls(&self) -> impl Iterator<Item = &Stall> {
        self.all.values().filter_map(|task| task.retrying.as_ref())
    }

    pub fn is_slow_to_stop(&self) -> bool {
        self.all.values().any(|task| matches!(task.state, State::Stopping(since) if since.elapsed() > STOP_PATIENCE))
    }

    pub fn note_started(&mut self, claim: ClaimId) {
        self.all.entry(claim).and_modify(|task| task.has_started = true);
    }

    pub fn note_retrying(&mut self, claim: ClaimId, stall: Option<Stall>) {
        self.all.entry(claim).and_modify(|task| task.retrying = stall);
    }

    pub fn remove(&mut self, claim: ClaimId) {
        self.all.remove(&claim);
    }

    pub fn queue(&mut self, records: Records) {
        self.backlog.push_back(records);
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub fn next_frame(&mut self, has_room: bool) -> Option<Records> {
        self.backlog.pop_front_if(|_| has_room)
    }

    /// At most `room` records of a frame, and none if its task takes no more. `None` if it is garbled.
    pub fn read(&mut self, records: &Records, room: u64) -> Option<Vec<Batch>> {
        let Some(task) = self.all.get_mut(&records.claim).filter(|task| task.state == State::Polling) else {
            return Some(Vec::new());
        };
        let batches = records.batches(task.number, room, &mut self.builder)?;
        let count: u64 = batches.iter().map(|batch| batch.len() as u64).sum();
        task.records += count;
        task.read = batches.last()?.resume_at;
        if room == count {
            task.state = State::Full;
        }
        Some(batches)
    }
}

impl Session {
    pub(super) fn start_task(&mut self, number: usize, config: &TaskConfig) {
        let Some(host) = &mut self.host else { return };
        tracing::info!(task = number, "starting a task");
        self.tasks.last_claim += 1;
        let id = ClaimId(self.tasks.last_claim);
        let unmasked = config.iter().map(|(key, value)| (key.clone(), host.secrets.unmask(value))).collect();
        host.send(&Order::StartTask { claim: id.0, task: number, config: unmasked });
        self.intake.tell(Event::Claimed { id, start: 0, committed_epoch: self.store.epoch(), flooded: false });
        let task = Task {
            number,
            config: config.clone(),
            state: State::Polling,
            has_started: false,
            retrying: None,
            read: 0,
            settled: 0,
            answered: 0,
            records: 0,
            committed_records: 0,
        };
        self.tasks.all.insert(id, task);
    }

    pub(super) fn acknowledge(&mut self, claim: ClaimId, position: i64) {
        let is_news = |task: &&mut Task| position > task.settled && !matches!(task.state, State::Stopping(_));
        if let Some(task) = self.tasks.all.get_mut(&claim).filter(is_news) {
            task.settled = position;
            self.send(&Order::Acknowledge { claim: claim.0, position });
        }
    }

    pub(super) fn halt_task(&mut self, claim: ClaimId, offset: i64, cause: Stall) {
        if let Some(task) = self.tasks.all.get_mut(&claim).filter(|task| !task.is_leaving()) {
            (task.state, task.read) = (State::Halted(cause), offset);
            self.send(&Order::PauseTask { claim: claim.0 });
        }
    }

    /// Starts the way out for each task that is not to be kept. Delivery answers with a release.
    pub(super) fn retire_tasks(&mut self, keep: impl Fn(&Task) -> bool) {
        let mut claims = Vec::new();
        for (claim, task) in self.tasks.all.iter_mut().filter(|(_, task)| !task.is_leaving() && !keep(task)) {
            tracing::info!(task = task.number, "stopping a task");
            task.state = State::Draining;
            claims.push(*claim);
        }
        if !claims.is_empty() {
            claims.iter().for_each(|claim| self.send(&Order::PauseTask { claim: claim.0 }));
            self.intake.tell(Event::Revoking(claims));
        }
    }

    pub(super) fn stop_task(&mut self, claim: ClaimId) {
        if let Some(task) = self.tasks.all.get_mut(&claim) {
            task.state = State::Stopping(Instant::now());
            self.send(&Order::StopTask { claim: claim.0 });
        }
    }

    pub(super) fn lose_tasks(&mut self) {
        self.tasks.backlog.clear();
        self.tasks.builder = BatchBuilder::default();
        self.intake.tell(Event::Lost(std::mem::take(&mut self.tasks.all).into_keys().collect()));
    }
}
