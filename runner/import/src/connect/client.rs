//! The settings of Kafka's Java clients.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::java::regex;
use crate::keys::Fate::{Becomes, Differs, NoEffect, Only, Property};
use crate::keys::{RETRIES, TUNING, Table};
use crate::read::properties::unescape;
use crate::settings::Settings;

const CLIENT: &str = "kafka.properties";
const PRODUCER: &str = "sink.kafka.properties";
const MECHANISMS: [&str; 6] = ["GSSAPI", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"];

pub const KEYS: Table = &[
    ("bootstrap.servers", Becomes("`kafka.bootstrapServers`")),
    ("security.protocol ssl.*", Becomes("`kafka.tls`")),
    (
        "sasl.mechanism sasl.jaas.config sasl.oauthbearer.token.endpoint.url",
        Becomes("`kafka.sasl`, for PLAIN, SCRAM, OAuth's client credentials and MSK's IAM"),
    ),
    ("sasl.*", NoEffect("the runner signs in by itself")),
    ("group.id", Becomes("`source.kafka.groupId`")),
    ("auto.offset.reset", Becomes("`source.kafka.startFrom`")),
    ("isolation.level", Only("read_committed", "records of aborted transactions are never read")),
    ("client.id", Property(CLIENT, "client.id")),
    ("client.rack", Property(CLIENT, "client.rack")),
    ("compression.type", Becomes("the same in `sink.kafka.properties`, for a source")),
    ("max.request.size", Becomes("`message.max.bytes` in `sink.kafka.properties`, for a source")),
    ("interceptor.classes partitioner.* key.* value.*", Differs("a runner loads no Java class into its client")),
    ("retries retry.* reconnect.* delivery.timeout.ms request.timeout.ms default.api.timeout.ms", RETRIES),
    ("acks enable.idempotence enable.auto.commit auto.commit.*", NoEffect("only acknowledged records are committed")),
    ("*", TUNING),
];

/// The worker's own connection, then its settings for this `role`, then the connector's.
pub fn settings(worker: &Settings, connector: &Settings, role: &str) -> Settings {
    let connection = worker.only(|key| {
        key == "bootstrap.servers" || ["security.", "ssl.", "sasl."].iter().any(|start| key.starts_with(start))
    });
    connection.with(worker.under(&format!("{role}."))).with(connector.under(&format!("{role}.override.")))
}

pub fn consumer(draft: &mut Draft, client: &Settings) {
    if draft.choice(client, "auto.offset.reset", &["earliest", "latest"]) == "latest" {
        draft.set("source.kafka.startFrom", "latest");
    }
    connection(draft, client);
}

pub fn producer(draft: &mut Draft, client: &Settings) {
    const OF_PRODUCER: Table = &[
        ("compression.type", Property(PRODUCER, "compression.type")),
        ("max.request.size", Property(PRODUCER, "message.max.bytes")),
    ];
    draft.apply(client, OF_PRODUCER);
    connection(draft, client);
}

fn connection(draft: &mut Draft, client: &Settings) {
    match client.get("bootstrap.servers") {
        Some(servers) => {
            let servers = regex(r"\w+://|\s").replace_all(&draft.plain(servers), "").into_owned();
            draft.set("kafka.bootstrapServers", servers);
        }
        None => draft.refuse("bootstrap.servers", "add the worker's file, or --set bootstrap.servers=HOST:PORT"),
    }
    let protocol = draft.choice(client, "security.protocol", &["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]);
    // A `KafkaConnect` has filled these in. They stay, as far as the connector does not override them.
    let [tls, login] = ["kafka.tls", "kafka.sasl"].map(|path| draft.field(path).take());
    if protocol.ends_with("SSL") {
        draft.set("kafka.tls", if tls.is_null() { json!({}) } else { tls });
        draft.tls("kafka", &client.under("ssl."));
    }
    if protocol.starts_with("SASL") {
        let mechanism = draft.choice(client, "sasl.mechanism", &MECHANISMS);
        match login["mechanism"] == mechanism && !client.has("sasl.jaas.config") {
            true => draft.set("kafka.sasl", login),
            false => sasl(draft, client, mechanism),
        }
    }
    draft.apply(client, KEYS);
}

fn sasl(draft: &mut Draft, client: &Settings, mechanism: &str) {
    let jaas = client.text("sasl.jaas.config").unwrap_or_default();
    let option = |name: &str| {
        let found = regex(&format!(r#"\s{name}\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s;]+))"#)).captures(&jaas)?;
        unescape(found.iter().skip(1).flatten().next()?.as_str())
    };
    let pair = |draft: &mut Draft, open: &str, secret: &str| -> Value {
        let mut hidden = |name: &str, text: Option<String>| {
            let contents = format!("the {name} in the client's JAAS configuration");
            draft.secret_part(&text.unwrap_or_default(), &format!("kafka-{name}"), contents)
        };
        let password = hidden(secret, option(secret));
        let user = match option(open) {
            Some(name) => draft.open_credential(&name, &format!("kafka-{open}")),
            None => hidden(open, None),
        };
        json!({open: user, secret: password})
    };
    let mut sasl = match mechanism {
        "GSSAPI" => return draft.refuse("sasl.mechanism", "Kerberos is not supported; use SCRAM, OAuth or mutual TLS"),
        "OAUTHBEARER" => {
            let mut oauth = pair(draft, "clientId", "clientSecret");
            oauth["url"] = draft.required(client, "sasl.oauthbearer.token.endpoint.url").into();
            oauth["scope"] = option("scope").into();
            json!({"oauth": oauth})
        }
        "AWS_MSK_IAM" => {
            let servers = client.text("bootstrap.servers").unwrap_or_default();
            let region = regex(r"([a-z0-9-]+)\.amazonaws\.com").captures(&servers).map(|found| found[1].to_owned());
            draft.note("the pod's own AWS identity signs in to Kafka; set pod.serviceAccountName");
            json!({"aws": {"region": region}})
        }
        _ => pair(draft, "username", "password"),
    };
    sasl["mechanism"] = mechanism.into();
    draft.set("kafka.sasl", sasl);
}
