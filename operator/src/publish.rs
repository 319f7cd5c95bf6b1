//! Writes a status, and events for what changed in it: a state at once, figures at a bounded rate,
//! and next to nothing for an idle connector.

use std::time::{Duration, Instant};

use kube::api::{Api, Patch, PatchParams};
use kube::runtime::events::{Event, EventType, Recorder};
use kube::{Client, Resource};
use serde_json::json;
use tracing::{info, warn};
use weirgate_crds::status::{ConditionType, KafkaConnectorStatus as Status};

use crate::connector::Connector;
use crate::names;

/// How often `lag.observedAt` is renewed while nothing else changes.
const HEARTBEAT: Duration = Duration::from_secs(301);

pub struct Publisher {
    /// The last write and its resource version, until the cache has caught up with it.
    unseen: Option<(u64, Status)>,
    written_at: Instant,
}

impl Default for Publisher {
    fn default() -> Self {
        Self { unseen: None, written_at: Instant::now() }
    }
}

impl Publisher {
    pub async fn publish(
        &mut self,
        client: &Client,
        connector: &Connector,
        status: &Status,
        interval: Duration,
    ) -> kube::Result<()> {
        self.unseen.take_if(|(version, _)| *version <= version_of(&connector.metadata));
        let stored = self.unseen.as_ref().map_or(&connector.status, |(_, status)| status);
        if !is_due(stored, status, self.written_at.elapsed(), interval) {
            return Ok(());
        }
        let events = events(stored, status);
        let patch = json!({
            "apiVersion": Connector::api_version(&()),
            "kind": Connector::kind(&()),
            "metadata": {"uid": connector.metadata.uid},
            "status": status,
        });
        let api = Api::<Connector>::namespaced(client.clone(), connector.namespace());
        let params = PatchParams::apply(names::MANAGER).force();
        let written = api.patch_status(connector.name(), &params, &Patch::Apply(patch)).await?;
        self.unseen = Some((version_of(&written.metadata), status.clone()));
        self.written_at = Instant::now();

        for event in events {
            info!(namespace = connector.namespace(), connector = connector.name(), event.reason, event.note);
            // A kept recorder would fold this into an earlier event with the same reason, and lose the message.
            let recorder = Recorder::new(client.clone(), names::MANAGER.into());
            if let Err(error) = recorder.publish(&event, &connector.object_ref(&())).await {
                warn!(%error, "cannot record an event");
            }
        }
        Ok(())
    }
}

fn version_of(object: &kube::api::ObjectMeta) -> u64 {
    object.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or_default()
}

fn is_due(stored: &Status, status: &Status, since_last_write: Duration, interval: Duration) -> bool {
    state(stored) != state(status)
        || (since_last_write >= interval && figures(stored) != figures(status))
        || (since_last_write >= HEARTBEAT && stored.lag != status.lag)
}

fn state(status: &Status) -> impl PartialEq {
    // Whether more pods would help follows the load, so it counts among the figures.
    let conditions = status.conditions.iter().filter(|it| it.type_ != ConditionType::ScalingLimited.name());
    (
        status.observed_generation,
        conditions.map(|it| (&it.type_, (&it.status, &it.reason))).collect::<std::collections::BTreeMap<_, _>>(),
        (status.replicas, status.ready_replicas),
        status.lag.as_ref().map(|lag| lag.stale),
        status.replay.as_ref().map(|replay| replay.revision),
        status.plugin.as_ref().map(|plugin| (plugin.tasks, plugin.replay_revision, plugin.stale)),
        &status.run,
    )
}

/// Leaves out what changes merely because time passes. The printed age of the lag remains, which
/// changes ever more rarely as it grows.
fn figures(status: &Status) -> Status {
    let mut status = status.clone();
    status.conditions.sort_by(|a, b| a.type_.cmp(&b.type_));
    if let Some(lag) = &mut status.lag {
        (lag.observed_at, lag.seconds) = Default::default();
    }
    status
}

fn events(stored: &Status, status: &Status) -> Vec<Event> {
    let event = |type_, reason: &str, note: &str| Event {
        type_,
        reason: reason.to_owned(),
        note: Some(note.to_owned()),
        action: "Reconcile".to_owned(),
        secondary: None,
    };
    let mut events = Vec::new();
    for kind in [ConditionType::Ready].into_iter().chain(ConditionType::WARNINGS) {
        let Some(now) = status.condition(kind) else { continue };
        if stored.condition(kind).is_none_or(|before| (&before.status, &before.reason) != (&now.status, &now.reason)) {
            let is_normal =
                kind == ConditionType::Ready && (now.status == "True" || status.is_true(ConditionType::Reconciling));
            events.push(event(
                if is_normal { EventType::Normal } else { EventType::Warning },
                &now.reason,
                &now.message,
            ));
        }
    }
    if let Some(replay) = &status.replay
        && stored.replay.as_ref().is_none_or(|before| before.revision != replay.revision)
    {
        let note = format!("applied replay revision {}; status.replay has the offsets", replay.revision);
        events.push(match replay.skipped {
            0 => event(EventType::Normal, "Replayed", &note),
            skipped => event(EventType::Warning, "Replayed", &format!("passed over {skipped} records: {note}")),
        });
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(reason: &str, records: i64, observed_at: &str) -> Status {
        let ready = json!({"type": "Ready", "status": "True", "reason": reason, "message": "", "lastTransitionTime": "2027-01-01T00:00:00Z"});
        serde_json::from_value(json!({
            "conditions": [ready],
            "lag": {"records": records, "observedAt": observed_at, "stale": false, "groupId": "g", "partitions": 1},
        }))
        .unwrap()
    }

    /// The seconds after which `status` would be written.
    fn due_after(status: &Status) -> u64 {
        let stored = self::status("Delivering", 0, "2027-01-01T00:00:00Z");
        (0..).find(|seconds| is_due(&stored, status, Duration::from_secs(*seconds), Duration::from_secs(10))).unwrap()
    }

    #[test]
    fn a_state_is_written_at_once_a_figure_at_the_interval_and_an_idle_connector_after_five_minutes() {
        let later = "2027-01-01T00:00:02Z";
        assert_eq!(due_after(&status("Paused", 0, later)), 0);
        assert_eq!(due_after(&status("Delivering", 7, later)), 10);
        assert_eq!(due_after(&status("Delivering", 0, later)), 301);
    }

    #[test]
    fn figures_cause_no_event() {
        let before = status("Delivering", 0, "2027-01-01T00:00:00Z");
        assert!(events(&before, &status("Delivering", 7, "2027-01-01T00:00:02Z")).is_empty());
        assert_eq!(events(&before, &status("Paused", 7, "2027-01-01T00:00:02Z"))[0].reason, "Paused");
    }
}
