//! Kafka as the sink.

mod exactly_once;
mod settings;

use std::io::Write;
use std::process::Stdio;

use serde_json::json;
use weirgate_crds::report::Reason;
use xtask::servers::kafka::{PrivateBroker, tool};

use crate::support::*;

/// All that a copy keeps.
fn contents(topic: &Topic) -> Vec<impl PartialEq + std::fmt::Debug + use<>> {
    topic.read().into_iter().map(|it| (it.partition, it.timestamp, it.key, it.value, it.headers)).collect()
}

/// Text that compression cannot shorten by much.
fn noise(bytes: usize) -> Record {
    Record::new(
        json!({"noise": String::from_iter(std::iter::repeat_with(fastrand::alphanumeric).take(bytes))}).to_string(),
    )
}

#[test]
fn a_copy_of_bytes_is_exact() {
    let (source, copy) = (Topic::new(3), Topic::new(3));
    let samples: [Option<&[u8]>; 4] = [None, Some(b""), Some(b"\xff\0\n"), Some(b"null")];
    let mut random = fastrand::Rng::with_seed(6);
    let record = |number: usize| {
        let mut pick = || samples[random.usize(..4)].map(<[u8]>::to_vec);
        let headers = (0..number % 5).map(|position| (["b", "a", "b", ""][position].to_owned(), pick())).collect();
        Record {
            headers,
            key: pick(),
            value: pick(),
            timestamp: Some(1 + (number as i64 * 7919) % 1000),
            partition: None,
        }
    };
    Producer::new(&source, &[("partitioner", "murmur2")]).send((0..2000).map(record));

    let exit = Connector::new(&source, copy.sink()).with_source(json!({"valueFormat": "bytes"})).catch_up();
    assert_eq!(exit.counts().written, 2000);
    assert_eq!(contents(&copy), contents(&source));
}

#[test]
fn json_and_text_keep_their_bytes() {
    for format in ["json", "string"] {
        let (source, copy) = (Topic::new(1), Topic::new(1));
        source.produce([Record::new("{\r\n  \"é\": 1.50\n}\n"), Record::tombstone("k"), Record::new("null")]);
        Connector::new(&source, copy.sink()).with_source(json!({"valueFormat": format})).catch_up();
        assert_eq!(contents(&copy), contents(&source));
    }
}

#[test]
fn keys_land_where_javas_producer_puts_them() {
    let (source, ours, javas) = (Topic::new(2), Topic::new(7), Topic::new(7));
    let keys: Vec<_> = (0..300).map(|number| "aé漢".repeat(number % 4) + &"7".repeat(number / 4)).collect();
    source.produce(keys.iter().map(|key| put(key.as_str(), 0)));
    Connector::new(&source, ours.sink()).catch_up();

    let mut java = tool("org.apache.kafka.tools.ConsoleProducer").unwrap();
    java.args([
        "--bootstrap-server",
        &javas.kafka.address,
        "--topic",
        &javas.name,
        "--reader-property",
        "parse.key=true",
    ]);
    let mut java = java.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    java.stdin
        .take()
        .unwrap()
        .write_all(keys.iter().flat_map(|key| [key, "\tx\n"]).collect::<String>().as_bytes())
        .unwrap();
    assert!(java.wait().unwrap().success());

    let places = |topic: &Topic| sorted(topic.read().into_iter().map(|record| (record.key.unwrap(), record.partition)));
    assert_eq!(places(&ours).len(), keys.len());
    assert_eq!(places(&ours), places(&javas));
}

#[test]
fn a_template_names_the_topic_and_a_record_that_names_none_is_bad() {
    let (source, dead) = (Topic::new(1), Topic::new(1));
    let kinds = ["a", "B", "a", "no spaces", "../x"].map(|kind| json!({"kind": kind}).to_string());
    source.produce(kinds.iter().map(|value| Record::new(value.as_str())).chain([Record::new("{}")]));
    Connector::new(&source, json!({"kafka": {"topic": "{topic}-{field:kind}"}})).with_dead_letters(&dead).catch_up();
    let values = |kind: &str| Kafka::shared().topic(&format!("{}-{kind}", source.name)).values();
    assert_eq!((values("a"), values("B")), (vec![kinds[0].clone(); 2], vec![kinds[1].clone()]));
    assert_eq!(dead.values(), [&kinds[3], &kinds[4], "{}"]);
}

#[test]
fn a_record_that_the_topic_refuses_is_bad_and_its_neighbours_arrive_once_and_in_order() {
    let in_the_future = put("k", 0).timestamp(jiff::Timestamp::now().as_millisecond() + 86_400_000);
    let cases = [
        ("over a small limit", (("max.message.bytes", "2000"), noise(3000).key("k"), "too large")),
        ("over the default limit", (("max.message.bytes", "1048588"), noise(1_500_000).key("k"), "too large")),
        ("without a key", (("cleanup.policy", "compact"), Record::new("{}"), "compacted")),
        ("in the future", (("message.timestamp.after.max.ms", "1000"), in_the_future, "timestamp")),
    ];
    side_by_side(cases, |(setting, refused, cause)| {
        let source = Topic::with_settings(
            1,
            &[("max.message.bytes", "5000000"), ("message.timestamp.after.max.ms", "999999999")],
        );
        let good = |numbers: std::ops::Range<u64>| numbers.map(|number| put(number.to_string(), number));
        source.produce(good(0..300).chain([refused.clone()]).chain(good(300..600)));
        for mode in [json!({}), exactly_once()] {
            let (out, dead) =
                (Topic::with_settings(1, &[setting]), Topic::with_settings(1, &[("max.message.bytes", "5000000")]));
            let counts = Connector::new(&source, out.sink_with(mode)).with_dead_letters(&dead).catch_up().counts();
            assert_eq!((counts.written, counts.dead_lettered), (600, 1));
            assert_eq!(out.values(), (0..600).map(body).collect::<Vec<_>>());
            let [letter] = &dead.read()[..] else { panic!("there should be one dead letter") };
            assert_eq!(letter.value, refused.value);
            assert!(
                letter.header("weirgate.reason").unwrap().contains(cause),
                "{:?}",
                letter.header("weirgate.reason")
            );
        }
    });
}

