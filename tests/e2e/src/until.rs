//! Finite runs.

use serde_json::json;
use weirgate_crds::report::Reason;

use crate::support::*;

#[test]
fn caught_up_ends_on_an_empty_topic_and_on_one_that_keeps_growing() {
    let topic = Topic::new(3);
    let connector = Connector::to_stdout(&topic);
    assert_eq!(connector.catch_up().documents(), bodies([]));

    let mut documents = Vec::new();
    let produced = while_producing(&topic, || {
        let ends = eventually("records", || accept(topic.ends(), |ends| !ends.contains(&0)));
        documents = connector.catch_up().documents();
        let offsets = connector.group(&topic).offsets();
        assert!(offsets.iter().zip(&ends).all(|(offset, end)| offset >= end), "{offsets:?} against {ends:?}");
    });
    let last = connector.catch_up();
    assert_same(&sorted([documents, last.documents()].concat()), &bodies(0..produced));
    assert_eq!(last.outcome.unwrap().lag.map(|lag| lag.records), Some(0));
}

#[test]
fn max_records_is_exact_and_commits_nothing_beyond() {
    let topic = Topic::new(3);
    topic.produce(numbered(0..3000));
    let connector = Connector::to_stdout(&topic);
    let limited = connector.with(json!({"until": {"maxRecords": 777}}));
    let mut documents = Vec::new();
    for total in [777, 1554] {
        documents.extend(limited.run().documents());
        assert_eq!(documents.len(), total);
        assert_eq!(connector.group(&topic).offsets().iter().sum::<i64>(), total as i64);
    }
    let first_met = connector.with(json!({"until": {"maxRecords": 5000, "caughtUp": true}}));
    documents.extend(first_met.run().documents());
    assert_same(&sorted(documents), &bodies(0..3000));
}

#[test]
fn an_interrupted_run_carries_its_count_on() {
    let cases: [(_, (&[&str], _, _)); 2] = [("by hand", (&[], 0, 30)), ("as a job", (&["--run-id", "one"], 1, 0))];
    side_by_side(cases, |(flags, code_when_interrupted, read_when_repeated)| {
        let topic = Topic::new(2);
        let connector = Connector::to_stdout(&topic).with(json!({"until": {"maxRecords": 30}}));
        let run = |flags| connector.start_with(flags).wait().expect_code(0).documents().len();
        topic.produce(numbered(0..10));
        let runner = connector.start_with(flags);
        connector.group(&topic).wait_caught_up();
        runner.signal(Signal::TERM);
        runner.wait().expect_code(code_when_interrupted);

        topic.produce(numbered(10..200));
        assert_eq!([run(flags), run(flags), run(&["--run-id", "two"])], [20, read_when_repeated, 30]);
    });
}

#[test]
fn the_idle_clock_starts_once_partitions_are_assigned() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let connector = Connector::to_stdout(&topic).with(json!({"until": {"idle": "3s"}}));
    let stranger = Stranger::join(&connector.name, &topic, "classic");
    let mut runner = connector.start();
    runner.wait_for_stall(Reason::GroupInUse);
    for _twice_two_seconds in 0..2 {
        stays("the runner's life", true, || runner.is_running());
    }
    drop(stranger);
    assert_eq!(runner.wait().expect_code(0).documents(), bodies(0..10));
}

#[test]
fn a_stalled_run_is_not_idle() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    Producer::new(&topic, &[("compression.type", "lz4")]).send(padded(0..3000, 50_000));
    sink.inject(Fault::overloaded_items(1));
    let mut runner = Connector::new(&topic, sink.sink()).with(json!({"until": {"idle": "3s"}})).start();
    runner.wait_for_stall(Reason::SinkOverloaded);
    stays("the runner's life", true, || runner.is_running());
    sink.heal();
    assert_eq!(runner.wait().expect_code(0).counts().written, 3000);
}

#[test]
fn a_timestamp_ends_each_partition_before_its_first_record_from_then() {
    let topic = Topic::new(3);
    let seconds_by_partition = [(0, 1), (0, 5), (0, 2), (1, 3), (1, 4), (2, 9)];
    topic.produce(
        seconds_by_partition
            .map(|(partition, second)| Record::new(body(second)).partition(partition).timestamp(second as i64 * 1000)),
    );
    let connector = Connector::to_stdout(&topic).with(json!({"until": {"timestamp": "1970-01-01T00:00:05Z"}}));
    assert_eq!(connector.run().documents(), bodies([1, 3, 4]));
    assert_eq!(connector.group(&topic).offsets(), [1, 2, 0]);
}

#[test]
fn a_run_that_cannot_finish_gives_up_and_names_the_cause() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..10));
    let (down, overloaded) = (FaultProxy::accept_all(), FaultProxy::accept_all());
    down.inject(Fault::Down);
    overloaded.inject(Fault::overloaded_items(1));
    let shut_out = Connector::to_stdout(&topic);
    let _stranger = Stranger::join(&shut_out.name, &topic, "classic");
    let no_kafka = json!({"kafka": {"bootstrapServers": down.address()}});
    let cases = [
        (Reason::SinkUnreachable, Connector::new(&topic, down.sink())),
        (Reason::SinkOverloaded, Connector::new(&topic, overloaded.sink())),
        (Reason::KafkaUnreachable, Connector::to_stdout(&topic).with(no_kafka)),
        (Reason::GroupInUse, shut_out),
    ];
    side_by_side(cases.map(|case| (case.0, case)), |(reason, connector)| {
        let runner = connector.until_caught_up().start_with(&["--give-up-after", "8s"]);
        let exit = runner.wait().expect_failure(&reason.to_string());
        assert_eq!(exit.outcome.unwrap().failure.map(|failure| failure.reason), Some(reason));
        assert_eq!(connector.group(&topic).offsets(), [0]);
    });
}

#[test]
fn a_pause_keeps_the_count_of_max_records() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..2));
    let connector = Connector::to_stdout(&topic);
    let counted = connector.with(json!({"until": {"maxRecords": 5}}));
    let runner = counted.start();
    connector.group(&topic).wait_caught_up();
    runner.stop();
    let paused = connector.with(json!({"state": "Paused"})).start();
    paused.wait_assigned(1);
    paused.stop();
    topic.produce(numbered(2..10));
    assert_eq!(counted.run().documents(), bodies(2..5));
}
