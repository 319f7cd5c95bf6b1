//! The registry's faults are never the record's.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use weirgate_crds::report::Reason;

use super::*;
use crate::security::servers::{accept_tls, serve_http};
use crate::security::trusting;

/// It skips bad records, so that a mistake shows as a loss.
fn through(url: &str, topic: &Topic, sink: &FaultProxy) -> Connector {
    let changes = json!({"schemaRegistry": {"url": url}, "onRecordError": {"action": "skip"}});
    Connector::new(topic, sink.sink()).with_registry("string", "avro").with(changes)
}

#[test]
fn an_outage_stalls_and_clears_by_itself_with_no_record_lost() {
    let (denied, unavailable) = (Reason::SchemaRegistryAccessDenied, Reason::SchemaRegistryUnavailable);
    let faults = [
        (Fault::Down, unavailable),
        (Fault::Slow(Duration::from_secs(8)), unavailable),
        (Fault::Status(500), unavailable),
        (Fault::Status(429), unavailable),
        (Fault::Status(404), unavailable),
        (Fault::Html, unavailable),
        (Fault::Status(401), denied),
        (Fault::Status(403), denied),
    ];
    let (known, new) = (numbered_avro("Known", 0..20), numbered_avro("New", 20..30));
    side_by_side(faults.map(|case| (format!("{:?}", case.0), case)), |(fault, reason)| {
        let (topic, sink, registry) = (Topic::new(1), FaultProxy::accept_all(), registry_proxy());
        let connector = through(&registry.url, &topic, &sink);
        let (runner, group) = (connector.start(), connector.group(&topic));
        topic.produce(known[..10].to_vec());
        group.wait_for_offsets(&[10]);

        registry.inject(fault);
        topic.produce([&known[10..], &new].concat());
        runner.wait_for_stall(reason);
        group.wait_for_offsets(&[20]);
        assert_eq!(runner.get("/healthz").0, 200);

        registry.heal();
        group.wait_for_offsets(&[30]);
        runner.wait_unstalled();
        sink.assert_written_once(0..30);
        assert_eq!(runner.stop().counts().skipped, 0);
    });
}

#[test]
fn a_stalled_runner_keeps_its_place_and_still_rebalances_and_stops() {
    let (topic, sink, registry) = (Topic::new(2), FaultProxy::accept_all(), registry_proxy());
    let connector = through(&registry.url, &topic, &sink).with_short_session();
    let (first, group) = (connector.start(), connector.group(&topic));
    first.wait_assigned(2);
    let member = group.members().remove(0).id;
    registry.inject(Fault::Down);
    topic.produce(numbered_avro("Waiting", 0..20));
    first.wait_for_stall(Reason::SchemaRegistryUnavailable);
    // Longer than a session, and than the reader keeps what it has fetched ahead.
    (0..4).for_each(|_| stays("the member", member.clone(), || group.members().remove(0).id));

    // The second runner has to pass its preflight.
    registry.inject(Fault::Path("/schemas/ids/", 503));
    let second = connector.start();
    [&first, &second].into_iter().for_each(|runner| runner.wait_assigned(1));
    assert_eq!(first.stop().counts().read, 0);
    second.wait_assigned(2);
    second.wait_for_stall(Reason::SchemaRegistryUnavailable);

    registry.heal();
    group.wait_caught_up();
    sink.assert_written_once(0..20);
}

#[test]
fn a_finite_run_waits_for_its_last_records_schema_and_gives_up_by_name() {
    let (topic, sink, registry) = (Topic::new(1), FaultProxy::accept_all(), registry_proxy());
    topic.produce(numbered_avro("Finite", 0..10));
    let connector = through(&registry.url, &topic, &sink).with(json!({"until": {"maxRecords": 4}}));
    registry.inject(Fault::Path("/schemas/ids/", 503));
    connector.start_with(&["--give-up-after", "8s"]).wait().expect_failure("SchemaRegistryUnavailable");

    let runner = connector.start();
    runner.wait_for_stall(Reason::SchemaRegistryUnavailable);
    registry.heal();
    runner.wait().expect_code(0);
    sink.assert_written_once(0..4);
}

