//! Transactions, at the moments that the chaos test reaches only by luck.

use serde_json::json;
use weirgate_crds::report::Reason;

use super::noise;
use crate::support::*;

#[test]
fn a_halt_by_the_sink_publishes_what_came_before_it_and_nothing_after() {
    let (source, out) = (Topic::new(1), Topic::with_settings(1, &[("max.message.bytes", "2000")]));
    source.produce(numbered(0..50).chain([noise(5000)]).chain(numbered(50..100)));
    let connector = Connector::new(&source, out.sink_with(exactly_once()));
    connector.until_caught_up().start().wait().expect_failure("offset 50");
    assert_eq!(connector.group(&source).offsets(), [50]);
    assert_eq!(out.values(), (0..50).map(body).collect::<Vec<_>>());

    connector.with(json!({"onRecordError": {"action": "skip"}})).catch_up();
    assert_eq!(out.values(), (0..100).map(body).collect::<Vec<_>>());
}

#[test]
fn many_refused_records_are_passed_with_steady_commits_and_leave_no_thread_behind() {
    let source = Topic::new(1);
    source.produce((0..12).flat_map(|round| padded(round * 50..round * 50 + 50, 2000).chain([noise(12_000)])));
    // With zstd, only the broker can tell which records are too large.
    side_by_side(["lz4", "zstd"].map(|codec| (codec, codec)), |codec| {
        let out = Topic::with_settings(1, &[("max.message.bytes", "8000")]);
        let sink = out.sink_with(json!({"exactlyOnce": true, "properties": {"compression.type": codec}}));
        let runner = Connector::new(&source, sink).with(json!({"onRecordError": {"action": "skip"}})).start();
        let counts = runner.wait_for("all records", |report| report.counts.written == 600).counts;
        assert_eq!(out.values().len(), 600);
        assert!(counts.skipped >= 11 && (counts.given_up == 0) == (codec == "lz4"), "{counts:?}");
        eventually("closed clients to end", || accept(runner.threads(), |threads| *threads < 28));
    });
}

#[test]
fn a_letter_that_is_too_large_goes_once_with_its_coordinates() {
    let small = || Topic::with_settings(1, &[("max.message.bytes", "2000")]);
    let (source, out, dead) = (Topic::new(1), small(), small());
    source.produce(numbered(0..5).chain([Record::new("{broken"), noise(5000)]).chain(numbered(5..10)));
    Connector::new(&source, out.sink_with(exactly_once())).with_dead_letters(&dead).catch_up();
    assert_eq!(out.values(), bodies(0..10));
    let letters = dead.read().into_iter().map(|letter| (letter.header("weirgate.offset").unwrap(), letter.value));
    assert_eq!(sorted(letters), [("5".into(), Some(b"{broken".to_vec())), ("6".into(), None)]);
}

#[test]
fn a_runner_waits_for_offsets_that_an_open_transaction_holds() {
    let (source, out) = (Topic::new(1), Topic::new(1));
    source.produce(numbered(0..20));
    let connector = Connector::new(&source, out.sink_with(exactly_once()));
    let predecessor = Producer::begin(&out, numbered(0..10));
    predecessor.send_offsets(&connector.group(&source), 10);

    let runner = connector.start();
    assert!(runner.wait_for_stall(Reason::SourceStuck).message.contains("transaction"));
    assert_eq!(runner.report().counts.read, 0);
    predecessor.commit();
    connector.group(&source).wait_caught_up();
    assert_eq!(out.values(), (0..20).map(body).collect::<Vec<_>>());
}

#[test]
fn a_frozen_runner_cannot_commit_what_it_wrote() {
    let (source, out) = (Topic::new(1), Topic::new(1));
    // The transaction outlasts the freeze, so that only the group's generation can fence it.
    let sink = out.sink_with(json!({"exactlyOnce": true, "properties": {"transaction.timeout.ms": 300_000}}));
    let connector = Connector::new(&source, sink).with_short_session();
    let (frozen, group) = (connector.start(), connector.group(&source));
    let mut successor = None;
    let produced = while_producing(&source, || {
        eventually("a freeze inside a transaction", || {
            frozen.signal(Signal::STOP);
            // Without a marker after them, the last records are in a transaction that is open.
            let is_open = accept(out.ends()[0], |end| *end > out.stable_ends()[0] + 1 && group.is_stable());
            is_open.inspect_err(|_| frozen.signal(Signal::CONT))
        });
        successor.insert(connector.start()).wait_for("the successor's commits", |report| report.counts.written > 0);
        frozen.signal(Signal::CONT);
        frozen.wait_for("the abort", |report| report.counts.given_up > 0);
    });
    group.wait_caught_up();
    out.wait_for_open_transactions();
    assert_eq!(out.values(), (0..produced).map(body).collect::<Vec<_>>());
}

#[test]
fn a_finite_run_and_a_replay_publish_each_record_once_for_each_pass() {
    let (source, out) = (Topic::new(2), Topic::new(2));
    source.produce(numbered(0..100));
    let connector = Connector::new(&source, out.sink_with(exactly_once()));
    assert_eq!(connector.with(json!({"until": {"maxRecords": 30}})).run().counts().written, 30);
    assert_eq!(out.values().len(), 30);
    let replaying = connector.with(json!({"replay": {"revision": 1, "position": "earliest"}}));
    assert_eq!([(); 2].map(|()| replaying.catch_up().counts().written), [100, 0]);
    assert_eq!(out.values().len(), 130);
}
