use std::collections::BTreeMap;
use std::path::PathBuf;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Credential, TopicName, property_text};
use crate::syntax::{Interval, Parsed, Urls};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConnectPlugin {
    /// The full name of the plugin's `SourceConnector` class.
    #[schemars(length(min = 1, max = 1024))]
    pub class: String,
    /// Where the plugin's classes are, and those of any driver, transform or converter that it needs.
    #[schemars(length(min = 1, max = 32))]
    pub artifacts: Vec<Artifact>,
    /// The most tasks to run, over all pods. The plugin may ask for fewer.
    #[serde(default = "one_task")]
    #[schemars(range(min = 1, max = 1000))]
    pub tasks_max: i32,
    /// The plugin's settings, with its `transforms`, `predicates` and converters. `name` keys the
    /// offsets: `<namespace>.<name>` unless set, and `<name>` outside Kubernetes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, IntOrString>,
    /// The settings whose values are credentials. The plugin restarts when one changes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secret_config: BTreeMap<String, Credential>,
    /// Where the plugin's offsets are kept. Exactly one member; `volume` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset_store: Option<OffsetStore>,
    /// How long one call into the plugin may take before the plugin counts as hung, and is
    /// restarted. `5m` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_timeout: Option<Parsed<Interval>>,
}

fn one_task() -> i32 {
    1
}

impl ConnectPlugin {
    pub const CONVERTERS: [&str; 3] = ["key.converter", "value.converter", "header.converter"];

    pub fn offset_store(&self) -> OffsetStore {
        self.offset_store.clone().unwrap_or(OffsetStore::Volume(OffsetVolume::default()))
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.config.get(key).map(property_text)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.config.keys().chain(self.secret_config.keys()).map(String::as_str)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Artifact {
    /// A JAR, a ZIP, a tarball or a folder. In a pod it lies on one of `pod.volumes` or in the
    /// pod's image. With `image`, it is a place in that image.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub path: Option<PathBuf>,
    /// In place of `path`: a JAR, a ZIP or a tarball to download.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<Parsed<Urls>>,
    /// The SHA-256 of what `url` serves, as 64 hexadecimal digits in lower case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), pattern(r"^[0-9a-f]{64}$"))]
    pub sha256: Option<String>,
    /// An image that holds the plugin, from those that the operator allows. It is mounted as an
    /// image volume, which the cluster must support.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub image: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OffsetStore {
    /// A JSON file. In a pod it lies on a writable claim among `pod.volumes`.
    File(PathBuf),
    /// A compacted topic in Kafka Connect's format, such as a Connect cluster's own. It is made if it
    /// is missing.
    Topic(TopicName),
    /// A file on the claim `<name>-offsets`, which the operator makes and never deletes.
    Volume(OffsetVolume),
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OffsetVolume {
    /// The storage class of a new claim. The cluster's default unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub storage_class_name: Option<String>,
    /// The size of a new claim. `1Gi` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<IntOrString>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SourceOffset {
    /// The source partition, as `status.plugin.offsets` shows it.
    #[schemars(schema_with = "any_fields")]
    pub partition: BTreeMap<String, Value>,
    /// Its new offset. Without one, the partition's offset is erased.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_fields")]
    pub offset: Option<BTreeMap<String, Value>>,
}

fn any_fields(_: &mut SchemaGenerator) -> Schema {
    schemars::json_schema!({"type": "object", "additionalProperties": {"x-kubernetes-preserve-unknown-fields": true}})
}
