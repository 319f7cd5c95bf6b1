//! Turns a spec that the API server accepted into one that may run.
//!
//! A credential from `file` or `env` needs no check: the pod holds nothing that its author did not
//! put there.

use std::path::{Component, Path};
use std::sync::LazyLock;

use serde_json::json;
use weirgate_crds::spec::{ConnectPlugin, OffsetStore, Pod, Sink, Volume};
use weirgate_crds::{KafkaConnectorSpec, manifest};

use crate::cause::Cause;
use crate::connector::Connector;
use crate::names;
use crate::settings::Settings;

/// The starts of keys that are the operator's own, or that would give a pod a cloud role, another
/// network or less confinement.
const RESERVED_KEYS: [&str; 8] = [
    "weirgate.dev/",
    names::MANAGED_BY,
    "iam.amazonaws.com/",
    "aadpodidbinding",
    "container.apparmor.security.beta.kubernetes.io/",
    "k8s.v1.cni.cncf.io/",
    "v1.multus-cni.io/",
    "cni.projectcalico.org/",
];

static READER: LazyLock<manifest::Reader> = LazyLock::new(manifest::Reader::default);

pub fn validate(connector: &Connector, settings: &Settings) -> Result<KafkaConnectorSpec, Cause> {
    let spec = parse(connector)?;
    let pod = spec.pod.clone().unwrap_or_default();
    check_volumes(&pod, settings)?;
    check_file_sink(&spec.sink, &pod)?;
    check_base_path(&spec, &pod)?;
    spec.source.plugin().into_iter().try_for_each(|plugin| check_plugin(plugin, &pod, settings))?;
    check_identity(&pod, connector.namespace(), settings)?;
    check_metadata(&pod)?;
    Ok(spec)
}

fn invalid(message: String) -> Cause {
    Cause::new("InvalidSpec", message)
}

fn not_allowed(message: String) -> Cause {
    Cause::new("NotAllowed", message)
}

/// Reads the spec as `weirgate check` would, so that both refuse the same things in the same words.
fn parse(connector: &Connector) -> Result<KafkaConnectorSpec, Cause> {
    let resource = json!({
        "apiVersion": "weirgate.dev/v1alpha1",
        "kind": "KafkaConnector",
        "metadata": {"name": connector.name()},
        "spec": connector.spec,
    });
    let problems = match READER.parse(&resource.to_string()).map(|mut connectors| connectors.pop()) {
        Ok(Some(parsed)) => return Ok(parsed.spec),
        Ok(None) => vec!["the resource has no spec".to_owned()],
        Err(problems) => problems.iter().map(ToString::to_string).collect(),
    };
    Err(invalid(problems.join("; ")))
}

fn kinds(volume: &Volume) -> Vec<&'static str> {
    let kinds = [
        volume.config_map.is_some().then_some("configMap"),
        volume.empty_dir.is_some().then_some("emptyDir"),
        volume.persistent_volume_claim.is_some().then_some("persistentVolumeClaim"),
    ];
    kinds.into_iter().flatten().collect()
}

fn check_volumes(pod: &Pod, settings: &Settings) -> Result<(), Cause> {
    for (position, volume) in pod.volumes.iter().enumerate() {
        let place = format!("spec.pod.volumes.{position}");
        let [kind] = kinds(volume)[..] else {
            return Err(invalid(format!("{place}: set exactly one of configMap, emptyDir and persistentVolumeClaim")));
        };
        if pod.volumes[..position].iter().any(|earlier| earlier.name == volume.name) {
            return Err(invalid(format!("{place}: another volume is named `{}`; rename one", volume.name)));
        }
        let overlaps = |other: &&Volume| lies_on(other.folder(), volume) || lies_on(volume.folder(), other);
        if let Some(Volume { name, .. }) = pod.volumes[..position].iter().find(overlaps) {
            return Err(invalid(format!("{place}: its folder overlaps that of `{name}`; change a mountPath")));
        }
        if !settings.allowed_volumes.iter().any(|allowed| allowed == kind) {
            return Err(not_allowed(format!("{place}: {kind} is not in the chart's allowed.volumes")));
        }
    }
    Ok(())
}

/// Elsewhere the file could not be written, or would fill the node's disk, or would end with the
/// pod although its records were committed.
fn check_file_sink(sink: &Sink, pod: &Pod) -> Result<(), Cause> {
    let Sink::File(sink) = sink else { return Ok(()) };
    if sink.path == Path::new("-") || is_on_a_claim(&sink.path, pod) {
        return Ok(());
    }
    Err(invalid(
        "spec.sink.file.path: in a pod, write to - (the pod's log), or add a writable persistentVolumeClaim to pod.volumes and write under /mnt/<its name>/ or its mountPath".to_owned()
    ))
}

