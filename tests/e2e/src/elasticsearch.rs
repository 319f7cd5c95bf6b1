//! The options of the Elasticsearch sink, on Elasticsearch and on OpenSearch.

use reqwest::Method;
use serde_json::{Value, json};
use weirgate_crds::report::Reason;

use crate::support::*;

/// 2027-01-01T23:59:59.999Z
const END_OF_DAY: i64 = 1_798_847_999_999;

#[test]
fn an_index_is_named_by_topic_date_and_field_and_offsets_still_commit() {
    let topic = Kafka::shared().topic(&unique("Orders"));
    topic.create(1, &[]);
    let documents = [r#"{"tenant":"Acme"}"#, r#"{"tenant":"acme"}"#, r#"{"tenant":"zeta"}"#];
    let times = [END_OF_DAY, END_OF_DAY + 1, END_OF_DAY];
    topic.produce(documents.into_iter().zip(times).map(|(document, time)| Record::new(document).timestamp(time)));
    topic.produce([r#"{"tenant":"a,b"}"#, r#"{"tenant":"../x"}"#, "{}"].map(Record::new));
    Search::on_both(|search| {
        let indexes = ["2027.01.01-acme", "2027.01.02-acme", "2027.01.01-zeta"]
            .map(|rest| search.index(&format!("{}-{rest}", topic.name.to_lowercase())));
        let connector = Connector::new(&topic, indexes[0].sink())
            .with_elasticsearch(json!({"index": "{topic}-{date:%Y.%m.%d}-{field:tenant}"}))
            .with(json!({"onRecordError": {"action": "skip"}}));
        let counts = connector.catch_up().counts();
        assert_eq!((counts.written, counts.skipped), (3, 3));
        assert_eq!(indexes.each_ref().map(Index::bodies), documents.map(|document| [document]));
        assert_eq!(connector.group(&topic).offsets(), [6]);
    });
}

#[test]
fn only_bulk_requests_are_made_with_the_extra_headers_and_gzip() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..100));
    Search::on_both(|search| {
        let (index, proxy) = (search.new_index(), FaultProxy::before(search));
        let options = json!({"compression": "gzip", "headers": {"X-Team": "search"}});
        Connector::new(&topic, index.sink_at(&proxy.url)).with_elasticsearch(options).catch_up();
        assert_same(&index.bodies(), &bodies(0..100));
        let requests = proxy.requests();
        for request in &requests {
            assert!(request.method == "POST" && request.path().ends_with("/_bulk"), "{request:?}");
            assert_eq!(request.headers["x-team"], "search");
        }
        assert_eq!(requests.last().unwrap().headers["content-encoding"], "gzip");
    });
}

#[test]
fn requests_go_through_the_proxy_of_the_spec_and_not_of_the_environment() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    Search::on_both(|search| {
        let (index, proxy) = (search.new_index(), FaultProxy::before(search));
        let connector = Connector::new(&topic, index.sink()).until_caught_up();
        let variables = [("http_proxy", &*proxy.url), ("HTTP_PROXY", &*proxy.url)];
        Runner::spawn(&connector.manifest().to_string(), &["run"], &variables).wait().expect_code(0);
        assert_eq!((index.count(), proxy.requests_seen()), (10, 0));

        let basic = json!({"username": {"value": "user"}, "password": {"value": "pass"}});
        let through = json!({"proxy": {"url": proxy.url, "basic": basic}});
        Connector::new(&topic, index.sink()).with_elasticsearch(through).catch_up();
        proxy.assert_written_once(0..10);
        for request in proxy.requests() {
            assert!(request.target.starts_with(&search.url), "{request:?}");
            assert_eq!(request.headers["proxy-authorization"], "Basic dXNlcjpwYXNz");
        }
    });
}

#[test]
fn several_nodes_share_the_requests_and_one_that_fails_is_passed_over() {
    Search::on_both(|search| {
        let (topic, index) = (Topic::new(2), search.new_index());
        let nodes = [FaultProxy::before(search), FaultProxy::before(search)];
        let connector = Connector::new(&topic, index.sink_at(&format!("{},{}", nodes[0].url, nodes[1].url)));
        let _runner = connector.start();
        let wait_for_writes = |node: &FaultProxy| {
            let before = node.writes();
            eventually("a node to get writes", || accept(node.writes(), |writes| *writes > before));
        };
        let produced = while_producing(&topic, || {
            nodes.iter().for_each(wait_for_writes);
            nodes[0].inject(Fault::Down);
            wait_for_writes(&nodes[1]);
            nodes[0].heal();
            nodes[1].inject(Fault::Status(503));
            wait_for_writes(&nodes[0]);
        });
        connector.group(&topic).wait_caught_up();
        assert_same(&index.bodies(), &bodies(0..produced));
    });
}

