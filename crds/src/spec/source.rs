use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ConnectPlugin, Custom, Dates, Format, GivenSchema, SourceOffset};
use crate::syntax::{Parsed, TopicPattern};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// Reads topics as a consumer group. Records of aborted transactions are never read.
    Kafka(Box<KafkaSource>),
    /// Runs a Kafka Connect source plugin, with or without Kafka.
    ConnectPlugin(Box<ConnectPlugin>),
}

impl Source {
    pub fn kafka(&self) -> Option<&KafkaSource> {
        match self {
            Self::Kafka(source) => Some(source),
            _ => None,
        }
    }

    pub fn kafka_mut(&mut self) -> Option<&mut KafkaSource> {
        match self {
            Self::Kafka(source) => Some(source),
            _ => None,
        }
    }

    pub fn plugin(&self) -> Option<&ConnectPlugin> {
        match self {
            Self::ConnectPlugin(plugin) => Some(plugin),
            _ => None,
        }
    }

    pub fn plugin_mut(&mut self) -> Option<&mut ConnectPlugin> {
        match self {
            Self::ConnectPlugin(plugin) => Some(plugin),
            _ => None,
        }
    }

    /// The format of the keys that this source hands on.
    pub fn key_format(&self) -> Format {
        self.kafka().map_or(Format::Json, |source| source.key_format)
    }

    /// The format of the values that this source hands on.
    pub fn value_format(&self) -> Format {
        self.kafka().map_or(Format::Json, |source| source.value_format)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaSource {
    /// The topics to read, by name. For a wildcard, use `topicPattern`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 1000))]
    pub topics: Vec<TopicName>,
    /// In place of `topics`: a regular expression that must match a topic's whole name. Topics
    /// made later join in. The dead-letter topic and Kafka's own topics never match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic_pattern: Option<Parsed<TopicPattern>>,
    /// The consumer group, which holds the offsets. `<namespace>.<name>` unless set, and `<name>`
    /// outside Kubernetes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024), pattern(r"^[^\x00-\x1f]+$"))]
    pub group_id: Option<String>,
    /// Where a group that Kafka does not know starts. A topic or partition added later starts at its
    /// beginning.
    #[serde(default)]
    pub start_from: StartFrom,
    /// How a key becomes an id: `string` as it is, `bytes` in URL-safe Base64. In the other formats, a
    /// scalar or a struct of one gives its text, and any other key its JSON with sorted names.
    #[serde(default = "Format::of_keys")]
    pub key_format: Format,
    /// The keys' schema, in place of the registry's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key_schema: Option<GivenSchema>,
    /// How a value becomes a document: `json` as it is, `string` as `{"message": text}`, `bytes`
    /// as `{"data": Base64}`, `connectJson` as its payload. `avro`, `protobuf` and `jsonSchema` are read
    /// with a schema.
    #[serde(default)]
    pub value_format: Format,
    /// The values' schema, in place of the registry's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value_schema: Option<GivenSchema>,
    /// How `avro`, `connectJson` and `jsonSchema` values give dates and times: as `iso8601` text,
    /// the default, or as the `numbers` that the record holds, like Kafka Connect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dates: Option<Dates>,
    /// The format that `custom` stands for in `keyFormat` and `valueFormat`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub custom: Option<Custom>,
    /// For topics of dead letters: ids and index names come from each record's first origin, so
    /// that it lands where it would have. Not for ids from keys or fields.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redrive: bool,
}

impl KafkaSource {
    pub fn reads(&self, topic: &str) -> bool {
        self.topics.iter().any(|name| name.0 == topic)
            || self.topic_pattern.iter().any(|pattern| pattern.matches(topic))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct TopicName(#[schemars(length(max = 249), pattern(r"^[a-zA-Z0-9._-]+$"))] pub String);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StartFrom {
    #[default]
    Earliest,
    Latest,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Replay {
    /// Raise it to replay again. Each partition's commit records the last revision applied, so
    /// the same or a lower one does nothing.
    #[schemars(range(min = 1))]
    pub revision: i64,
    /// Goes to the first record at or after this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Timestamp>,
    /// Goes to the oldest record that remains. For a plugin, it erases every offset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<ReplayPosition>,
    /// Goes to these offsets. Other partitions stay where they are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 10000))]
    pub offsets: Vec<Coordinates>,
    /// For a plugin: sets the offsets of these source partitions. The others stay as they are.
    #[serde(default, rename = "sourceOffsets", skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 10000))]
    pub source_offsets: Vec<SourceOffset>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ReplayPosition {
    Earliest,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Coordinates {
    /// The topic.
    pub topic: TopicName,
    /// The partition.
    #[schemars(range(min = 0))]
    pub partition: i32,
    /// The record's offset.
    #[schemars(range(min = 0))]
    pub offset: i64,
}
