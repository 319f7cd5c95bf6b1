use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use xtask::folders;
use xtask::process::{Run, words};

use super::*;

/// The shared release leaves connectors with this label alone.
const OWN_OPERATOR: &str = "tests.weirgate.dev/own-operator";

pub fn chart() -> PathBuf {
    folders::workspace().join("charts/weirgate")
}

/// The objects that the chart gives with these values, as the shared release.
pub fn render_chart(values: Value) -> Result<Vec<Value>, String> {
    let helm = words("helm template weirgate --namespace weirgate-system --values -");
    attempt(fed(helm, &values).arg(chart())).map(|yaml| serde_saphyr::from_multiple(&yaml).unwrap())
}

/// A connector that the shared release does not touch.
pub fn for_own_operator(connector: &Connector) -> Value {
    let mut manifest = connector.manifest();
    manifest["metadata"]["labels"] = json!({OWN_OPERATOR: "true"});
    manifest
}

/// A further release of the chart, for a test that disturbs its operator.
pub struct Release<'a> {
    home: &'a Namespace,
    values: Value,
}

impl<'a> Release<'a> {
    pub fn install(home: &'a Namespace, watched: &[&Namespace], values: Value) -> Self {
        let image = stack_variable("WEIRGATE_IMAGE");
        let (repository, tag) = image.rsplit_once(':').unwrap();
        let namespaces: Vec<_> = watched.iter().map(|namespace| &namespace.name).collect();
        let base = json!({
            "image": {"repository": repository, "tag": tag},
            "crds": {"install": false},
            "watch": {"namespaces": namespaces, "selector": OWN_OPERATOR},
            "statusInterval": "1s",
        });
        let mut release = Self { home, values: base };
        release.upgrade(values);
        release
    }

    fn helm(&self, arguments: &str) -> Command {
        words(&format!("helm --namespace {} {arguments}", self.home.name))
    }

    pub fn upgrade(&mut self, values: Value) {
        merge(&mut self.values, values);
        run(fed(self.helm("upgrade --install --wait --values - own"), &self.values).arg(chart()));
    }

    pub fn pods(&self) -> Vec<Value> {
        self.home.list("pods", "app.kubernetes.io/name=weirgate-operator")
    }

    pub fn metrics(&self, pod: &Value) -> String {
        read_text(&self.home.path("pods", &format!("/{}:8080/proxy/metrics", name_of(pod))))
    }

    /// Waits until exactly one pod says that it leads.
    #[track_caller]
    pub fn leader(&self) -> Value {
        let leads = |pod: &Value| self.metrics(pod).contains("\nweirgate_operator_leader 1");
        eventually("one leader", || {
            accept(self.pods().into_iter().filter(leads).collect::<Vec<_>>(), |it| it.len() == 1)
        })
        .remove(0)
    }
}

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.helm("uninstall own").succeeds();
    }
}
