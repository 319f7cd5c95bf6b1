//! Memory depends neither on lag nor on the number of partitions.

use std::time::Duration;

use weirgate_crds::report::Reason;

use crate::support::*;

const PARTITIONS: u64 = 500;
const RECORDS_EACH: u64 = 90;
const DEFAULT_LIMIT: u64 = 128 << 20;
const ZSTD: [(&str, &str); 3] =
    [("compression.type", "zstd"), ("linger.ms", "500"), ("queue.buffering.max.kbytes", "100000")];

/// Fills the partitions one after the other, so that each one's records form one zstd batch.
fn produce_compressed(topic: &Topic, records_each: u64, padding: usize) {
    let records = padded(0..PARTITIONS * records_each, padding).zip(0..);
    Producer::new(topic, &ZSTD).send(records.map(|(record, at)| record.partition(at / records_each as i32)));
}

#[track_caller]
fn assert_fits(runner: &Runner, when: &str) {
    let peak = runner.peak_memory();
    eprintln!("at most {} MiB resident {when}", peak >> 20);
    assert!(peak < DEFAULT_LIMIT, "{} MiB resident {when}", peak >> 20);
}

fn assert_fits_with_the_sink_down_and_then_drains(runner: &Runner, sink: &FaultProxy, backlog: u64) {
    let writes_before = sink.writes();
    sink.inject(Fault::Down);
    runner.wait_for_stall(Reason::SinkUnreachable);
    runner.wait_for_lag("the backlog as lag", |lag| lag.records == backlog as i64);
    eventually("memory to level off", || {
        let before = runner.peak_memory();
        std::thread::sleep(Duration::from_secs(3));
        assert_fits(runner, "with the sink down");
        accept(runner.peak_memory().saturating_sub(before), |growth| *growth < 1 << 20)
    });

    sink.heal();
    let lag = runner.wait_for_lag("no lag", |lag| lag.records == 0);
    assert_fits(runner, "after the backlog");
    assert_eq!((lag.partitions.len() as u64, sink.writes() - writes_before, sink.repeats()), (PARTITIONS, backlog, 0));
}

/// Each partition holds 900 kB in a batch of a few hundred bytes, so one small fetch could bring 450 MB.
#[test]
fn a_compressible_backlog_in_500_partitions_fits_128_mib() {
    let (topic, sink) = (Topic::new(PARTITIONS as i32), FaultProxy::accept_all());
    produce_compressed(&topic, RECORDS_EACH, 10_000);
    sink.inject(Fault::overloaded_items(1));
    let runner = Connector::new(&topic, sink.sink()).start();
    runner.wait_for("reading to begin", |report| report.assigned == PARTITIONS as usize && report.counts.read > 0);
    assert_fits_with_the_sink_down_and_then_drains(&runner, &sink, PARTITIONS * RECORDS_EACH);
}

/// What a runner has read so far says nothing about what the next fetch holds.
#[test]
fn a_backlog_that_turns_thirty_times_as_compressible_halfway_fits_128_mib() {
    let compressible = |number: u64| {
        let mut random = fastrand::Rng::with_seed(number);
        let noise: String = (0..400).map(|_| random.alphanumeric()).collect();
        Record::new(format!(r#"{{"noise":"{noise}","padding":"{}"}}"#, "x".repeat(9600)))
    };
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    Producer::new(&topic, &[("batch.size", "16384")]).send(padded(0..100_000, 1000));
    Producer::new(&topic, &ZSTD).send((0..30_000).map(compressible));
    let connector = Connector::new(&topic, sink.sink());
    let runner = connector.start();
    connector.group(&topic).wait_caught_up();
    assert_fits(&runner, "after the backlog");
    assert_eq!(sink.writes(), 130_000);
}

/// A small record costs far more memory than its bytes.
#[test]
fn a_backlog_of_tiny_records_fits_128_mib() {
    let (topic, sink) = (Topic::new(PARTITIONS as i32), FaultProxy::accept_all());
    produce_compressed(&topic, 1500, 0);
    sink.inject(Fault::overloaded_items(1));
    let runner = Connector::new(&topic, sink.sink()).start();
    runner.wait_for("reading to begin", |report| report.assigned == PARTITIONS as usize && report.counts.read > 0);
    assert_fits_with_the_sink_down_and_then_drains(&runner, &sink, PARTITIONS * 1500);
}

#[test]
fn a_backlog_of_10_mib_records_fits_128_mib() {
    let (topic, sink) = (Topic::with_settings(8, &[("max.message.bytes", "12000000")]), FaultProxy::accept_all());
    Producer::new(&topic, &[("compression.type", "lz4")]).send(padded(0..24, 10 << 20));
    sink.inject(Fault::overloaded_items(1));
    let connector = Connector::new(&topic, sink.sink());
    let runner = connector.start();
    runner.wait_for_stall(Reason::SinkOverloaded);
    assert_fits(&runner, "with the sink overloaded");
    sink.heal();
    connector.group(&topic).wait_caught_up();
    assert_fits(&runner, "after the backlog");
    assert_eq!(sink.writes(), 24);
}

#[test]
fn the_budget_follows_the_limit() {
    let topic = Topic::new(1);
    let budgets = [64_u64 << 20, 512 << 20].map(|limit| {
        let runner = Connector::to_stdout(&topic).start_with(&["--memory-limit", &limit.to_string()]);
        runner.wait_assigned(1);
        let budget = runner.metrics().sum("memory_budget_bytes", &[]).unwrap() as u64;
        assert!((1..limit).contains(&budget), "a budget of {budget} under a limit of {limit}");
        budget
    });
    assert!(budgets[0] < budgets[1], "{budgets:?}");
}

#[test]
fn a_backlog_of_large_headers_fits_128_mib() {
    let (topic, dead_letters, sink) = (Topic::new(1), Topic::new(1), FaultProxy::accept_all());
    Producer::new(&topic, &ZSTD).send(numbered(0..12_000).map(|record| record.header("trace", Some(&[0; 20_000]))));
    sink.inject(Fault::overloaded_items(1));
    let connector = Connector::new(&topic, sink.sink()).with_dead_letters(&dead_letters);
    let runner = connector.start();
    runner.wait_for_stall(Reason::SinkOverloaded);
    sink.heal();
    connector.group(&topic).wait_caught_up();
    assert_fits(&runner, "after the backlog");
}
