//! Where a plugin's data stands.

use jiff::Timestamp;
use weirgate_crds::status::PluginStatus;

use super::Observation;

/// When no pod reads the offsets, the last ones stay and are marked stale.
pub fn status(seen: &Observation) -> Option<PluginStatus> {
    seen.connector.plugin()?;
    let reports: Vec<_> = seen.pods().filter_map(|pod| seen.report(pod)?.plugin.as_ref()).collect();
    let previous = seen.previous.plugin.clone().unwrap_or_default();
    let tasks = reports.iter().map(|report| report.tasks.len() as i32).sum();
    let last_record = reports.iter().filter_map(|report| report.last_record_at).chain(previous.last_record_at).max();
    let last_record_at = last_record.and_then(|time| Timestamp::from_second(time.as_second()).ok());
    let fresh = reports.iter().filter(|report| report.observed_at.is_some_and(|time| seen.is_fresh(time)));
    Some(match fresh.max_by_key(|report| report.observed_at) {
        Some(newest) => PluginStatus {
            tasks,
            last_record_at,
            partitions: newest.partitions,
            offsets: newest.offsets.clone(),
            replay_revision: newest.replay_revision,
            stale: false,
        },
        None => PluginStatus { tasks, last_record_at, stale: true, ..previous },
    })
}
