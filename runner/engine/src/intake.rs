//! A source's way in.

pub(crate) mod backlog;
mod crew;
mod inline;

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use weirgate_crds::report::Stall;

use crate::{Batch, Budget, Event, Transform};
pub use backlog::Overtaking;
use crew::Crew;
pub use crew::Watch;
use inline::Inline;

/// Transforms records and hands them to delivery, which ends when this is dropped.
///
/// Records that are held move on only within [`Intake::wait_for_room`], so a source calls that on
/// every turn, even with nothing left to read.
pub struct Intake(Work);

enum Work {
    Inline(Inline),
    Crew(Crew),
}

impl Intake {
    /// Transforms on the source's own thread. The channel has no bound of its own, since the budget
    /// covers what is in it.
    pub fn new(transform: Box<dyn Transform>, budget: Budget) -> (Self, UnboundedReceiver<Event>) {
        let (events, receiver) = unbounded_channel();
        (Self(Work::Inline(Inline::new(transform, budget, events))), receiver)
    }

    /// For a transform that may take long: each of `threads` has its own, and takes one record at a time.
    pub fn with_threads<E>(
        threads: usize,
        transform: impl FnMut(Watch) -> Result<Box<dyn Transform>, E>,
        overtaking: Overtaking,
        budget: &Budget,
    ) -> Result<(Self, UnboundedReceiver<Event>), E> {
        let (events, receiver) = unbounded_channel();
        Ok((Self(Work::Crew(Crew::start(threads, transform, overtaking, budget, events)?)), receiver))
    }

    /// Whether another batch is welcome now.
    pub fn has_room(&self) -> bool {
        match &self.0 {
            Work::Inline(inline) => inline.has_room(),
            Work::Crew(crew) => crew.wait_for_room(Duration::ZERO),
        }
    }

    /// The same, after working on what is held, and waiting, for up to `patience`.
    pub fn wait_for_room(&mut self, patience: Duration) -> bool {
        match &mut self.0 {
            Work::Inline(inline) => inline.wait_for_room(patience),
            Work::Crew(crew) => crew.wait_for_room(patience),
        }
    }

    /// Whether records wait for a call of [`Intake::wait_for_room`].
    pub fn holds_records(&self) -> bool {
        matches!(&self.0, Work::Inline(inline) if inline.holds_records())
    }

    /// Why records cannot move on. The source reports it among its own stalls.
    pub fn stall(&self) -> Option<Stall> {
        match &self.0 {
            Work::Inline(inline) => inline.stall().cloned(),
            Work::Crew(crew) => crew.stall(),
        }
    }

    /// Never refuses, and never waits for a server.
    pub fn push(&mut self, batch: Batch) {
        match &mut self.0 {
            Work::Inline(inline) => inline.push(batch),
            Work::Crew(crew) => crew.push(&batch),
        }
    }

    /// Drops the records that wait behind the one at which a claim has halted.
    pub fn forget(&mut self, claim: crate::ClaimId, halted_at: i64) {
        match &mut self.0 {
            Work::Inline(inline) => inline.forget(&[claim]),
            Work::Crew(crew) => crew.halt(claim, halted_at),
        }
    }

    pub fn tell(&mut self, event: Event) {
        match &mut self.0 {
            Work::Inline(inline) => inline.tell(event),
            Work::Crew(crew) => crew.tell(event),
        }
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
