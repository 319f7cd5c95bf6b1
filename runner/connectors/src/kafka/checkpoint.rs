//! The metadata that goes with every committed offset. Anyone who can see the group can read it.

use rdkafka::{Offset, TopicPartitionList};
use serde::{Deserialize, Serialize};
use weirgate_crds::report::{AppliedReplay, Loss};

use super::PartitionKey;

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    /// Which life of the topic the offset belongs to. `None` if another program committed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic_id: Option<String>,
    #[serde(default)]
    pub epoch: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<AppliedReplay>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost: Option<Loss>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunCount>,
    /// The hash of the spec under which a flood of bad records halted the partition at this offset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flooded: Option<String>,
}

/// How many of the partition's records a run with `maxRecords` has settled.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct RunCount {
    pub id: String,
    pub records: i64,
}

#[derive(Deserialize, Serialize)]
struct Versioned<T> {
    weirgate: u32,
    #[serde(flatten)]
    checkpoint: T,
}

impl Checkpoint {
    /// Another program's metadata, or none, gives the default.
    pub fn parse(metadata: &str) -> Self {
        serde_json::from_str::<Versioned<Self>>(metadata).map(|found| found.checkpoint).unwrap_or_default()
    }

    fn to_metadata(&self) -> String {
        serde_json::to_string(&Versioned { weirgate: FORMAT_VERSION, checkpoint: self })
            .expect("it has only string keys")
    }

    pub fn add_to(&self, list: &mut TopicPartitionList, (topic, partition): &PartitionKey, offset: i64) {
        let mut element = list.add_partition(topic, *partition);
        element.set_metadata(self.to_metadata());
        // Only a negative offset is refused, and the commit then leaves this partition as it is.
        let _ = element.set_offset(Offset::Offset(offset));
    }
}

/// What the group holds for one partition.
#[derive(Clone, Debug, Default)]
pub struct Committed {
    pub offset: Option<i64>,
    pub checkpoint: Checkpoint,
}

impl Committed {
    /// The offset, unless it was committed for an earlier life of the topic.
    pub fn offset_in(&self, topic_id: &str) -> Option<i64> {
        self.offset.filter(|_| self.checkpoint.topic_id.as_ref().is_none_or(|id| id == topic_id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_opens_whole_and_is_written_the_same() {
        let stored = r#"{"weirgate":1,"topicId":"abc","epoch":7,"replay":{"revision":2,"from":9,"to":3},"lost":{"records":4,"at":"2027-01-01T00:00:00Z"},"run":{"id":"job","records":5},"flooded":"0a1b2c3d4e"}"#;
        assert_eq!(Checkpoint::parse(stored).to_metadata(), stored);
    }

    #[test]
    fn another_programs_metadata_is_not_taken_for_ours() {
        for foreign in ["", "hello", r#"{"epoch":7}"#] {
            assert_eq!(Checkpoint::parse(foreign), Checkpoint::default());
        }
    }
}
