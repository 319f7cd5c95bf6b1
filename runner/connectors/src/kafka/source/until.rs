//! The bounds of a finite run.

use std::collections::HashMap;
use std::time::Instant;

use jiff::Timestamp;
use weirgate_crds::report::{GroupLag, Stall};
use weirgate_crds::spec::Until;

use super::Ending;
use super::partition::State;
use super::reader::{Limits, Partitions};
use crate::kafka::PartitionKey;
use crate::kafka::cluster::{Cluster, Topics};

pub struct Bounds {
    spec: Until,
    /// Where each partition ends, and in which life of its topic. `None` until an end is known.
    ends: Option<HashMap<PartitionKey, (String, i64)>>,
    needs_snapshot: bool,
    awaited_time: Option<Timestamp>,
    went_idle: bool,
}

impl Bounds {
    pub fn new(spec: Until) -> Self {
        Self { needs_snapshot: spec.caught_up, awaited_time: spec.timestamp, ends: None, went_idle: false, spec }
    }

    /// Notes the ends for `caughtUp` at the start, and for `timestamp` once that time has come.
    pub fn find_ends(&mut self, cluster: &Cluster, topics: &Topics) -> Result<(), Stall> {
        let time = self.awaited_time.filter(|time| *time <= Timestamp::now());
        if (!self.needs_snapshot && time.is_none()) || topics.found.is_empty() {
            return Ok(());
        }
        let keys = topics.partitions();
        let offsets = match time {
            // Never past the present ends, so it serves `caughtUp` too.
            Some(time) => cluster.offsets_at(&keys, time.as_millisecond())?,
            None => cluster.ends(&keys)?,
        };
        let bound = |(key, offset): (PartitionKey, i64)| {
            let id = topics.id_of(&key.0).unwrap_or_default().to_owned();
            let offset = offset.min(self.end_of(&key, &id));
            (key, (id, offset))
        };
        self.ends = Some(keys.into_iter().zip(offsets).map(bound).collect());
        self.needs_snapshot = false;
        self.awaited_time.take_if(|_| time.is_some());
        Ok(())
    }

    /// A partition that came after the ends were noted has nothing for this run.
    fn end_of(&self, key: &PartitionKey, topic_id: &str) -> i64 {
        let Some(ends) = &self.ends else { return i64::MAX };
        ends.get(key).filter(|(id, _)| id == topic_id).map_or(0, |(_, end)| *end)
    }

    /// Kafka is asked, because silence is also what an outage sounds like.
    pub fn check_idle(
        &mut self,
        cluster: &Cluster,
        partitions: &Partitions,
        quiet_since: Instant,
    ) -> Result<(), Stall> {
        let reading = || partitions.iter().filter(|(_, partition)| partition.is_reading());
        let seems_idle = self.spec.idle.as_ref().is_some_and(|idle| quiet_since.elapsed() >= idle.0);
        if seems_idle && !self.went_idle && reading().all(|(_, partition)| partition.at_end) {
            let ends = cluster.ends(&reading().map(|(key, _)| key.clone()).collect::<Vec<_>>())?;
            self.went_idle = reading().zip(ends).all(|((_, partition), end)| partition.next >= end);
        }
        Ok(())
    }

    /// A partition that comes, or comes again, may have records.
    pub fn wake(&mut self) {
        self.went_idle = false;
    }

    /// Gives each partition its end, and says how much more may be read.
    pub fn apply(&self, partitions: &mut Partitions) -> Limits {
        let counted: i64 = partitions.values().map(|partition| partition.counted).sum();
        let records = match self.spec.max_records {
            _ if self.went_idle || self.needs_snapshot => 0,
            Some(most) => (most - counted).max(0),
            None => i64::MAX,
        };
        for (key, partition) in partitions {
            partition.stop_at = self.end_of(key, &partition.topic_id);
            if partition.is_reading() && partition.next >= partition.stop_at {
                partition.state = State::Ended;
            }
        }
        Limits { records, before_unix_ms: self.spec.timestamp.map_or(i64::MAX, |time| time.as_millisecond()) }
    }

    /// `Some` once the run is over and all that was read is committed.
    pub fn ending(&self, partitions: &Partitions, limits: Limits, group: Option<&GroupLag>) -> Option<Ending> {
        let used_up = limits.records == 0 && !self.needs_snapshot;
        let is_done =
            partitions.values().all(|partition| (used_up || !partition.is_reading()) && partition.is_committed());
        let halt = partitions.values().find_map(|partition| match &partition.state {
            State::Halted { cause, .. } => Some(Ending::Halted(cause.clone())),
            _ => None,
        });
        is_done.then(|| {
            halt.or_else(|| (used_up || self.others_are_done(partitions, group)).then_some(Ending::Complete))
        })?
    }

    /// Leaving earlier would leave nobody to take over from a member that dies.
    fn others_are_done(&self, ours: &Partitions, group: Option<&GroupLag>) -> bool {
        let Some(ends) = &self.ends else { return false };
        let is_behind = |(key, (_, end)): (&PartitionKey, &(String, i64))| {
            let Some(group) = group else { return true };
            let found = group.partitions.iter().find(|lag| *lag.topic == *key.0 && lag.partition == key.1);
            found.is_some_and(|lag| lag.lag > 0 && lag.end - lag.lag < *end)
        };
        !ends.iter().filter(|(key, _)| !ours.contains_key(*key)).any(is_behind)
    }
}
