//! What the reader knows about one partition that it holds.

use std::time::{Duration, Instant};

use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{Claim, Progress};

/// How long records may wait in Kafka, with the reader ready for them, before that is a stall.
const STUCK_AFTER: Duration = Duration::from_secs(15);

pub struct Partition {
    pub claim: Claim,
    pub topic_id: String,
    pub state: State,
    /// The offset to read next. All before it has been handed to delivery.
    pub next: i64,
    /// A finite run reads nothing from this offset on.
    pub stop_at: i64,
    /// Records that count towards `until.maxRecords`, those of earlier claims included.
    pub counted: i64,
    /// The epoch and progress of the claim's last successful commit.
    pub committed: Option<(i64, Progress)>,

    /// Nothing more could be read, the last time that we heard.
    pub at_end: bool,
    /// Its end was reached since the fetch size was last reviewed.
    pub reached_end: bool,
    /// The bytes read since then.
    pub bytes_read: usize,
    /// Since when `next` has stood below the partition's end.
    pub waiting_since: Option<Instant>,
    /// Why the last fetch failed.
    pub fault: Option<Stall>,
}

#[derive(Clone, PartialEq)]
pub enum State {
    Reading,
    /// A finite run has read all that it will.
    Ended,
    Halted {
        offset: i64,
        cause: Stall,
    },
    /// Delivery is finishing, and will release it.
    Revoking,
}

impl Partition {
    pub fn is_reading(&self) -> bool {
        self.state == State::Reading
    }

    pub fn advance_to(&mut self, next: i64) {
        self.next = next;
        self.waiting_since = None;
        self.fault = None;
    }

    /// Whether all that can be committed has been.
    pub fn is_committed(&self) -> bool {
        let goal = match self.state {
            State::Halted { offset, .. } => offset,
            _ => self.next,
        };
        self.committed.is_some_and(|(_, progress)| progress.position == goal)
    }

    fn is_stuck(&self) -> bool {
        self.is_reading() && self.waiting_since.is_some_and(|since| since.elapsed() > STUCK_AFTER)
    }

    pub fn stall(&self) -> Option<Stall> {
        if let Some(fault) = self.fault.as_ref().filter(|_| self.is_reading()) {
            return Some(fault.clone());
        }
        let cause = if self.at_end {
            "a producer's transaction is still open; it must commit, abort or time out"
        } else {
            "its leader sends nothing; check the brokers"
        };
        self.is_stuck().then(|| self.stall_because(Reason::SourceStuck, cause))
    }

    pub fn stall_because(&self, reason: Reason, cause: &str) -> Stall {
        let Claim { topic, partition, .. } = &self.claim;
        Stall::new(
            reason,
            format!("cannot read on from topic {topic} partition {partition} offset {}: {cause}", self.next),
        )
    }
}
