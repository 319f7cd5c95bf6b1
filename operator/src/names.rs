//! The names, labels and annotations that tie children to their connector.

use std::collections::BTreeMap;

use kube::api::ObjectMeta;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// The field manager, and the value of [`MANAGED_BY`].
pub const MANAGER: &str = "weirgate-operator";
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// As a label it holds the connector's [`stem`], and as an annotation its whole name.
pub const CONNECTOR: &str = "weirgate.dev/connector";
/// The label that holds a [`Role`].
pub const ROLE: &str = "weirgate.dev/role";
/// The annotation that holds a hash of the pod template.
pub const REVISION: &str = "weirgate.dev/revision";
/// The annotation that holds the connector's generation when a workload was rendered.
pub const GENERATION: &str = "weirgate.dev/generation";
/// The annotation that names the ConfigMap that a pod mounts.
pub const CONFIG: &str = "weirgate.dev/config";
/// On a connector, a new value asks for another finite run. On a Job, it holds the run's id.
pub const RUN: &str = "weirgate.dev/run";

pub const CONTAINER: &str = "runner";
pub const PORT: u16 = 8080;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Delivers records.
    Runner,
    /// Stays in the group and measures lag.
    Idle,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Runner => "runner",
            Self::Idle => "idle",
        }
    }

    pub fn is_on(self, object: &ObjectMeta) -> bool {
        object.labels.as_ref().and_then(|labels| labels.get(ROLE)).is_some_and(|role| role == self.name())
    }
}

/// How the names of a connector's children begin: its own name, if that leaves room in a label.
pub fn stem(connector: &str) -> String {
    if connector.len() <= 52 && !connector.contains('.') {
        return connector.to_owned();
    }
    let start: String = connector.replace('.', "-").chars().take(41).collect();
    format!("{start}-{}", hash(&connector.into()))
}

pub fn deployment(connector: &str, role: Role) -> String {
    format!("{}-{}", stem(connector), role.name())
}

pub fn selector_labels(connector: &str, role: Role) -> BTreeMap<&'static str, String> {
    BTreeMap::from([(CONNECTOR, stem(connector)), (ROLE, role.name().to_owned())])
}

pub fn scale_selector(connector: &str) -> String {
    format!("{CONNECTOR}={},{ROLE}={}", stem(connector), Role::Runner.name())
}

pub fn hash(value: &Value) -> String {
    hex::encode(&Sha256::digest(value.to_string())[..5])
}

pub fn annotation<'a>(object: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    object.annotations.as_ref()?.get(key).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_and_dotted_names_get_distinct_stems_that_leave_room_for_a_hash() {
        let long = "a".repeat(252);
        let stems = [&format!("{long}b"), &format!("{long}c"), "a.b", "a-b"].map(stem);
        assert_eq!(stems.iter().collect::<std::collections::HashSet<_>>().len(), 4);
        assert!(stems.iter().all(|stem| format!("{stem}-{}", hash(&Value::Null)).len() <= 63 && !stem.contains('.')));
    }
}
