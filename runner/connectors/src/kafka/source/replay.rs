//! Moves committed positions to a replay's target, once for each revision.

use std::sync::OnceLock;

use jiff::Timestamp;
use weirgate_crds::report::{AppliedReplay, Reason, Stall};
use weirgate_crds::spec::{self, Coordinates};

use super::start::Start;
use crate::kafka::PartitionKey;
use crate::kafka::checkpoint::Checkpoint;
use crate::kafka::cluster::Cluster;

pub struct Replay {
    spec: spec::Replay,
    /// Kept, or a mistyped target would come into range as the topic grows, and skip all before it.
    refusal: OnceLock<Stall>,
}

impl Replay {
    pub fn new(spec: spec::Replay) -> Self {
        Self { spec, refusal: OnceLock::new() }
    }

    fn is_due(&self, checkpoint: &Checkpoint) -> bool {
        checkpoint.replay.is_none_or(|last| last.revision < self.spec.revision)
    }

    /// Refuses a target that does not exist, unless the replay has been applied already.
    pub fn check(&self, cluster: &Cluster) -> Result<(), Stall> {
        if let Some(refusal) = self.refusal.get() {
            return Err(refusal.clone());
        }
        let keys = cluster.topics()?.partitions();
        if !cluster.committed(&keys)?.iter().any(|it| it.offset.is_some() && self.is_due(&it.checkpoint)) {
            return Ok(());
        }
        let ends = cluster.ends(&keys)?;
        let beyond_the_log = |at: &Coordinates| {
            let place = format!("topic {} partition {}", at.topic.0, at.partition);
            match keys.iter().position(|key| names(at, key)).map(|position| ends[position]) {
                None => Some(format!("replay.offsets names {place}, which does not exist")),
                Some(end) if at.offset > end => {
                    Some(format!("replay.offsets names offset {} of {place}, which ends at {end}", at.offset))
                }
                Some(_) => None,
            }
        };
        let in_the_future = self.spec.timestamp.filter(|time| *time > Timestamp::now());
        let fault = in_the_future.map(|time| format!("replay.timestamp {time} is in the future"));
        match fault.or_else(|| self.spec.offsets.iter().find_map(beyond_the_log)) {
            Some(fault) => {
                Err(self.refusal.get_or_init(|| Stall::new(Reason::ReplayOutOfRange, fault + "; correct it")).clone())
            }
            None => Ok(()),
        }
    }

    pub fn apply(&self, cluster: &Cluster, starts: &mut [Start]) -> Result<(), Stall> {
        let due: Vec<_> = starts.iter_mut().filter(|start| self.is_due(&start.checkpoint)).collect();
        if due.is_empty() {
            return Ok(());
        }
        self.check(cluster)?;
        let keys: Vec<_> = due.iter().map(|start| start.key.clone()).collect();
        let targets = match self.spec.timestamp {
            Some(time) => cluster.offsets_at(&keys, time.as_millisecond())?,
            None => cluster.starts(&keys)?,
        };
        for (start, target) in due.into_iter().zip(targets) {
            let (revision, from) = (self.spec.revision, start.offset);
            let to = match self.spec.offsets.iter().find(|at| names(at, &start.key)) {
                // It came after the replay was written, or its topic was made again since.
                _ if !start.was_committed => from,
                Some(at) => at.offset.max(target),
                None if self.spec.offsets.is_empty() => target,
                None => from,
            };
            let (topic, partition) = (&*start.key.0, start.key.1);
            if to > from {
                tracing::warn!(topic, partition, revision, from, to, "the replay passes over {} records", to - from);
            } else if to < from {
                tracing::info!(topic, partition, revision, from, to, "replaying");
            }
            (start.offset, start.checkpoint.replay) = (to, Some(AppliedReplay { revision, from, to }));
        }
        Ok(())
    }
}

fn names(at: &Coordinates, (topic, partition): &PartitionKey) -> bool {
    *at.topic.0 == **topic && at.partition == *partition
}
