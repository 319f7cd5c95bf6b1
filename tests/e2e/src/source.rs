//! What the Kafka source reads, and where it starts.

use serde_json::json;
use weirgate_crds::report::Reason;

use crate::support::*;

#[test]
fn several_topics_arrive_in_every_codec() {
    let topics = [Topic::new(2), Topic::new(1)];
    for (codec, first) in ["none", "gzip", "snappy", "lz4", "zstd"].into_iter().zip((0..).step_by(1000)) {
        for (topic, first) in topics.iter().zip([first, first + 500]) {
            Producer::new(topic, &[("compression.type", codec), ("linger.ms", "50")])
                .send(numbered(first..first + 500));
        }
    }
    Search::on_both(|search| {
        let index = search.new_index();
        let both = json!({"topics": [topics[0].name, topics[1].name]});
        let connector = Connector::new(&topics[0], index.sink()).with_source(both);
        assert_eq!(connector.catch_up().counts().written, 5000);
        assert_same(&index.bodies(), &bodies(0..5000));
        topics.iter().for_each(|topic| assert_eq!(connector.group(topic).offsets(), topic.ends()));
    });
}

#[test]
fn a_pattern_matches_whole_names_and_topics_made_later_but_never_the_dead_letters() {
    let stem = unique("pattern");
    let make = |name: String, numbers| {
        let topic = Kafka::shared().topic(&name);
        topic.create(1, &[]);
        topic.produce(numbered(numbers));
        topic
    };
    let first = make(format!("{stem}-a"), 0..10);
    let dead_letters = make(format!("{stem}-z"), 100..110);
    let _near_misses = [make(format!("{stem}-ab"), 200..210), make(format!("x{stem}-a"), 300..310)];
    let sink = FaultProxy::accept_all();
    let connector = Connector::new(&first, sink.sink())
        .with_source(json!({"topics": null, "topicPattern": format!("{stem}-[a-z]")}))
        .with_dead_letters(&dead_letters);
    let runner = connector.start();
    connector.group(&first).wait_caught_up();

    let later = make(format!("{stem}-b"), 10..20);
    connector.group(&later).wait_caught_up();
    assert_eq!(runner.stop().counts().read, 20);
    sink.assert_written_once(0..20);
}

#[test]
fn a_missing_topic_is_reported_and_not_made() {
    let topic = Kafka::shared().topic(&unique("topic"));
    let connector = Connector::to_stdout(&topic);
    let runner = connector.start();
    assert!(runner.wait_for_stall(Reason::TopicMissing).message.contains(&topic.name));
    assert_eq!(topic.partitions(), 0);

    topic.create(1, &[]);
    topic.produce(numbered(0..10));
    connector.group(&topic).wait_caught_up();
    runner.wait_unstalled();
    assert_eq!(runner.stop().documents(), bodies(0..10));
}

#[test]
fn latest_applies_to_a_new_group_only_and_never_to_a_partition_added_later() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let connector = Connector::to_stdout(&topic).with_source(json!({"startFrom": "latest"}));
    let group = connector.group(&topic);
    let add_partition = |partition, numbers| {
        topic.grow_to(partition + 1);
        topic.produce(numbered(numbers).map(|record| record.partition(partition)));
    };

    // The start must be remembered although no record was read.
    let runner = connector.start();
    group.wait_for_offsets(&[10]);
    assert_eq!(runner.stop().documents(), bodies([]));

    topic.produce(numbered(10..20));
    add_partition(1, 20..30);
    let runner = connector.start();
    group.wait_caught_up();
    add_partition(2, 30..40);
    group.wait_caught_up();
    assert_eq!(runner.stop().documents(), bodies(10..40));
}

#[test]
fn two_runners_of_a_new_latest_group_both_pass_over_old_records() {
    let topic = Topic::new(4);
    topic.produce(numbered(0..40));
    let sink = FaultProxy::accept_all();
    let connector = Connector::new(&topic, sink.sink()).with_source(json!({"startFrom": "latest"}));
    let runners = [connector.start(), connector.start()];
    runners.iter().for_each(|runner| runner.wait_assigned(2));
    connector.group(&topic).wait_caught_up();
    topic.produce(numbered(40..80));
    connector.group(&topic).wait_caught_up();
    sink.assert_written_once(40..80);
}

#[test]
fn a_named_group_holds_the_offsets() {
    let (topic, name) = (Topic::new(1), unique("group"));
    topic.produce(numbered(0..10));
    Group::new(&name, &topic).commit(0, 4, "left by another program");
    let exit = Connector::to_stdout(&topic).with_source(json!({"groupId": name})).catch_up();
    assert_eq!(exit.documents(), bodies(4..10));
    assert_eq!(Group::new(&name, &topic).offsets(), [10]);
}

#[test]
fn latest_skips_nothing_once_the_group_exists() {
    let (topic, other) = (Topic::new(1), Topic::new(1));
    topic.produce(numbered(0..5));
    let connector = Connector::to_stdout(&topic).with_source(json!({"startFrom": "latest"}));
    assert_eq!(connector.catch_up().documents(), bodies([]));
    other.produce(numbered(5..10));
    assert_eq!(connector.with_source(json!({"topics": [other.name]})).catch_up().documents(), bodies(5..10));
    topic.recreate();
    topic.produce(numbered(10..15));
    assert_eq!(connector.catch_up().documents(), bodies(10..15));
}
