//! Finds where newly assigned partitions start: at their commit, or else at their oldest record.

use std::collections::HashMap;

use weirgate_crds::report::Stall;

use crate::kafka::PartitionKey;
use crate::kafka::checkpoint::Checkpoint;
use crate::kafka::client::Client;
use crate::kafka::cluster::Cluster;

/// Stands for a partition's oldest offset, and lies below every real one.
pub const OLDEST: i64 = -1;

pub struct Start {
    pub key: PartitionKey,
    pub offset: i64,
    pub checkpoint: Checkpoint,
    /// The group has an offset for this life of the topic.
    pub was_committed: bool,
}

/// Leaves out partitions that do not exist now. `not_past` bounds those whose log was cut back.
pub fn resolve(cluster: &Cluster, member: &Client, not_past: &HashMap<PartitionKey, i64>) -> Result<Vec<Start>, Stall> {
    let topics = cluster.describe(not_past.keys().map(|(topic, _)| &**topic))?;
    let keys: Vec<_> = topics.partitions().into_iter().filter(|key| not_past.contains_key(key)).collect();
    let mut starts = Vec::with_capacity(keys.len());
    for (key, committed) in keys.iter().zip(cluster.settled(member, &keys)?) {
        let topic_id = topics.id_of(&key.0).unwrap_or_default();
        let offset = committed.offset_in(topic_id);
        let Checkpoint { epoch, replay, .. } = committed.checkpoint;
        let kept =
            if offset.is_some() { committed.checkpoint } else { Checkpoint { epoch, replay, ..Checkpoint::default() } };
        starts.push(Start {
            key: key.clone(),
            offset: offset.map_or(OLDEST, |offset| offset.min(not_past[key])),
            checkpoint: Checkpoint { topic_id: Some(topic_id.to_owned()), ..kept },
            was_committed: offset.is_some(),
        });
    }
    // What was deleted before a partition was first read is not a loss. Only these few are asked
    // about, so that a partition without a leader does not hold up the others.
    let unread: Vec<_> = starts.iter_mut().filter(|start| start.offset == OLDEST).collect();
    let oldest = cluster.starts(&unread.iter().map(|start| start.key.clone()).collect::<Vec<_>>())?;
    unread.into_iter().zip(oldest).for_each(|(start, oldest)| start.offset = oldest);
    Ok(starts)
}
