use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Action, Credential, KafkaConnectorSpec, Sink};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Custom {
    /// The name that the runner in `pod.image` registers it under.
    #[schemars(length(min = 1, max = 128))]
    pub name: String,
    /// Its settings.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    #[schemars(schema_with = "any_mapping")]
    pub config: Map<String, Value>,
    /// Its settings whose values are credentials.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secret_config: BTreeMap<String, Credential>,
}

fn any_mapping(_: &mut SchemaGenerator) -> Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

impl Custom {
    pub(super) fn credentials_mut(&mut self) -> impl Iterator<Item = &mut Credential> {
        self.secret_config.values_mut()
    }
}

impl KafkaConnectorSpec {
    /// The custom format, steps and sink.
    pub fn customs(&self) -> impl Iterator<Item = &Custom> {
        let format = self.source.kafka().and_then(|source| source.custom.as_ref());
        let steps = self
            .steps
            .iter()
            .filter_map(|step| if let Action::Custom(custom) = &step.action { Some(custom) } else { None });
        let sink = if let Sink::Custom(custom) = &self.sink { Some(custom) } else { None };
        format.into_iter().chain(steps).chain(sink)
    }
}
