//! Each topic's retention, so that the operator can warn before it overtakes the connector.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use rdkafka::admin::{AdminClient, AdminOptions, OwnedResourceSpecifier, ResourceSpecifier};
use tokio::runtime::Handle;
use weirgate_crds::report::PartitionLag;

use crate::kafka::client::{Connection, Context, TIMEOUT, close_in_background};

/// Asking takes a client of its own, which a connector that keeps up is spared.
const ASK_WHEN_SECONDS_BEHIND: f64 = 5.0;
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(60);

pub struct Retentions {
    runtime: Handle,
    asked_at: Option<Instant>,
    seconds: HashMap<String, f64>,
}

impl Retentions {
    pub fn new() -> Self {
        Self { runtime: Handle::current(), asked_at: None, seconds: HashMap::new() }
    }

    pub fn fill_in(&mut self, connection: &Connection, partitions: &mut [PartitionLag]) {
        let is_behind = partitions.iter().any(|partition| partition.seconds > Some(ASK_WHEN_SECONDS_BEHIND));
        if is_behind && self.asked_at.is_none_or(|at| at.elapsed() > ASK_AGAIN_AFTER) {
            self.asked_at = Some(Instant::now());
            let topics = partitions.iter().map(|partition| partition.topic.as_str()).collect();
            self.seconds = self.ask(connection, topics).unwrap_or_default();
        }
        for partition in partitions {
            partition.retention_seconds = self.seconds.get(&partition.topic).copied();
        }
    }

    fn ask(&self, connection: &Connection, topics: BTreeSet<&str>) -> Option<HashMap<String, f64>> {
        let admin = connection.open::<AdminClient<Context>>(&[]).ok()?;
        let resources: Vec<_> = topics.into_iter().map(ResourceSpecifier::Topic).collect();
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT));
        let answers = self.runtime.block_on(admin.describe_configs(&resources, &options));
        close_in_background(admin);
        let retention = |resource: rdkafka::admin::ConfigResource| {
            let value = |name| resource.get(name)?.value.as_deref();
            let milliseconds: f64 = value("retention.ms")?.parse().ok().filter(|limit| *limit >= 0.0)?;
            let OwnedResourceSpecifier::Topic(topic) = &resource.specifier else { return None };
            value("cleanup.policy")?.contains("delete").then(|| (topic.clone(), milliseconds / 1000.0))
        };
        Some(answers.ok()?.into_iter().flatten().filter_map(retention).collect())
    }
}
