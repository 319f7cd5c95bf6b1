//! Decides where a newly assigned partition starts: at its commit, at a replay's target, or at the
//! oldest record.

use std::collections::HashMap;

use weirgate_crds::report::{AppliedReplay, Reason, Stall};
use weirgate_crds::spec::Replay;

use crate::kafka::PartitionKey;
use crate::kafka::checkpoint::Checkpoint;
use crate::kafka::cluster::Cluster;

/// Stands for a partition's oldest offset, and lies below every real one.
pub const OLDEST: i64 = -1;

pub struct Start {
    pub key: PartitionKey,
    pub offset: i64,
    pub checkpoint: Checkpoint,
}

pub struct Starts {
    replay: Option<Replay>,
    /// Kafka drops a topic's commits with the topic, which must not make a replay run again.
    applied: HashMap<PartitionKey, AppliedReplay>,
}

impl Starts {
    pub fn new(replay: Option<Replay>) -> Self {
        Self { replay, applied: HashMap::new() }
    }

    pub fn note_committed(&mut self, key: &PartitionKey, replay: AppliedReplay) {
        self.applied.insert(key.clone(), replay);
    }

    /// Leaves out partitions that do not exist now. `not_past` bounds those whose log was cut back.
    pub fn resolve(
        &self,
        cluster: &Cluster,
        not_past: &HashMap<PartitionKey, i64>,
    ) -> Result<Vec<Result<Start, Stall>>, Stall> {
        let topics = cluster.describe(not_past.keys().map(|(topic, _)| &**topic))?;
        let keys: Vec<_> = topics.partitions().into_iter().filter(|key| not_past.contains_key(key)).collect();
        let mut starts = Vec::with_capacity(keys.len());
        for (key, committed) in keys.iter().zip(cluster.committed(&keys)?) {
            let topic_id = topics.id_of(&key.0).unwrap_or_default();
            let offset = committed.offset_in(topic_id);
            let Checkpoint { epoch, replay, .. } = committed.checkpoint;
            let kept =
                if offset.is_some() { committed.checkpoint } else { Checkpoint { epoch, ..Checkpoint::default() } };
            let replay = replay.or_else(|| self.applied.get(key).copied().filter(|_| offset.is_none()));
            let checkpoint = Checkpoint { topic_id: Some(topic_id.to_owned()), replay, ..kept };
            let offset = offset.map(|offset| offset.min(not_past[key]));
            starts.push(Start { key: key.clone(), offset: offset.unwrap_or(OLDEST), checkpoint });
        }
        // What was deleted before a partition was first read is not a loss. Only these few are asked
        // about, so that a partition without a leader does not hold up the others.
        let unread: Vec<_> = starts.iter_mut().filter(|start| start.offset == OLDEST).collect();
        let oldest = cluster.starts(&unread.iter().map(|start| start.key.clone()).collect::<Vec<_>>())?;
        unread.into_iter().zip(oldest).for_each(|(start, oldest)| start.offset = oldest);
        self.replay(cluster, starts)
    }

    fn replay(&self, cluster: &Cluster, starts: Vec<Start>) -> Result<Vec<Result<Start, Stall>>, Stall> {
        let Some(replay) = &self.replay else { return Ok(starts.into_iter().map(Ok).collect()) };
        let is_due = |start: &Start| start.checkpoint.replay.is_none_or(|last| last.revision < replay.revision);
        let (due, done): (Vec<_>, Vec<_>) = starts.into_iter().partition(is_due);
        let keys: Vec<_> = due.iter().map(|start| start.key.clone()).collect();
        let (oldest, ends) = (cluster.starts(&keys)?, cluster.ends(&keys)?);
        let targets = match replay.timestamp {
            Some(time) => cluster.offsets_at(&keys, time.as_millisecond())?,
            None => oldest,
        };
        let move_to = |((mut start, target), end): ((Start, i64), i64)| {
            let (topic, partition) = &start.key;
            let named = replay.offsets.iter().find(|at| *at.topic.0 == **topic && at.partition == *partition);
            let to = match named {
                Some(at) if at.offset > end => {
                    let message = format!(
                        "replay.offsets names offset {} of topic {topic} partition {partition}, which ends at {end}; correct it",
                        at.offset
                    );
                    return Err(Stall::new(Reason::ReplayOutOfRange, message));
                }
                Some(at) if at.offset < target => {
                    tracing::warn!(
                        topic = &**topic,
                        partition,
                        "replaying from offset {target}, the oldest that remains"
                    );
                    target
                }
                Some(at) => at.offset,
                None if replay.offsets.is_empty() => target,
                None => start.offset,
            };
            start.checkpoint.replay = Some(AppliedReplay { revision: replay.revision, from: start.offset, to });
            Ok(Start { offset: to, ..start })
        };
        Ok(due.into_iter().zip(targets).zip(ends).map(move_to).chain(done.into_iter().map(Ok)).collect())
    }
}
