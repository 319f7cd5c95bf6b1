//! The real schema registry, and records as Confluent's own serializers write them.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};
use xtask::process::{Run, command};
use xtask::{folders, packages, servers};

use super::{Connector, FaultProxy, Record, Search, unique};

/// Started by the first test that needs it.
static URL: LazyLock<String> = LazyLock::new(|| servers::registry::start().unwrap());

pub fn registry_url() -> &'static str {
    &URL
}

/// Its URL serves as the registry's.
pub fn registry_proxy() -> FaultProxy {
    FaultProxy::before(&Search { url: URL.clone() })
}

impl Connector {
    /// Reads keys and values in these formats, with schemas from the registry.
    pub fn with_registry(&self, key_format: &str, value_format: &str) -> Self {
        self.with(json!({"schemaRegistry": {"url": registry_url()}}))
            .with_source(json!({"keyFormat": key_format, "valueFormat": value_format}))
    }
}

/// Each call registers the schema under a subject of its own, and takes about a second.
///
/// Avro values are plain JSON, with times as integers, `{"$decimal": "1.50"}` and `{"$bytes": [1, 2]}`.
/// Protobuf values are in Protobuf's own JSON. Null gives a tombstone.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Serializer {
    pub format: &'static str,
    pub schema: String,
    /// Each name and text. The schema refers to the last, and each of them to the one before.
    pub references: Vec<(&'static str, String)>,
    /// The full name of a Protobuf message.
    pub message: &'static str,
    /// Names the schema in a header, by a GUID that is its number.
    pub in_header: bool,
}

impl Serializer {
    pub fn avro(schema: impl ToString) -> Self {
        Self { format: "avro", schema: schema.to_string(), ..Self::default() }
    }

    pub fn protobuf(schema: &str, message: &'static str) -> Self {
        Self { format: "protobuf", schema: schema.to_owned(), message, ..Self::default() }
    }

    pub fn json_schema(schema: impl ToString) -> Self {
        Self { format: "jsonSchema", schema: schema.to_string(), ..Self::default() }
    }

    pub fn referring_to(mut self, name: &'static str, schema: impl ToString) -> Self {
        self.references.push((name, schema.to_string()));
        self
    }

    /// Records without keys.
    pub fn values(&self, values: impl IntoIterator<Item = Value>) -> Vec<Record> {
        self.serialize("value", values)
    }

    /// Gives each of `records` its key.
    pub fn keys(&self, keys: impl IntoIterator<Item = Value>, mut records: Vec<Record>) -> Vec<Record> {
        let keys = self.serialize("key", keys);
        assert_eq!(keys.len(), records.len());
        for (record, key) in records.iter_mut().zip(keys) {
            record.key = key.value;
            record.headers.extend(key.headers);
        }
        records
    }

    fn serialize(&self, side: &str, values: impl IntoIterator<Item = Value>) -> Vec<Record> {
        let mut job = json!(self);
        (job["url"], job["topic"], job["side"]) = (registry_url().into(), unique("subject").into(), side.into());
        job["values"] = values.into_iter().collect();
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(job.to_string().as_bytes()).and_then(|()| input.rewind()).unwrap();
        let script = folders::workspace().join("tests/e2e/src/support/serialize.py");
        let output =
            command(packages::confluent_python().unwrap().join("python")).arg("-I").arg(script).stdin(input).read();
        let bytes = |text: String| BASE64_STANDARD.decode(text).unwrap();
        let record = |line| {
            let (value, headers): (Option<String>, BTreeMap<String, String>) = serde_json::from_str(line).unwrap();
            let headers = headers.into_iter().map(|(name, value)| (name, Some(bytes(value)))).collect();
            Record { value: value.map(bytes), headers, ..Record::default() }
        };
        output.unwrap().lines().map(record).collect()
    }
}