#[test]
fn an_id_that_the_registry_disowns_is_a_bad_record_and_its_neighbours_pass() {
    let (topic, dead) = (Topic::new(1), Topic::new(1));
    let mut records = numbered_avro("Neighbour", 0..2);
    let mut cut_short = records[0].clone();
    cut_short.value.as_mut().unwrap().pop();
    let bad = [Record::new(*b"\0\x7f\xff\xff\xff\0"), Record::new([1; 20]), Record::new("{}"), cut_short];
    records.splice(1..1, bad);
    topic.produce(records);
    let exit = Connector::to_stdout(&topic).with_registry("string", "avro").with_dead_letters(&dead).catch_up();
    assert_eq!(exit.documents(), bodies(0..2));
    let reasons: Vec<_> = dead.read().iter().map(|letter| letter.header("weirgate.reason").unwrap()).collect();
    let causes =
        ["schema 2147483647, which the registry", "0101, which the registry", "does not start with", "too early"];
    assert_eq!(reasons.len(), causes.len());
    assert!(reasons.iter().zip(causes).all(|(reason, cause)| reason.contains(cause)), "{reasons:#?}");
}

/// Serves the registry over TLS, unless `intercept` answers. Also takes a GUID for the number that it is.
fn front(intercept: impl Fn(&Head) -> Option<u16> + Send + Sync + 'static) -> Value {
    let answer = move |Request { head, .. }| {
        let path = match (intercept(&head), head.path().strip_prefix("/schemas/guids/")) {
            (Some(404), _) => format!("/schemas/ids/{}", i32::MAX),
            (Some(status), _) => return (status, String::new()),
            (_, Some(guid)) => format!("/schemas/ids/{}", u128::from_str_radix(&guid.replace('-', ""), 16).unwrap()),
            _ => head.path_and_query().to_owned(),
        };
        let reply = HTTP.get(format!("{}{path}", registry_url())).send().unwrap();
        (reply.status().as_u16(), reply.text().unwrap())
    };
    let address = listen(node_ip(), move |socket| serve_http(accept_tls(socket), &answer));
    json!({"schemaRegistry": {"url": format!("https://{address}"), "tls": trusting("ca")}})
}

#[test]
fn a_replica_that_lags_is_asked_again() {
    let first = std::sync::Once::new();
    let lagging = front(move |head| {
        let mut status = None;
        if head.path().starts_with("/schemas/ids/") {
            first.call_once(|| status = Some(404));
        }
        status
    });
    let read = documents(numbered_avro("Fresh", 0..1), |it| it.with_registry("string", "avro").with(lagging.clone()));
    assert_eq!(read, [body(0)]);
}

#[test]
fn schemas_that_headers_name_are_read() {
    let in_header = |serializer| Serializer { in_header: true, ..serializer };
    let values = in_header(Serializer::protobuf("syntax = \"proto3\"; message A {} message B { int32 n = 1; }", "B"));
    let keys = in_header(Serializer::avro(json!({"type": "string"})));
    let (topic, index) = (Topic::new(1), Search::opensearch().new_index());
    // The second value has no bytes at all, and is no tombstone.
    topic.produce(keys.keys([json!("a"), json!("b")], values.values([json!({"n": 1}), json!({})])));
    Connector::new(&topic, index.sink())
        .with_registry("avro", "protobuf")
        .with_id_from("key")
        .with(front(|_| None))
        .catch_up();
    assert_eq!(index.by_id(), [("a".to_owned(), body(1)), ("b".to_owned(), body(0))].into());
}

#[test]
fn check_tries_the_registrys_address_certificate_and_credentials() {
    let expected = format!("Basic {}", BASE64_STANDARD.encode("app:app-secret"));
    let secured = front(move |head| (head.headers.get("authorization") != Some(&expected)).then_some(401));
    let topic = Topic::new(1);
    topic.produce(numbered_avro("Secured", 0..1));
    let open = Connector::to_stdout(&topic).with_registry("string", "avro");
    let login = |password| json!({"auth": {"basic": {"username": {"value": "app"}, "password": {"value": password}}}});
    let connector = open.with(secured).with(json!({"schemaRegistry": login("app-secret")}));
    connector.check_connection().expect_code(0);
    assert_eq!(connector.catch_up().documents(), [body(0)]);

    let check = |connector: &Connector, change| connector.with(json!({"schemaRegistry": change})).check_connection();
    let refused = check(&connector, login("not-the-secret")).expect_failure("SchemaRegistryAccessDenied");
    assert!(!refused.stderr.contains("not-the-secret"));
    check(&connector, json!({"tls": trusting("other-ca")})).expect_failure("SchemaRegistryTlsFailed");
    check(&open, json!({"url": registry_url().replace("/apis/ccompat/v7", "")})).expect_failure("and its path");
}
