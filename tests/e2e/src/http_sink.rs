//! The `http` sink.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use weirgate_crds::report::Reason::*;

use crate::support::*;

fn http(fields: Value) -> Value {
    json!({"sink": {"http": fields}})
}

#[test]
fn each_format_frames_the_records_own_bytes() {
    let topic = Topic::new(1);
    topic.produce([Record::new(r#"{"a": 1.10}"#), Record::tombstone("k"), Record::new("\"x\"")]);
    for (format, content_type, expected) in [
        ("jsonLines", "application/x-ndjson", &["{\"a\": 1.10}\n\"x\"\n"][..]),
        ("jsonArray", "application/json", &[r#"[{"a": 1.10},"x"]"#]),
        ("single", "application/json", &[r#"{"a": 1.10}"#, r#""x""#]),
    ] {
        let endpoint = Endpoint::start();
        let exit = Connector::new(&topic, endpoint.sink(format)).with(http(json!({"concurrency": 1}))).catch_up();
        let writes = endpoint.writes();
        assert_eq!(writes.iter().map(|write| &write.body).collect::<Vec<_>>(), expected);
        assert_eq!((&*writes[0].head.method, &*writes[0].head.headers["content-type"]), ("POST", content_type));
        assert_eq!(exit.counts().dropped, 1);
    }
}

#[test]
fn a_request_has_the_url_method_headers_and_credentials_of_the_spec() {
    let (topic, endpoint) = (Topic::new(1), Endpoint::start());
    topic.produce(numbered(0..3));
    let connector = Connector::new(&topic, endpoint.sink("jsonLines")).with(http(json!({
        "url": format!("{}/v1/events/?table=a%2Cb", endpoint.url),
        "method": "PUT",
        "auth": {"bearer": {"value": "token"}},
        "headers": {"X-Tenant": "shop"},
        "compression": "gzip",
    })));
    endpoint.answer(|_| (401, ""));
    connector.check_connection().expect_failure("SinkAuthenticationFailed");
    endpoint.answer(|request| (if request.head.method == "PUT" { 202 } else { 405 }, ""));
    connector.check_connection().expect_code(0);
    assert!(endpoint.writes().is_empty());

    connector.catch_up();
    let head = endpoint.writes().remove(0).head;
    assert_eq!(head.target, "/v1/events/?table=a%2Cb");
    let headers = ["authorization", "x-tenant", "content-encoding"].map(|name| &*head.headers[name]);
    assert_eq!(headers, ["Bearer token", "shop", "gzip"]);
    assert_eq!(endpoint.bodies(), bodies(0..3));
}

#[test]
fn retry_after_holds_back_every_request_and_shows_as_a_stall() {
    let (topic, endpoint, has_refused) = (Topic::new(1), Endpoint::start(), AtomicBool::new(false));
    endpoint.answer(move |request| match request.body.is_empty() || has_refused.swap(true, Ordering::Relaxed) {
        true => (200, ""),
        false => (429, "retry-after: 6\r\n"),
    });
    topic.produce(numbered(0..1));
    let connector = Connector::new(&topic, endpoint.sink("single"));
    let runner = connector.start();
    assert!(runner.wait_for_stall(SinkOverloaded).message.contains("Retry-After is 6 s"));
    topic.produce(numbered(1..10));
    connector.group(&topic).wait_caught_up();
    let writes = endpoint.writes();
    assert!(writes[1].answered_at - writes[0].answered_at >= Duration::from_secs(6));
    assert_eq!(endpoint.bodies(), bodies(0..10));
}

#[test]
fn only_the_listed_statuses_blame_a_record() {
    let (topic, dead_letters, endpoint) = (Topic::new(1), Topic::new(1), Endpoint::start());
    let refuse_7_with = |status| {
        endpoint.answer(move |request| {
            (if String::from_utf8_lossy(&request.body).contains(&body(7)) { status } else { 200 }, "")
        });
    };
    topic.produce(numbered(0..20));
    let connector = Connector::new(&topic, endpoint.sink("jsonArray")).with_dead_letters(&dead_letters);
    refuse_7_with(400);
    let runner = connector.with(http(json!({"badRecordStatuses": [409]}))).start();
    runner.wait_for_stall(SinkError);
    assert_eq!(dead_letters.ends(), [0]);

    refuse_7_with(409);
    connector.group(&topic).wait_caught_up();
    assert_eq!(endpoint.bodies(), bodies((0..20).filter(|number| *number != 7)));
    assert!(dead_letters.read()[0].header("weirgate.reason").unwrap().contains("409"));
}

#[test]
fn with_ids_from_keys_each_keys_records_arrive_in_order_through_failures() {
    let (topic, endpoint) = (Topic::new(2), Endpoint::start());
    endpoint.answer(|request| (if !request.body.is_empty() && fastrand::u8(..5) == 0 { 500 } else { 200 }, ""));
    topic.produce((0..300).map(|number| put(format!("k{}", number % 10), number)));
    Connector::new(&topic, endpoint.sink("single")).with_id_from("key").catch_up();
    let number = |text: &String| serde_json::from_str::<Value>(text).unwrap()["n"].as_u64().unwrap();
    let arrived: Vec<_> = endpoint.accepted().iter().map(number).collect();
    for key in 0..10 {
        let of_key: Vec<_> = arrived.iter().copied().filter(|number| number % 10 == key).collect();
        assert_eq!(of_key, (key..300).step_by(10).collect::<Vec<_>>());
    }
}

#[test]
fn check_refuses_what_an_endpoint_would_never_learn_of() {
    let topic = Kafka::shared().topic(&unique("topic"));
    let connector = Connector::new(&topic, Endpoint::start().sink("single")).with_id_from("key");
    for (patch, place) in [
        (json!({"id": {"prefix": "a"}}), "spec.id: "),
        (json!({"steps": [{"delete": {}}]}), "spec.steps.0.delete: "),
        (json!({"steps": [{"route": "a"}]}), "spec.steps.0.route: "),
        (json!({"steps": [{"flatten": {}}], "id": {"maxChildren": 2}}), "spec.id.maxChildren: "),
    ] {
        let exit = Runner::spawn(&connector.with(patch).manifest().to_string(), &["check"], &[]).wait().expect_code(2);
        assert!(exit.stderr.contains(place), "{}", exit.stderr);
    }
}

#[test]
fn the_manuals_example_runs() {
    let (topic, endpoint) = (Topic::new(1), Endpoint::start());
    topic.produce(numbered(0..3));
    let page = include_str!("../../../docs/sinks.md").replace("http://ingest:8080", &endpoint.url);
    let connector = Connector::new(&topic, json!({})).with(yaml_blocks(&page)[1]["spec"].take()).until_caught_up();
    Runner::spawn(&connector.manifest().to_string(), &["run"], &[("INGEST_KEY", "k")]).wait().expect_code(0);
    assert_eq!(endpoint.bodies(), bodies(0..3));
    assert_eq!(endpoint.writes()[0].head.headers["x-api-key"], "k");
}
