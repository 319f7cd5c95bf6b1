//! Inputs for the unit tests.

use clap::Parser;
use serde_json::{Value, json};

use crate::connector::Connector;
use crate::settings::Settings;

pub fn settings(flags: &[&str]) -> Settings {
    Settings::parse_from(["operator", "--runner-image=weirgate:1", "--identity=test"].iter().chain(flags))
}

/// The smallest connector, with these fields of its spec replaced.
pub fn connector(changes: Value) -> Connector {
    let mut spec = json!({
        "kafka": {"bootstrapServers": "kafka:9092"},
        "source": {"kafka": {"topics": ["logs"]}},
        "sink": {"elasticsearch": {"url": "http://search:9200", "index": "logs"}},
    });
    spec.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let metadata = json!({"name": "logs", "namespace": "team-a", "uid": "1", "generation": 1});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

/// A connector with a plugin, with these fields of `connectPlugin` replaced.
pub fn plugin(changes: Value) -> Connector {
    let mut plugin = json!({"class": "example.Source", "artifacts": [{"path": "/mnt/plugin"}]});
    plugin.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    connector(json!({"source": {"connectPlugin": plugin}, "id": {"from": "key"}}))
}
