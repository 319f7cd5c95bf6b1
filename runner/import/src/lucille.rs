//! Lucille: each Kafka connector, with its pipeline and the run's indexer.

pub mod stages;

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::java::path;
use crate::keys::Fate::{Becomes, Differs, NoEffect, Only, Property};
use crate::keys::{ALWAYS_VERIFIED, RETRIES, TUNING, Table};
use crate::read::Tree;
use crate::settings::{Settings, items, members, text};

pub const CONNECTOR_KEYS: Table = &[
    ("name class pipeline", Becomes("`metadata.name` and `steps`")),
    ("kafka.bootstrapServers kafka.topic", Becomes("`kafka.bootstrapServers` and `source.kafka.topics`")),
    ("kafka.consumerGroupId", Becomes("`source.kafka.groupId`")),
    ("kafka.clientId", Property("kafka.properties", "client.id")),
    ("idField docIdPrefix", Becomes("steps that set the field `id`")),
    ("offsets", Becomes("`replay.offsets`, which applies once")),
    ("maxMessages continueOnTimeout messageTimeout", Becomes("`until`")),
    ("kafka.maxPollIntervalSecs", NoEffect("a runner keeps polling while it waits")),
    (
        "kafka.documentDeserializer",
        Only(
            "com.kmwllc.lucille.connector.KafkaConnectorDefaultDeserializer",
            "a Java class cannot run, so values are read as JSON; add valueFormat, steps or a custom format for its work",
        ),
    ),
    ("collapse", Only("false", "records with one id are not merged; the last one decides the document")),
];

pub const RUN_KEYS: Table = &[
    ("indexer.type indexer.class", Becomes("`sink.elasticsearch` or `sink.solr`")),
    ("indexer.idOverrideField indexer.indexOverrideField", Becomes("steps that set `$key` and `$route`")),
    ("indexer.whitelist indexer.blacklist indexer.ignoreFields", Becomes("`keep` and `remove`")),
    ("indexer.deletionMarkerField indexer.deletionMarkerFieldValue", Becomes("`delete`")),
    ("indexer.routingField", Becomes("`routing`")),
    ("indexer.deleteByFieldField indexer.deleteByFieldValue", Differs("documents are deleted only by their ids")),
    ("indexer.versionType indexer.versionField", Differs("an id's last record decides its document")),
    ("indexer.sendEnabled", Only("true", "a runner always writes; for a dry run, use weirgate try")),
    ("indexer.batch* indexer.logRate", TUNING),
    ("indexer.maxRetries indexer.retry*", RETRIES),
    ("elasticsearch.url elasticsearch.index opensearch.url opensearch.index", Becomes("`url` and `index`")),
    ("elasticsearch.update opensearch.update", Becomes("`writeMethod: upsert`, which also makes a missing document")),
    ("elasticsearch.useCompression opensearch.useCompression", Becomes("`compression`")),
    ("solr.url solr.defaultCollection solr.userName solr.password", Becomes("`url`, `collection` and `auth.basic`")),
    (
        "elasticsearch.acceptInvalidCert opensearch.acceptInvalidCert solr.acceptInvalidCert",
        Only("false", ALWAYS_VERIFIED),
    ),
    ("elasticsearch.type", NoEffect("servers have no mapping types any more")),
    ("solr.useCloudClient solr.zkHosts solr.zkChroot", NoEffect("requests go to the nodes in url")),
    ("worker.* publisher.* runner.* log.* kafka.* zookeeper.*", NoEffect("there is no Lucille runner")),
];

pub fn drafts(config: &Tree) -> Vec<Draft> {
    let connectors = items(&config.value["connectors"]).iter().chain(items(&config.value["connector"]));
    connectors.map(|connector| draft(config, connector)).collect()
}

fn draft(config: &Tree, connector: &Value) -> Draft {
    let run = Settings::of(&config.origin, &config.value, &["connector"]);
    run.only(|key| key == "connector" || key == "connectors").mark_read();
    let settings = Settings::of(&config.origin, connector, &["offsets"]);
    let mut draft = Draft::new(&config.origin, &settings.text("name").unwrap_or_default());
    if settings.text("class").as_deref() != Some("com.kmwllc.lucille.connector.KafkaConnector") {
        let why = "only Lucille's own KafkaConnector is imported; for a subclass, name that and add steps for the rest";
        draft.refuse("class", why);
        return draft;
    }
    if !config.unset.is_empty() {
        let names = Vec::from_iter(config.unset.iter().map(String::as_str)).join(", ");
        draft.note(format!("taken as unset: {names}. If Lucille's environment sets one, write its value in the file"));
    }
    source(&mut draft, &settings);
    let name = settings.text("pipeline").unwrap_or_default();
    match items(run.value("pipelines")).iter().find(|pipeline| text(&pipeline["name"]) == name) {
        Some(pipeline) => stages::translate(&mut draft, &config.origin, items(&pipeline["stages"])),
        None if run.has("pipelines") => draft.refuse("pipeline", "pipelines has none of this name; add it"),
        None => draft.note("the file has no pipelines, so there are no steps; add that block"),
    }
    indexer(&mut draft, &run);
    draft.note("documents get no run_id, and a record that a step fails on halts its partition; see onRecordError");
    draft.settle(&settings, CONNECTOR_KEYS);
    draft.apply(&run, RUN_KEYS);
    let is_indexers =
        |key: &str| ["indexer.", "elasticsearch.", "opensearch.", "solr."].iter().any(|it| key.starts_with(it));
    draft.settle(&run.only(is_indexers), &[]);
    draft.apply(&run, &[("*", NoEffect("only a substitution can read it"))]);
    draft
}

