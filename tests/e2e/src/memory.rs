//! Memory depends neither on lag nor on the number of partitions.

use weirgate_crds::report::Reason;

use crate::support::*;

const PARTITIONS: u64 = 500;
const RECORDS_EACH: u64 = 90;
const DEFAULT_LIMIT: u64 = 128 << 20;

/// Each partition holds 900 kB in a batch of a few hundred bytes, so one small fetch could bring 450 MB.
#[test]
fn a_compressible_backlog_in_500_partitions_fits_128_mib_with_the_sink_down_and_then_drains() {
    let (topic, sink) = (Topic::new(PARTITIONS as i32), FaultProxy::accept_all());
    let total = PARTITIONS * RECORDS_EACH;
    let records = padded(0..total, 10_000).zip(0..).map(|(record, at)| record.partition(at / RECORDS_EACH as i32));
    let settings = [("compression.type", "zstd"), ("linger.ms", "500"), ("queue.buffering.max.kbytes", "100000")];
    Producer::new(&topic, &settings).send(records);

    sink.inject(Fault::overloaded_items(1));
    let runner = Connector::new(&topic, sink.sink()).start();
    runner.wait_for("reading to begin", |report| report.assigned == PARTITIONS as usize && report.counts.read > 0);
    sink.inject(Fault::Down);
    runner.wait_for_stall(Reason::SinkUnreachable);
    runner.wait_for_lag("the backlog as lag", |lag| lag.records == total as i64);
    let assert_fits = |when| {
        let peak = runner.peak_memory();
        assert!(peak < DEFAULT_LIMIT, "{} MiB resident {when}", peak >> 20);
    };
    eventually("memory to level off", || {
        let before = runner.peak_memory();
        std::thread::sleep(std::time::Duration::from_secs(3));
        assert_fits("with the sink down");
        accept(runner.peak_memory() - before, |growth| *growth < 1 << 20)
    });

    sink.heal();
    let lag = runner.wait_for_lag("no lag", |lag| lag.records == 0);
    assert_fits("after the backlog");
    assert_eq!((lag.partitions.len() as u64, sink.writes(), sink.repeats()), (PARTITIONS, total, 0));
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
