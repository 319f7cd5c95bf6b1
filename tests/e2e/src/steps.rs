//! Steps between real servers, and `weirgate try`.

mod debezium;
mod examples;
mod jq;
mod trial;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

/// A connector whose servers are never asked.
fn offline(spec: Value) -> Connector {
    let base = json!({
        "kafka": {"bootstrapServers": "127.0.0.1:1"},
        "source": {"kafka": {"topics": ["orders"]}},
        "sink": {"elasticsearch": {"url": "http://127.0.0.1:1", "index": "shop"}},
    });
    Connector { name: "offline".to_owned(), spec: base }.with(spec)
}

fn try_out(connector: &Connector, flags: &[&str], input: &str) -> Exit {
    Runner::spawn_fed(&connector.manifest().to_string(), &[&["try"], flags].concat(), &[], input).wait()
}

/// The text of the document in a line that `weirgate try` printed, or what it says in its place.
fn outcome(line: &str) -> String {
    let members: Value = serde_json::from_str(line).unwrap();
    match line.split_once(r#","document":"#) {
        Some((_, document)) => document[..document.len() - 1].to_owned(),
        None if members["delete"] == true => "delete".to_owned(),
        None if members["dropped"] == true => "dropped".to_owned(),
        None => members["error"].as_str().unwrap().to_owned(),
    }
}

#[test]
fn a_route_names_the_index_and_a_name_that_cannot_is_a_bad_record() {
    let topic = Topic::new(1);
    let to = |tenant: &str| Record::new(json!({"tenant": tenant}).to_string()).key("k");
    topic.produce([to("A"), to("b"), to("x\"}}\n{\"delete\":{"), to("c,d"), Record::new("{}").key("k")]);
    Search::on_both(|search| {
        let (index, dead) = (search.new_index(), Topic::new(1));
        let routed = ["a", "b"].map(|tenant| search.index(&format!("{}-{tenant}", index.name)));
        let route = format!("{}-{{field:tenant}}", index.name);
        let steps = json!({"steps": [{"route": route, "when": {"field": "tenant", "exists": true}}]});
        Connector::new(&topic, index.sink()).with(steps).with_id_from("key").with_dead_letters(&dead).catch_up();
        assert_eq!(routed.each_ref().map(Index::bodies), [[r#"{"tenant":"A"}"#], [r#"{"tenant":"b"}"#]]);
        assert_eq!((index.bodies(), dead.read().len()), (vec!["{}".to_owned()], 2));
    });
}

#[test]
fn with_max_children_no_chunk_outlives_its_text() {
    let (topic, index) = (Topic::new(2), Search::elasticsearch().new_index());
    let mut random = fastrand::Rng::with_seed(3);
    let mut last = BTreeMap::new();
    topic.produce((0..600).map(|number| {
        let (key, words) = (random.i32(0..20), random.usize(..5));
        last.insert(key, (number, words));
        let value = json!({"text": "word ".repeat(words), "n": number}).to_string();
        let record = if words == 0 { Record::tombstone("") } else { Record::new(value) };
        record.key(key.to_string()).partition(key % 2)
    }));
    let spec = json!({
        "steps": [{"chunk": {"field": "text", "size": 5}}, {"keep": ["n"]}],
        "id": {"from": "key", "maxChildren": 3},
    });
    Connector::new(&topic, index.sink()).with(spec).catch_up();
    let expected = last.into_iter().flat_map(|(key, (number, words))| {
        let id = move |child| if child == 0 { key.to_string() } else { format!("{key}#{child}") };
        (0..words).map(move |child| (id(child), json!({"n": number}).to_string()))
    });
    assert_eq!(index.by_id(), expected.collect());
}

#[test]
fn a_dead_letter_is_the_record_before_any_step() {
    let (topic, dead) = (Topic::new(1), Topic::new(1));
    let bad = r#"{"a":"secret"}"#;
    topic.produce([Record::new(bad), Record::new(r#"{"a":"1"}"#).header("trace.id", Some(b"t"))]);
    let steps = json!([{"rename": {"a": "b"}}, {"cast": {"b": "integer"}}, {"copy": {"$headers.trace.id": "trace"}}]);
    let connector = Connector::to_stdout(&topic).with(json!({"steps": steps}));
    let exit = connector.with_dead_letters(&dead).catch_up();
    let letter = dead.read().remove(0);
    assert_eq!(letter.header("weirgate.stage").as_deref(), Some("step"));
    assert_eq!(letter.value.as_deref(), Some(bad.as_bytes()));
    assert!(exit.stderr.contains("steps.1.cast") && !exit.stderr.contains("secret"));

    // Without dead letters, only the step makes the runner read headers.
    let skipping = json!({"onRecordError": {"action": "skip"}, "source": {"kafka": {"groupId": unique("group")}}});
    assert_eq!(connector.with(skipping).catch_up().documents(), [r#"{"b":1,"trace":"t"}"#]);
}

#[test]
fn a_kafka_sink_gets_new_keys_headers_and_routes_and_the_bytes_that_no_step_changed() {
    let (topic, copy, routed) = (Topic::new(1), Topic::new(1), Topic::new(1));
    let (spaced, changed) = (" {\n\"id\": 5 }", r#"{"id":{"a":1},"x":0}"#);
    let with_headers = |record: Record| record.header("old", Some(b"1")).header("kept", Some(b"\xff"));
    topic.produce([Record::new(spaced), Record::new(changed), Record::tombstone("k")].map(with_headers));
    let steps = json!([
        {"copy": {"id": "$key"}, "when": {"tombstone": false}},
        {"rename": {"$headers.old": "$headers.new"}},
        {"set": {"$timestamp": 99}},
        {"remove": ["x"]},
        {"route": routed.name, "when": {"tombstone": true}},
    ]);
    Connector::new(&topic, copy.sink()).with(json!({"steps": steps})).catch_up();
    let text = |bytes: &Option<Vec<u8>>| bytes.clone().map(|bytes| String::from_utf8(bytes).unwrap());
    let show =
        |topic: &Topic| json!(topic.read().iter().map(|it| [text(&it.key), text(&it.value)]).collect::<Vec<_>>());
    assert_eq!(show(&copy), json!([["5", spaced], [r#"{"a":1}"#, r#"{"id":{"a":1}}"#]]));
    assert_eq!(show(&routed), json!([["k", null]]));
    let first = copy.read().remove(0);
    assert_eq!(first.headers, [("kept".to_owned(), Some(vec![0xff])), ("new".to_owned(), Some(b"1".to_vec()))]);
    assert_eq!(first.timestamp, 99);

    let (binary, copy) = (Topic::new(1), Topic::new(1));
    binary.produce([Record::new(*b"\xff\0")]);
    let spec = json!({"steps": [{"set": {"$key": "k"}}], "source": {"kafka": {"valueFormat": "bytes"}}});
    Connector::new(&binary, copy.sink()).with(spec).catch_up();
    assert_eq!(copy.read()[0].value.as_deref(), Some(&b"\xff\0"[..]));
}
