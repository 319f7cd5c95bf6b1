use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Coordinates, TopicName};
use crate::syntax::{FieldPath, Interval, Parsed};

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Id {
    /// `coordinates` is `topic+partition+offset+timestamp`. `connectCoordinates` is Kafka
    /// Connect's `topic+partition+offset`. With `key` or `field`, an id's last record decides its
    /// document. With `none` the destination makes up ids, so a retry can write a record twice.
    #[serde(default)]
    pub from: IdFrom,
    /// With `from: field`, the path of a string or number, such as `order.id`. Quote a key that
    /// holds a dot: `labels."app.io/name"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Parsed<FieldPath>>,
    /// Text to put before every id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub prefix: Option<String>,
    /// For steps that make several documents of a record: the most children that an id may have.
    /// Each record then deletes the children `ID#1` to `ID#N` that it does not write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 10000))]
    pub max_children: Option<i32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum IdFrom {
    #[default]
    Coordinates,
    ConnectCoordinates,
    Key,
    Field,
    None,
}

impl IdFrom {
    /// Whether several records can have one id, so that their order matters.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Key | Self::Field)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OnRecordError {
    /// `halt` stops the record's partition there, and the others go on. `skip` counts and logs the
    /// record. `deadLetter` copies it to `topic`.
    #[serde(default)]
    pub action: ErrorAction,
    /// The dead-letter topic. It is made if it is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<TopicName>,
    /// Also gives dead letters the `__connect.errors.*` headers that Kafka Connect's tools read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub connect_headers: bool,
    /// When more than this share of a run of 1,000 records were bad, the next bad one halts its
    /// partition, whatever `action` says. 100 turns the limit off.
    #[serde(default = "half")]
    #[schemars(range(min = 0, max = 100))]
    pub max_percent: i32,
    /// Single records that get another action, such as the one that halted a partition.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 1000))]
    pub records: Vec<RecordAction>,
}

fn half() -> i32 {
    50
}

impl Default for OnRecordError {
    fn default() -> Self {
        Self {
            action: ErrorAction::Halt,
            topic: None,
            connect_headers: false,
            max_percent: half(),
            records: Vec::new(),
        }
    }
}

impl OnRecordError {
    pub fn writes_dead_letters(&self) -> bool {
        self.action == ErrorAction::DeadLetter
            || self.records.iter().any(|record| record.action == ErrorAction::DeadLetter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ErrorAction {
    #[default]
    Halt,
    Skip,
    DeadLetter,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct RecordAction {
    #[serde(flatten)]
    pub at: Coordinates,
    /// What to do if this record is bad.
    pub action: ErrorAction,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Until {
    /// Ends once every record that was in the topics at the start is settled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caught_up: bool,
    /// Ends after exactly this many records. Needs one replica.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub max_records: Option<i64>,
    /// Ends when no record has come for this long, such as `5s`, counted from the moment that
    /// partitions are assigned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle: Option<Parsed<Interval>>,
    /// Ends each partition before its first record at or after this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<Timestamp>,
    /// Change it to have a complete run go again, from where it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
}
