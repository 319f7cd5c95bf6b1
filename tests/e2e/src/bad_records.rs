//! Records that can never be delivered, and the three things that can happen to them.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use jiff::Timestamp;
use serde_json::json;
use weirgate_crds::report::Reason;

use crate::support::*;

/// Stands in payloads, and so must stand in no log or report.
const PRIVATE: &str = "hunter2";

fn index_of_numbers(search: &Search) -> Index {
    search.new_index_with(json!({"mappings": {"properties": {"n": {"type": "long"}, "app": {"type": "keyword"}}}}))
}

fn not_a_number() -> Record {
    Record::new(format!(r#"{{"n":"{PRIVATE}"}}"#))
}

/// Each with the stages that may refuse it. Where they have a usable key, it is `victim`.
fn corpus() -> Vec<(Record, &'static [&'static str])> {
    let value = |value: &[u8]| Record::new(value).key("victim");
    let too_deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    vec![
        (value(format!("{{{PRIVATE}").as_bytes()), &["format"]),
        (value(b""), &["format"]),
        (value(b"null"), &["format", "sink"]),
        (value(b"[1]"), &["format", "sink"]),
        (value(br#"{"n":NaN}"#), &["format"]),
        (value(b"{\"text\":\"\xff\"}"), &["format"]),
        (value(b"{\"text\":\"a\nb\"}"), &["format"]),
        (value(b"{}\n{\"delete\":{\"_id\":\"victim\"}}"), &["format"]),
        (value(too_deep.as_bytes()), &["format", "sink"]),
        (value(br#"{"n":1,"n":2}"#), &["format", "sink"]),
        (value(br#"{"app.io/name":"b"}"#), &["sink"]),
        (value(br#"{"_id":"other"}"#), &["sink"]),
        (not_a_number().key("victim"), &["sink"]),
        (Record::new("{}"), &["id"]),
        (Record::default(), &["id"]),
        (Record::new("{}").key(""), &["id"]),
        (Record::new("{}").key("é".repeat(253) + PRIVATE), &["id", "sink"]),
        (Record::new("{}").key(*b"\xff\x00"), &["id"]),
    ]
}

#[test]
fn a_dead_letter_keeps_the_original_and_names_origin_stage_and_reason() {
    let topic = Topic::new(1);
    let longest_id = "é".repeat(256);
    let good_keys = ["victim", &longest_id, "a\"}}\n{\"delete\":\\"];
    let mut expected = BTreeMap::new();
    for (number, (bad, _)) in (0..).zip(corpus()) {
        let key = good_keys.get(number as usize).map_or(format!("k{number}"), |key| key.to_string());
        let bad = bad.header("twice", Some(b"\xff\x00")).header("twice", Some(b"")).header("null", None);
        topic.produce([put(&*key, number), bad.timestamp(1000)]);
        expected.insert(key, body(number));
    }
    let originals = topic.read();
    Search::on_both(|search| {
        let (index, dead_letters) = (index_of_numbers(search), Kafka::shared().topic(&unique("made-if-missing")));
        let connector = Connector::new(&topic, index.sink()).with_id_from("key").with_dead_letters(&dead_letters);
        let started = Timestamp::now().as_millisecond();
        let exit = connector.catch_up();
        assert_eq!(index.by_id(), expected);
        assert!(!exit.stderr.contains(PRIVATE), "{}", exit.stderr);

        let mut letters = dead_letters.read();
        letters.sort_by_key(|letter| letter.header("weirgate.offset").unwrap().parse::<i64>().unwrap());
        assert_eq!([letters.len(), exit.counts().dead_lettered as usize], [corpus().len(); 2]);
        for ((letter, original), (_, stages)) in letters.iter().zip(originals.iter().skip(1).step_by(2)).zip(corpus()) {
            let header = |name| letter.header(&format!("weirgate.{name}")).unwrap();
            let origin = ["topic", "partition", "offset", "timestamp", "connector"].map(header);
            assert_eq!(origin, [&*topic.name, "0", &original.offset.to_string(), "1000", &connector.name]);
            assert!(letter.key == original.key && letter.value == original.value, "offset {}", original.offset);
            let kept: Vec<_> = letter.headers.iter().filter(|it| !it.0.starts_with("weirgate.")).cloned().collect();
            assert_eq!(kept, original.headers);
            assert!(stages.contains(&&*header("stage")), "offset {}: {}", original.offset, header("stage"));
            assert!(!header("reason").is_empty() && letter.timestamp >= started);
            assert!(stages != ["sink"] || header("reason").contains("exception"), "{}", header("reason"));
        }
    });
}

#[test]
fn a_header_name_that_is_not_text_ends_nothing() {
    let (topic, dead_letters) = (Topic::new(1), Topic::new(1));
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, format!("{}\nbroken\n", body(0))).unwrap();
    // The Rust client cannot write such a name.
    let mut kcat = Command::new("kcat");
    kcat.args(["-P", "-b", &topic.kafka.address, "-t", &topic.name, "-H"]).arg(OsStr::from_bytes(b"\xff\xfe=value"));
    assert!(kcat.arg("-l").arg(input.path()).status().unwrap().success());
    assert_eq!(Connector::to_stdout(&topic).with_dead_letters(&dead_letters).catch_up().documents(), bodies([0]));
    assert_eq!(dead_letters.ends(), [1]);
}

#[test]
fn a_halt_stops_one_partition_at_the_record_until_that_record_is_excused() {
    Search::on_both(|search| {
        side_by_side([("format", Record::new(PRIVATE)), ("sink", not_a_number())], |bad| {
            let (topic, index) = (Topic::new(2), index_of_numbers(search));
            topic.produce(numbered(0..5).chain([bad]).chain(numbered(5..10)).map(|record| record.partition(1)));
            let connector = Connector::new(&topic, index.sink());
            let group = connector.group(&topic);
            let place = format!("topic {} partition 1 offset 5: ", topic.name);
            let runner = connector.start();
            let stall = runner.wait_for_stall(Reason::BadRecord);
            assert!(stall.message.contains(&place) && !stall.message.contains(PRIVATE), "{stall}");
            topic.produce(numbered(10..20).map(|record| record.partition(0)));
            group.wait_for_offsets(&[10, 5]);
            let stopped = runner.stop();
            assert_eq!(stopped.counts().in_flight, 0);
            assert!(!stopped.stderr.contains(PRIVATE), "{}", stopped.stderr);

            topic.produce(numbered(20..30).map(|record| record.partition(0)));
            connector.until_caught_up().start().wait().expect_failure(&place);
            assert_eq!(group.offsets(), [20, 5]);

            let excuse = json!({"topic": topic.name, "partition": 1, "offset": 5, "action": "skip"});
            assert_eq!(connector.with(json!({"onRecordError": {"records": [excuse]}})).catch_up().counts().skipped, 1);
            assert_eq!(index.bodies(), bodies(0..30));
        });
    });
}

#[test]
fn a_skipped_record_is_counted_by_stage_and_logged() {
    let topic = Topic::new(1);
    let with_id = |id: &str| Record::new(format!(r#"{{"id":{id}}}"#));
    let unusable_ids = ["null", r#""""#, "{}", "[1]"].map(with_id);
    topic.produce([with_id("1"), Record::new("broken"), Record::new(r#"{"id":2,"n":"x"}"#), Record::tombstone("k")]);
    topic.produce(unusable_ids.into_iter().chain([Record::new(r#"{"other":{"id":3}}"#), with_id("4")]));
    Search::on_both(|search| {
        let index = index_of_numbers(search);
        let connector = Connector::new(&topic, index.sink())
            .with(json!({"id": {"from": "field", "field": "id"}, "onRecordError": {"action": "skip"}}));
        let runner = connector.start();
        connector.group(&topic).wait_caught_up();
        assert_eq!(index.by_id().into_keys().collect::<Vec<_>>(), ["1", "4"]);
        eventually_eq("the counters", [10.0, 2.0, 7.0, 1.0, 0.0, 1.0, 5.0, 1.0].map(Some), || {
            let metrics = runner.metrics();
            let outcome = |outcome| metrics.sum("records_total", &[("outcome", outcome)]);
            let stage = |stage| metrics.sum("record_errors_total", &[("stage", stage)]);
            let (read, in_flight) = (metrics.sum("records_read_total", &[]), metrics.sum("records_in_flight", &[]));
            let (written, skipped, dropped) = (outcome("written"), outcome("skipped"), outcome("dropped"));
            [read, written, skipped, dropped, in_flight, stage("format"), stage("id"), stage("sink")]
        });
        let exit = runner.stop();
        assert_eq!(exit.counts().skipped, 7);
        let is_notice = |line: &str| line.contains("skip") && line.contains(&topic.name) && line.contains("offset");
        assert!(exit.stderr.lines().any(is_notice), "{}", exit.stderr);
    });
}

#[test]
fn no_commit_passes_a_dead_letter_that_was_not_acknowledged() {
    // A compacted topic refuses records that have no key.
    let (topic, dead_letters) = (Topic::new(1), Topic::with_settings(1, &[("cleanup.policy", "compact")]));
    topic.produce(numbered(0..5).chain([Record::new("broken")]).chain(numbered(5..10)));
    let connector = Connector::to_stdout(&topic).with_dead_letters(&dead_letters);
    let group = connector.group(&topic);
    let runner = connector.start();
    runner.wait_for_stall(Reason::DeadLetterFailed);
    group.wait_for_offsets(&[5]);
    stays("the committed offset", vec![5], || group.offsets());

    dead_letters.reset_settings();
    group.wait_caught_up();
    runner.wait_unstalled();
    assert_eq!(dead_letters.read()[0].value.as_deref(), Some(&b"broken"[..]));
    assert_eq!(runner.stop().documents(), bodies(0..10));
}

#[test]
fn a_dead_letter_too_large_for_its_topic_keeps_its_coordinates() {
    let (topic, dead_letters) = (Topic::new(1), Topic::with_settings(1, &[("max.message.bytes", "5000")]));
    let mut random = fastrand::Rng::with_seed(4);
    let noise: Vec<_> = (0..50_000).map(|_| random.u8(..)).collect();
    topic.produce([Record::new("small"), Record::new(noise).key("k"), Record::new("small")]);
    Connector::to_stdout(&topic).with_dead_letters(&dead_letters).catch_up();
    let summary =
        |it: Stored| (it.header("weirgate.offset").unwrap(), it.header("weirgate.truncated").is_some(), it.value);
    let whole = |offset: &str| (offset.to_owned(), false, Some(b"small".to_vec()));
    assert_eq!(
        sorted(dead_letters.read().into_iter().map(summary)),
        [whole("0"), ("1".into(), true, None), whole("2")]
    );
}

#[test]
fn a_flood_of_bad_records_halts_unless_it_is_short_sparse_or_allowed() {
    let cases = [
        ("flood", (3000, 1, 50, true)),
        ("short", (999, 1, 50, false)),
        ("sparse", (3000, 3, 50, false)),
        ("strict", (3000, 3, 10, true)),
        ("allowed", (3000, 1, 100, false)),
    ];
    side_by_side(cases, |(count, every, max_percent, halts): (u64, u64, u32, bool)| {
        let topic = Topic::new(1);
        topic.produce((0..count).map(|number| Record::new(if number % every == 0 { "broken" } else { "{}" })));
        let connector = Connector::to_stdout(&topic)
            .with(json!({"onRecordError": {"action": "skip", "maxPercent": max_percent}}))
            .until_caught_up();
        let exit = connector.start().wait().expect_code(halts.into());
        let committed = connector.group(&topic).offsets()[0] as u64;
        assert_eq!(exit.counts().skipped, committed.div_ceil(every));
        assert_eq!(exit.outcome.unwrap().failure.map(|it| it.reason), halts.then_some(Reason::TooManyBadRecords));
        assert!(if halts { (999..count).contains(&committed) } else { committed == count }, "committed {committed}");
    });
}

#[test]
fn a_wrong_mapping_halts_and_does_not_empty_the_topic_into_dead_letters() {
    let topic = Topic::new(1);
    topic.produce(vec![not_a_number(); 2500]);
    let (index, dead_letters) = (index_of_numbers(&Search::elasticsearch()), Topic::new(1));
    let connector = Connector::new(&topic, index.sink()).with_dead_letters(&dead_letters);
    connector.until_caught_up().start().wait().expect_failure("TooManyBadRecords");
    let (committed, letters) = (connector.group(&topic).offsets()[0], dead_letters.ends()[0]);
    assert!(committed <= letters && letters < 2500, "committed {committed}, with {letters} dead letters");
}

#[test]
fn redriven_dead_letters_land_where_they_would_have() {
    Search::on_both(|search| {
        let (topic, dead_letters) = (Topic::new(2), Topic::new(1));
        topic.produce([Record::new("{}"), not_a_number()].map(|record| record.partition(1).timestamp(1000)));
        let index = search.index(&format!("{}-1970", topic.name));
        search.put(&index.path(""), json!({"mappings": {"properties": {"n": {"type": "long"}}}}));
        let sink = json!({"elasticsearch": {"url": search.url, "index": "{topic}-{date:%Y}"}});
        Connector::new(&topic, sink.clone()).with_dead_letters(&dead_letters).catch_up();

        search.remove(&index.path(""));
        Connector::new(&dead_letters, sink).with_source(json!({"redrive": true})).catch_up();
        assert_eq!(index.by_id().into_keys().collect::<Vec<_>>(), [format!("{}+1+1+1000", topic.name)]);
    });
}

#[test]
fn a_restart_does_not_let_a_flood_go_on() {
    let topic = Topic::new(1);
    topic.produce(vec![Record::new("broken"); 3000]);
    let connector = Connector::to_stdout(&topic).with(json!({"onRecordError": {"action": "skip"}})).until_caught_up();
    for _ in 0..2 {
        connector.start().wait().expect_failure("TooManyBadRecords");
        assert_eq!(connector.group(&topic).offsets(), [1000]);
    }
    assert_eq!(connector.with(json!({"onRecordError": {"maxPercent": 100}})).run().counts().skipped, 2000);
}

#[test]
fn a_record_that_an_ingest_processor_refuses_is_a_bad_record() {
    let (topic, search, pipeline) = (Topic::new(1), Search::opensearch(), unique("pipeline"));
    let values = [
        r#"{"a":"1","b":"x y","c":"2027-01-01","d":"{}"}"#,
        r#"{"a":"one","b":"x y","c":"2027-01-01","d":"{}"}"#,
        r#"{"a":"1","b":"xy","c":"2027-01-01","d":"{}"}"#,
        r#"{"a":"1","b":"x y","c":"soon","d":"{}"}"#,
        r#"{"a":"1","b":"x y","c":"2027-01-01","d":"word"}"#,
        "{}",
    ];
    topic.produce(values.map(Record::new));
    let processors = json!([
        {"grok": {"field": "a", "patterns": ["%{INT:n}"]}},
        {"dissect": {"field": "b", "pattern": "%{x} %{y}"}},
        {"date": {"field": "c", "formats": ["yyyy-MM-dd"]}},
        {"json": {"field": "d"}},
    ]);
    search.put(&format!("/_ingest/pipeline/{pipeline}"), json!({"processors": processors}));
    let index = search.new_index();
    let connector = Connector::new(&topic, index.sink()).with_elasticsearch(json!({"pipeline": pipeline}));
    let counts = connector.with(json!({"onRecordError": {"action": "skip"}})).catch_up().counts();
    assert_eq!((counts.written, counts.skipped), (1, 5));
}

#[test]
fn a_record_that_keeps_being_turned_away_is_named_and_can_be_skipped() {
    let (topic, search) = (Topic::new(1), Search::opensearch());
    let (open, closed) = (search.new_index(), search.new_index());
    search.post(&closed.path("/_close"), serde_json::Value::Null);
    topic.produce([&open, &closed, &open].map(|index| Record::new(json!({"to": index.name}).to_string())));
    let connector = Connector::new(&topic, open.sink()).with_elasticsearch(json!({"index": "{field:to}"}));
    let runner = connector.start();
    assert!(runner.wait_for_stall(Reason::IndexUnavailable).message.contains("partition 0 offset 1"));
    runner.stop();
    let named = json!([{"topic": topic.name, "partition": 0, "offset": 1, "action": "skip"}]);
    assert_eq!(connector.with(json!({"onRecordError": {"records": named}})).catch_up().counts().skipped, 1);
    assert_eq!(open.count(), 2);
}
