//! What the operator says about a connector. Doc comments here are the text of `kubectl explain`.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most partitions that a list in the status holds.
pub const MAX_PARTITIONS: usize = 32;

/// Where the connector's data stands, and whether it moves.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaConnectorStatus {
    /// The generation of the spec that this status describes.
    pub observed_generation: Option<i64>,
    /// `Ready` says whether data moves, and if not, why. The others are present when they apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The pods that deliver. An idle pod is not among them.
    #[serde(default)]
    pub replicas: i32,
    /// Those of them that have passed their preflight.
    #[serde(default)]
    pub ready_replicas: i32,
    /// The label selector of those pods, for autoscalers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// How far the connector is behind. Absent until it has been measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<Lag>,
    /// Records settled per second. Absent when a pod cannot be asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<i64>,
    /// The offsets of each partition, or of the 32 furthest behind, as of `lag.observedAt`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<Partition>,
    /// In place of `lag` and `partitions`, when the source is a plugin, which cannot know its lag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<PluginStatus>,
    /// The last replay that was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayStatus>,
    /// The last finite run that completed, while the spec has `until`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<CompletedRun>,
    /// The figures as `kubectl get` prints them. Programs should read the other fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Columns>,
}

impl KafkaConnectorStatus {
    pub fn condition(&self, kind: ConditionType) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == kind.name())
    }

    pub fn is_true(&self, kind: ConditionType) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == "True")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionType {
    Ready,
    /// In kstatus's sense: the operator is still working towards the spec.
    Reconciling,
    /// In kstatus's sense: the spec cannot be put into effect. A stuck partition is not this.
    Stalled,
    Completed,
    ScalingLimited,
    GroupShared,
    RetentionAtRisk,
    RecordsLost,
    OffsetsAtRisk,
    OffsetsLost,
}

impl ConditionType {
    /// Those that call for attention, whatever `Ready` says.
    pub const WARNINGS: [Self; 5] =
        [Self::GroupShared, Self::RetentionAtRisk, Self::RecordsLost, Self::OffsetsAtRisk, Self::OffsetsLost];

    pub fn name(self) -> String {
        format!("{self:?}")
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lag {
    /// The offsets between the group's commits and the partitions' ends.
    pub records: i64,
    /// The age of the oldest undelivered record. 0 when caught up, absent when unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// When it was measured. While nothing changes, this is renewed every five minutes.
    pub observed_at: Timestamp,
    /// True when the lag cannot be measured now, so that the figures are the last ones known.
    pub stale: bool,
    /// The consumer group that was measured.
    pub group_id: String,
    /// How many partitions the source has.
    pub partitions: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PluginStatus {
    /// How many tasks run, over all pods.
    pub tasks: i32,
    /// When the plugin last gave a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_record_at: Option<Timestamp>,
    /// How many source partitions have a stored offset.
    pub partitions: i32,
    /// Their offsets, or those of the first 32.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<PluginOffset>,
    /// The last `replay.revision` that was applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_revision: Option<i64>,
    /// True when no pod can read the offsets now, so that these are the last ones known.
    pub stale: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct PluginOffset {
    /// The source partition, as JSON.
    pub partition: String,
    /// Its stored offset, as JSON.
    pub offset: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Partition {
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: i32,
    /// Every record below this offset is settled. Absent when the group has no offset here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub committed: Option<i64>,
    /// The offset that the next record will get.
    pub end: i64,
    /// The offsets that remain to be read.
    pub lag: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplayStatus {
    /// The highest revision that any partition has applied.
    pub revision: i64,
    /// How many offsets it went back, over all partitions.
    pub records: i64,
    /// How many offsets it went forward, over all partitions. Their records are not delivered.
    #[serde(default)]
    pub skipped: i64,
    /// Each partition that applied it, or the 32 that moved furthest. After a Job too short to be
    /// asked, these figures cover at most 8 partitions.
    pub partitions: Vec<Move>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Move {
    /// The topic.
    pub topic: String,
    /// The partition.
    pub partition: i32,
    /// The committed offset before the replay.
    pub from: i64,
    /// The committed offset after it.
    pub to: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompletedRun {
    /// Names the run. While the spec asks for the same one, it is not started again.
    pub id: String,
    /// The highest `replay.revision` that a run has had. Only a higher one starts another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay_revision: Option<i64>,
    /// When it ended.
    pub completed_at: Timestamp,
    /// Records written to the sink.
    pub written: i64,
    /// Bad records copied to the dead-letter topic.
    pub dead_lettered: i64,
    /// Bad records passed over.
    pub skipped: i64,
    /// Records that a rule left out.
    pub dropped: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Columns {
    /// Ready pods, out of those wanted.
    pub pods: String,
    /// The lag in records.
    pub lag: String,
    /// The lag in time or, for a plugin, the age of its last record.
    pub behind: String,
    /// Records per second.
    pub rate: String,
}
