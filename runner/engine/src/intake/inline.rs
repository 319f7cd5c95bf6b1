//! Transforms quick records on the source's own thread.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use weirgate_crds::report::Stall;

use crate::{Batch, Budget, Documents, Event, Transform};

const PAUSE: Duration = Duration::from_millis(2);
const PAUSE_WHILE_STALLED: Duration = Duration::from_millis(50);

/// Records that the transform is not ready for stay here, in order.
pub(super) struct Inline {
    transform: Box<dyn Transform>,
    budget: Budget,
    events: UnboundedSender<Event>,
    batches: u64,
    held: VecDeque<Batch>,
    stall: Option<Stall>,
}

impl Inline {
    pub fn new(transform: Box<dyn Transform>, budget: Budget, events: UnboundedSender<Event>) -> Self {
        Self { transform, budget, events, batches: 0, held: VecDeque::new(), stall: None }
    }

    pub fn has_room(&self) -> bool {
        self.held.is_empty() && self.budget.wait_for_room(Duration::ZERO)
    }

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

    pub fn stall(&self) -> Option<&Stall> {
        self.stall.as_ref()
    }

    pub fn push(&mut self, batch: Batch) {
        self.held.push_back(batch);
        if self.held.len() == 1 {
            self.advance();
        }
    }

    pub fn tell(&mut self, event: Event) {
        if let Event::Revoking(claims) | Event::Lost(claims) = &event {
            // They were never committed, so the next holder reads them.
            self.forget(claims);
        }
        // With delivery gone the process is ending, and what was not delivered stays uncommitted.
        let _ = self.events.send(event);
    }

    pub fn forget(&mut self, claims: &[crate::ClaimId]) {
        self.held.retain(|batch| !claims.contains(&batch.claim.id));
        self.stall.take_if(|_| self.held.is_empty());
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