#[test]
fn a_large_record_passes_if_it_fits_once_compressed() {
    let (source, out) = (Topic::with_settings(1, &[("max.message.bytes", "5000000")]), Topic::new(1));
    source.produce(padded(0..3, 3_000_000));
    Connector::new(&source, out.sink()).catch_up();
    assert!(out.values() == source.values());
}

#[test]
fn another_cluster_gets_each_record_once_through_its_outage() {
    let mut broker = PrivateBroker::start(node_ip(), &["auto.create.topics.enable=false"]).unwrap();
    let source = Topic::new(1);
    let mirror = Kafka::at(broker.address()).topic(&source.name);
    let connector = Connector::new(&source, json!({"kafka": {"cluster": {"bootstrapServers": broker.address()}}}));
    connector.check_connection().expect_failure("TopicMissing");
    mirror.create(1, &[]);

    let (runner, group) = (connector.start(), connector.group(&source));
    let produced = while_producing(&source, || {
        runner.wait_for("writes", |report| report.counts.written > 0);
        broker.kill().unwrap();
        let stall = runner.wait_for_stall(Reason::SinkUnreachable);
        assert!(stall.message.contains("sink.kafka.cluster.bootstrapServers"), "{stall}");
        stays("the commit", group.offsets(), || group.offsets());
        broker.restart().unwrap();
    });
    group.wait_caught_up();
    runner.wait_unstalled();
    assert_eq!(mirror.values(), (0..produced).map(body).collect::<Vec<_>>());
}

#[test]
fn a_connector_that_would_feed_itself_is_refused() {
    let source = Topic::new(1);
    source.produce([Record::new(json!({"to": source.name}).to_string())]);
    let to = |sink| Connector::new(&source, json!({"kafka": sink}));
    let by_pattern = json!({"topics": null, "topicPattern": "logs.*"});
    for connector in [
        to(json!({})),
        to(json!({"topic": source.name})),
        to(json!({"cluster": {"bootstrapServers": source.kafka.address}})),
        to(json!({"topic": "logs-all"})).with_source(by_pattern.clone()),
        to(json!({"topic": "{topic}.copy"})).with_source(by_pattern),
    ] {
        let exit = connector.check_offline().expect_code(2);
        assert!(exit.stderr.contains("would read what it writes"), "{}", exit.stderr);
    }

    let ca = json!({"ca": {"file": format!("{}/ca.crt", stack_variable("PKI"))}});
    let under_another_address = to(json!({"cluster": {"bootstrapServers": stack_variable("KAFKA_TLS"), "tls": ca}}));
    under_another_address.check_connection().expect_failure("would read what it writes");
    to(json!({"topic": "{field:to}"})).until_caught_up().start().wait().expect_failure("would read what it writes");
    assert_eq!(source.ends(), [1]);
}

#[test]
fn a_user_who_may_not_write_is_told_so() {
    let (source, out) = (Topic::new(1), Topic::new(1));
    let cluster = |user: &str, password: &str| {
        let sasl = json!({"mechanism": "PLAIN", "username": {"value": user}, "password": {"value": password}});
        let tls = json!({"ca": {"file": format!("{}/ca.crt", stack_variable("PKI"))}});
        let cluster = json!({"bootstrapServers": stack_variable("KAFKA_SASL"), "tls": tls, "sasl": sasl});
        Connector::new(&source, out.sink_with(json!({"cluster": cluster})))
    };
    cluster("nobody", "nobody-secret").check_connection().expect_failure("SinkAccessDenied");
    cluster("app", "wrong").check_connection().expect_failure("SinkAuthenticationFailed");
    source.produce(numbered(0..5));
    cluster("app", "app-secret").catch_up();
    assert_eq!(out.values(), bodies(0..5));
}

#[test]
fn each_example_of_the_manual_runs() {
    let page = xtask::folders::read(&xtask::folders::workspace().join("docs/kafka-sink.md")).unwrap();
    let examples = yaml_blocks(
        &page.replace("backup:9092", &stack_variable("KAFKA")).replace("orders.", &(unique("topic") + ".")),
    );
    assert_eq!(examples.len(), 3);
    side_by_side(examples.into_iter().enumerate(), |example| {
        let source = Topic::new(1);
        source.produce(numbered(0..5));
        let connector = Connector::new(&source, json!({})).with(example["spec"].clone());
        connector.catch_up();
        let name = connector.spec["sink"]["kafka"]["topic"].as_str().unwrap().replace("{topic}", &source.name);
        assert_eq!(Kafka::shared().topic(&name).values(), bodies(0..5));
    });
}
