//! A topic that is deleted and made again starts its offsets over.
//!
//! Each second life is longer than the first, so that the old position is a valid offset in it.

use serde_json::json;
use weirgate_crds::report::{Phase, Reason};

use crate::support::*;

#[test]
fn new_records_win_by_key_and_default_ids_overwrite_nothing() {
    Search::on_both(|search| {
        side_by_side(["stopped", "running", "stalled"].map(|state| (state, state)), |state| {
            let (topic, proxy) = (Topic::new(1), FaultProxy::before(search));
            let (by_key, by_default) = (search.new_index(), search.new_index());
            let connectors = [
                Connector::new(&topic, by_key.sink_at(&proxy.url)).with_id_from("key"),
                Connector::new(&topic, by_default.sink_at(&proxy.url)),
            ];
            let start = || connectors.iter().map(Connector::start).collect::<Vec<_>>();
            let wait_caught_up = || connectors.iter().for_each(|connector| connector.group(&topic).wait_caught_up());
            let puts = |numbers: std::ops::Range<u64>| numbers.map(|number| put(format!("k{}", number % 1000), number));

            topic.produce(puts(0..100));
            let mut runners = start();
            wait_caught_up();
            if state == "stopped" {
                runners.drain(..).for_each(|runner| _ = runner.stop());
            } else if state == "stalled" {
                proxy.inject(Fault::Down);
                topic.produce(puts(0..100));
                runners.iter().for_each(|runner| _ = runner.wait_for_stall(Reason::SinkUnreachable));
            }
            let life = |connector: &Connector| connector.group(&topic).metadata(0)["topicId"].take();
            let first_life = life(&connectors[0]);
            topic.recreate();
            topic.produce(puts(1000..1300));
            proxy.heal();
            if runners.is_empty() {
                runners = start();
            }
            // A runner may read on from its old position, and commit, before it notices.
            for connector in &connectors {
                eventually("a commit in the new topic", || {
                    accept(life(connector), |id| id.is_string() && *id != first_life)
                });
            }
            wait_caught_up();
            runners.into_iter().for_each(|runner| _ = runner.stop());

            Verdict::of(&topic, by_key.by_id()).assert_clean();
            let mut found = by_default.bodies();
            found.dedup();
            assert_same(&found, &bodies((0..100).chain(1000..1300)));
        });
    });
}

#[test]
fn a_runner_that_had_stopped_reading_starts_the_new_topic_at_its_beginning() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    Producer::new(&topic, &[("compression.type", "lz4")]).send(padded(100_000..103_000, 50_000));
    sink.inject(Fault::overloaded_items(1));
    let connector = Connector::new(&topic, sink.sink());
    let runner = connector.start();
    runner.wait_for_stall(Reason::SinkOverloaded);
    assert!(runner.report().counts.read < 3000);

    topic.recreate();
    topic.produce(numbered(0..4000));
    sink.heal();
    connector.group(&topic).wait_caught_up();
    assert_eq!((0..4000).find(|number| sink.times_written(body(*number).as_bytes()) == 0), None);
}

#[test]
fn a_commit_from_the_earlier_life_is_not_believed() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let connector = Connector::to_stdout(&topic).with_source(json!({"startFrom": "latest"}));
    let group = connector.group(&topic);
    connector.catch_up();
    let metadata = group.metadata(0).to_string();

    topic.recreate();
    topic.produce(numbered(100..130));
    // As a runner would, whose commit was on its way.
    group.commit(0, 10, &metadata);
    assert_eq!(connector.catch_up().documents(), bodies(100..130));
}

#[test]
fn a_paused_runner_carries_no_offset_into_the_new_topic() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let connector = Connector::to_stdout(&topic);
    connector.catch_up();
    let paused = connector.with(json!({"state": "Paused"})).start();
    paused.wait_for("the pause", |report| report.phase == Phase::Paused && report.assigned == 1);
    topic.recreate();
    topic.produce(numbered(100..130));
    paused.wait_for_lag("the whole new topic as lag", |lag| lag.records == 30);
    paused.stop();
    assert_eq!(connector.catch_up().documents(), bodies(100..130));
}
