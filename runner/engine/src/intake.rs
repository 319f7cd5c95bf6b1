//! A source's way in.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use weirgate_crds::report::Stall;

use crate::{Batch, Budget, Documents, Event, Transform};

const PAUSE: Duration = Duration::from_millis(2);
const PAUSE_WHILE_STALLED: Duration = Duration::from_millis(50);

/// Transforms records on the source's own thread. Delivery ends when it is dropped.
///
/// Records that the transform is not ready for stay here, in order. They move on only within
/// [`Intake::wait_for_room`], so a source calls that on every turn, even with nothing left to read.
pub struct Intake {
    transform: Box<dyn Transform>,
    budget: Budget,
    events: UnboundedSender<Event>,
    batches: u64,
    held: VecDeque<Batch>,
    stall: Option<Stall>,
}

impl Intake {
    /// The channel has no bound of its own, since the budget covers what is in it.
    pub fn new(transform: Box<dyn Transform>, budget: Budget) -> (Self, UnboundedReceiver<Event>) {
        let (events, receiver) = unbounded_channel();
        (Self { transform, budget, events, batches: 0, held: VecDeque::new(), stall: None }, receiver)
    }

    /// Whether another batch is welcome now.
    pub fn has_room(&self) -> bool {
        self.held.is_empty() && self.budget.wait_for_room(Duration::ZERO)
    }

    /// The same, after working on what is held, and waiting, for up to `patience`.
    pub fn wait_for_room(&mut self, patience: Duration) -> bool {
        let deadline = Instant::now() + patience;
        let left = || deadline.saturating_duration_since(Instant::now());
        while self.budget.wait_for_room(left()) {
            if self.held.is_empty() {
                return true;
            }
            if !self.advance() {
                std::thread::sleep(left().min(if self.stall.is_some() { PAUSE_WHILE_STALLED } else { PAUSE }));
            }
            if left().is_zero() {
                return self.has_room();
            }
        }
        false
    }

    pub fn holds_records(&self) -> bool {
        !self.held.is_empty()
    }

    /// Why the records that are held cannot move on. The source reports it among its own stalls.
    pub fn stall(&self) -> Option<&Stall> {
        self.stall.as_ref()
    }

    /// Never refuses, and never waits for a server.
    pub fn push(&mut self, batch: Batch) {
        self.held.push_back(batch);
        if self.held.len() == 1 {
            self.advance();
        }
    }

    pub fn tell(&mut self, event: Event) {
        if let Event::Revoking(claims) | Event::Lost(claims) = &event {
            // They were never committed, so the next holder reads them.
            self.held.retain(|batch| !claims.contains(&batch.claim.id));
            self.stall.take_if(|_| self.held.is_empty());
        }
        // With delivery gone the process is ending, and what was not delivered stays uncommitted.
        let _ = self.events.send(event);
    }

    /// Hands on as much of the oldest batch as the transform is ready for. False if that is nothing.
    fn advance(&mut self) -> bool {
        let Some(batch) = self.held.pop_front() else { return false };
        self.batches += 1;
        let (documents, rest) = Documents::prepare(self.batches, batch, self.transform.as_mut(), &self.budget);
        let has_moved = rest.is_none() || !documents.batch.is_empty();
        self.stall = rest.and_then(|rest| {
            self.held.push_front(rest.batch);
            rest.stall
        });
        if has_moved {
            self.tell(Event::Read(documents));
        }
        has_moved
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicI64, Ordering};

    use weirgate_crds::report::Reason;

    use super::*;
    use crate::{BatchBuilder, Body, Claim, ClaimId, Outputs, Record, Setback};

    /// Makes a document of `size` bytes from each record below the gate, and waits at the others.
    struct Gated {
        gate: Arc<AtomicI64>,
        size: usize,
    }

    impl Transform for Gated {
        fn apply(&mut self, record: Record<'_>, outputs: &mut Outputs) -> Result<(), Setback> {
            outputs.push(str::from_utf8(record.value().unwrap()).ok(), Body::Json(&vec![b'1'; self.size]));
            if record.coordinates().offset < self.gate.load(Ordering::Relaxed) {
                return Ok(());
            }
            Err(Setback::Wait(Some(Stall::new(Reason::Stalled, "closed"))))
        }
    }

    fn batch(claim: u64, offsets: std::ops::Range<i64>) -> Batch {
        let mut builder = BatchBuilder::default();
        for offset in offsets.clone() {
            builder.push(offset, 0, Some(b"key"), Some(offset.to_string().as_bytes()), std::iter::empty());
        }
        builder.finish(Claim { id: ClaimId(claim), topic: "t".into(), partition: 0, redrive: false }, offsets.end)
    }

    /// The ids and the position of each batch that delivery got.
    fn read(events: &mut UnboundedReceiver<Event>) -> Vec<(String, i64)> {
        let describe = |event| {
            let Event::Read(documents) = event else { return None };
            let ids = documents.indices().filter_map(|index| documents.get(index).id).collect();
            Some((ids, documents.batch.resume_at))
        };
        std::iter::from_fn(|| events.try_recv().ok()).filter_map(describe).collect()
    }

    #[test]
    fn a_record_that_must_wait_holds_back_those_behind_it_and_none_before_it() {
        let gate = Arc::new(AtomicI64::new(2));
        let (mut intake, mut events) =
            Intake::new(Box::new(Gated { gate: gate.clone(), size: 1 }), Budget::new(1 << 20));
        intake.push(batch(1, 0..5));
        intake.push(batch(1, 5..6));
        assert!(!intake.wait_for_room(Duration::ZERO) && intake.stall().is_some());
        assert_eq!(read(&mut events), [("01".to_owned(), 2)]);

        gate.store(i64::MAX, Ordering::Relaxed);
        assert!(intake.wait_for_room(Duration::from_secs(60)) && intake.stall().is_none());
        assert_eq!(read(&mut events), [("234".to_owned(), 5), ("5".to_owned(), 6)]);
    }

    #[test]
    fn what_is_held_goes_with_its_claim() {
        let (mut intake, mut events) =
            Intake::new(Box::new(Gated { gate: Arc::default(), size: 1 }), Budget::new(1 << 20));
        intake.push(batch(1, 0..5));
        intake.tell(Event::Revoking(vec![ClaimId(1)]));
        assert!(intake.has_room() && intake.stall().is_none());
        assert_eq!(read(&mut events), []);
    }

    #[test]
    fn records_that_swell_wait_for_the_budget() {
        let budget = Budget::new(1 << 20);
        let transform = Gated { gate: Arc::new(i64::MAX.into()), size: 600_000 };
        let (mut intake, mut events) = Intake::new(Box::new(transform), budget.clone());
        intake.push(batch(1, 0..100));
        assert!(!intake.wait_for_room(Duration::from_millis(20)));
        assert!(budget.used() < 4 << 20);
        assert_eq!(read(&mut events), [("01".to_owned(), 2)]);
    }
}
