//! Where the connector's data stands: its lag, its offsets and its last replay.

use std::cmp::Reverse;

use weirgate_crds::report::{GroupLag, PartitionLag};
use weirgate_crds::status::{Lag, MAX_PARTITIONS, Move, Partition, ReplayStatus};

use super::{Observation, pods};

/// When nothing measures, the last figures stay and are marked stale.
pub fn lag(seen: &Observation) -> (Option<Lag>, Vec<Partition>) {
    if let Some(measured) = seen.fresh_lag() {
        return (Some(summary(measured, false)), furthest_behind(&measured.partitions));
    }
    let group_id = seen.connector.group_id();
    let known = seen.previous.lag.as_ref().filter(|lag| lag.group_id == group_id);
    let at_exits = seen.children.pods.iter().filter_map(|pod| pods::outcome(pod)?.lag);
    let at_last_exit = at_exits.filter(|lag| lag.group_id == group_id).max_by_key(|lag| lag.observed_at);
    match (at_last_exit, known) {
        (Some(last), _) if known.is_none_or(|known| known.observed_at < last.observed_at) => {
            // An outcome lists only some partitions, so it cannot say how many there are.
            let mut lag = summary(&last, true);
            lag.partitions = lag.partitions.max(known.map_or(0, |known| known.partitions));
            (Some(lag), furthest_behind(&last.partitions))
        }
        (_, Some(known)) => (Some(Lag { stale: true, ..known.clone() }), seen.previous.partitions.clone()),
        _ => (None, Vec::new()),
    }
}

fn summary(measured: &GroupLag, stale: bool) -> Lag {
    Lag {
        records: measured.records,
        seconds: measured.seconds.map(|seconds| (seconds * 10.0).round() / 10.0),
        observed_at: measured.observed_at,
        stale,
        group_id: measured.group_id.clone(),
        partitions: measured.partitions.len() as i32,
    }
}

fn furthest_behind(partitions: &[PartitionLag]) -> Vec<Partition> {
    let listed = |it: &PartitionLag| Partition {
        topic: it.topic.clone(),
        partition: it.partition,
        committed: it.committed,
        end: it.end,
        lag: it.lag,
    };
    largest(partitions.iter().collect(), |it| it.lag).into_iter().map(listed).collect()
}

/// A short Job can end before it was ever asked, so its pods' outcomes count too.
pub fn last_replay(seen: &Observation) -> Option<ReplayStatus> {
    seen.fresh_lag().and_then(replay).or_else(|| {
        let at_exits = seen.children.pods.iter().filter_map(|pod| replay(&pods::outcome(pod)?.lag?));
        at_exits.chain(seen.previous.replay.clone()).max_by_key(|replay| replay.revision)
    })
}

pub fn replay(measured: &GroupLag) -> Option<ReplayStatus> {
    let revision = measured.partitions.iter().filter_map(|it| Some(it.replay?.revision)).max()?;
    let applied = |it: &PartitionLag| it.replay.filter(|replay| replay.revision == revision);
    let distance = |it: &PartitionLag| applied(it).map_or(0, |replay| replay.from.saturating_sub(replay.to));
    let moved: Vec<_> = measured.partitions.iter().filter(|it| applied(it).is_some()).collect();
    let sum =
        |sign: i64| moved.iter().fold(0i64, |sum, it| sum.saturating_add(distance(it).saturating_mul(sign).max(0)));
    let (records, skipped) = (sum(1), sum(-1));
    let listed = largest(moved, |it| distance(it).saturating_abs()).into_iter().filter_map(|it| {
        applied(it).map(|replay| Move {
            topic: it.topic.clone(),
            partition: it.partition,
            from: replay.from,
            to: replay.to,
        })
    });
    Some(ReplayStatus { revision, records, skipped, partitions: listed.collect() })
}

/// As many as a status lists, in the order of their names, so that equal figures give equal lists.
fn largest(mut partitions: Vec<&PartitionLag>, size: impl Fn(&PartitionLag) -> i64) -> Vec<&PartitionLag> {
    partitions.sort_by_key(|it| (Reverse(size(it)), &it.topic, it.partition));
    partitions.truncate(MAX_PARTITIONS);
    partitions.sort_by_key(|it| (&it.topic, it.partition));
    partitions
}
