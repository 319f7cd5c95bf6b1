//! Keys and values with schemas, as Confluent's serializers write them, on a real registry.

mod given;
mod manual;
mod registry;
mod types;

use serde_json::{Value, json};

use crate::support::*;

/// An Avro record. The name keeps the registry from giving two schemas one id.
fn avro_record(name: &str, fields: &[(&str, Value)]) -> Value {
    let fields: Vec<_> = fields.iter().map(|(name, kind)| json!({"name": name, "type": kind})).collect();
    json!({"type": "record", "name": name, "fields": fields})
}

/// Avro records whose documents are those of [`numbered`], with a schema of this name.
fn numbered_avro(name: &str, numbers: std::ops::Range<u64>) -> Vec<Record> {
    Serializer::avro(avro_record(name, &[("n", json!("long"))])).values(numbers.map(|n| json!({"n": n})))
}

/// The documents of these records, in their order.
fn documents(records: Vec<Record>, configure: impl Fn(Connector) -> Connector) -> Vec<String> {
    let topic = Topic::new(1);
    topic.produce(records);
    configure(Connector::to_stdout(&topic)).catch_up().stdout.lines().map(str::to_owned).collect()
}

/// Leaves out white space, so that a test can lay a document out.
fn squeezed(json: &str) -> String {
    json.split_whitespace().collect()
}
