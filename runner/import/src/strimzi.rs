//! Strimzi's `KafkaConnector`, with the `KafkaConnect` that runs it.

use serde_json::{Value, json};

use crate::credentials::secret_ref;
use crate::draft::Draft;
use crate::keys::Fate::{Becomes, NoEffect};
use crate::keys::Table;
use crate::read::{Connector, Tree};
use crate::settings::{Settings, items, text};
use crate::{Options, connect};

pub const CONNECTOR_KEYS: Table = &[
    ("class tasksMax config", Becomes("the same as in Kafka Connect")),
    ("state pause", Becomes("`state`")),
    ("autoRestart.*", NoEffect("a runner always tries again")),
    ("listOffsets.* alterOffsets.*", NoEffect("offsets are in status, and replay moves them")),
    ("version", NoEffect("there is one version")),
];

pub const CLUSTER_KEYS: Table = &[
    ("bootstrapServers config offsetStorageTopic", Becomes("the same as in a worker's file")),
    ("tls", Becomes("`kafka.tls`, with the same Secret")),
    ("authentication", Becomes("`kafka.sasl` or `kafka.tls`, with the same Secret")),
    ("externalConfiguration template", Becomes("the Secrets and ConfigMaps behind `${env:...}` and `${dir:...}`")),
    ("*", NoEffect("there is no Connect worker")),
];

/// A worker's file may stand in for a `KafkaConnect`.
pub fn drafts(resources: &[Tree], worker: Option<&Settings>, options: &Options) -> Vec<Draft> {
    let of_kind = |kind: &'static str| {
        let is_it = move |value: &Value| value["kind"] == kind && text(&value["apiVersion"]).contains("strimzi.io");
        resources.iter().filter(move |resource| is_it(&resource.value))
    };
    let draft = |resource: &Tree| {
        let metadata = &resource.value["metadata"];
        let runs_it = |cluster: &&Tree| {
            let (other, namespace) = (&cluster.value["metadata"], &metadata["namespace"]);
            other["name"] == metadata["labels"]["strimzi.io/cluster"]
                && (other["namespace"] == *namespace || other["namespace"].is_null() || namespace.is_null())
        };
        draft(resource, of_kind("KafkaConnect").find(runs_it), worker, options)
    };
    of_kind("KafkaConnector").map(draft).collect()
}

fn draft(resource: &Tree, cluster: Option<&Tree>, worker: Option<&Settings>, options: &Options) -> Draft {
    let (origin, metadata) = (&resource.origin, &resource.value["metadata"]);
    let spec = Settings::of(origin, &resource.value["spec"], &["config"]);
    let mut settings = Settings::of(origin, spec.value("config"), &[]);
    settings.insert(origin, "name", text(&metadata["name"]));
    settings.insert(origin, "connector.class", spec.value("class").clone());
    spec.text("tasksMax").into_iter().for_each(|tasks| settings.insert(origin, "tasks.max", tasks));
    let is_paused = spec.text("pause").is_some_and(|pause| pause.eq_ignore_ascii_case("true"));
    let state = spec.text("state").or(is_paused.then(|| "paused".to_owned())).unwrap_or_default();
    let connector = Connector { origin: origin.clone(), settings, state };
    let mut draft = connect::named(&connector);
    draft.namespace = metadata["namespace"].as_str().map(str::to_owned);
    draft.settle(&spec, CONNECTOR_KEYS);
    let worker = cluster.map(|cluster| worker_of(&mut draft, cluster)).or(worker.cloned()).unwrap_or_default();
    if !worker.has("bootstrap.servers") && !options.overrides.iter().any(|(key, _)| key == "bootstrap.servers") {
        draft.refuse("strimzi.io/cluster", "add the KafkaConnect that this label names");
        return draft;
    }
    connect::fill(draft, &connector, &worker, options)
}

