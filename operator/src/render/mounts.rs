//! How credentials and files reach a pod. The kubelet fetches them; the operator never sees one
//! that is not written in the spec.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{CONFIG_MAPS_DIR, Credential, SECRETS_DIR};

#[derive(Default)]
pub struct Mounts {
    pub volumes: Vec<Value>,
    pub mounts: Vec<Value>,
    pub env: Vec<Value>,
}

/// The keys that are wanted of each object.
type Keys = BTreeMap<String, BTreeSet<String>>;

impl Mounts {
    /// Mounts the keys that `spec` names, and moves its inline credentials to the environment, so
    /// that no ConfigMap holds them.
    pub fn take_from(spec: &mut KafkaConnectorSpec) -> Self {
        let mut mounts = Self::default();
        let (mut secrets, mut config_maps) = (Keys::new(), Keys::new());
        for credential in spec.credentials_mut() {
            match credential {
                Credential::SecretKeyRef(at) => _ = secrets.entry(at.name.clone()).or_default().insert(at.key.clone()),
                Credential::ConfigMapKeyRef(at) => {
                    config_maps.entry(at.name.clone()).or_default().insert(at.key.clone());
                }
                Credential::Value(text) => {
                    let name = format!("CREDENTIAL_{}", mounts.env.len());
                    // The kubelet would expand $(NAME), and reads $$ as $.
                    mounts.env.push(json!({"name": name, "value": text.0.replace('$', "$$")}));
                    *credential = Credential::Env(name);
                }
                Credential::File(_) | Credential::Env(_) => {}
            }
        }
        mounts.add_keys(&secrets, SECRETS_DIR, "secret", "secretName");
        mounts.add_keys(&config_maps, CONFIG_MAPS_DIR, "configMap", "name");
        mounts
    }

    /// Optional, so that the runner starts and names what is missing. Whole folders, since the
    /// kubelet never refreshes a `subPath`.
    fn add_keys(&mut self, objects: &Keys, folder: &str, kind: &str, name_field: &str) {
        for (position, (name, keys)) in objects.iter().enumerate() {
            let items: Vec<_> = keys.iter().map(|key| json!({"key": key, "path": key})).collect();
            let source = json!({kind: {name_field: name, "items": items, "optional": true}});
            self.add(&format!("{}-{position}", kind.to_lowercase()), &format!("{folder}/{name}"), source);
        }
    }

    pub fn add(&mut self, name: &str, path: &str, mut source: Value) {
        source["name"] = json!(name);
        self.volumes.push(source);
        self.mounts.push(json!({"name": name, "mountPath": path}));
    }
}
