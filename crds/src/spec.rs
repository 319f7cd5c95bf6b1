//! What a user asks for. Doc comments here are the text of `kubectl explain`.

mod condition;
mod credential;
mod custom;
mod delivery;
mod endpoint;
mod files;
mod format;
mod http;
mod kafka;
mod kafka_sink;
mod plugin;
mod pod;
mod sink;
mod solr;
mod source;
mod step;
mod step_reach;

pub use condition::*;
pub use credential::*;
pub use custom::*;
pub use delivery::*;
pub use endpoint::*;
pub use files::*;
pub use format::*;
pub use http::*;
pub use kafka::*;
pub use kafka_sink::*;
pub use plugin::*;
pub use pod::*;
pub use sink::*;
pub use solr::*;
pub use source::*;
pub use step::*;
pub use step_reach::*;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::status::KafkaConnectorStatus;
use crate::syntax::Place;

/// Moves records from a source to a sink, in pods of its own.
#[derive(Clone, Debug, CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "weirgate.dev",
    version = "v1alpha1",
    kind = "KafkaConnector",
    shortname = "kconn",
    namespaced,
    status = "KafkaConnectorStatus",
    doc = "Moves records from a source to a sink, and shows where the data stands."
)]
#[serde(rename_all = "camelCase")]
pub struct KafkaConnectorSpec {
    /// How many pods share the partitions. At 0, one idle pod keeps measuring the lag.
    #[serde(default = "one_replica")]
    #[schemars(range(min = 0, max = 1000))]
    pub replicas: i32,
    /// `Running` delivers. `Paused` keeps the group's offsets alive and measures lag, but reads
    /// nothing. `Stopped` leaves no pod.
    #[serde(default)]
    pub state: State,
    /// The Kafka cluster that holds the source topics and the dead letters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kafka: Option<KafkaCluster>,
    /// The registry that has the schemas of `avro`, `protobuf` and `jsonSchema` records. It must
    /// speak Confluent's API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema_registry: Option<HttpServer>,
    /// Where records come from. Exactly one member.
    pub source: Source,
    /// Moves the connector's position, once for each revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
    /// What is done to each record, in order. A step has exactly one member besides `when`. A path
    /// is a field such as `order.id`, or `$key`, `$headers.NAME`, `$topic`, `$partition`, `$offset`,
    /// `$timestamp`, `$route` or `$value`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256))]
    pub steps: Vec<Step>,
    /// How each document gets its id, after the steps.
    #[serde(default)]
    pub id: Id,
    /// Where documents go. Exactly one member.
    pub sink: Sink,
    /// What happens to a record that can never be delivered. A fault of the destination is not
    /// such a case: it is retried without limit.
    #[serde(default)]
    pub on_record_error: OnRecordError,
    /// Makes the run finite: it ends when the first of these is met.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Until>,
    /// Settings of the connector's pods.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod: Option<Pod>,
}

fn one_replica() -> i32 {
    1
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum State {
    #[default]
    Running,
    Paused,
    Stopped,
}

impl KafkaConnectorSpec {
    /// Names what a runner does with records. Runners with different hashes never share a group.
    pub fn hash(&self) -> String {
        let behaviour = Self { replicas: 1, pod: None, ..self.clone() };
        let json = serde_json::to_vec(&behaviour).expect("a spec has only string keys");
        hex::encode(&Sha256::digest(json)[..5])
    }

    pub fn deletes_on_tombstone(&self) -> bool {
        let deletes = |choice: Option<_>| choice.map_or(self.id.from == IdFrom::Key, |it| it == OnTombstone::Delete);
        match &self.sink {
            Sink::Elasticsearch(sink) => deletes(sink.on_tombstone),
            Sink::Solr(sink) => deletes(sink.on_tombstone),
            Sink::Http(_) | Sink::File(_) => false,
            Sink::Kafka(_) => true,
            Sink::Custom(_) => deletes(None),
        }
    }

    /// Whether a plugin's records reach the sink as the bytes that its converters make.
    pub fn runs_converters(&self) -> bool {
        self.source.plugin().is_some() && self.sink.keeps_bytes() && self.steps.is_empty()
    }

    /// Whether anything looks at a record's headers, which cost time to read.
    pub fn reads_headers(&self) -> bool {
        // A header may name the record's schema.
        [self.source.key_format(), self.source.value_format()].into_iter().any(Format::takes_schema)
            || self.source.kafka().is_some_and(|source| source.redrive)
            || self.on_record_error.writes_dead_letters()
            || self.steps.iter().any(|step| step.reach().touches(&Place::Headers))
            || self.sink.kafka().is_some()
            || self.customs().next().is_some()
    }

    /// Every credential in the spec, so that the operator can mount what they name.
    pub fn credentials_mut(&mut self) -> Vec<&mut Credential> {
        let mut found: Vec<_> = self.kafka.iter_mut().flat_map(KafkaCluster::credentials_mut).collect();
        found.extend(self.schema_registry.iter_mut().flat_map(HttpServer::credentials_mut));
        match &mut self.source {
            Source::Kafka(source) => {
                let given = [&mut source.key_schema, &mut source.value_schema].into_iter().flatten();
                found.extend(given.flat_map(GivenSchema::credentials_mut));
                found.extend(source.custom.iter_mut().flat_map(Custom::credentials_mut));
            }
            Source::ConnectPlugin(plugin) => found.extend(plugin.secret_config.values_mut()),
        }
        found.extend(self.steps.iter_mut().flat_map(|step| step.action.credentials_mut()));
        match &mut self.sink {
            Sink::Kafka(sink) => found.extend(sink.cluster.iter_mut().flat_map(KafkaCluster::credentials_mut)),
            Sink::Custom(sink) => found.extend(sink.credentials_mut()),
            sink => found.extend(sink.http_server_mut().into_iter().flat_map(HttpServer::credentials_mut)),
        }
        found
    }
}
