//! Each topic's retention, so that the operator can warn before it overtakes the connector.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use weirgate_crds::report::PartitionLag;

use crate::kafka::client::{Client, TIMEOUT};
use crate::kafka::sys::{self, Resource};

const ASK_WHEN_SECONDS_BEHIND: f64 = 5.0;
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Retentions {
    asked_at: Option<Instant>,
    seconds: HashMap<String, f64>,
}

impl Retentions {
    pub fn fill_in(&mut self, client: &Client, partitions: &mut [PartitionLag]) {
        let is_behind = partitions.iter().any(|partition| partition.seconds > Some(ASK_WHEN_SECONDS_BEHIND));
        if is_behind && self.asked_at.is_none_or(|at| at.elapsed() > ASK_AGAIN_AFTER) {
            self.asked_at = Some(Instant::now());
            let topics = partitions.iter().map(|partition| partition.topic.as_str()).collect();
            self.seconds = ask(client, topics).unwrap_or_default();
        }
        for partition in partitions {
            partition.retention_seconds = self.seconds.get(&partition.topic).copied();
        }
    }
}

fn ask(client: &Client, topics: BTreeSet<&str>) -> Option<HashMap<String, f64>> {
    let configs = sys::describe_configs(client.native(), Resource::Topic, &Vec::from_iter(topics), TIMEOUT).ok()?;
    let retention = |(topic, settings): (String, HashMap<String, String>)| {
        let milliseconds: f64 = settings.get("retention.ms")?.parse().ok().filter(|limit| *limit >= 0.0)?;
        settings.get("cleanup.policy")?.contains("delete").then_some((topic, milliseconds / 1000.0))
    };
    Some(configs.into_iter().filter_map(retention).collect())
}
