//! The contract between a source and delivery.

use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use weirgate_crds::report::Stall;

use crate::{Batch, BoxFuture, Budget, Documents, Transform};

/// Never reused: a partition that comes back is a new claim, so nothing late can touch it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimId(pub u64);

/// One unbroken spell of reading one partition.
#[derive(Clone, Debug)]
pub struct Claim {
    pub id: ClaimId,
    pub topic: Arc<str>,
    pub partition: i32,
    /// The records are dead letters, to be delivered under their first origin.
    pub redrive: bool,
}

pub enum Event {
    /// Nothing of the claim is written until `start` has been committed, with an epoch above the
    /// one that its last commit holds. `flooded` is that commit's too.
    Claimed {
        id: ClaimId,
        start: i64,
        committed_epoch: i64,
        flooded: bool,
    },
    Read(Documents),
    /// No more batches follow. Delivery finishes what it has begun, commits, and answers with
    /// [`Source::release`].
    Revoking(Vec<ClaimId>),
    /// Someone else may hold these already. Nothing more of them is written or committed.
    Lost(Vec<ClaimId>),
}

#[derive(Clone, Debug)]
pub struct Commit {
    /// To be stored with each position, for the next holder's `committed_epoch`.
    pub epoch: i64,
    pub claims: Vec<(ClaimId, Progress)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Where a restart resumes: every record below it is settled.
    pub position: i64,
    /// How many records of this claim lie below `position`.
    pub records: u64,
    /// A flood of bad records halted the claim at `position`. A restart must not skip a thousand more.
    pub flooded: bool,
}

/// What delivery asks of a source. Records flow the other way, through an [`Intake`].
pub trait Source {
    /// Stores positions. It may succeed only if the source held every one of the claims throughout,
    /// since delivery takes success as proof that nobody else is writing them. Calls never overlap.
    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<(), Stall>>;

    /// The record at `offset` cannot be delivered, so reading further is of no use.
    fn halt(&self, claim: ClaimId, offset: i64, cause: Stall);

    /// Answers [`Event::Revoking`]: others may have these claims now.
    fn release(&self, claims: Vec<ClaimId>);
}

/// A source's way in. It transforms records on the source's own thread. Delivery ends when it is
/// dropped.
pub struct Intake {
    transform: Box<dyn Transform>,
    budget: Budget,
    events: UnboundedSender<Event>,
    batches: u64,
}

impl Intake {
    /// The channel has no bound of its own, since the budget covers what is in it.
    pub fn new(transform: Box<dyn Transform>, budget: Budget) -> (Self, UnboundedReceiver<Event>) {
        let (events, receiver) = unbounded_channel();
        (Self { transform, budget, events, batches: 0 }, receiver)
    }

    /// To be asked for room before each batch.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn push(&mut self, batch: Batch) {
        self.batches += 1;
        let documents = Documents::prepare(self.batches, batch, self.transform.as_mut(), &self.budget);
        self.tell(Event::Read(documents));
    }

    pub fn tell(&self, event: Event) {
        // With delivery gone the process is ending, and what was not delivered stays uncommitted.
        let _ = self.events.send(event);
    }
}