fn worker_of(draft: &mut Draft, cluster: &Tree) -> Settings {
    const JSON: &str = "org.apache.kafka.connect.json.JsonConverter";
    let whole = ["config", "tls", "authentication", "externalConfiguration", "template", "build", "resources"];
    let spec = Settings::of(&cluster.origin, &cluster.value["spec"], &whole);
    let defaults =
        json!({"key.converter": JSON, "value.converter": JSON, "offset.storage.topic": "connect-cluster-offsets"});
    let own = json!({
        "bootstrap.servers": spec.value("bootstrapServers"),
        "offset.storage.topic": spec.value("offsetStorageTopic"),
    });
    let layers = [&defaults, spec.value("config"), &own].map(|layer| Settings::of(&cluster.origin, layer, &[]));
    if spec.has("tls") {
        draft.set("kafka.tls", trusted(spec.value("tls").get("trustedCertificates")));
        if items(&spec.value("tls")["trustedCertificates"]).len() > 1 {
            draft.differs("tls", "only the first of trustedCertificates is kept; join them in one Secret");
        }
    }
    authentication(draft, spec.value("authentication"));
    mounts(draft, spec.value("externalConfiguration"), spec.value("template"));
    draft.apply(&spec, CLUSTER_KEYS);
    layers.into_iter().fold(security(&cluster.origin, &draft.spec["kafka"]), Settings::with)
}

/// The keys that Strimzi gives its worker for this connection, which a connector may override.
fn security(origin: &str, kafka: &Value) -> Settings {
    let login = if kafka["sasl"].is_null() { "" } else { "SASL_" };
    let transport = if kafka["tls"].is_null() { "PLAINTEXT" } else { "SSL" };
    let keys =
        json!({"security.protocol": format!("{login}{transport}"), "sasl.mechanism": kafka["sasl"]["mechanism"]});
    Settings::of(origin, &keys, &[])
}

fn trusted(certificates: Option<&Value>) -> Value {
    let reference = |it: &Value| secret_ref(it["secretName"].clone(), it["certificate"].as_str().unwrap_or("ca.crt"));
    json!({"ca": certificates.and_then(|list| list.get(0)).map(reference)})
}

fn authentication(draft: &mut Draft, auth: &Value) {
    let reference = |at: &str, key: &str| secret_ref(auth[at]["secretName"].clone(), auth[at][key].clone());
    match text(&auth["type"]).to_uppercase().as_str() {
        "" => {}
        "TLS" => {
            draft.set("kafka.tls.certificate", reference("certificateAndKey", "certificate"));
            draft.set("kafka.tls.key", reference("certificateAndKey", "key"));
        }
        mechanism @ ("PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512") => {
            let (username, password) = (json!({"value": auth["username"]}), reference("passwordSecret", "password"));
            draft.set("kafka.sasl", json!({"mechanism": mechanism, "username": username, "password": password}));
        }
        "OAUTH" if auth["clientSecret"].is_object() => {
            let oauth = json!({
                "url": auth["tokenEndpointUri"],
                "clientId": {"value": auth["clientId"]},
                "clientSecret": reference("clientSecret", "key"),
                "scope": auth["scope"],
                "tls": auth.get("tlsTrustedCertificates").map(|list| trusted(Some(list))),
            });
            draft.set("kafka.sasl", json!({"mechanism": "OAUTHBEARER", "oauth": oauth}));
        }
        _ => draft.differs("authentication", "this way of signing in is left out; set kafka.sasl afterwards"),
    }
}

fn mounts(draft: &mut Draft, external: &Value, template: &Value) {
    let container = &template["connectContainer"];
    for variable in items(&external["env"]).iter().chain(items(&container["env"])) {
        let reference = |kind: &str| {
            variable["valueFrom"].get(kind).map(|it| json!({kind: {"name": it["name"], "key": it["key"]}}))
        };
        let reference = reference("secretKeyRef").or(reference("configMapKeyRef"));
        draft.mounts.variables.extend(reference.map(|reference| (text(&variable["name"]), reference)));
    }
    for volume in items(&external["volumes"]).iter().chain(items(&template["pod"]["volumes"])) {
        let mount = items(&container["volumeMounts"]).iter().find(|mount| mount["name"] == volume["name"]);
        let usual = || format!("/opt/kafka/external-configuration/{}", text(&volume["name"]));
        let folder = mount.map_or_else(usual, |mount| text(&mount["mountPath"]));
        let secret = volume["secret"]["secretName"].as_str().filter(|_| volume["secret"]["items"].is_null());
        draft.mounts.folders.extend(secret.map(|secret| (folder, secret.to_owned())));
    }
}
