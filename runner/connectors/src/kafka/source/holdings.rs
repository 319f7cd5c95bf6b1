//! The claims that may be committed.
//!
//! A commit holds the lock on these from start to finish, and a claim is taken out before the group
//! is told that we have let it go. So no commit can reach a partition that has moved on, which a
//! broker would accept from any current member.

use std::collections::HashMap;
use std::sync::Arc;

use rdkafka::TopicPartitionList;
use rdkafka::consumer::{CommitMode, Consumer};
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{ClaimId, Commit};

use crate::kafka::PartitionKey;
use crate::kafka::checkpoint::Checkpoint;
use crate::kafka::client::Client;
use crate::kafka::producer::Producer;
use crate::kafka::sys::Fault;

#[derive(Default)]
pub struct Holdings {
    pub member: Option<Arc<Client>>,
    pub claims: HashMap<ClaimId, Holding>,
}

pub struct Holding {
    pub key: PartitionKey,
    /// Its count is of the records before this claim, and `flooded` is what a flood would store.
    pub checkpoint: Checkpoint,
}

impl Holdings {
    pub fn commit(&self, commit: &Commit, transactions: Option<&Producer>) -> Result<(), Stall> {
        let failed = |cause: &str| Stall::new(Reason::CommitFailed, format!("cannot commit offsets: {cause}"));
        let moved = || failed("this runner has lost its place in the group");
        let member = self.member.as_ref().ok_or_else(moved)?;
        let mut list = TopicPartitionList::new();
        for (claim, progress) in &commit.claims {
            let holding = self.claims.get(claim).ok_or_else(moved)?;
            let mut checkpoint = Checkpoint { epoch: commit.epoch, ..holding.checkpoint.clone() };
            checkpoint.run.iter_mut().for_each(|run| run.records += progress.records as i64);
            checkpoint.flooded.take_if(|_| !progress.flooded);
            checkpoint.add_to(&mut list, &holding.key, progress.position);
        }
        // A member that was put out commits as an outsider, which an empty group accepts.
        let still_held = || if member.assignment_lost() { Err(moved()) } else { Ok(()) };
        // Taken first: if the member is put out after the check, the broker sees that this is stale.
        let membership = member.group_metadata().ok_or_else(moved)?;
        still_held()?;
        if let Some(producer) = transactions {
            return producer.commit(list, membership).map_err(|fault| failed(&fault.text));
        }
        member.commit(&list, CommitMode::Sync).map_err(|error| failed(&Fault::from(error).text))?;
        still_held()
    }
}
