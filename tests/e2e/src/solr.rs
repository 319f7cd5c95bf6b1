//! The Solr sink, against a real SolrCloud.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use weirgate_crds::report::Reason::{self, *};
use xtask::servers::credentials::APP;

use crate::support::*;

fn solr(fields: Value) -> Value {
    json!({"sink": {"solr": fields}})
}

fn documents(by_id: Value) -> BTreeMap<String, Value> {
    serde_json::from_value(by_id).unwrap()
}

fn keyed<'a>(records: impl IntoIterator<Item = (&'a str, &'a str)>) -> Topic {
    let topic = Topic::new(1);
    topic.produce(records.into_iter().map(|(key, value)| Record::new(value).key(key)));
    topic
}

#[test]
fn a_records_text_is_never_a_command() {
    const HOSTILE_ID: &str = r#"x"],"delete":{"query":"*:*"},"delete":["y"#;
    let collection = Collection::new();
    let topic = keyed([("bystander", "{}"), ("atomic", r#"{"n":1,"old":"a"}"#)]);
    let connector = Connector::new(&topic, collection.sink()).with_id_from("key");
    connector.catch_up();
    let records = [
        ("atomic", r#"{"n":{"inc":5}}"#),
        ("versioned", r#"{"_version_":12345,"\u005froot_":"bystander"}"#),
        ("parent", r#"{"_childDocuments_":[{"id":"bystander"}],"kids":[{"a_ss":"1"},{"a_ss":["2","3"]}]}"#),
        ("own", r#"{"id":"bystander"}"#),
        ("same", r#"{"id":"same"}"#),
        ("command", r#"{"delete":{"query":"*:*"},"text":"\"}],\"rollback\":{"}"#),
        (HOSTILE_ID, "{}"),
    ];
    topic.produce(records.map(|(key, value)| Record::new(value).key(key)));
    topic.produce([Record::tombstone("*:*"), Record::tombstone(format!("{HOSTILE_ID}2"))]);
    connector.catch_up();
    let expected = json!({
        "bystander": {},
        "atomic": {"n.inc": "5"},
        "versioned": {},
        "parent": {"_childDocuments_.id": "bystander", "kids.a_ss": ["1", "2", "3"]},
        "own": {"id_s": "bystander"},
        "same": {},
        "command": {"delete.query": "*:*", "text": "\"}],\"rollback\":{"},
        HOSTILE_ID: {},
    });
    assert_eq!(collection.documents(), documents(expected));
}

#[test]
fn documents_that_solr_refuses_are_dead_lettered_and_their_neighbours_arrive_once() {
    let long = format!(r#"{{"long_s":"{}"}}"#, "x".repeat(40_000));
    let bad = [
        (r#"{"n":"secret"}"#, "a value does not suit its field (`n`)"),
        (r#"{"n":[1,2]}"#, "a field that takes one value has several (`n`)"),
        (r#"{"extra":"secret"}"#, "the schema lacks a field (`extra`)"),
        (&long, "a term is too long (`long_s`)"),
        ("[1]", "must be a JSON object"),
    ];
    side_by_side([("plain", "plain"), ("tolerant", "tolerant")], |chain| {
        let collection = Collection::create(&unique("strict"), &format!("&property.fields=*_s&property.chain={chain}"));
        let (topic, dead_letters) = (Topic::new(1), Topic::new(1));
        let good = |place: usize| numbered(place as u64 * 40..(place as u64 + 1) * 40);
        topic.produce(bad.iter().enumerate().flat_map(|(place, bad)| good(place).chain([Record::new(bad.0)])));
        let connector = Connector::new(&topic, collection.sink()).with_id_from("none");
        let exit = connector.with_dead_letters(&dead_letters).catch_up();
        assert_same(&sorted(collection.by_id().into_values()), &bodies(0..200));
        let letters = dead_letters.read();
        assert_eq!(letters.len(), bad.len());
        for (value, reason) in bad {
            let letter = letters.iter().find(|letter| letter.value.as_deref() == Some(value.as_bytes())).unwrap();
            assert!(letter.header("weirgate.reason").unwrap().contains(reason), "{reason}");
        }
        assert!(!exit.stderr.contains("secret"), "{}", exit.stderr);
    });
}

#[test]
fn an_ids_last_good_record_decides_within_one_request() {
    let (collection, topic, dead_letters) = (Collection::new(), Topic::new(1), Topic::new(1));
    let bad = |key| Record::new(r#"{"n":"x"}"#).key(key);
    topic.produce([put("a", 1), Record::tombstone("a"), put("b", 2), Record::tombstone("b"), put("b", 3)]);
    topic.produce([put("c", 4), bad("c"), put("d", 5), Record::new("[]").key("d")]);
    Connector::new(&topic, collection.sink()).with_id_from("key").with_dead_letters(&dead_letters).catch_up();
    assert_eq!(collection.by_id(), numbers_by_id([("b", 3), ("c", 4), ("d", 5)]));
}

#[test]
fn a_fault_of_the_server_is_outlasted_and_blames_no_record() {
    let faults: [(Fault, &[Reason]); 7] = [
        (Fault::Status(400), &[SinkError]),
        (Fault::Status(404), &[IndexUnavailable]),
        (Fault::Status(413), &[SinkError]),
        (Fault::Status(503), &[SinkUnreachable]),
        (Fault::ResetAfterApplying, &[SinkUnreachable]),
        (Fault::Truncated, &[SinkBadReply, SinkUnreachable]),
        (Fault::Html, &[SinkBadReply]),
    ];
    let (collection, proxy) = (Collection::new(), Collection::proxy());
    let (topic, dead_letters) = (Topic::new(1), Topic::new(1));
    let connector = Connector::new(&topic, collection.sink_at(&proxy.url)).with_dead_letters(&dead_letters);
    let (runner, group) = (connector.with(solr(json!({"uniqueKey": "id"}))).start(), connector.group(&topic));
    runner.wait_assigned(1);
    let mut produced = 0;
    // One record, then several, since a refusal of several is narrowed down.
    for ((fault, reasons), count) in faults.into_iter().zip([1, 5].into_iter().cycle()) {
        proxy.inject(fault);
        topic.produce(numbered(produced..produced + count));
        runner.stall_within(PATIENCE, reasons);
        assert_eq!(runner.report().counts.written, produced, "{fault:?}");
        produced += count;
        proxy.heal();
        group.wait_caught_up();
        runner.wait_unstalled();
    }
    assert_same(&sorted(collection.by_id().into_values()), &bodies(0..produced));
    assert_eq!(dead_letters.ends(), [0]);
}

#[test]
fn a_template_picks_the_collection_and_each_has_its_own_unique_key() {
    let prefix = unique("shop");
    let books = Collection::create(&format!("{prefix}-Books"), "&property.key=isbn");
    let topic =
        keyed([("1", r#"{"kind":"Books","id":"x"}"#), ("2", r#"{"kind":"toys"}"#), ("3", r#"{"kind":"../a"}"#)]);
    let dead_letters = Topic::new(1);
    let connector = Connector::new(&topic, books.sink()).with_id_from("key").with_dead_letters(&dead_letters);
    let runner = connector.with(solr(json!({"collection": format!("{prefix}-{{field:kind}}")}))).start();
    assert!(runner.wait_for_stall(IndexUnavailable).message.contains("-toys"));

    let toys = Collection::create(&format!("{prefix}-toys"), "");
    connector.group(&topic).wait_caught_up();
    assert_eq!(books.documents(), documents(json!({"1": {"kind": "Books", "id": "x"}})));
    assert_eq!(toys.documents(), documents(json!({"2": {"kind": "toys"}})));
    assert_eq!(dead_letters.ends(), [1]);
}

#[test]
fn commit_within_shows_adds_and_deletes_while_a_node_is_down() {
    let (collection, down, topic) = (Collection::new(), Collection::proxy(), keyed([("a", "{}"), ("b", "{}")]));
    down.inject(Fault::Down);
    let sink = collection.sink_at(&format!("{},{}", down.url, Collection::nodes()[1]));
    let connector = Connector::new(&topic, sink).with_id_from("key").with(solr(json!({"commitWithin": "200ms"})));
    connector.catch_up();
    eventually_eq("the visible documents", documents(json!({"a": {}, "b": {}})), || collection.visible());
    topic.produce([Record::tombstone("a"), Record::tombstone("b")]);
    connector.catch_up();
    eventually_eq("the visible documents", BTreeMap::new(), || collection.visible());
}

#[test]
fn check_names_what_is_wrong_with_the_user_or_the_collection() {
    let (collection, topic) = (Collection::create("secured", ""), keyed([("a", "{}")]));
    let connector = Connector::new(&topic, collection.sink()).with_id_from("key");
    let as_user = |name: &str| {
        connector
            .with(solr(json!({"auth": {"basic": {"username": {"value": name}, "password": {"value": APP.password}}}})))
    };
    let broken = Collection::create(&unique("broken"), "&property.chain=missing");
    for (connector, cause) in [
        (connector.clone(), "SinkAuthenticationFailed"),
        (as_user("nobody"), "SinkAccessDenied"),
        (as_user("writer"), "grant schema-read, or set sink.solr.uniqueKey"),
        (as_user(APP.name).with(solr(json!({"uniqueKey": "sku"}))), "the unique key of secured is `id`"),
        (as_user(APP.name).with(solr(json!({"compression": "gzip"}))), "only if its Jetty inflates"),
        (connector.with(solr(json!({"collection": "absent"}))), "has no collection absent"),
        (connector.with(solr(json!({"collection": broken.name}))), "its update chain does not exist"),
    ] {
        connector.check_connection().expect_failure(cause);
    }
    as_user(APP.name).check_connection().expect_code(0);
    assert_eq!(collection.documents(), BTreeMap::new());
    as_user("writer").with(solr(json!({"uniqueKey": "id"}))).catch_up();
    assert_eq!(collection.documents(), documents(json!({"a": {}})));
}

#[test]
fn a_route_takes_the_place_of_the_collection_for_adds_and_deletes() {
    let (usual, other, topic) = (Collection::new(), Collection::new(), Topic::new(1));
    let routed = |record: Record| record.header("to", Some(other.name.as_bytes()));
    topic.produce([put("a", 1), routed(put("a", 2)), routed(put("b", 3))]);
    let steps = json!({"steps": [{"copy": {"$headers.to": "$route"}}]});
    let connector = Connector::new(&topic, usual.sink()).with_id_from("key").with(steps);
    connector.catch_up();
    topic.produce([routed(Record::tombstone("a"))]);
    connector.catch_up();
    assert_eq!((usual.by_id(), other.by_id()), (numbers_by_id([("a", 1)]), numbers_by_id([("b", 3)])));
}

#[test]
fn the_manuals_example_writes_what_its_table_shows() {
    let (collection, topic) = (Collection::new(), Topic::new(1));
    let page = include_str!("../../../docs/sinks.md")
        .replace("http://solr-0:8983/solr,http://solr-1:8983/solr", &Collection::nodes().join(","))
        .replace("products", &collection.name);
    let connector = Connector::new(&topic, json!({})).with(yaml_blocks(&page)[0]["spec"].take());
    let _runner = connector.start();
    let rows = page.lines().filter(|line| line.starts_with("| `{"));
    let rows: Vec<_> = rows.filter_map(|row| row.trim_matches(['|', ' ', '`']).split_once("` | `")).collect();
    assert!(rows.len() > 3);
    for (written, (record, document)) in (1..).zip(rows) {
        topic.produce([Record::new(record).key("7")]);
        eventually_eq("the committed offset", vec![written], || connector.group(&topic).offsets());
        assert_eq!(collection.by_id()["7"], document);
    }
}
