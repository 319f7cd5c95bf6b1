//! The children of a connector, as a pure function of its spec and the operator's settings.

mod mounts;
mod plugin;
mod pod;
mod resources;

use kube::Resource;
use serde_json::{Value, json};
use weirgate_crds::spec::{OffsetStore, State};
use weirgate_crds::{KafkaConnector, KafkaConnectorSpec};

use crate::connector::Connector;
use crate::names::{self, Role};
use crate::settings::Settings;
use mounts::Mounts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    ConfigMap,
    Deployment,
    Job,
}

#[derive(Debug)]
pub struct Child {
    pub kind: Kind,
    pub name: String,
    pub manifest: Value,
}

#[derive(Debug)]
pub struct Rendered {
    pub config: Child,
    /// For a plugin's offsets. It is no child: it outlives the connector.
    pub claim: Option<Value>,
    /// A Deployment, or the Job of a finite run.
    pub workload: Child,
    /// The hash of the pod template.
    pub revision: String,
}

pub fn render(connector: &Connector, spec: &KafkaConnectorSpec, role: Role, settings: &Settings) -> Rendered {
    let mut runner_spec = runner_spec(connector, spec, role);
    let mut mounts = Mounts::take_from(&mut runner_spec);
    let claim = runner_spec.source.plugin_mut().and_then(|it| plugin::provide(connector, it, &mut mounts));
    let config = config(connector, runner_spec);
    let run_id = connector.run_id().filter(|_| role == Role::Runner);
    let mut pod = spec.pod.clone().unwrap_or_default();
    let defaults = resources::defaults_for(spec, settings.runner_for(&spec.source).1);
    pod.resources = Some(resources::with_defaults(pod.resources.as_ref(), &defaults));

    let mut template =
        pod::Template { connector, spec, pod: &pod, role, run_id: run_id.as_deref(), config: &config.name, settings }
            .render(mounts);
    let replicas = if role == Role::Idle { 1 } else { spec.replicas };
    // A Job's size cannot change, so another size is another Job.
    let revision = names::hash(&json!([template, run_id.as_ref().map(|_| replicas)]));
    template["metadata"]["annotations"][names::REVISION] = json!(revision);

    let mut workload = match &run_id {
        Some(run_id) => job(connector, run_id, &revision, replicas, template),
        None => deployment(connector, role, replicas, strategy(spec), template),
    };
    let metadata = &mut workload.manifest["metadata"];
    metadata["labels"][names::ROLE] = json!(role.name());
    metadata["annotations"][names::REVISION] = json!(revision);
    metadata["annotations"][names::GENERATION] = json!(connector.generation().to_string());
    Rendered { config, claim, workload, revision }
}

/// Leaves out what only the operator acts on, so that scaling restarts no pod.
fn runner_spec(connector: &Connector, spec: &KafkaConnectorSpec, role: Role) -> KafkaConnectorSpec {
    let mut spec = KafkaConnectorSpec { replicas: 1, pod: None, ..spec.clone() };
    if let Some(source) = spec.source.kafka_mut() {
        source.group_id = Some(connector.group_id());
    }
    if role == Role::Idle {
        spec.state = State::Paused;
        spec.until = None;
    }
    spec
}

fn config(connector: &Connector, spec: KafkaConnectorSpec) -> Child {
    let mut file = KafkaConnector::new(connector.name(), spec);
    file.metadata.namespace = connector.metadata.namespace.clone();
    let file = json!(file);
    let name = format!("{}-{}", names::stem(connector.name()), names::hash(&file));
    let mut config = child(connector, Kind::ConfigMap, "v1", name);
    config.manifest["immutable"] = json!(true);
    config.manifest["data"] = json!({pod::CONFIG_FILE: format!("{file:#}\n")});
    config
}

pub fn writes_to_a_claim(spec: &KafkaConnectorSpec) -> bool {
    let volumes = spec.pod.iter().flat_map(|pod| &pod.volumes);
    volumes.flat_map(|volume| &volume.persistent_volume_claim).any(|claim| !claim.read_only)
        || spec.source.plugin().is_some_and(|plugin| matches!(plugin.offset_store(), OffsetStore::Volume(_)))
}

/// Old pods work on until new ones have passed their preflight. A claim that one node at a time
/// may write would keep the new ones from ever starting, so there the old ones end first.
fn strategy(spec: &KafkaConnectorSpec) -> Value {
    if writes_to_a_claim(spec) {
        json!({"type": "Recreate"})
    } else {
        json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}})
    }
}

fn deployment(connector: &Connector, role: Role, replicas: i32, strategy: Value, template: Value) -> Child {
    let mut deployment = child(connector, Kind::Deployment, "apps/v1", names::deployment(connector.name(), role));
    deployment.manifest["spec"] = json!({
        "replicas": replicas,
        "selector": {"matchLabels": names::selector_labels(connector.name(), role)},
        "strategy": strategy,
        "paused": false,
        // Old configs are removed, so an old ReplicaSet could not be rolled back to.
        "revisionHistoryLimit": 0,
        "template": template,
    });
    deployment
}

fn job(connector: &Connector, run_id: &str, revision: &str, replicas: i32, template: Value) -> Child {
    let mut job = child(connector, Kind::Job, "batch/v1", format!("{}-{revision}", names::stem(connector.name())));
    job.manifest["metadata"]["annotations"][names::RUN] = json!(run_id);
    job.manifest["spec"] = json!({
        "parallelism": replicas,
        "completions": replicas,
        "backoffLimit": replicas + 1,
        "podFailurePolicy": {
            "rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}],
        },
        "template": template,
    });
    job
}

/// The connector's own labels are not copied: a GitOps tool would take the child for its own.
fn child(connector: &Connector, kind: Kind, api_version: &str, name: String) -> Child {
    let manifest = json!({
        "apiVersion": api_version,
        "kind": format!("{kind:?}"),
        "metadata": {
            "name": name,
            "namespace": connector.namespace(),
            "labels": {names::MANAGED_BY: names::MANAGER, names::CONNECTOR: names::stem(connector.name())},
            "annotations": {names::CONNECTOR: connector.name()},
            "ownerReferences": [connector.controller_owner_ref(&())],
        },
    });
    Child { kind, name, manifest }
}

#[cfg(test)]
mod tests;
