//! A `KafkaConnector` as the API server holds it.

use std::collections::BTreeSet;

use kube::api::ObjectMeta;
use kube::runtime::reflector::ObjectRef;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use weirgate_crds::KafkaConnector;
use weirgate_crds::spec::State;
use weirgate_crds::status::KafkaConnectorStatus;

use crate::names::{self, Role};

pub type Key = ObjectRef<Connector>;

/// The spec stays JSON here, so that one that does not parse neither breaks the watch nor keeps
/// its connector from being paused or stopped.
#[derive(Clone, Debug, Deserialize, kube::Resource)]
#[resource(inherit = KafkaConnector)]
pub struct Connector {
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub spec: Value,
    #[serde(default, deserialize_with = "or_default")]
    pub status: KafkaConnectorStatus,
}

fn or_default<'de, D: Deserializer<'de>>(deserializer: D) -> Result<KafkaConnectorStatus, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

impl Connector {
    pub fn key(&self) -> Key {
        Key::new(self.name()).within(self.namespace())
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    pub fn generation(&self) -> i64 {
        self.metadata.generation.unwrap_or_default()
    }

    pub fn state(&self) -> State {
        State::deserialize(&self.spec["state"]).unwrap_or_default()
    }

    pub fn replicas(&self) -> i32 {
        i32::deserialize(&self.spec["replicas"]).unwrap_or(1)
    }

    /// What its pods are for. A stopped connector has none.
    pub fn role(&self) -> Option<Role> {
        match self.state() {
            State::Stopped => None,
            State::Running if self.replicas() > 0 => Some(Role::Runner),
            State::Running | State::Paused => Some(Role::Idle),
        }
    }

    /// Its `source.connectPlugin`, if that is its source.
    pub fn plugin(&self) -> Option<&Value> {
        self.spec["source"].get("connectPlugin")
    }

    /// What a plugin's offsets are kept under.
    pub fn plugin_name(&self) -> String {
        match self.plugin().map(|plugin| &plugin["config"]["name"]) {
            Some(Value::String(name)) => name.clone(),
            Some(Value::Number(name)) => name.to_string(),
            _ => format!("{}.{}", self.namespace(), self.name()),
        }
    }

    pub fn group_id(&self) -> String {
        if self.plugin().is_some_and(|plugin| plugin["offsetStore"]["topic"].is_string()) {
            return format!("{}.tasks", self.plugin_name());
        }
        let named = self.spec["source"]["kafka"]["groupId"].as_str();
        named.map_or_else(|| format!("{}.{}", self.namespace(), self.name()), str::to_owned)
    }

    /// Names a finite run. It covers only what says which records to move, so that a fixed
    /// password continues a run, and a field that a later release adds does not repeat one.
    pub fn run_id(&self) -> Option<String> {
        let source = &self.spec["source"]["kafka"];
        let until = self.spec.get("until")?;
        let topics: BTreeSet<_> = source["topics"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        Some(names::hash(&json!([
            [&until["caughtUp"], &until["maxRecords"], &until["idle"], &until["timestamp"], &until["revision"]],
            [topics, source["topicPattern"], self.group_id()],
            self.replay_revision(),
        ])))
    }

    /// The highest that a run has been asked for, since removing or lowering it asks for nothing.
    pub fn replay_revision(&self) -> Option<i64> {
        self.spec["replay"]["revision"].as_i64().max(self.status.run.as_ref().and_then(|run| run.replay_revision))
    }

    pub fn owns(&self, child: &ObjectMeta) -> bool {
        child.owner_references.iter().flatten().any(|owner| Some(&owner.uid) == self.metadata.uid.as_ref())
    }
}
