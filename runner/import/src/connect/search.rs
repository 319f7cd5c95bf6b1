//! Confluent's sink for Elasticsearch, and Aiven's for OpenSearch.

pub mod keys;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::naming::Naming;
use super::transforms::{self, Chain};
use super::{COMMON_KEYS, converters};
use crate::draft::Draft;
use crate::java::{self, regex};
use crate::settings::Settings;

const SINK: &str = "sink.elasticsearch";
/// What follows the topic's name in an id.
const COORDINATES: &str = "+{field:$partition}+{field:$offset}";

#[derive(Clone, Copy, PartialEq)]
pub enum Flavor {
    Confluent,
    Aiven,
}

impl Flavor {
    pub fn of(class: &str) -> Option<Self> {
        let name = class.strip_prefix("io.confluent.connect.elasticsearch.");
        let name = name.or(class.strip_prefix("io.aiven.kafka.connect.opensearch.")).unwrap_or(class);
        match name.to_lowercase().trim_end_matches("connector") {
            "elasticsearchsink" => Some(Self::Confluent),
            "opensearchsink" => Some(Self::Aiven),
            _ => None,
        }
    }

    fn pick<T>(self, confluent: T, aiven: T) -> T {
        if self == Self::Confluent { confluent } else { aiven }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ids {
    Keys,
    Coordinates,
    None,
}

pub fn fill(draft: &mut Draft, flavor: Flavor, settings: &Settings, worker: &Settings) {
    let topics = settings.get("topics").map(|it| draft.plain(it)).map_or(Vec::new(), |_| settings.list("topics"));
    match settings.get("topics.regex").map(|it| draft.plain(it)) {
        Some(pattern) if topics.is_empty() => draft.set("source.kafka.topicPattern", pattern),
        None if !topics.is_empty() => draft.set("source.kafka.topics", topics.clone()),
        _ => draft.refuse("topics", "set exactly one of topics and topics.regex"),
    }
    server(draft, flavor, settings);
    let stream = data_stream(draft, flavor, settings);
    let ids = ids(draft, flavor, settings, stream.is_some());
    let deletes = tombstones(draft, flavor, settings, ids);
    let format = converters::format(draft, "value", settings, worker);
    let wrapper = [("string", "message"), ("bytes", "data")].into_iter().find(|it| it.0 == format).map(|it| it.1);
    let routes_by_key = draft.spec["sink"]["elasticsearch"]["routing"] == "{key}";
    let (naming, uses_keys) = (Naming::new(&topics), ids == Ids::Keys || routes_by_key);
    let mut chain = Chain { steps: Vec::new(), naming, uses_keys, deletes, reads_key: uses_keys, wrapper };
    transforms::translate(draft, settings, &mut chain);
    if let Some(field) = chain.wrapper {
        let why =
            format!("an index takes only objects, so each value goes in the field {field}; JsonConverter reads JSON");
        draft.differs("value.converter", why);
    }
    if chain.reads_key {
        converters::format(draft, "key", settings, worker);
    }
    schemas(draft, settings, format);
    let names = json!([chain.steps, chain.naming.names()]).to_string();
    let routing = draft.spec["sink"]["elasticsearch"]["routing"].to_string();
    if chain.deletes && (names.contains("{date:") || routing.contains("{field:")) {
        let why = "a tombstone cannot find a document that a date or a field has placed, so it is passed over";
        draft.differs("behavior.on.null.values", why);
        chain.deletes = false;
    }
    set_ids(draft, settings, ids, stream.is_some(), &mut chain);
    if routes_by_key && json!(chain.steps).to_string().contains(COORDINATES) {
        draft.differs("routing.type", "these ids take the key's place, so documents are routed by their ids");
    }
    if stream.is_some() {
        stream_timestamp(flavor, settings, &mut chain.steps);
    }
    destination(draft, flavor, settings, stream, &mut chain);
    if !chain.deletes && json!(chain.steps).to_string().contains("{date:") {
        // A step cannot name a tombstone by its date.
        draft.step(json!({"drop": {}, "when": {"tombstone": true}}));
    }
    chain.steps.into_iter().for_each(|step| draft.step(step));
    bad_documents(draft, settings);
    draft.apply(settings, flavor.pick(keys::CONFLUENT, keys::AIVEN));
    draft.apply(settings, keys::SHARED);
    draft.settle(settings, COMMON_KEYS);
}

fn server(draft: &mut Draft, flavor: Flavor, settings: &Settings) {
    draft.server(SINK, settings, "connection.url");
    if let Some(login) = draft.login(settings, "connection.username", "connection.password") {
        draft.set("sink.elasticsearch.auth.basic", login);
    }
    if flavor == Flavor::Aiven || draft.choice(settings, "elastic.security.protocol", &["PLAINTEXT", "SSL"]) == "SSL" {
        draft.tls(SINK, &settings.under(flavor.pick("elastic.https.ssl.", "connection.ssl.")));
    }
    if draft.flag(settings, "connection.compression", false) {
        draft.set("sink.elasticsearch.compression", "gzip");
    }
    if let Some(host) = settings.get("proxy.host").map(|it| draft.plain(it)) {
        let url = format!("http://{host}:{}", draft.number(settings, "proxy.port").unwrap_or(8080));
        let basic = draft.login(settings, "proxy.username", "proxy.password");
        draft.set("sink.elasticsearch.proxy", json!({"url": url, "basic": basic}));
    }
    if let Some(region) = settings.text("aws.region") {
        let [id, key] =
            ["aws.access_key_id", "aws.secret_access_key"].map(|it| settings.get(it).map(|it| draft.secret(it)));
        let service = settings.text("aws.service.signing.name");
        let aws = json!({"region": region, "accessKeyId": id, "secretAccessKey": key, "service": service});
        draft.set("sink.elasticsearch.auth.aws", aws);
    }
    match draft.choice(settings, "routing.type", &["none", "key", "value"]) {
        "key" => draft.set("sink.elasticsearch.routing", "{key}"),
        "value" => {
            let pointer = draft.required(settings, "routing.type.record.value.path");
            let names = pointer.split('/').skip(1).map(|name| java::path(&name.replace("~1", "/").replace("~0", "~")));
            draft.set("sink.elasticsearch.routing", format!("{{field:{}}}", names.collect::<Vec<_>>().join(".")));
        }
        _ => {}
    }
}

/// The stream's name, with `${topic}` in it.
fn data_stream(draft: &mut Draft, flavor: Flavor, settings: &Settings) -> Option<String> {
    let resource = settings.text(flavor.pick("external.resource.usage", "existing.resource.type"));
    if resource.is_some_and(|kind| kind.to_lowercase().ends_with("stream")) {
        return Some("${topic}".to_owned());
    }
    if flavor == Flavor::Aiven {
        let prefix = settings.text("data.stream.prefix").map(|prefix| prefix + "-").unwrap_or_default();
        return draft.flag(settings, "data.stream.enabled", false).then(|| prefix + "${topic}");
    }
    let kind = settings.text("data.stream.type").map(|kind| kind.to_lowercase()).filter(|kind| kind != "none")?;
    let namespace = settings.text("data.stream.namespace").unwrap_or("${topic}".to_owned());
    Some(format!("{kind}-{}-{namespace}", draft.required(settings, "data.stream.dataset")))
}

fn stream_timestamp(flavor: Flavor, settings: &Settings, steps: &mut Vec<Value>) {
    let fields = settings.list("data.stream.timestamp.field");
    match flavor {
        Flavor::Confluent if fields.is_empty() => steps.push(json!({"copy": {"$timestamp": "@timestamp"}})),
        // The first that is there wins, so it is copied last.
        Flavor::Confluent => {
            for (position, field) in fields.iter().enumerate().rev().filter(|(_, field)| *field != "@timestamp") {
                let yields = fields[..position].iter().any(|earlier| earlier == "@timestamp");
                let when = yields.then(|| json!({"field": "@timestamp", "exists": false}));
                steps.push(json!({"copy": {java::path(field): "@timestamp"}, "when": when}));
            }
            steps.push(json!({"cast": {"@timestamp": "string"}}));
        }
        Flavor::Aiven => {
            let field = java::path(fields.first().map_or("@timestamp", String::as_str));
            steps.push(json!({"copy": {"$timestamp": field}, "when": {"field": field, "exists": false}}));
        }
    }
}

fn ids(draft: &mut Draft, flavor: Flavor, settings: &Settings, is_stream: bool) -> Ids {
    let strategies = ["topic.partition.offset", "none", "record.key"];
    let ignores_keys = draft.flag(settings, "key.ignore", false);
    let method = draft.choice(settings, flavor.pick("write.method", "index.write.method"), &["insert", "upsert"]);
    let strategy = draft.choice(settings, "key.ignore.id.strategy", &strategies);
    if strategy != strategies[0] && !ignores_keys && settings.get("topic.key.ignore").is_some() {
        draft.differs("key.ignore.id.strategy", "the topics in topic.key.ignore get ids from their coordinates");
    }
    let ids = match strategy {
        _ if method == "insert" && draft.flag(settings, "use.autogenerated.ids", false) => Ids::None,
        _ if !ignores_keys => Ids::Keys,
        "record.key" => Ids::Keys,
        "none" => Ids::None,
        _ => Ids::Coordinates,
    };
    // An id that never repeats has nothing to merge with.
    if method == "upsert" && ids == Ids::Keys {
        draft.set("sink.elasticsearch.writeMethod", "upsert");
    }
    if is_stream && ids == Ids::Keys {
        draft.differs("key.ignore", "a data stream kept only the first record of each key, and here it gets them all");
        return Ids::Coordinates;
    }
    ids
}

/// Returns whether they delete.
fn tombstones(draft: &mut Draft, flavor: Flavor, settings: &Settings, ids: Ids) -> bool {
    let words = flavor.pick(["fail", "ignore", "delete"], ["ignore", "fail", "delete"]);
    let behavior = draft.choice(settings, "behavior.on.null.values", &words);
    if behavior == "fail" {
        draft.note("a tombstone, which stopped Connect's task, is counted and passed over");
    }
    behavior == "delete" && ids == Ids::Keys
}

fn set_ids(draft: &mut Draft, settings: &Settings, ids: Ids, is_stream: bool, chain: &mut Chain) {
    let coordinates = |name: &str| json!({"$key": format!("{name}{COORDINATES}")});
    match ids {
        Ids::None => return draft.set("id.from", "none"),
        Ids::Coordinates if is_stream => {
            return draft.note("ids in a data stream also hold the record's timestamp, so stop Connect cleanly");
        }
        Ids::Coordinates if !chain.naming.is_changed() => return draft.set("id.from", "connectCoordinates"),
        // Connect's ids hold the topic's name as the routers left it.
        Ids::Coordinates => {
            let steps = per_topic(chain.naming.names(), |name| json!({"compose": coordinates(name)}));
            chain.steps.extend(steps);
        }
        Ids::Keys => {
            let keyless = settings.list("topic.key.ignore");
            if !keyless.is_empty() {
                let place = chain.naming.place(&mut chain.steps);
                let key = coordinates(&format!("{{field:{place}}}"));
                chain.steps.push(json!({"compose": key, "when": {"field": place, "in": keyless}}));
            }
        }
    }
    draft.set("id.from", "key");
    if !chain.deletes {
        draft.set("sink.elasticsearch.onTombstone", "ignore");
    }
}

/// One template for the names of all topics, if there is one.
fn shared_template(names: &[(Option<String>, String)]) -> Option<String> {
    let generalized = |(topic, name): &(Option<String>, String)| match topic {
        Some(topic) if !name.contains('{') || name.starts_with(topic) => name.replacen(topic, "{topic}", 1),
        _ => name.clone(),
    };
    let first = names.first()?;
    match names.iter().all(|(_, name)| *name == first.1) {
        true => Some(first.1.clone()),
        false => Some(generalized(first)).filter(|template| names.iter().all(|it| generalized(it) == *template)),
    }
}

fn per_topic(names: &[(Option<String>, String)], step: impl Fn(&str) -> Value) -> Vec<Value> {
    let for_one = |(topic, name): &(Option<String>, String)| {
        let mut step = step(name);
        step["when"] = json!({"field": "$topic", "equals": topic});
        step
    };
    shared_template(names).map_or_else(|| names.iter().map(for_one).collect(), |template| vec![step(&template)])
}

fn destination(draft: &mut Draft, flavor: Flavor, settings: &Settings, stream: Option<String>, chain: &mut Chain) {
    let keys = ["topic.index.map", "topic.to.external.resource.mapping", "topic.to.existing.resource.mapping"];
    let mut mapped = BTreeMap::new();
    for (key, pair) in keys.into_iter().flat_map(|key| settings.list(key).into_iter().map(move |pair| (key, pair))) {
        match pair.split_once(':') {
            Some((topic, index)) => _ = mapped.insert(topic.trim().to_owned(), index.trim().to_owned()),
            None => draft.refuse(key, "write each item as topic:index"),
        }
    }
    if settings.has(keys[0]) {
        draft.note("topic.index.map is honoured. Confluent's sink ignores it since version 11, so check the index");
    }
    let field = if stream.is_some() { "sink.elasticsearch.dataStream" } else { "sink.elasticsearch.index" };
    let target = |name: &str| match &stream {
        Some(stream) => stream.replace("${topic}", &lower_case(name)),
        None => index_name(flavor, name),
    };
    let named = |(topic, name): &(Option<String>, String)| {
        (topic.clone(), mapped.get(name).cloned().unwrap_or_else(|| target(name)))
    };
    let names: Vec<_> = chain.naming.names().iter().map(named).collect();
    let is_open = chain.naming.names().iter().any(|(_, name)| name.contains('{'));
    if is_open && !mapped.is_empty() {
        if chain.naming.is_changed() {
            draft.refuse("transforms", "these routers cannot be combined with a mapping of topics; remove one");
        }
        let route = |(topic, index)| json!({"route": index, "when": {"field": "$topic", "equals": topic}});
        chain.steps.extend(mapped.into_iter().map(route));
    }
    match shared_template(&names) {
        Some(template) if !chain.naming.is_in_route() => draft.set(field, template),
        _ => {
            draft.set(field, target("{topic}"));
            let routes = per_topic(&names, |name| json!({"route": name}));
            chain.steps.extend(routes.into_iter().filter(|step| step["route"] != "{field:$route}"));
        }
    }
}

/// Leaves placeholders as they are.
fn lower_case(template: &str) -> String {
    let lower = |part: &regex_lite::Captures<'_>| match part[0].starts_with('{') {
        true => part[0].to_owned(),
        false => part[0].to_lowercase(),
    };
    regex(r"\{[^}]*\}|[^{]+").replace_all(template, lower).into_owned()
}

fn index_name(flavor: Flavor, topic: &str) -> String {
    let name = lower_case(topic);
    let name = if flavor == Flavor::Aiven && !name.contains('{') { name.replace(':', "_") } else { name };
    name.strip_prefix(['-', '_']).unwrap_or(&name).to_owned()
}

fn schemas(draft: &mut Draft, settings: &Settings, format: &str) {
    let makes_mappings = !draft.flag(settings, "schema.ignore", false);
    if matches!(format, "json" | "string" | "bytes") {
        return;
    }
    draft.set("source.kafka.dates", (format != "protobuf").then_some("numbers"));
    draft.differs(
        "value.converter",
        "with a schema, documents differ from Connect's where a field is a decimal, a union of several types, a map \
         with keys that are not text, a date in Protobuf, or null with a default (docs/migrating.md)",
    );
    if makes_mappings {
        draft.differs(
            "schema.ignore",
            "no mapping is made from the schema. An index that exists keeps its own; for new ones, add an index template",
        );
    }
}

/// Connect has a setting for each stage, and a runner has one for all.
fn bad_documents(draft: &mut Draft, settings: &Settings) {
    let malformed = draft.choice(settings, "behavior.on.malformed.documents", &["fail", "ignore", "warn", "report"]);
    let goes_on = draft.flag(settings, "drop.invalid.message", false) || malformed != "fail";
    if goes_on && draft.spec["onRecordError"].is_null() {
        draft.tolerate_bad_records(settings);
        draft.note("a record that cannot be read or transformed is passed over too, where Connect's task stopped");
    } else if malformed == "fail" && !draft.spec["onRecordError"].is_null() {
        draft.note("a document that the index refuses follows onRecordError too, where Connect's task stopped");
    }
}