fn source(draft: &mut Draft, settings: &Settings) {
    let [servers, topic, group] =
        ["kafka.bootstrapServers", "kafka.topic", "kafka.consumerGroupId"].map(|key| draft.required(settings, key));
    draft.set("source.kafka.groupId", group);
    draft.set("kafka.bootstrapServers", servers);
    draft.set("source.kafka.topics", json!([topic]));
    if settings.has("offsets") {
        let number = |text: &str| text.parse::<i64>().ok();
        let target = |(partition, offset): (&String, &Value)| json!({"topic": topic, "partition": number(partition), "offset": number(&text(offset))});
        let offsets: Value = members(settings.value("offsets")).map(target).collect();
        draft.set("replay", json!({"revision": 1, "offsets": offsets}));
    }
    if let Some(most) = draft.number(settings, "maxMessages") {
        draft.set("until.maxRecords", most);
    }
    if !draft.flag(settings, "continueOnTimeout", true) {
        let idle = draft.number(settings, "messageTimeout").unwrap_or(100);
        draft.set("until.idle", format!("{idle}ms"));
    }
    if let Some(field) = settings.text("idField").filter(|field| field != "id") {
        draft.step(json!({"copy": {path(&field): "id"}}));
    }
    draft.step(json!({"compose": {"id": settings.text("docIdPrefix").unwrap_or_default() + "{field:id}"}}));
}

fn indexer(draft: &mut Draft, run: &Settings) {
    let Some(kind) = run.get("indexer.class").or(run.get("indexer.type")) else {
        return draft.print_documents("the file has no indexer; add that block, or a sink");
    };
    let name = kind.text().to_lowercase();
    let block = name.trim_start_matches("com.kmwllc.lucille.indexer.").trim_end_matches("indexer");
    let server = run.under(&format!("{block}."));
    match block {
        "elasticsearch" | "opensearch" => search(draft, run, &server),
        "solr" => solr(draft, &server),
        _ => return draft.refuse(kind, "only the Elasticsearch, OpenSearch and Solr indexers are imported"),
    }
    if let Some(field) = run.text("indexer.deletionMarkerField") {
        let value = draft.required(run, "indexer.deletionMarkerFieldValue");
        draft.step(json!({"delete": {}, "when": {"field": path(&field), "equals": value}}));
    }
    for (key, place) in [("indexer.idOverrideField", "id"), ("indexer.indexOverrideField", "$route")] {
        run.text(key).into_iter().for_each(|field| draft.step(json!({"copy": {path(&field): place}})));
    }
    let paths = |key: &str| run.list(key).iter().map(|name| path(name)).collect::<Vec<_>>();
    let (keep, remove) =
        (paths("indexer.whitelist"), [paths("indexer.blacklist"), paths("indexer.ignoreFields")].concat());
    let id = "id".to_owned();
    if remove.contains(&id) || !(keep.is_empty() || keep.contains(&id)) {
        draft.step(json!({"copy": {"id": "$key"}}));
        draft.set("id.from", "key");
        draft.set(if block == "solr" { "sink.solr.onTombstone" } else { "sink.elasticsearch.onTombstone" }, "ignore");
    } else {
        draft.set("id", json!({"from": "field", "field": id}));
    }
    for (step, paths) in [("keep", keep), ("remove", remove)].into_iter().filter(|(_, paths)| !paths.is_empty()) {
        draft.step(json!({step: paths}));
    }
}

fn search(draft: &mut Draft, run: &Settings, server: &Settings) {
    draft.server("sink.elasticsearch", server, "url");
    let index = draft.required(server, "index");
    let method = draft.flag(server, "update", false).then_some("upsert");
    let compression = draft.flag(server, "useCompression", false).then_some("gzip");
    let routing = run.text("indexer.routingField").map(|field| format!("{{field:{}}}", path(&field)));
    draft.set("sink.elasticsearch.index", index);
    draft.set("sink.elasticsearch.writeMethod", method);
    draft.set("sink.elasticsearch.compression", compression);
    draft.set("sink.elasticsearch.routing", routing);
}

fn solr(draft: &mut Draft, server: &Settings) {
    draft.server("sink.solr", server, "url");
    let url = text(&draft.spec["sink"]["solr"]["url"]);
    // Without a default collection, the URL ends in one.
    let (url, collection) = match (server.text("defaultCollection"), url.trim_end_matches('/').rsplit_once("/solr/")) {
        (Some(collection), _) => (url.clone(), collection),
        (None, Some((_, collection))) => (url.replace(&format!("/solr/{collection}"), "/solr"), collection.to_owned()),
        (None, None) => return draft.refuse("solr.defaultCollection", "add it, or end solr.url in the collection"),
    };
    draft.set("sink.solr.url", url);
    draft.set("sink.solr.collection", collection);
    if let Some(login) = draft.login(server, "userName", "password") {
        draft.set("sink.solr.auth.basic", login);
    }
}
