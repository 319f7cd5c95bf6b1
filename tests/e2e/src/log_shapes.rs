//! Logs with gaps, markers and very large records. Lag still reaches exactly 0.

use serde_json::json;
use weirgate_crds::report::Reason;

use crate::support::*;

#[test]
fn aborted_records_are_never_read_and_markers_leave_no_lag() {
    let topic = Topic::new(2);
    Producer::begin(&topic, numbered(0..10)).commit();
    Producer::begin(&topic, numbered(100..110)).abort();
    Producer::begin(&topic, numbered(10..20)).commit();
    Producer::begin(&topic, numbered(110..120)).abort();
    eventually_eq("the markers", vec![24, 24], || topic.ends());
    Search::on_both(|search| {
        let index = search.new_index();
        let connector = Connector::new(&topic, index.sink());
        connector.catch_up();
        assert_eq!(index.bodies(), bodies(0..20));
        assert_eq!(connector.group(&topic).offsets(), [24, 24]);
    });

    let connector = Connector::to_stdout(&topic);
    let runner = connector.start();
    connector.group(&topic).wait_caught_up();
    Producer::begin(&topic, numbered(120..130)).abort();
    connector.group(&topic).wait_for_offsets(&[30, 30]);
    runner.wait_for_lag("no lag", |lag| {
        (lag.records, lag.seconds) == (0, Some(0.0)) && lag.partitions.iter().all(|partition| partition.end == 30)
    });
    assert_eq!(runner.stop().documents(), bodies(0..20));
}

#[test]
fn caught_up_waits_for_records_behind_an_open_transaction() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let open = Producer::begin(&topic, numbered(10..20));
    topic.produce(numbered(20..30));
    let connector = Connector::to_stdout(&topic).until_caught_up();
    let mut runner = connector.start();
    runner.wait_for_lag("the waiting records as lag", |lag| lag.records == 20);
    stays("the runner's life", true, || runner.is_running());
    assert_eq!(connector.group(&topic).offsets(), [10]);
    open.commit();
    assert_eq!(runner.wait().expect_code(0).documents(), bodies(0..30));
}

#[test]
fn lag_is_measured_while_the_groups_offsets_are_in_an_open_transaction() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let connector = Connector::to_stdout(&topic);
    let group = connector.group(&topic);
    group.commit(0, 2, "");
    let open = Producer::begin(&topic, []);
    open.send_offsets(&group, 7);
    let runner = connector.with(json!({"state": "Paused"})).start();
    runner.wait_for_lag("the lag behind the last real commit", |lag| lag.records == 8);
    runner.stop();
    open.abort();
    assert_eq!(connector.catch_up().documents(), bodies(2..10));
}

#[test]
fn the_gaps_of_compaction_are_neither_lag_nor_loss() {
    let settings = [("cleanup.policy", "compact"), ("segment.ms", "100"), ("min.cleanable.dirty.ratio", "0")];
    let topic = Topic::with_settings(1, &settings);
    topic.produce(Changes::seeded(5).take(1000));
    // Only a new record closes the segment, and only a closed one is compacted.
    eventually("compaction", || {
        topic.produce([put("last", 0)]);
        accept(topic.read().len(), |remaining| *remaining < 1000)
    });
    Search::on_both(|search| {
        let index = search.new_index();
        let lag = Connector::new(&topic, index.sink()).with_id_from("key").catch_up().outcome.unwrap().lag.unwrap();
        assert!(lag.records == 0 && lag.partitions.iter().all(|partition| partition.lost.is_none()), "{lag:?}");
        Verdict::of(&topic, index.by_id()).assert_clean();
    });
}

#[test]
fn records_of_10_mib_arrive_and_can_be_dead_lettered() {
    const LARGE: [(&str, &str); 1] = [("max.message.bytes", "12000000")];
    let topic = Topic::with_settings(1, &LARGE);
    let good: Vec<_> = numbered(0..2).chain(padded(2..5, 10 << 20)).chain(numbered(5..7)).collect();
    let expected = sorted(good.iter().map(|record| String::from_utf8(record.value.clone().unwrap()).unwrap()));
    topic.produce(good.into_iter().chain([Record::new(vec![b'x'; 10 << 20])]));
    Search::on_both(|search| {
        let (index, dead_letters) = (search.new_index(), Topic::with_settings(1, &LARGE));
        let connector = Connector::new(&topic, index.sink()).with_dead_letters(&dead_letters);
        let runner = connector.start();
        connector.group(&topic).wait_caught_up();
        assert!(runner.peak_memory() < 128 << 20, "{} MiB resident", runner.peak_memory() >> 20);
        assert_same(&index.bodies(), &expected);
        assert_eq!(dead_letters.read()[0].value.as_ref().map(Vec::len), Some(10 << 20));
    });
}

#[test]
fn records_that_retention_took_are_counted_and_reading_goes_on_from_the_oldest() {
    let topic = Topic::new(1);
    let connector = Connector::to_stdout(&topic).with_source(json!({"startFrom": "latest"}));
    connector.catch_up();
    for (first, lost_so_far) in [(0, 30), (100, 60)] {
        topic.produce(numbered(first..first + 100));
        topic.delete_records_before(0, first as i64 + 30);
        let runner = connector.start();
        let lag = runner.wait_for_lag("the end", |lag| lag.partitions[0].committed == Some(first as i64 + 100));
        assert_eq!((lag.records, lag.partitions[0].lost.map(|loss| loss.records)), (0, Some(lost_so_far)));
        assert_eq!(runner.metrics().sum("records_lost_total", &[]), Some(30.0));
        assert_eq!(runner.stop().documents(), bodies(first + 30..first + 100));
    }
}

#[test]
fn retention_that_passes_a_stalled_runner_is_counted_exactly() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    Producer::new(&topic, &[]).send(padded(0..3000, 50_000));
    sink.inject(Fault::overloaded_items(1));
    let connector = Connector::new(&topic, sink.sink());
    let runner = connector.start();
    runner.wait_for_stall(Reason::SinkOverloaded);
    topic.delete_records_before(0, 2990);
    sink.heal();
    let lag = runner.wait_for_lag("the end", |lag| lag.partitions[0].committed == Some(3000));
    let lost = lag.partitions[0].lost.expect("some records were never read").records as u64;
    assert_eq!((sink.writes() + lost, sink.repeats()), (3000, 0));
}

#[test]
fn records_deleted_before_the_group_began_are_neither_lag_nor_loss() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..100));
    topic.delete_records_before(0, 100);
    side_by_side(["Paused", "Running"].map(|state| (state, state)), |state| {
        let runner = Connector::to_stdout(&topic).with(json!({"state": state})).start();
        runner.wait_assigned(1);
        runner.wait_for_lag("a measurement", |_| true);
        stays("start, lag and loss", (100, 0, None), || {
            let lag = runner.report().lag.unwrap();
            (lag.partitions[0].start, lag.records, lag.partitions[0].lost)
        });
    });
}

#[test]
fn a_transaction_that_stays_open_is_named_as_the_cause_of_the_stall() {
    let topic = Topic::new(1);
    let open = Producer::begin(&topic, numbered(0..10));
    let connector = Connector::to_stdout(&topic);
    let runner = connector.start();
    let stall = runner.wait_for_stall(weirgate_crds::report::Reason::SourceStuck);
    assert!(stall.message.contains("partition 0 offset 0") && stall.message.contains("transaction"), "{stall}");
    open.commit();
    runner.wait_unstalled();
    connector.group(&topic).wait_caught_up();
    assert_eq!(runner.stop().documents(), bodies(0..10));
}
