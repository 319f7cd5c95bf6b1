//! What a runner tells the operator, as JSON at [`PATH`].

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::status::PluginOffset;

pub const PATH: &str = "/report";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Report {
    /// The hash of the spec that the runner was started with.
    pub spec_hash: String,
    pub phase: Phase,
    /// Why data is not moving, the cause nearest the root first. Empty when nothing is wrong.
    pub stalls: Vec<Stall>,
    /// How many partitions this runner holds.
    pub assigned: usize,
    /// Records that this runner settled per second, over the last few seconds.
    pub rate: f64,
    /// The share of those seconds, 0 to 1, in which reading waited for the sink.
    pub sink_pressure: f64,
    pub counts: Counts,
    /// The whole group's position, as last measured. `None` until a measurement has succeeded.
    pub lag: Option<GroupLag>,
    /// In place of `lag`, when the source is a plugin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<PluginReport>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PluginReport {
    /// The numbers of the tasks that this runner runs.
    pub tasks: Vec<usize>,
    /// When one of them last gave a record.
    pub last_record_at: Option<Timestamp>,
    pub metrics: Vec<PluginMetric>,
    /// When the store was last read. The fields below are of the whole connector.
    pub observed_at: Option<Timestamp>,
    pub partitions: i32,
    /// As many as a status lists.
    pub offsets: Vec<PluginOffset>,
    pub replay_revision: Option<i64>,
}

/// A number that a plugin has registered with Kafka Connect's `PluginMetrics`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct PluginMetric {
    pub name: String,
    /// Such as `table=orders,task=0`.
    pub tags: String,
    pub value: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Phase {
    /// Trying the servers and credentials. The pod is not ready.
    #[default]
    Preflight,
    /// Not yet, or no longer, a member of the group.
    Joining,
    Running,
    Paused,
    /// Delivering what was read, before it leaves.
    Draining,
}

/// Every record read since the runner started is in exactly one of the other counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Counts {
    pub read: u64,
    pub written: u64,
    pub dead_lettered: u64,
    /// Bad records passed over by the `skip` action.
    pub skipped: u64,
    /// Records that a rule leaves out, such as ignored tombstones.
    pub dropped: u64,
    /// Read and left uncommitted, at a revoke or behind a halt. They are read again.
    pub given_up: u64,
    pub in_flight: u64,
}

/// A cause that keeps data from moving. Its message holds no secret and no payload.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Stall {
    pub reason: Reason,
    pub message: String,
}

impl Stall {
    const MAX_MESSAGE_BYTES: usize = 600;

    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        let mut message = message.into();
        message.truncate(message.floor_char_boundary(Self::MAX_MESSAGE_BYTES));
        Self { reason, message }
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.reason, self.message)
    }
}

impl std::error::Error for Stall {}

/// A closed set, since it becomes a condition's reason and a metric's label. Causes come before
/// their consequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Reason {
    /// The runner cannot do what the spec says, as when it lacks a custom step.
    SpecRefused,
    CredentialMissing,
    CredentialInvalid,
    KafkaSettingInvalid,
    KafkaTlsFailed,
    KafkaAuthenticationFailed,
    KafkaAccessDenied,
    KafkaUnreachable,
    TopicMissing,
    OffsetStoreFailed,
    ArtifactUnavailable,
    /// Java, or the host that runs plugins in it, is not there.
    PluginHostMissing,
    /// The plugin's class or config is wrong.
    PluginInvalid,
    PluginFailed,
    PluginRetrying,
    /// The group has a member that is not a runner of this spec.
    GroupInUse,
    ReplayOutOfRange,
    SchemaRegistryTlsFailed,
    SchemaRegistryAccessDenied,
    SchemaRegistryUnavailable,
    /// A schema that the spec gives cannot be compiled.
    SchemaInvalid,
    FileStoreAccessDenied,
    /// The bucket does not answer, or the base path is not mounted.
    FileStoreUnavailable,
    /// The program that parses files cannot be started.
    ParserUnavailable,
    TikaUnavailable,
    BadRecord,
    TooManyBadRecords,
    SinkTlsFailed,
    SinkAuthenticationFailed,
    SinkAccessDenied,
    SinkUnreachable,
    SinkTimeout,
    SinkOverloaded,
    /// The index is missing, closed, blocked, or not what the spec says.
    IndexUnavailable,
    SinkBadReply,
    SinkError,
    VersionConflict,
    DeadLetterFailed,
    CommitFailed,
    NotAssigned,
    /// A partition has records that Kafka does not hand over.
    SourceStuck,
    /// A reason from a later release.
    #[serde(other)]
    Stalled,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct GroupLag {
    pub observed_at: Timestamp,
    pub cluster_id: String,
    pub group_id: String,
    pub records: i64,
    /// The age of the oldest uncommitted record: 0 when caught up, `None` when unknown.
    pub seconds: Option<f64>,
    pub partitions: Vec<PartitionLag>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PartitionLag {
    pub topic: String,
    pub partition: i32,
    /// The oldest offset that remains.
    pub start: i64,
    /// `None` when the group has no offset for this partition.
    pub committed: Option<i64>,
    pub end: i64,
    /// From the larger of `start` and `committed`, to `end`.
    pub lag: i64,
    /// The age of the first uncommitted record: 0 when caught up, `None` when unknown.
    pub seconds: Option<f64>,
    /// The topic's `retention.ms`, in seconds. Asked for only once a partition has fallen behind;
    /// `None` before that, when unlimited, or when the broker does not tell.
    pub retention_seconds: Option<f64>,
    pub replay: Option<AppliedReplay>,
    pub lost: Option<Loss>,
}

/// The last replay applied to a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct AppliedReplay {
    pub revision: i64,
    pub from: i64,
    pub to: i64,
}

/// Records that Kafka deleted before the group had read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Loss {
    /// The sum over every time that it happened.
    pub records: i64,
    /// When it was last noticed.
    pub at: Timestamp,
}

/// What a runner leaves in its `--outcome-file` when it exits.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Outcome {
    pub counts: Counts,
    /// Why a finite run could not finish.
    pub failure: Option<Stall>,
    /// The group's position at the end, with the 8 partitions furthest behind, so that the whole
    /// fits a pod's termination message.
    pub lag: Option<GroupLag>,
}
