//! A source connector, which runs here as it is.

use serde_json::{Value, json};

use super::{client, converters};
use crate::Options;
use crate::credentials::has_placeholder;
use crate::draft::Draft;
use crate::java::regex;
use crate::keys::Fate::{Becomes, Differs, NoEffect, Only};
use crate::keys::{RETRIES, Table};
use crate::settings::{self, Setting, Settings};

const AT_LEAST_ONCE: &str = "a plugin's records are delivered at least once";
const SECRET_KEY: &str = r"(?i)pass(word|wd|phrase|code|$|[._-])|pwd|secret|token|credential|jaas|user\.info|auth(orization)?$|headers$|licen[sc]e$|connection.?string|(api|access|private|account|sas|auth|keystore|encryption|signing|shared).?key|keyfile";
const SECRET_VALUE: &str =
    r#"(?i)(password|pwd|secret|token|api.?key)["']?\s*[:=]|(key|sig)=|:[^/@]*@|/[^/@]*@|PRIVATE KEY|bearer |basic "#;

pub const KEYS: Table = &[
    ("tasks.max", Becomes("`tasksMax`")),
    ("offsets.storage.topic", Becomes("`offsetStore.topic`")),
    ("producer.override.*", Becomes("the same as the worker's `producer.*`")),
    ("errors.tolerance", Becomes("`onRecordError.action`")),
    ("errors.retry.*", RETRIES),
    ("exactly.once.support", Only("requested", AT_LEAST_ONCE)),
    ("transaction.boundary*", NoEffect(AT_LEAST_ONCE)),
    ("topic.creation.*", Differs("topics are made by the brokers, with their defaults; create them beforehand")),
    (
        "errors.log.* errors.deadletterqueue.* consumer.override.* admin.override.* config.action.reload tasks.max.enforce",
        NoEffect("there is no Connect worker"),
    ),
];

pub fn of_worker(draft: &mut Draft, settings: &Settings, worker: &Settings, options: &Options) {
    let producer = client::settings(worker, settings, "producer");
    let own_topic = settings.text("offsets.storage.topic");
    if let (None, Some(home), Some(target)) =
        (&own_topic, worker.text("bootstrap.servers"), producer.get("bootstrap.servers"))
        && target.text() != home
    {
        let why = "Connect keeps the offsets on the worker's cluster, and here they are read from this one. If the two \
                   differ, the plugin starts anew unless you set replay.sourceOffsets";
        draft.differs(target, why);
    }
    match own_topic.or(worker.text("offset.storage.topic")) {
        Some(topic) => draft.set("source.connectPlugin.offsetStore.topic", topic),
        None if worker.has("offset.storage.file.filename") => {
            let why = "a standalone worker's offsets cannot be read, so the plugin starts anew unless you set \
                       replay.sourceOffsets";
            draft.differs("offset.storage.file.filename", why);
            draft.set("source.connectPlugin.offsetStore.file", format!("{}-offsets.json", draft.name));
        }
        None if producer.has("bootstrap.servers") => {
            draft.refuse("offset.storage.topic", "add the worker's file, or --set offset.storage.topic=TOPIC");
        }
        None => draft.set("source.connectPlugin.offsetStore.file", format!("{}-offsets.json", draft.name)),
    }
    if worker.text("exactly.once.source.support").is_some_and(|it| it.eq_ignore_ascii_case("enabled")) {
        draft.differs("exactly.once.source.support", AT_LEAST_ONCE);
    }
    if producer.has("bootstrap.servers") {
        draft.set("sink.kafka", json!({}));
        client::producer(draft, &producer);
        for side in ["key", "value", "header"] {
            let key = format!("{side}.converter");
            let owner = converters::owner(side, settings, worker);
            if !owner.has(&key) && side != "header" {
                draft.refuse(key.as_str(), format!("add the worker's file, or --set {key}=CLASS"));
            }
            owner.only(|it| it.starts_with(&key)).iter().for_each(|(key, setting)| pass_on(draft, key, setting));
            draft
                .apply(&settings.only(|it| it.starts_with(&key)), &[("*", NoEffect("the worker's converter is used"))]);
        }
    } else {
        draft.print_documents("to write to Kafka from Connect's offsets, add the worker's file; or else add a sink");
    }
    fill(draft, settings, &worker.list("plugin.path"), options);
}

pub fn fill(draft: &mut Draft, settings: &Settings, artifacts: &[String], options: &Options) {
    let class = draft.required(settings, "connector.class");
    let class = match class.as_str() {
        "FileStreamSource" | "FileStreamSourceConnector" => "org.apache.kafka.connect.file.FileStreamSourceConnector",
        class => class,
    };
    if !class.contains('.') {
        draft.refuse("connector.class", "write the class's full name, with its package");
    }
    draft.set("source.connectPlugin.class", class);
    let tasks = draft.number(settings, "tasks.max").filter(|tasks| *tasks != 1);
    draft.set("source.connectPlugin.tasksMax", tasks);
    let mut paths = if options.artifacts.is_empty() { artifacts } else { &options.artifacts }.to_vec();
    if paths.is_empty() {
        paths.push("plugins".to_owned());
    }
    if options.artifacts.is_empty() {
        draft.note("point artifacts at this plugin's own JAR, archive or folder, here or with --artifact");
    }
    draft.set("source.connectPlugin.artifacts", paths.iter().map(|path| json!({"path": path})).collect::<Value>());
    draft.apply(settings, KEYS);
    for (key, setting) in settings.iter().filter(|(key, setting)| !setting.is_read() || *key == "name") {
        pass_on(draft, key, setting);
    }
}

/// Only the plugin knows which of its keys are passwords, so any that looks like one is taken for one.
fn pass_on(draft: &mut Draft, key: &str, setting: &Setting) {
    setting.mark_read();
    let text = setting.text();
    let looks_secret = regex(SECRET_KEY).is_match(key) || regex(SECRET_VALUE).is_match(&text);
    let is_plain = key == "name" || ["", "true", "false"].contains(&text.as_str());
    if !is_plain && (looks_secret || has_placeholder(&text)) {
        draft.field("source.connectPlugin.secretConfig")[key] = draft.secret(setting);
    } else {
        // A separator may be nothing but white space.
        let text = if text.is_empty() { settings::text(&setting.value) } else { text };
        draft.field("source.connectPlugin.config")[key] = text.into();
    }
}
