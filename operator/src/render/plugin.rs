//! What a pod needs to run a Kafka Connect plugin.

use std::path::Path;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Value, json};
use weirgate_crds::spec::{ConnectPlugin, OffsetStore};

use super::mounts::Mounts;
use crate::connector::Connector;
use crate::names;

const ARTIFACTS_DIR: &str = "/etc/weirgate/artifacts";
const OFFSETS_DIR: &str = "/var/lib/weirgate";

/// Mounts what only Kubernetes can bring, and has `plugin` name the paths in its place. Returns the
/// claim for the offsets, if they need one.
pub fn provide(connector: &Connector, plugin: &mut ConnectPlugin, mounts: &mut Mounts) -> Option<Value> {
    plugin.config.insert("name".to_owned(), IntOrString::String(connector.plugin_name()));
    // Room for a download and what it unpacks to, each at its largest.
    mounts.add("scratch", "/tmp", json!({"emptyDir": {"sizeLimit": "5Gi"}}));
    for (position, artifact) in plugin.artifacts.iter_mut().enumerate() {
        if let Some(image) = artifact.image.take() {
            let folder = format!("{ARTIFACTS_DIR}/{position}");
            mounts.add(&format!("artifact-{position}"), &folder, json!({"image": {"reference": image}}));
            let within = artifact.path.take().unwrap_or_default();
            artifact.path = Some(Path::new(&folder).join(within.strip_prefix("/").unwrap_or(&within)));
        }
    }
    let OffsetStore::Volume(volume) = plugin.offset_store() else { return None };
    let stem = names::stem(connector.name());
    let name = format!("{stem}-offsets");
    mounts.add("offsets", OFFSETS_DIR, json!({"persistentVolumeClaim": {"claimName": name}}));
    plugin.offset_store = Some(OffsetStore::File(Path::new(OFFSETS_DIR).join("offsets.json")));
    let size = match volume.size {
        Some(IntOrString::Int(bytes)) => bytes.to_string(),
        Some(IntOrString::String(size)) => size,
        None => "1Gi".to_owned(),
    };
    Some(json!({
        "metadata": {
            "name": name,
            "labels": {names::MANAGED_BY: names::MANAGER, names::CONNECTOR: stem},
            "annotations": {names::CONNECTOR: connector.name()},
        },
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": volume.storage_class_name,
            "resources": {"requests": {"storage": size}},
        },
    }))
}