/// Elsewhere a record could name the pod's credentials. An image of one's own may hold files too.
fn check_base_path(spec: &KafkaConnectorSpec, pod: &Pod) -> Result<(), Cause> {
    let Some(base) = spec.fetch().and_then(|fetch| fetch.base_path.as_ref()) else { return Ok(()) };
    if pod.image.is_some() || pod.volumes.iter().any(|volume| lies_on(base, volume)) {
        return Ok(());
    }
    Err(invalid(
        "spec.steps: in a pod, add the files' volume to pod.volumes, and set its mountPath to fetch.basePath, or that to /mnt/<its name>".to_owned()
    ))
}

fn lies_on(path: impl AsRef<Path>, volume: &Volume) -> bool {
    let path = path.as_ref();
    path.starts_with(volume.folder()) && !path.components().any(|part| part == Component::ParentDir)
}

fn is_on_a_claim(path: &Path, pod: &Pod) -> bool {
    let is_writable = |volume: &&Volume| volume.persistent_volume_claim.as_ref().is_some_and(|claim| !claim.read_only);
    pod.volumes.iter().filter(is_writable).any(|volume| lies_on(path, volume))
}

fn check_plugin(plugin: &ConnectPlugin, pod: &Pod, settings: &Settings) -> Result<(), Cause> {
    const PLACE: &str = "spec.source.connectPlugin";
    if settings.plugin_image.is_none() {
        return Err(not_allowed(format!("{PLACE}: plugins are switched off; set the chart's plugins.enabled")));
    }
    let mut images = plugin.artifacts.iter().filter_map(|artifact| artifact.image.as_ref());
    if let Some(image) = images.find(|image| !settings.allowed_images.iter().any(|pattern| matches(pattern, image))) {
        return Err(not_allowed(format!("{PLACE}.artifacts: `{image}` is not in the chart's allowed.images")));
    }
    match plugin.offset_store() {
        OffsetStore::File(path) if !is_on_a_claim(&path, pod) => Err(invalid(format!(
            "{PLACE}.offsetStore.file: the offsets would end with the pod; use volume or topic, or a writable claim among pod.volumes"
        ))),
        OffsetStore::Volume(_) if !settings.allowed_volumes.iter().any(|kind| kind == "persistentVolumeClaim") => {
            Err(not_allowed(format!(
                "{PLACE}.offsetStore: persistentVolumeClaim is not in the chart's allowed.volumes; use topic"
            )))
        }
        _ => Ok(()),
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == text, |start| text.starts_with(start))
}

fn check_identity(pod: &Pod, namespace: &str, settings: &Settings) -> Result<(), Cause> {
    if let Some(image) = &pod.image
        && *image != settings.runner_image
        && !settings.allowed_images.iter().any(|pattern| matches(pattern, image))
    {
        return Err(not_allowed(format!("spec.pod.image: `{image}` is not in the chart's allowed.images")));
    }
    if pod.verbatim.priority_class_name.as_ref().is_some_and(|class| class.starts_with("system-")) {
        return Err(not_allowed(
            "spec.pod.priorityClassName: the system- classes are Kubernetes' own; name another".into(),
        ));
    }
    let mut accounts = settings.allowed_service_accounts.iter().filter_map(|pattern| pattern.split_once('/'));
    if let Some(account) = &pod.verbatim.service_account_name
        && !accounts.any(|(namespaces, names)| matches(namespaces, namespace) && matches(names, account))
    {
        return Err(not_allowed(format!(
            "spec.pod.serviceAccountName: `{namespace}/{account}` is not in the chart's allowed.serviceAccounts"
        )));
    }
    Ok(())
}

