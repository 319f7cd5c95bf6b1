use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::Value;

use super::kafka::REQUEST_TIMEOUT;
use super::{Topic, eventually, eventually_eq};

/// A consumer group's place in one topic, seen from outside the group.
pub struct Group<'a> {
    topic: &'a Topic,
    client: BaseConsumer,
}

impl<'a> Group<'a> {
    pub fn new(name: &str, topic: &'a Topic) -> Self {
        let mut config = topic.kafka.config();
        config.set("group.id", name).set("enable.auto.commit", "false").set("isolation.level", "read_uncommitted");
        Self { topic, client: config.create().unwrap() }
    }

    fn commits(&self) -> TopicPartitionList {
        let ask = || self.client.committed_offsets(self.topic.all_partitions_at(Offset::Invalid), REQUEST_TIMEOUT);
        eventually("the group's offsets", ask)
    }

    /// Each partition's committed offset, or 0 where there is none.
    pub fn offsets(&self) -> Vec<i64> {
        self.commits().elements().iter().map(|commit| commit.offset().to_raw().unwrap().max(0)).collect()
    }

    /// The JSON that came with a partition's commit, or null.
    pub fn metadata(&self, partition: i32) -> Value {
        let commits = self.commits();
        let commit = commits.find_partition(&self.topic.name, partition);
        commit.and_then(|commit| serde_json::from_str(commit.metadata()).ok()).unwrap_or_default()
    }

    /// Commits as an outside tool does, which Kafka allows once the group is empty.
    pub fn commit(&self, partition: i32, offset: i64, metadata: &str) {
        let mut list = TopicPartitionList::new();
        let mut commit = list.add_partition(&self.topic.name, partition);
        commit.set_offset(Offset::Offset(offset)).unwrap();
        commit.set_metadata(metadata);
        eventually("an outside commit", || self.client.commit(&list, CommitMode::Sync));
    }

    #[track_caller]
    pub fn wait_for_offsets(&self, expected: &[i64]) {
        eventually_eq("the committed offsets", expected.to_vec(), || self.offsets());
    }

    /// Waits until everything that is now in the topic is committed.
    #[track_caller]
    pub fn wait_caught_up(&self) {
        self.wait_for_offsets(&self.topic.ends());
    }
}
