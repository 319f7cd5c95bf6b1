use std::path::Component;

use super::{Rule, Spec, rule, rule_beyond_cel};
use crate::spec::{Artifact, ConnectPlugin, IdFrom, OffsetStore, Sink};

/// Keys that Connect's worker acts on, not the plugin, each with what to do here. A final dot
/// stands for any ending.
const WORKER_KEYS: [(&str, &str); 8] = [
    ("connector.class", "set class"),
    ("tasks.max", "set tasksMax"),
    ("offsets.storage.topic", "set offsetStore.topic"),
    ("errors.tolerance", "set onRecordError"),
    ("producer.override.", "set sink.kafka.properties"),
    ("topic.creation.", "create the topics beforehand"),
    ("exactly.once.support", "remove it, since a plugin's records are delivered at least once"),
    ("transaction.boundary", "remove it, since a plugin's records are delivered at least once"),
];

pub(super) fn rules() -> Vec<Rule> {
    [artifact_rules(), config_rules(), offset_rules(), delivery_rules()].into_iter().flatten().collect()
}

/// A rule that only a spec with a plugin can break. In `cel`, the plugin is `PLUGIN`.
fn plugin_rule(field: &str, message: &str, cel: &str, holds: fn(&Spec, &ConnectPlugin) -> bool) -> Rule {
    let cel = format!("!has(PLUGIN) || {cel}").replace("PLUGIN", "self.source.connectPlugin");
    rule(field, message, &cel, move |spec| spec.source.plugin().is_none_or(|plugin| holds(spec, plugin)))
}

fn if_plugin(spec: &Spec, holds: impl Fn(&ConnectPlugin) -> bool) -> bool {
    spec.source.plugin().is_none_or(holds)
}

fn artifact_rules() -> Vec<Rule> {
    const FIELD: &str = "source.connectPlugin.artifacts";
    let is_sound = |artifact: &Artifact| {
        let climbs = artifact.path.iter().flat_map(|path| path.components()).any(|part| part == Component::ParentDir);
        artifact.url.iter().all(|url| url.0.len() == 1) && !(artifact.image.is_some() && climbs)
    };
    vec![
        plugin_rule(
            FIELD,
            "give each artifact a path, an image, or a url together with its sha256",
            "PLUGIN.artifacts.all(a, has(a.url) == has(a.sha256) && has(a.url) != (has(a.path) || has(a.image)))",
            |_, plugin| {
                plugin.artifacts.iter().all(|it| {
                    it.url.is_some() == it.sha256.is_some()
                        && it.url.is_some() != (it.path.is_some() || it.image.is_some())
                })
            },
        ),
        rule_beyond_cel(FIELD, "give one URL for each artifact, and no .. in a path within an image", move |spec| {
            if_plugin(spec, |plugin| plugin.artifacts.iter().all(is_sound))
        }),
    ]
}

fn config_rules() -> Vec<Rule> {
    const FIELD: &str = "source.connectPlugin.config";
    let worker_key = |(key, advice): (&'static str, &str)| {
        let is_it = move |name: &str| name == key || (key.ends_with('.') && name.starts_with(key));
        let message =
            format!("{key}{} is not the plugin's to read; {advice}", if key.ends_with('.') { "*" } else { "" });
        rule_beyond_cel(FIELD, &message, move |spec| if_plugin(spec, |plugin| !plugin.keys().any(is_it)))
    };
    let mut rules = Vec::from(WORKER_KEYS.map(worker_key));
    rules.push(rule_beyond_cel(
        "source.connectPlugin.secretConfig",
        "it may hold neither name nor a key that config holds; remove that key",
        |spec| {
            if_plugin(spec, |plugin| {
                plugin.secret_config.keys().all(|key| key != "name" && !plugin.config.contains_key(key))
            })
        },
    ));
    rules.push(rule_beyond_cel(
        FIELD,
        "after steps a record is JSON, so converters cannot run; remove them, or use transforms in place of steps",
        |spec| {
            let has_converter =
                |plugin: &ConnectPlugin| plugin.keys().any(|key| ConnectPlugin::CONVERTERS.contains(&key));
            spec.steps.is_empty() || !spec.sink.keeps_bytes() || !spec.source.plugin().is_some_and(has_converter)
        },
    ));
    rules
}

fn offset_rules() -> Vec<Rule> {
    vec![
        plugin_rule(
            "kafka",
            "offsetStore.topic and dead letters need a cluster; set kafka.bootstrapServers",
            "has(self.kafka) || !(has(PLUGIN.offsetStore) && has(PLUGIN.offsetStore.topic) || has(self.onRecordError.topic))",
            |spec, plugin| spec.kafka.is_some() || !(is_shared(plugin) || spec.on_record_error.topic.is_some()),
        ),
        plugin_rule(
            "replicas",
            "only Kafka can share a plugin's tasks and offsets among pods; set offsetStore.topic, or replicas: 1",
            "self.replicas <= 1 || has(PLUGIN.offsetStore) && has(PLUGIN.offsetStore.topic)",
            |spec, plugin| spec.replicas <= 1 || is_shared(plugin),
        ),
        plugin_rule(
            "replay",
            "a plugin's offsets are its own, so it takes position or sourceOffsets",
            "!has(self.replay) || !(has(self.replay.timestamp) || has(self.replay.offsets))",
            |spec, _| spec.replay.iter().all(|replay| replay.timestamp.is_none() && replay.offsets.is_empty()),
        ),
        rule(
            "replay.sourceOffsets",
            "these are for source.connectPlugin; use offsets",
            "has(self.source.connectPlugin) || !has(self.replay) || !has(self.replay.sourceOffsets)",
            |spec| spec.source.plugin().is_some() || spec.replay.iter().all(|replay| replay.source_offsets.is_empty()),
        ),
        rule_beyond_cel("replay.sourceOffsets", "a partition or an offset holds no list and no mapping", |spec| {
            let targets = spec.replay.iter().flat_map(|replay| &replay.source_offsets);
            let mut values = targets.flat_map(|it| it.offset.iter().chain([&it.partition])).flat_map(|it| it.values());
            values.all(|value| !value.is_array() && !value.is_object())
        }),
    ]
}

fn is_shared(plugin: &ConnectPlugin) -> bool {
    matches!(plugin.offset_store, Some(OffsetStore::Topic(_)))
}

fn delivery_rules() -> Vec<Rule> {
    vec![
        plugin_rule(
            "id",
            "a plugin's records have no coordinates that are unique and survive a restart; set id.from to key, field or none",
            "has(self.sink.file) || has(self.sink.kafka) || has(self.sink.http) || self.id.from in ['key', 'field', 'none']",
            |spec, _| {
                matches!(spec.sink, Sink::File(_) | Sink::Kafka(_) | Sink::Http(_))
                    || spec.id.from.repeats()
                    || spec.id.from == IdFrom::None
            },
        ),
        plugin_rule(
            "onRecordError.records",
            "a plugin's records have no lasting offset to be named by; set onRecordError.action",
            "!has(self.onRecordError.records) || size(self.onRecordError.records) == 0",
            |spec, _| spec.on_record_error.records.is_empty(),
        ),
        plugin_rule(
            "until",
            "a plugin does not say where its data ends; use idle or maxRecords, with one replica",
            "!has(self.until) || !(has(self.until.caughtUp) && self.until.caughtUp || has(self.until.timestamp) || self.replicas > 1)",
            |spec, _| {
                spec.until.iter().all(|until| !until.caught_up && until.timestamp.is_none() && spec.replicas <= 1)
            },
        ),
    ]
}
