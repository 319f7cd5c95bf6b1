use std::sync::Arc;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::Value;

use super::kafka::REQUEST_TIMEOUT;
use super::{Topic, accept, eventually, eventually_eq};

/// A consumer group's place in one topic, seen from outside the group.
pub struct Group<'a> {
    name: String,
    pub(super) topic: &'a Topic,
    pub(super) client: BaseConsumer,
}

impl<'a> Group<'a> {
    pub fn new(name: &str, topic: &'a Topic) -> Self {
        let mut config = topic.kafka.config();
        config.set("group.id", name).set("enable.auto.commit", "false").set("isolation.level", "read_uncommitted");
        Self { name: name.to_owned(), topic, client: config.create().unwrap() }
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

    /// Whether no open transaction holds offsets of the group.
    pub fn is_stable(&self) -> bool {
        let reader: BaseConsumer = self.topic.kafka.config().set("group.id", &self.name).create().unwrap();
        reader
            .committed_offsets(self.topic.all_partitions_at(Offset::Invalid), std::time::Duration::from_secs(2))
            .is_ok()
    }

    pub fn members(&self) -> Vec<Member> {
        let list =
            eventually("the group's members", || self.client.fetch_group_list(Some(&self.name), REQUEST_TIMEOUT));
        let members = list.groups().iter().flat_map(|group| group.members());
        members.map(|member| Member { id: member.id().into(), client_id: member.client_id().into() }).collect()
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

#[derive(Debug, PartialEq)]
pub struct Member {
    /// Changes when the member is thrown out and joins again.
    pub id: String,
    pub client_id: String,
}

/// A group member that is not a runner. It commits nothing, and leaves when it is dropped.
pub struct Stranger(Arc<BaseConsumer>);

impl Stranger {
    pub const CLIENT_ID: &str = "another-program";

    /// Returns once it holds a partition. `protocol` is `classic` or `consumer`.
    pub fn join(group: &str, topic: &Topic, protocol: &str) -> Self {
        let mut config = topic.kafka.config();
        config.set("group.id", group).set("client.id", Self::CLIENT_ID).set("enable.auto.commit", "false");
        config.set("group.protocol", protocol);
        if protocol == "classic" {
            config.set("partition.assignment.strategy", "cooperative-sticky").set("heartbeat.interval.ms", "500");
        }
        let stranger = Self(Arc::new(config.create().unwrap()));
        stranger.0.subscribe(&[&topic.name]).unwrap();
        let consumer = Arc::downgrade(&stranger.0);
        std::thread::spawn(move || {
            while let Some(consumer) = consumer.upgrade() {
                consumer.poll(Duration::from_millis(100));
            }
        });
        eventually("the other program's assignment", || accept(stranger.assigned(), |count| *count > 0));
        stranger
    }

    pub fn assigned(&self) -> usize {
        self.0.assignment().unwrap().count()
    }
}
