//! What the leader knows of all connectors together.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use weirgate_crds::report::GroupLag;
use weirgate_crds::spec::State;
use weirgate_crds::status::KafkaConnectorStatus;

use crate::connector::{Connector, Key};
use crate::reconcile::Memory;
use crate::status::warnings;

#[derive(Default)]
pub struct Fleet(Mutex<Inner>);

#[derive(Default)]
pub(crate) struct Inner {
    pub is_leading: bool,
    pub failures: u64,
    pub members: HashMap<Key, Member>,
    memories: HashMap<Key, Box<Memory>>,
}

pub(crate) struct Member {
    pub state: State,
    pub replicas: i32,
    pub status: KafkaConnectorStatus,
    pub records_lost: Option<i64>,
    pub retention_left_seconds: Option<f64>,
    group_id: String,
    bootstrap_servers: String,
    cluster_id: Option<String>,
}

impl Member {
    pub fn new(connector: &Connector, status: &KafkaConnectorStatus, lag: Option<&GroupLag>) -> Self {
        Self {
            state: connector.state(),
            replicas: connector.replicas(),
            status: status.clone(),
            records_lost: lag.map(warnings::records_lost),
            retention_left_seconds: lag.and_then(warnings::nearest_to_deletion).map(|nearest| nearest.seconds_left),
            group_id: connector.group_id(),
            bootstrap_servers: connector.spec["kafka"]["bootstrapServers"].as_str().unwrap_or_default().to_owned(),
            cluster_id: lag.map(|lag| lag.cluster_id.clone()).filter(|id| !id.is_empty()),
        }
    }

    /// One cluster can have many addresses, so its own id decides wherever both have learnt it.
    fn shares_offsets_with(&self, other: &Self) -> bool {
        self.group_id == other.group_id
            && self.state != State::Stopped
            && other.state != State::Stopped
            && match (&self.cluster_id, &other.cluster_id) {
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => self.bootstrap_servers == other.bootstrap_servers,
            }
    }
}

impl Fleet {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn start_leading(&self) {
        self.lock().is_leading = true;
    }

    pub(crate) fn count_failure(&self) {
        self.lock().failures += 1;
    }

    pub(crate) fn take_memory(&self, key: &Key) -> Option<Box<Memory>> {
        self.lock().memories.remove(key)
    }

    pub(crate) fn keep_memory(&self, key: Key, memory: Box<Memory>) {
        self.lock().memories.insert(key, memory);
    }

    pub(crate) fn update(&self, key: Key, member: Member) {
        self.lock().members.insert(key, member);
    }

    pub(crate) fn forget(&self, key: &Key) {
        let mut fleet = self.lock();
        fleet.members.remove(key);
        fleet.memories.remove(key);
    }

    /// The other connectors in this one's consumer group, as `namespace/name`. `None` at the
    /// first look, when a new leader has not met them yet.
    pub(crate) fn rivals(&self, connector: &Connector) -> Option<Vec<String>> {
        let (fleet, key) = (self.lock(), connector.key());
        let ours = fleet.members.get(&key)?;
        let others = fleet.members.iter().filter(|(other, theirs)| ours.shares_offsets_with(theirs) && **other != key);
        let mut names: Vec<_> =
            others.map(|(key, _)| format!("{}/{}", key.namespace.as_deref().unwrap_or_default(), key.name)).collect();
        names.sort();
        Some(names)
    }
}
