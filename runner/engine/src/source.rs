//! The contract between a source and delivery.

use std::sync::Arc;

use weirgate_crds::report::Stall;

use crate::{BoxFuture, Documents};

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
    /// A batch was read, and its documents will follow as [`Event::Finished`], maybe after those of
    /// later ones. No commit passes it meanwhile.
    Awaited {
        claim: ClaimId,
        serial: u64,
        records: u64,
    },
    Finished(Documents),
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

/// What delivery asks of a source. Records flow the other way, through an [`crate::Intake`].
pub trait Source {
    /// Stores positions. It may succeed only if the source held every one of the claims throughout,
    /// since delivery takes success as proof that nobody else is writing them. Calls never overlap.
    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<(), Stall>>;

    /// Only for a source whose commits end a transaction: undoes what was written since the last
    /// commit, and claims these partitions anew. No other call overlaps it.
    fn abort(&self, _claims: Vec<ClaimId>) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    /// How far each claim is settled, told at once and often. Commits come later.
    fn note_settled(&self, _claims: &mut dyn Iterator<Item = (ClaimId, Progress)>) {}

    /// The record at `offset` cannot be delivered, so reading further is of no use.
    fn halt(&self, claim: ClaimId, offset: i64, cause: Stall);

    /// Answers [`Event::Revoking`]: others may have these claims now.
    fn release(&self, claims: Vec<ClaimId>);
}
