//! The conditions that are present only while they apply.

use jiff::SignedDuration;
use weirgate_crds::report::{GroupLag, PartitionLag, Phase, Reason};
use weirgate_crds::status::ConditionType::{self, *};

use super::health::{self, Health};
use super::{Observation, Target, columns, pods, position};
use crate::cause::Cause;
use crate::names::Role;

/// How long a loss stays in the status.
const LOSS_MEMORY: SignedDuration = SignedDuration::from_hours(24);
/// The share of a topic's retention that a record may wait before it is at risk.
const RISKY_AGE: f64 = 0.75;
/// The share of its time that reading waits for the sink, above which the sink is the limit.
const SINK_BOUND: f64 = 0.8;

pub(super) fn all(seen: &Observation) -> impl Iterator<Item = (ConditionType, Cause)> {
    // What only a measurement can tell stays for a day while there is none.
    let warnings = [
        (ScalingLimited, scaling_limit(seen)),
        (GroupShared, group_shared(seen)),
        (RetentionAtRisk, seen.fresh_lag().map_or_else(|| remembered(seen, RetentionAtRisk), retention_at_risk)),
        (RecordsLost, seen.fresh_lag().map_or_else(|| remembered(seen, RecordsLost), |lag| recent_loss(seen, lag))),
        (OffsetsAtRisk, offsets_at_risk(seen)),
        (OffsetsLost, offsets_lost(seen)),
    ];
    warnings.into_iter().filter_map(|(kind, cause)| Some((kind, cause?)))
}

fn as_before(seen: &Observation, kind: ConditionType) -> Option<Cause> {
    seen.previous.condition(kind).map(|before| Cause::new(&before.reason, &before.message))
}

fn remembered(seen: &Observation, kind: ConditionType) -> Option<Cause> {
    let since = seen.previous.condition(kind)?.last_transition_time.0;
    as_before(seen, kind).filter(|_| seen.now.duration_since(since) < LOSS_MEMORY)
}

fn scaling_limit(seen: &Observation) -> Option<Cause> {
    let Target::Pods { role: Role::Runner, .. } = seen.target else { return None };
    let lag = seen.fresh_lag()?;
    let pressures: Vec<_> = seen.current_reports().filter(|it| it.assigned > 0).map(|it| it.sink_pressure).collect();
    let is_pressed = pressures.iter().sum::<f64>() > SINK_BOUND * pressures.len() as f64;
    let mut stalls = seen.current_reports().flat_map(|report| &report.stalls);
    let is_failing = stalls.any(|stall| (Reason::SinkTlsFailed..=Reason::SinkError).contains(&stall.reason));
    if lag.records > 0 && (is_pressed || is_failing) {
        return Some(Cause::new("SinkIsTheLimit", "the pods wait for the sink, so more of them would not help"));
    }
    let partitions = lag.partitions.len();
    (partitions > 0 && seen.connector.replicas() as usize >= partitions)
        .then(|| Cause::new("NoMorePartitions", format!("a pod needs a partition, and the source has {partitions}")))
}

fn group_shared(seen: &Observation) -> Option<Cause> {
    let Some(rivals) = &seen.rivals else { return as_before(seen, GroupShared) };
    (!rivals.is_empty()).then(|| {
        let (group, rivals) = (seen.connector.group_id(), rivals.join(", "));
        let field = if seen.connector.plugin().is_some() { "connectPlugin.config.name" } else { "kafka.groupId" };
        Cause::new("GroupShared", format!("give each its own source.{field}: `{group}` is also the group of {rivals}"))
    })
}

pub struct Deadline<'a> {
    partition: &'a PartitionLag,
    retention_seconds: f64,
    pub seconds_left: f64,
}

fn deadlines(lag: &GroupLag) -> impl Iterator<Item = Deadline<'_>> {
    lag.partitions.iter().filter(|partition| partition.lag > 0).filter_map(|partition| {
        let retention_seconds = partition.retention_seconds?;
        Some(Deadline { partition, retention_seconds, seconds_left: (retention_seconds - partition.seconds?).max(0.0) })
    })
}