#[test]
fn several_requests_are_in_flight_and_batches_grow_with_the_backlog() {
    let (topic, sink) = (Topic::new(4), FaultProxy::accept_all());
    topic.produce(padded(0..20_000, 1000));
    sink.inject(Fault::Hold);
    let connector = Connector::new(&topic, sink.sink()).with_elasticsearch(json!({"timeout": "10m"}));
    let _runner = connector.start();
    eventually("several unanswered requests", || accept(sink.held(), |held| *held > 1));

    let sink = FaultProxy::accept_all();
    Connector::new(&topic, sink.sink()).catch_up();
    assert_eq!(sink.writes(), 20_000);
    assert!(sink.requests_seen() < 400, "{} requests", sink.requests_seen());
}

#[test]
fn an_upsert_merges_fields_and_a_tombstone_starts_over() {
    let topic = Topic::new(1);
    topic.produce([
        Record::new(r#"{"a":1,"b":1}"#).key("merged"),
        Record::new(r#"{"a":1}"#).key("fresh"),
        Record::new(r#"{"b":2,"c":2}"#).key("merged"),
        Record::tombstone("fresh"),
        Record::new(r#"{"b":2}"#).key("fresh"),
        Record::new(r#"{"c":3}"#).key("merged"),
    ]);
    Search::on_both(|search| {
        let index = search.new_index();
        let upsert = json!({"writeMethod": "upsert"});
        Connector::new(&topic, index.sink()).with_id_from("key").with_elasticsearch(upsert).catch_up();
        let found: Vec<Value> = index.by_id().values().map(|text| serde_json::from_str(text).unwrap()).collect();
        assert_eq!(found, [json!({"b": 2}), json!({"a": 1, "b": 2, "c": 3})]);
    });
}

#[test]
fn a_tombstone_deletes_with_ids_from_keys_and_is_otherwise_counted_as_dropped() {
    let topic = Topic::new(1);
    topic.produce([put("gone", 0), put("kept", 1), Record::tombstone("gone"), Record::tombstone("never-there")]);
    let ignore = json!({"id": {"from": "key"}, "sink": {"elasticsearch": {"onTombstone": "ignore"}}});
    let cases = [(json!({"id": {"from": "key"}}), 1..2, 0), (ignore, 0..2, 2), (json!({}), 0..2, 2)];
    Search::on_both(|search| {
        side_by_side(cases.clone().map(|case| (case.0.clone(), case)), |(patch, remaining, dropped)| {
            let index = search.new_index();
            let counts = Connector::new(&topic, index.sink()).with(patch).catch_up().counts();
            assert_eq!(index.bodies(), bodies(remaining));
            assert_eq!((counts.written, counts.dropped), (4 - dropped, dropped));
        });
    });
}

#[test]
fn routing_reaches_writes_and_deletes() {
    let topic = Topic::new(1);
    topic.produce((0..8).map(|number| put(format!("k\"{number}"), number)));
    Search::on_both(|search| {
        let index = search.new_index_with(json!({"mappings": {"_routing": {"required": true}}}));
        let by_field = json!({"routing": "r{field:n}"});
        Connector::new(&topic, index.sink()).with_elasticsearch(by_field).catch_up();
        let routes = sorted(index.documents().into_iter().filter_map(|document| document.routing));
        assert_eq!(routes, sorted((0..8).map(|number| format!("r{number}"))));
    });
    topic.produce((1..8).map(|number| Record::tombstone(format!("k\"{number}"))));
    Search::on_both(|search| {
        let index = search.new_index_with(json!({"mappings": {"_routing": {"required": true}}}));
        let by_key = json!({"routing": "R{key}"});
        Connector::new(&topic, index.sink()).with_id_from("key").with_elasticsearch(by_key).catch_up();
        let routes: Vec<_> = index.documents().into_iter().filter_map(|document| document.routing).collect();
        assert_eq!(routes, ["Rk\"0"]);
    });
}

#[test]
fn documents_pass_the_pipeline_and_a_missing_pipeline_is_no_fault_of_theirs() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..3));
    // The stack's Elasticsearch has no processors, so there only the pipeline's absence shows.
    let set = json!([{"set": {"field": "seen", "value": true}}]);
    let cases =
        [("Elasticsearch", (Search::elasticsearch(), json!([]), 0)), ("OpenSearch", (Search::opensearch(), set, 3))];
    side_by_side(cases, |(search, processors, marked)| {
        let (index, pipeline) = (search.new_index(), unique("pipeline"));
        let connector = Connector::new(&topic, index.sink())
            .with_elasticsearch(json!({"pipeline": pipeline}))
            .with(json!({"onRecordError": {"action": "skip"}}));
        let runner = connector.start();
        runner.stall_within(PATIENCE, &[Reason::IndexUnavailable, Reason::SinkError]);

        let path = format!("/_ingest/pipeline/{pipeline}");
        search.put(&path, json!({"processors": processors}));
        connector.group(&topic).wait_caught_up();
        search.remove(&path);
        let found = index.bodies();
        assert_eq!((found.len(), found.iter().filter(|text| text.contains(r#""seen":true"#)).count()), (3, marked));
    });
}

/// An index template that makes a data stream of one name.
struct StreamTemplate<'a>(&'a Index);

impl<'a> StreamTemplate<'a> {
    fn install(stream: &'a Index) -> Self {
        let template = json!({"index_patterns": [stream.name], "data_stream": {}});
        stream.search.put(&format!("/_index_template/{}", stream.name), template);
        Self(stream)
    }
}

impl Drop for StreamTemplate<'_> {
    fn drop(&mut self) {
        self.0.search.remove(&format!("/_data_stream/{}", self.0.name));
        self.0.search.remove(&format!("/_index_template/{}", self.0.name));
    }
}

fn to_data_stream(topic: &Topic, stream: &Index, name: &str) -> Connector {
    Connector::new(topic, stream.sink()).with_elasticsearch(json!({"index": null, "dataStream": name}))
}

#[test]
fn a_data_stream_gets_each_record_once_with_one_timestamp_and_may_roll_over() {
    Search::on_both(gets_each_record_once_and_may_roll_over);
}

fn gets_each_record_once_and_may_roll_over(search: &Search) {
    let (topic, stream) = (Topic::new(1), search.index(&unique("stream")));
    let _template = StreamTemplate::install(&stream);
    let values = ["{}", r#"{"inner":{"@timestamp":1}}"#, r#"{"@timestamp":"2020-01-01T00:00:00Z"}"#];
    topic.produce(values.map(|value| Record::new(value).timestamp(END_OF_DAY)));
    let connector = to_data_stream(&topic, &stream, &stream.name);
    connector.catch_up();
    to_data_stream(&topic, &stream, &stream.name).catch_up();

    let query = json!({"_source": false, "docvalue_fields": ["@timestamp"], "sort": "@timestamp"});
    assert_eq!(stream.count(), 3);
    let reply: Value = search.call(Method::POST, &stream.path("/_search"), query);
    let times = [0, 1, 2].map(|at| reply["hits"]["hits"][at]["fields"]["@timestamp"][0].clone());
    assert_eq!(times, ["2020-01-01T00:00:00.000Z", "2027-01-01T23:59:59.999Z", "2027-01-01T23:59:59.999Z"]);

    search.post(&stream.path("/_rollover"), Value::Null);
    topic.produce(numbered(0..2));
    connector.catch_up();
    assert_eq!(stream.count(), 5);
}

#[test]
fn a_data_stream_is_never_taken_for_a_plain_index() {
    Search::on_both(is_never_taken_for_a_plain_index);
}

fn is_never_taken_for_a_plain_index(search: &Search) {
    side_by_side(["fixed", "templated", "plain index"].map(|case| (case, case)), |case| {
        let topic = Topic::new(1);
        topic.produce(numbered(0..3));
        let stream = search.index(&topic.name);
        if case == "plain index" {
            search.put(&stream.path(""), Value::Null);
        }
        let connector = to_data_stream(&topic, &stream, if case == "templated" { "{topic}" } else { &stream.name });
        let runner = connector.start();
        runner.wait_for_stall(Reason::IndexUnavailable);
        assert_eq!((stream.exists(), stream.count()), (case == "plain index", 0));

        search.remove(&stream.path(""));
        let _template = StreamTemplate::install(&stream);
        connector.group(&topic).wait_caught_up();
        assert_eq!(stream.count(), 3);
        let found: Value = search.call(Method::GET, &format!("/_resolve/index/{}", stream.name), Value::Null);
        assert_eq!(found["data_streams"][0]["name"], stream.name);
    });
}

#[test]
fn a_spec_that_could_never_write_fails_the_preflight() {
    let topic = Topic::new(1);
    Search::on_both(|search| {
        let index = search.new_index();
        let connector = Connector::new(&topic, index.sink());
        let wrong_path = format!("{}/no/such/path", connector.spec["sink"]["elasticsearch"]["url"].as_str().unwrap());
        for (patch, cause) in [
            (json!({"url": wrong_path}), "no such path"),
            (json!({"pipeline": unique("missing")}), "does not exist"),
            (json!({"index": null, "dataStream": unique("stream")}), "not a data stream"),
        ] {
            connector.with_elasticsearch(patch).check_connection().expect_failure(cause);
        }
    });
}
