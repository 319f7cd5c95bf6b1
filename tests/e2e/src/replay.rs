//! `replay` moves the position once for each revision.

use serde_json::{Value, json};
use weirgate_crds::report::{AppliedReplay, Reason};

use crate::support::*;

/// Two partitions of ten delivered records. Record `n` is `n` seconds into 1970's second day.
fn delivered_topic() -> (Topic, Connector) {
    let topic = Topic::new(2);
    topic.produce(numbered(0..20).zip(86_400..).map(|(record, second)| record.timestamp(second * 1000)));
    let connector = Connector::to_stdout(&topic);
    assert_eq!(connector.catch_up().documents(), bodies(0..20));
    (topic, connector)
}

fn offset(topic: &Topic, revision: i64, offset: i64) -> Value {
    json!({"replay": {"revision": revision, "offsets": [{"topic": topic.name, "partition": 1, "offset": offset}]}})
}

#[test]
fn each_kind_of_target_is_reached() {
    let (topic, connector) = delivered_topic();
    let replayed = |patch| connector.with(patch).catch_up().documents();
    let time = |revision, time| json!({"replay": {"revision": revision, "timestamp": time}});
    assert_eq!(replayed(time(1, "1970-01-02T00:00:15Z")), bodies(15..20));
    assert_eq!(replayed(offset(&topic, 2, 7)), bodies([15, 17, 19]));
    assert_eq!(replayed(time(3, "2000-01-01T00:00:00Z")), bodies([]));
    topic.delete_records_before(0, 8);
    topic.delete_records_before(1, 9);
    assert_eq!(replayed(json!({"replay": {"revision": 4, "position": "earliest"}})), bodies([16, 18, 19]));
}

#[test]
fn a_revision_runs_once_and_is_never_lowered() {
    let (topic, connector) = delivered_topic();
    let group = connector.group(&topic);
    let revision = |revision| connector.with(json!({"replay": {"revision": revision, "position": "earliest"}}));
    assert_eq!(revision(2).catch_up().documents(), bodies(0..20));

    // A restart, a restore of an older spec, and the field's removal, each with a commit of its own.
    for (again, first) in [revision(2), revision(1), connector.clone(), revision(2)].iter().zip((20..).step_by(2)) {
        topic.produce(numbered(first..first + 2));
        assert_eq!(again.catch_up().documents(), bodies(first..first + 2));
        assert_eq!(group.metadata(0)["replay"], json!({"revision": 2, "from": 10, "to": 0}));
    }
}

#[test]
fn a_paused_runner_applies_a_replay_and_shows_it() {
    let (topic, connector) = delivered_topic();
    let replay = connector.with(offset(&topic, 1, 4));
    let paused = replay.with(json!({"state": "Paused"})).start();
    let lag = paused.wait_for_lag("the replayed records as lag", |lag| lag.records == 6);
    let moved = lag.partitions.iter().find(|it| it.partition == 1).unwrap();
    assert_eq!(moved.replay, Some(AppliedReplay { revision: 1, from: 10, to: 4 }));
    assert_eq!(paused.stop().documents(), bodies([]));
    assert_eq!(replay.catch_up().documents(), bodies((9..20).step_by(2)));
}

#[test]
fn a_runner_tells_where_a_time_would_lead() {
    let (topic, connector) = delivered_topic();
    let runner = connector.with(json!({"state": "Paused"})).start();
    for (second, offsets) in [(86_415, [8, 7]), (90_000, [10, 10])] {
        let (status, text) = runner.get(&format!("/offsets/{}", second * 1000));
        let at = |partition: usize| json!({"topic": topic.name, "partition": partition, "offset": offsets[partition]});
        assert_eq!((status, text.parse().ok()), (200, Some(json!([at(0), at(1)]))));
    }
}

#[test]
fn an_outside_reset_wipes_the_revision_so_a_replay_left_in_the_spec_runs_again() {
    let (topic, connector) = delivered_topic();
    let replay = connector.with(offset(&topic, 1, 8));
    assert_eq!(replay.catch_up().documents(), bodies([17, 19]));
    connector.group(&topic).commit(1, 10, "");
    assert_eq!(replay.catch_up().documents(), bodies([17, 19]));
}

#[test]
fn an_offset_beyond_the_end_stalls_and_one_that_is_gone_becomes_the_oldest() {
    let (topic, connector) = delivered_topic();
    let group = connector.group(&topic);
    let runner = connector.with(offset(&topic, 1, 1000)).start();
    assert!(runner.wait_for_stall(Reason::ReplayOutOfRange).message.contains(&topic.name));
    assert_eq!(runner.stop().documents(), bodies([]));
    assert_eq!(group.offsets(), [10, 10]);

    topic.delete_records_before(1, 8);
    assert_eq!(connector.with(offset(&topic, 1, 2)).catch_up().documents(), bodies([17, 19]));
    assert_eq!(group.metadata(1)["replay"], json!({"revision": 1, "from": 10, "to": 8}));
}

#[test]
fn a_target_that_does_not_exist_is_refused_before_joining_and_stays_refused() {
    let (topic, connector) = delivered_topic();
    let elsewhere = json!({"revision": 1, "offsets": [{"topic": topic.name, "partition": 7, "offset": 0}]});
    for replay in [json!({"revision": 1, "timestamp": "2972-01-01T00:00:00Z"}), elsewhere] {
        connector.with(json!({"replay": replay})).check_connection().expect_failure("ReplayOutOfRange");
    }
    let runner = connector.with(offset(&topic, 1, 12)).start();
    runner.wait_for_stall(Reason::ReplayOutOfRange);
    topic.produce(numbered(20..40));
    runner.wait_for_lag("the new records as lag", |lag| lag.records == 20);
    stays("readiness", 503, || runner.get("/readyz").0);
}

#[test]
fn a_new_group_starts_at_the_target_and_a_topic_made_again_does_not() {
    let topic = Topic::new(2);
    topic.produce(numbered(0..20));
    let connector = Connector::to_stdout(&topic).with(offset(&topic, 1, 9));
    assert_eq!(connector.catch_up().documents(), bodies((0..20).step_by(2).chain([19])));
    topic.recreate();
    topic.produce(numbered(20..60));
    assert_eq!(connector.catch_up().documents(), bodies(20..60));
}
