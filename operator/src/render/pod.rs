//! The pod template: one runner, within the `restricted` Pod Security level.

use std::net::SocketAddr;

use serde_json::{Value, json};
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{Pod, Volume};

use super::mounts::Mounts;
use super::writes_to_a_claim;
use crate::connector::Connector;
use crate::names::{self, Role};
use crate::settings::Settings;

const CONFIG_DIR: &str = "/etc/weirgate/config";
pub const CONFIG_FILE: &str = "connector.json";
/// The group of the image's user.
const GROUP: u32 = 65532;

pub struct Template<'a> {
    pub connector: &'a Connector,
    pub spec: &'a KafkaConnectorSpec,
    pub pod: &'a Pod,
    pub role: Role,
    pub run_id: Option<&'a str>,
    pub config: &'a str,
    pub settings: &'a Settings,
}

impl Template<'_> {
    pub fn render(&self, mut mounts: Mounts) -> Value {
        mounts.add("config", CONFIG_DIR, json!({"configMap": {"name": self.config}}));
        for volume in &self.pod.volumes {
            let source = json!(Volume { mount_path: None, ..volume.clone() });
            mounts.add(&format!("volume-{}", volume.name), &volume.folder(), source);
        }
        let mut spec = json!(self.pod.verbatim);
        // The API server copies each of these to the other, so one alone could never be removed.
        if let Some(account) = &self.pod.verbatim.service_account_name {
            spec["serviceAccount"] = json!(account);
        }
        spec["containers"] = json!([self.container(&mounts)]);
        spec["volumes"] = json!(mounts.volumes);
        spec["restartPolicy"] = json!(if self.run_id.is_some() { "Never" } else { "Always" });
        spec["terminationGracePeriodSeconds"] = json!(30);
        spec["automountServiceAccountToken"] = json!(false);
        // A Service named `weirgate` would otherwise set variables that the runner reads as flags.
        spec["enableServiceLinks"] = json!(false);
        spec["securityContext"] = json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
        if writes_to_a_claim(self.spec) {
            spec["securityContext"]["fsGroup"] = json!(GROUP);
        }
        json!({"metadata": self.metadata(), "spec": spec})
    }

    fn metadata(&self) -> Value {
        let mut metadata = json!({"labels": self.pod.labels, "annotations": self.pod.annotations});
        for (key, value) in names::selector_labels(self.connector.name(), self.role) {
            metadata["labels"][key] = json!(value);
        }
        metadata["labels"][names::MANAGED_BY] = json!(names::MANAGER);
        metadata["annotations"][names::CONNECTOR] = json!(self.connector.name());
        metadata["annotations"][names::CONFIG] = json!(self.config);
        metadata
    }

    fn container(&self, mounts: &Mounts) -> Value {
        let mut args = vec![
            "run".to_owned(),
            format!("{CONFIG_DIR}/{CONFIG_FILE}"),
            format!("--listen={}", SocketAddr::new(self.settings.listen.ip(), names::PORT)),
            "--outcome-file=/dev/termination-log".to_owned(),
        ];
        args.extend(self.run_id.map(|id| format!("--run-id={id}")));
        let mut env = vec![json!({
            "name": "WEIRGATE_MEMORY_LIMIT",
            "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1"}},
        })];
        env.extend_from_slice(&mounts.env);
        let probe = |path: &str, seconds: u32| {
            json!({
                "httpGet": {"path": path, "port": "http"},
                "periodSeconds": seconds,
                "timeoutSeconds": 5,
                "failureThreshold": 6,
            })
        };
        let (image, _) = self.settings.runner_for(&self.spec.source);
        json!({
            "name": names::CONTAINER,
            "image": self.pod.image.as_ref().unwrap_or(image),
            "imagePullPolicy": self.settings.runner_pull_policy,
            "command": ["/usr/local/bin/weirgate"],
            "args": args,
            "env": env,
            "ports": [{"name": "http", "containerPort": names::PORT, "protocol": "TCP"}],
            "resources": self.pod.resources,
            "readinessProbe": probe("/readyz", 2),
            "livenessProbe": probe("/healthz", 10),
            "volumeMounts": mounts.mounts,
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": {"drop": ["ALL"]},
            },
        })
    }
}
