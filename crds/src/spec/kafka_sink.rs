use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{KafkaCluster, property_text};
use crate::syntax::{Parsed, Template, TopicTemplate};

/// The producer's properties that a spec may set. None can make a write count before it is
/// acknowledged.
pub const PRODUCER_PROPERTIES: &[&str] = &[
    "acks",
    "batch.size",
    "client.id",
    "compression.level",
    "compression.type",
    "connections.max.idle.ms",
    "delivery.timeout.ms",
    "enable.idempotence",
    "linger.ms",
    "max.in.flight.requests.per.connection",
    "message.max.bytes",
    "request.timeout.ms",
    "retries",
    "retry.backoff.max.ms",
    "retry.backoff.ms",
    "topic.metadata.refresh.interval.ms",
    "transaction.timeout.ms",
    "transactional.id",
];

/// Properties of Java's producer that have no place here, each with what to do instead.
pub const JAVA_PRODUCER_PROPERTIES: &[(&str, &str)] = &[
    ("buffer.memory", "every buffer is sized from the memory limit; set pod.resources or --memory-limit"),
    ("interceptor.classes", "a runner loads no Java class; use steps"),
    ("key.serializer", "a runner loads no Java class; keys are written as bytes, and text as UTF-8"),
    ("max.block.ms", "a full buffer pauses the reading and never fails a record; remove it"),
    ("max.request.size", "its name here is message.max.bytes"),
    ("metadata.max.age.ms", "its name here is topic.metadata.refresh.interval.ms"),
    ("partitioner.class", "a runner loads no Java class; keys land where Java's default puts them"),
    ("value.serializer", "a runner loads no Java class; values are written as bytes, and documents as JSON"),
];

pub const SELF_FEEDING: &str = "the connector would read what it writes; set sink.kafka.topic, and any route, to a topic that the source does not read";

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaSink {
    /// The topic. It may hold `{topic}`, `{key}`, `{date:%Y.%m.%d}` and `{field:path}`. Unless set,
    /// it has the name of the record's own topic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Parsed<TopicTemplate>>,
    /// The cluster to write to, if it is not `kafka`. Its fields are the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<KafkaCluster>,
    /// Commits outputs, dead letters and the source's offsets in one transaction, so that a
    /// read-committed consumer sees each record once. Needs one cluster.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exactly_once: bool,
    /// The producer's settings, by librdkafka's names, from an allowlist. It is idempotent, waits
    /// for all replicas and compresses with lz4 unless they say otherwise.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32))]
    pub properties: BTreeMap<String, IntOrString>,
}

impl KafkaSink {
    pub fn topic_template(&self) -> Template {
        self.topic.as_ref().map_or_else(Template::topic, |topic| topic.0.clone())
    }

    pub fn property(&self, name: &str) -> Option<String> {
        self.properties.get(name).map(property_text)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.property(name)?.parse().ok()
    }

    pub fn is_idempotent(&self) -> bool {
        self.property("enable.idempotence").is_none_or(|value| !value.eq_ignore_ascii_case("false"))
    }
}
