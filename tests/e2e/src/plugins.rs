//! Kafka Connect source plugins, under `weirgate run`.

mod acknowledgements;
mod faults;
mod loading;
mod offsets;
mod records;
mod tasks;

use serde_json::json;

use crate::support::*;

/// Runs a plugin until it has given this many records.
#[track_caller]
fn take(connector: &Connector, records: usize) -> Exit {
    connector.with(json!({"until": {"maxRecords": records}})).start_plugin().wait().expect_code(0)
}

/// What the tests' plugin gives for these numbers of each shard, sorted.
fn documents_of(shards: std::ops::Range<usize>, numbers: std::ops::Range<u64>) -> Vec<String> {
    sorted(shards.flat_map(|shard| numbers.clone().map(move |number| format!(r#"{{"id":"{shard}-{number}"}}"#))))
}