fn check_metadata(pod: &Pod) -> Result<(), Cause> {
    for (field, entries) in [("labels", &pod.labels), ("annotations", &pod.annotations)] {
        if let Some(key) = entries.keys().find(|key| RESERVED_KEYS.iter().any(|start| key.starts_with(start))) {
            return Err(not_allowed(format!("spec.pod.{field}: a connector may not set `{key}`; remove it")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::fixtures::{connector, settings};

    fn refusal(changes: Value) -> Option<String> {
        let flags = [
            "--allow-image=registry/runner:*",
            "--allow-service-account=team-*/msk",
            "--allow-volume=emptyDir",
            "--allow-volume=persistentVolumeClaim",
        ];
        validate(&connector(changes), &settings(&flags))
            .err()
            .map(|cause| format!("{}: {}", cause.reason, cause.message))
    }

    #[test]
    fn a_pod_gets_only_what_the_administrator_allows() {
        let allowed = json!({"image": "registry/runner:2", "serviceAccountName": "msk", "volumes": [{"name": "a", "emptyDir": {}}]});
        assert_eq!(refusal(json!({"pod": allowed})), None);
        for (pod, start) in [
            (json!({"image": "registry/other:2"}), "NotAllowed: spec.pod.image"),
            (json!({"serviceAccountName": "msk-admin"}), "NotAllowed: spec.pod.serviceAccountName"),
            (json!({"volumes": [{"name": "a", "configMap": {"name": "b"}}]}), "NotAllowed: spec.pod.volumes.0"),
            (json!({"priorityClassName": "system-node-critical"}), "NotAllowed: spec.pod.priorityClassName"),
            (json!({"volumes": [{"name": "a"}]}), "InvalidSpec: spec.pod.volumes.0"),
            (json!({"labels": {"weirgate.dev/connector": "other"}}), "NotAllowed: spec.pod.labels"),
            (json!({"annotations": {"iam.amazonaws.com/role": "admin"}}), "NotAllowed: spec.pod.annotations"),
        ] {
            let refusal = refusal(json!({"pod": pod})).unwrap();
            assert!(refusal.starts_with(start), "{refusal}");
        }
    }

    #[test]
    fn a_plugin_runs_only_where_it_is_switched_on_and_its_offsets_outlive_the_pod() {
        let refusal = |changes: Value, flags: &[&str]| {
            validate(&crate::fixtures::plugin(changes), &settings(flags)).err().map(|cause| cause.message)
        };
        let on = ["--plugin-image=java", "--allow-volume=persistentVolumeClaim"];
        assert_eq!(refusal(json!({}), &on), None);
        for (changes, flags, advice) in [
            (json!({}), &on[1..], "plugins.enabled"),
            (json!({}), &on[..1], "allowed.volumes"),
            (json!({"offsetStore": {"file": "/tmp/offsets.json"}}), &on[..], "would end with the pod"),
            (json!({"artifacts": [{"image": "other"}]}), &on[..], "allowed.images"),
        ] {
            assert!(refusal(changes, flags).unwrap().contains(advice), "{advice}");
        }
    }

    #[test]
    fn files_are_fetched_only_from_a_volume() {
        let pod = json!({"volumes": [{"name": "in", "persistentVolumeClaim": {"claimName": "a"}}]});
        let is_allowed =
            |base| refusal(json!({"steps": [{"fetch": {"basePath": base}}, {"parse": {}}], "pod": pod})).is_none();
        assert!(["/mnt/in", "/mnt/in/a"].into_iter().all(is_allowed));
        assert!(!["/", "/mnt/inner", "/mnt/in/../../etc"].into_iter().any(is_allowed));
    }

    #[test]
    fn a_volume_is_mounted_only_where_it_hides_nothing() {
        let refusal = |path: &str| {
            let volumes = json!([{"name": "a", "emptyDir": {}}, {"name": "b", "emptyDir": {}, "mountPath": path}]);
            refusal(json!({"steps": [{"fetch": {"basePath": path}}, {"parse": {}}], "pod": {"volumes": volumes}}))
        };
        for path in ["/data", "/data/input", "/mnt/ab", "/srv/v1.2"] {
            assert_eq!(refusal(path), None);
        }
        for path in ["/", "/usr/local/bin", "/etc/weirgate", "/data/../etc", "data", "/mnt", "/mnt/a", "/mnt/a/b"] {
            assert!(refusal(path).unwrap().contains("mountPath"), "{path}");
        }
    }

    #[test]
    fn a_file_sink_writes_only_to_the_log_or_a_claim() {
        let pod = json!({"volumes": [{"name": "out", "persistentVolumeClaim": {"claimName": "a"}}, {"name": "outer", "emptyDir": {}}]});
        let is_allowed = |path| refusal(json!({"sink": {"file": {"path": path}}, "pod": pod})).is_none();
        assert!(["-", "/mnt/out/a.jsonl"].into_iter().all(is_allowed));
        assert!(!["a.jsonl", "/tmp/a", "/mnt/outer/a", "/mnt/out/../../tmp/a"].into_iter().any(is_allowed));
    }
}
