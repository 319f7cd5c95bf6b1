//! Kafka Connect: a connector's keys, with those of its worker.

pub mod client;
pub mod converters;
mod naming;
pub mod plugin;
pub mod search;
pub mod transforms;

use serde_json::json;

use crate::Options;
use crate::draft::Draft;
use crate::keys::Fate::{Becomes, Differs, NoEffect};
use crate::keys::{RETRIES, Table};
use crate::read::{Connector, HazelcastJob};
use crate::settings::Settings;

pub const COMMON_KEYS: Table = &[
    ("name", Becomes("`metadata.name`, and the group `connect-NAME` or the name of a plugin's offsets")),
    ("connector.class", Becomes("`sink.elasticsearch`, or `source.connectPlugin.class`")),
    ("topics topics.regex", Becomes("`source.kafka.topics` or `topicPattern`")),
    ("tasks.max tasks.max.enforce", NoEffect("a runner reads all of its partitions at once; raise replicas for more")),
    ("key.converter* value.converter*", Becomes("`keyFormat`, `valueFormat` and `schemaRegistry`")),
    ("header.converter*", NoEffect("headers stay as they are")),
    ("transforms* predicates*", Becomes("`steps`")),
    ("errors.tolerance", Becomes("`onRecordError.action`")),
    ("errors.deadletterqueue.topic.name", Becomes("`onRecordError.topic`")),
    ("errors.deadletterqueue.context.headers.enable", Becomes("`onRecordError.connectHeaders`")),
    ("errors.deadletterqueue.topic.replication.factor", NoEffect("a missing topic gets the brokers' defaults")),
    ("errors.retry.timeout errors.retry.delay.max.ms", RETRIES),
    ("errors.log.enable errors.log.include.messages", NoEffect("bad records are logged, and never their contents")),
    ("config.action.reload config.providers*", NoEffect("credentials are read again when they change")),
    ("connector.plugin.version", NoEffect("there is one version")),
    ("consumer.override.*", Becomes("the same as the worker's `consumer.*`")),
    ("producer.override.* admin.override.*", NoEffect("one set of client settings serves the whole connector")),
    ("internal.key.converter* internal.value.converter*", NoEffect("Connect ignores them too")),
];

pub const WORKER_KEYS: Table = &[
    ("bootstrap.servers security.protocol ssl.* sasl.*", Becomes("`kafka`")),
    ("consumer.* producer.*", Becomes("the client settings of a sink, or of a source")),
    ("key.converter* value.converter* header.converter*", Becomes("the converters of a connector that names none")),
    ("config.providers*", Becomes("references to Secrets and ConfigMaps")),
    ("offset.storage.topic offset.storage.file.filename", Becomes("a plugin's `offsetStore`")),
    ("plugin.path", Becomes("a plugin's `artifacts`, unless `--artifact` gives them")),
    ("exactly.once.source.support", Becomes("a refusal of source plugins, if it is `enabled`")),
    ("*", NoEffect("there is no Connect worker")),
];

pub fn drafts(connectors: &[Connector], workers: &[Settings], options: &Options) -> Result<Vec<Draft>, String> {
    if workers.len() > 1 {
        return Err("these files configure several workers; give only the one that runs these connectors".to_owned());
    }
    let worker = workers.first().cloned().unwrap_or_default();
    Ok(connectors.iter().map(|connector| fill(named(connector), connector, &worker, options)).collect())
}

pub fn named(connector: &Connector) -> Draft {
    Draft::new(&connector.origin, &connector.settings.text("name").unwrap_or_default())
}

pub fn fill(mut draft: Draft, connector: &Connector, worker: &Settings, options: &Options) -> Draft {
    let (mut settings, mut worker) = (connector.settings.unread(), worker.unread());
    for (key, value) in &options.overrides {
        let is_workers = ["bootstrap.servers", "offset.storage.topic", "security.protocol"].contains(&key.as_str());
        if is_workers { &mut worker } else { &mut settings }.insert("--set", key, value.as_str());
    }
    let name = settings.text("name").unwrap_or_default();
    if name.is_empty() {
        draft.refuse("name", "the offsets are kept under it; add it, or --set name=NAME");
    }
    if draft.name == "connector" {
        draft.name = Draft::new("", &name).name;
    }
    for alias in worker.list("config.providers") {
        let class = worker.text(&format!("config.providers.{alias}.class"));
        draft.mounts.providers.extend(class.map(|class| (alias, class)));
    }
    match connector.state.to_lowercase().as_str() {
        "paused" => draft.set("state", "Paused"),
        "stopped" => draft.set("state", "Stopped"),
        _ => {}
    }
    errors(&mut draft, &settings);
    let class = draft.required(&settings, "connector.class");
    match search::Flavor::of(&class) {
        Some(flavor) => {
            let consumer = client::settings(&worker, &settings, "consumer");
            draft.set("source.kafka.groupId", consumer.text("group.id").unwrap_or(format!("connect-{name}")));
            client::consumer(&mut draft, &consumer);
            search::fill(&mut draft, flavor, &settings, &worker);
        }
        None if class.contains("Sink") || settings.has("topics.regex") => draft.refuse(
            "connector.class",
            "of sinks, only Confluent's for Elasticsearch and Aiven's for OpenSearch are imported; leave this one on \
             Connect, or write a KafkaConnector with one of Weirgate's sinks",
        ),
        None => plugin::of_worker(&mut draft, &settings, &worker, options),
    }
    draft.apply(&worker, WORKER_KEYS);
    draft
}

/// Hazelcast hands the plugin every key, and runs no transform or converter.
pub fn hazelcast_draft(job: &HazelcastJob, options: &Options) -> Draft {
    let mut draft = named(&job.connector);
    let mut settings = job.connector.settings.unread();
    options.overrides.iter().for_each(|(key, value)| settings.insert("--set", key, value.as_str()));
    let unused = NoEffect("Hazelcast does not act on them either");
    draft.apply(&settings, &[("transforms* predicates* key.converter* value.converter* errors.tolerance", unused)]);
    draft.apply(&settings, &[("${java:*", Differs("Java works this key out; write it as a string"))]);
    draft.required(&settings, "name");
    plugin::fill(&mut draft, &settings, &job.artifacts, options);
    draft.set("source.connectPlugin.offsetStore", json!({"file": format!("{}-offsets.json", draft.name)}));
    draft.note("Hazelcast's snapshots cannot be read, so the plugin starts anew. In Kubernetes, remove offsetStore");
    draft.print_documents("the rest of the pipeline is Java; add the steps and the sink that do its job");
    draft
}

fn errors(draft: &mut Draft, settings: &Settings) {
    if draft.choice(settings, "errors.tolerance", &["none", "all"]) == "all" {
        draft.tolerate_bad_records(settings);
    }
}

impl Draft {
    fn tolerate_bad_records(&mut self, settings: &Settings) {
        // Connect has no limit on the share of bad records.
        self.set("onRecordError", json!({"action": "skip", "maxPercent": 100}));
        if let Some(topic) = settings.get("errors.deadletterqueue.topic.name") {
            let topic = self.plain(topic);
            self.set("onRecordError.action", "deadLetter");
            self.set("onRecordError.topic", topic);
            if self.flag(settings, "errors.deadletterqueue.context.headers.enable", false) {
                self.set("onRecordError.connectHeaders", true);
            }
        }
    }
}
