use std::io::{Seek, Write};
use std::process::Command;
use std::sync::LazyLock;

use base64::prelude::*;
use reqwest::blocking::Client;
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};
use xtask::process::{Run, container_process, words};

use super::{Applied, Connector, HTTP, eventually, items, text, unique};

/// Reads straight from the API server, since polling with `kubectl` would take a core.
pub fn read_text(path: &str) -> String {
    static API: LazyLock<(Client, String)> = LazyLock::new(|| {
        LazyLock::force(&HTTP);
        let config: Value = serde_json::from_str(&run(&mut words("kubectl config view --raw -o json"))).unwrap();
        let (cluster, user) = (&config["clusters"][0]["cluster"], &config["users"][0]["user"]);
        let pem = |value: &Value| BASE64_STANDARD.decode(text(value)).unwrap();
        let identity = [pem(&user["client-certificate-data"]), pem(&user["client-key-data"])].concat();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([reqwest::Certificate::from_pem(&pem(&cluster["certificate-authority-data"])).unwrap()])
            .identity(reqwest::Identity::from_pem(&identity).unwrap());
        (client.build().unwrap(), text(&cluster["server"]).to_owned())
    });
    API.0.get(format!("{}{path}", API.1)).send().unwrap().text().unwrap()
}

/// An object or a list. Null when there is no such thing.
pub fn read(path: &str) -> Value {
    serde_json::from_str(&read_text(path)).ok().filter(|found: &Value| found["kind"] != "Status").unwrap_or_default()
}

#[track_caller]
pub fn run(command: &mut Command) -> String {
    attempt(command).unwrap_or_else(|error| panic!("{error}"))
}

/// The output, or all that a failed command said.
pub fn attempt(command: &mut Command) -> Result<String, String> {
    command.read().map_err(|error| format!("{error:#}"))
}

pub fn fed(mut command: Command, input: &Value) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.to_string().as_bytes()).unwrap();
    file.rewind().unwrap();
    command.stdin(file);
    command
}

pub fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

/// Signals the process of a pod's container, which Kubernetes offers no way to do.
pub fn signal_container(pod: &Value, signal: Signal) {
    let path = format!("/api/v1/namespaces/{}/pods/{}", text(&pod["metadata"]["namespace"]), name_of(pod));
    // After a restart, the status names the old container for a moment.
    let find = || container_process(text(&read(&path)["status"]["containerStatuses"][0]["containerID"]));
    kill_process(eventually("the container's process", find), signal).unwrap();
}

pub struct Namespace {
    pub name: String,
}

impl Namespace {
    pub fn new() -> Self {
        let namespace = Self { name: unique("test") };
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        namespace.create(
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace.name, "labels": labels}}),
        );
        namespace
    }

    /// `kubectl` with arguments that hold no spaces.
    pub fn command(&self, arguments: &str) -> Command {
        words(&format!("kubectl --namespace {} {arguments}", self.name))
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        run(&mut self.command(arguments))
    }

    /// Creates or updates, as a GitOps tool does.
    #[track_caller]
    pub fn create(&self, manifest: &Value) {
        run(&mut fed(self.command("apply --server-side --field-manager git -f -"), manifest));
    }

    /// Makes a volume of a folder of the node, and a claim on it. Returns the name of both.
    pub fn claim_of(&self, folder: &std::path::Path) -> String {
        let (name, size, modes) = (unique("volume"), json!({"storage": "1Mi"}), ["ReadWriteOnce"]);
        let create = |kind, spec: Value| {
            self.create(&json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}))
        };
        create("PersistentVolume", json!({"accessModes": modes, "capacity": size, "hostPath": {"path": folder}}));
        create(
            "PersistentVolumeClaim",
            json!({"accessModes": modes, "resources": {"requests": size}, "volumeName": name}),
        );
        name
    }

    #[track_caller]
    pub fn apply(&self, connector: &Connector) -> Applied<'_> {
        self.apply_manifest(&connector.manifest())
    }

    #[track_caller]
    pub fn apply_manifest(&self, manifest: &Value) -> Applied<'_> {
        self.create(manifest);
        Applied { namespace: self, name: name_of(manifest).to_owned() }
    }

    /// `rest` is a name after a slash, or a query.
    pub fn path(&self, plural: &str, rest: &str) -> String {
        let group = match plural {
            "kafkaconnectors" => "apis/weirgate.dev/v1alpha1",
            "deployments" => "apis/apps/v1",
            "jobs" => "apis/batch/v1",
            "leases" => "apis/coordination.k8s.io/v1",
            "horizontalpodautoscalers" => "apis/autoscaling/v2",
            _ => "api/v1",
        };
        format!("/{group}/namespaces/{}/{plural}{rest}", self.name)
    }

    pub fn get(&self, plural: &str, name: &str) -> Value {
        read(&self.path(plural, &format!("/{name}")))
    }

    pub fn list(&self, plural: &str, selector: &str) -> Vec<Value> {
        items(&read(&self.path(plural, &format!("?labelSelector={selector}")))["items"]).to_vec()
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", attempt(&mut self.command("get kconn,pods,events")).unwrap_or_else(|error| error));
        }
        self.command("delete namespace --wait=false").arg(&self.name).succeeds();
    }
}
