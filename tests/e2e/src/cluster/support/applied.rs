use serde_json::{Value, json};
use weirgate_crds::report::Report;
use xtask::process::command;
use xtask::{folders, tools};

use super::*;

/// A `KafkaConnector` in the cluster.
pub struct Applied<'a> {
    pub namespace: &'a Namespace,
    pub name: String,
}

/// Null when the status does not have it.
pub fn condition<'a>(status: &'a Value, kind: &str) -> &'a Value {
    items(&status["conditions"]).iter().find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

impl Applied<'_> {
    pub fn get(&self) -> Value {
        self.namespace.get("kafkaconnectors", &self.name)
    }

    pub fn status(&self) -> Value {
        self.get()["status"].take()
    }

    #[track_caller]
    pub fn patch(&self, spec: Value) {
        let mut patch = self.namespace.command(&format!("patch kconn {} --type merge --patch", self.name));
        run(patch.arg(json!({"spec": spec}).to_string()));
    }

    #[track_caller]
    pub fn set_state(&self, state: &str) {
        self.patch(json!({"state": state}));
    }

    #[track_caller]
    pub fn scale(&self, replicas: usize) {
        self.namespace.kubectl(&format!("scale kconn {} --replicas {replicas}", self.name));
    }

    /// Waits for a status of the current spec that is as wanted, and returns the whole resource.
    #[track_caller]
    pub fn wait_for(&self, what: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || {
            let resource = self.get();
            let (status, generation) = (&resource["status"], &resource["metadata"]["generation"]);
            if status["observedGeneration"] == *generation && is_wanted(status) {
                Ok(resource)
            } else {
                Err(status.to_string())
            }
        })
    }

    /// Waits for `Ready` to have this status and reason, and returns its message.
    #[track_caller]
    pub fn wait_for_reason(&self, ready: bool, reason: &str) -> String {
        let wanted = if ready { "True" } else { "False" };
        let resource = self.wait_for(&format!("Ready={wanted} for {reason}"), |status| {
            let ready = condition(status, "Ready");
            ready["status"] == wanted && ready["reason"] == reason
        });
        text(&condition(&resource["status"], "Ready")["message"]).to_owned()
    }

    /// Waits until all its pods deliver, and returns the whole resource.
    #[track_caller]
    pub fn wait_delivering(&self) -> Value {
        self.wait_for("all pods to deliver", |status| {
            condition(status, "Ready")["reason"] == "Delivering" && condition(status, "Reconciling").is_null()
        })
    }

    /// Waits for a condition to be true, and returns its reason and message.
    #[track_caller]
    pub fn wait_for_condition(&self, kind: &str) -> String {
        let resource = self.wait_for(kind, |status| condition(status, kind)["status"] == "True");
        let found = condition(&resource["status"], kind);
        format!("{}: {}", text(&found["reason"]), text(&found["message"]))
    }

    /// Waits for a live lag of `records` behind the ends of `topic`, and returns the status.
    #[track_caller]
    pub fn wait_for_lag(&self, topic: &Topic, records: i64) -> Value {
        let end: i64 = topic.ends().iter().sum();
        let is_wanted = |status: &Value| {
            let seen_end: i64 = items(&status["partitions"]).iter().filter_map(|it| it["end"].as_i64()).sum();
            status["lag"]["records"] == records && status["lag"]["stale"] == false && seen_end == end
        };
        self.wait_for(&format!("a lag of {records}"), is_wanted)["status"].take()
    }

    pub fn group_id(&self) -> String {
        format!("{}.{}", self.namespace.name, self.name)
    }

    pub fn children(&self, plural: &str) -> Vec<Value> {
        self.namespace.list(plural, &format!("weirgate.dev/connector={}", self.name))
    }

    pub fn pod_names(&self) -> Vec<String> {
        self.children("pods").iter().map(|pod| name_of(pod).to_owned()).collect()
    }

    /// The reports of the pods that answer.
    pub fn reports(&self) -> Vec<Report> {
        let ask = |pod: &String| read(&self.namespace.path("pods", &format!("/{pod}:8080/proxy/report")));
        self.pod_names().iter().filter_map(|pod| serde_json::from_value(ask(pod)).ok()).collect()
    }

    #[track_caller]
    pub fn wait_until_shared_by(&self, pods: usize) {
        eventually_eq("the pods that hold partitions", pods, || {
            self.reports().iter().filter(|it| it.assigned > 0).count()
        });
    }

    /// Each as `Type Reason`.
    pub fn events(&self) -> Vec<String> {
        let about = format!("?fieldSelector=involvedObject.kind=KafkaConnector,involvedObject.name={}", self.name);
        let events = read(&self.namespace.path("events", &about));
        items(&events["items"])
            .iter()
            .map(|event| format!("{} {}", text(&event["type"]), text(&event["reason"])))
            .collect()
    }
}

/// What Flux's library and the chart's script for Argo CD make of a resource.
pub fn gitops_verdicts(resource: &Value) -> [String; 2] {
    let kstatus = run(&mut fed(command(tools::kstatus().unwrap()), resource));
    let script = folders::workspace().join("charts/weirgate/files/argocd-health.lua");
    // Like Argo CD, it gives the script no standard library beyond the base functions.
    let program = format!(
        "local check = assert(loadfile([[{}]])); setfenv(check, {{obj = {}, ipairs = ipairs}}); io.write(check().status)",
        script.display(),
        lua(resource)
    );
    [kstatus, run(command(tools::lua().unwrap()).args(["-e", &program]))]
}

fn lua(value: &Value) -> String {
    let table = |entries: Vec<String>| format!("{{{}}}", entries.join(", "));
    match value {
        Value::Null => "nil".to_owned(),
        Value::String(text) => format!("[==[{text}]==]"),
        Value::Array(items) => table(items.iter().map(lua).collect()),
        Value::Object(fields) => {
            table(fields.iter().map(|(key, value)| format!("[ [==[{key}]==] ] = {}", lua(value))).collect())
        }
        other => other.to_string(),
    }
}