pub fn nearest_to_deletion(lag: &GroupLag) -> Option<Deadline<'_>> {
    deadlines(lag).min_by(|a, b| a.seconds_left.total_cmp(&b.seconds_left))
}

fn retention_at_risk(lag: &GroupLag) -> Option<Cause> {
    let at_risk = deadlines(lag).filter(|it| it.seconds_left < (1.0 - RISKY_AGE) * it.retention_seconds);
    let Deadline { partition, seconds_left, .. } = at_risk.min_by(|a, b| a.seconds_left.total_cmp(&b.seconds_left))?;
    let message = format!(
        "in {} Kafka may delete undelivered records of topic {} partition {}; catch up, or raise its retention.ms",
        columns::age(seconds_left),
        partition.topic,
        partition.partition
    );
    Some(Cause::new("RetentionAtRisk", message))
}

pub fn records_lost(lag: &GroupLag) -> i64 {
    lag.partitions.iter().filter_map(|it| it.lost).fold(0, |sum, loss| sum.saturating_add(loss.records))
}

fn recent_loss(seen: &Observation, lag: &GroupLag) -> Option<Cause> {
    let (at, last) = lag.partitions.iter().filter_map(|it| Some((it.lost?.at, it))).max_by_key(|(at, _)| *at)?;
    let message = format!(
        "Kafka deleted {} records before they were read, last in topic {} partition {} at {at:.0}",
        records_lost(lag),
        last.topic,
        last.partition
    );
    (seen.now.duration_since(at) < LOSS_MEMORY).then(|| Cause::new("RecordsLost", message))
}

fn offsets_at_risk(seen: &Observation) -> Option<Cause> {
    const EXPIRY: &str =
        "Kafka deletes the offsets of an empty group after offsets.retention.minutes, a week by default";
    let message = match &seen.target {
        _ if seen.connector.plugin().is_some() => return None,
        Target::Stopped => format!("{EXPIRY}; use state: Paused to keep them"),
        Target::Pods { role: Role::Idle, revision } if !health::has_pod_in(seen, Phase::Paused) => {
            let cause = health::obstacle(seen, revision)?;
            format!("{EXPIRY}, and the idle pod is not in the group: {}: {}", cause.reason, cause.message)
        }
        _ if is_left_empty(seen) => format!("{EXPIRY}, and no pod is in the group"),
        _ => return None,
    };
    Some(Cause::new("GroupEmpty", message))
}

/// The group has offsets, no member, and none on the way.
fn is_left_empty(seen: &Observation) -> bool {
    seen.previous.partitions.iter().any(|partition| partition.committed.is_some())
        && !seen.pods().any(pods::is_ready)
        && (matches!(seen.target, Target::Completed) || matches!(health::of(seen), Health::Failed(_)))
}

fn offsets_lost(seen: &Observation) -> Option<Cause> {
    if let Some(cause) = remembered(seen, OffsetsLost) {
        return Some(cause);
    }
    let lag = seen.fresh_lag()?;
    let known = seen
        .previous
        .lag
        .as_ref()
        .filter(|known| known.group_id == lag.group_id && known.observed_at < lag.observed_at)?;
    // Two pods' measurements can overlap, so a step back counts only after a gap in measuring.
    let revision = |replay: Option<&weirgate_crds::status::ReplayStatus>| replay.map(|replay| replay.revision);
    let may_step_back =
        !known.stale || revision(position::replay(lag).as_ref()) > revision(seen.previous.replay.as_ref());
    seen.previous.partitions.iter().find_map(|before| {
        let was = before.committed?;
        let now = lag.partitions.iter().find(|it| it.topic == before.topic && it.partition == before.partition)?;
        let message = format!(
            "the group's offset {was} in topic {} partition {} is gone: it expired or was reset, or the topic was made again. \
             Set replay to choose where to go on",
            before.topic, before.partition
        );
        now.committed.is_none_or(|committed| committed < was && !may_step_back).then(|| Cause::new("OffsetsLost", message))
    })
}
