//! A fault of the destination loses nothing, ends nothing and blames no record. It shows in the
//! report, and clears by itself.

use std::time::Duration;

use serde_json::{Value, json};
use weirgate_crds::report::Reason::{self, *};

use crate::support::*;

const SHOWN_WITHIN: Duration = Duration::from_secs(15);

/// Puts a running connector through one fault.
fn outlast(
    search: &Search,
    reasons: &[Reason],
    begin: impl Fn(&FaultProxy, &Index),
    end: impl Fn(&FaultProxy, &Index),
) {
    let (topic, dead_letters) = (Topic::new(1), Topic::new(1));
    let (index, proxy) = (search.new_index(), FaultProxy::before(search));
    let connector = Connector::new(&topic, index.sink_at(&proxy.url)).with_dead_letters(&dead_letters);
    let group = connector.group(&topic);
    topic.produce(numbered(0..10));
    let runner = connector.start();
    group.wait_caught_up();

    begin(&proxy, &index);
    topic.produce(numbered(10..30));
    let stall = runner.stall_within(SHOWN_WITHIN, reasons);
    assert_eq!(runner.metrics().sum("stalled", &[("reason", &stall.reason.to_string())]), Some(1.0));
    assert_eq!([runner.get("/healthz").0, runner.get("/readyz").0], [200, 200]);
    stays("the committed offset", vec![10], || group.offsets());

    end(&proxy, &index);
    group.wait_caught_up();
    runner.wait_unstalled();
    assert_same(&index.bodies(), &bodies(0..30));
    assert_eq!(dead_letters.ends(), [0]);
    assert_eq!(runner.stop().counts().written, 30);
}

fn outlast_each(faults: &[(Fault, &[Reason])]) {
    Search::on_both(|search| {
        side_by_side(faults.iter().map(|case| (format!("{:?}", case.0), case)), |(fault, reasons)| {
            outlast(search, reasons, |proxy, _| proxy.inject(*fault), |proxy, _| proxy.heal());
        });
    });
}

#[test]
fn a_refusal_of_the_request_is_outlasted() {
    outlast_each(&[
        (Fault::Status(400), &[SinkError, SinkBadReply]),
        (Fault::Status(401), &[SinkAuthenticationFailed]),
        (Fault::Status(403), &[SinkAccessDenied]),
        (Fault::Status(404), &[IndexUnavailable, SinkError]),
        (Fault::Status(413), &[SinkError, SinkOverloaded]),
    ]);
}

#[test]
fn an_overloaded_or_failing_server_is_outlasted() {
    outlast_each(&[
        (Fault::Status(429), &[SinkOverloaded]),
        (Fault::Status(500), &[SinkError]),
        (Fault::Status(503), &[SinkError, SinkOverloaded, SinkUnreachable]),
    ]);
}

#[test]
fn item_errors_that_are_not_the_records_fault_are_outlasted() {
    let items = |status, error| Fault::Items { status, error, every: 1 };
    outlast_each(&[
        (Fault::overloaded_items(1), &[SinkOverloaded]),
        (items(403, "security_exception"), &[SinkAccessDenied]),
        (items(404, "index_not_found_exception"), &[IndexUnavailable]),
        (items(503, "unavailable_shards_exception"), &[IndexUnavailable, SinkError, SinkOverloaded]),
    ]);
}

#[test]
fn a_broken_connection_is_outlasted() {
    outlast_each(&[
        (Fault::Down, &[SinkUnreachable]),
        (Fault::Reset, &[SinkUnreachable]),
        (Fault::ResetAfterApplying, &[SinkUnreachable]),
    ]);
}

#[test]
fn a_reply_that_is_not_a_whole_bulk_reply_acknowledges_nothing() {
    outlast_each(&[
        (Fault::Truncated, &[SinkBadReply, SinkUnreachable]),
        (Fault::Html, &[SinkBadReply]),
        (Fault::ShortOfItems, &[SinkBadReply]),
    ]);
}

#[test]
fn a_server_that_never_replies_is_outlasted() {
    outlast_each(&[(Fault::Hold, &[SinkTimeout])]);
}

#[test]
fn a_closed_or_blocked_index_is_outlasted() {
    Search::on_both(|search| {
        side_by_side(["closed", "blocks.write", "blocks.read_only"].map(|case| (case, case)), |case| {
            let shut = |index: &Index, is_shut: bool| match case {
                "closed" => search.post(&index.path(if is_shut { "/_close" } else { "/_open" }), Value::Null),
                block => search.put(&index.path("/_settings"), json!({format!("index.{block}"): is_shut})),
            };
            outlast(search, &[IndexUnavailable], |_, index| shut(index, true), |_, index| shut(index, false));
        });
    });
}

#[test]
fn only_refused_items_are_sent_again_and_no_commit_passes_them() {
    Search::on_both(|search| {
        let (topic, index, proxy) = (Topic::new(1), search.new_index(), FaultProxy::before(search));
        topic.produce(numbered(0..300));
        proxy.inject(Fault::overloaded_items(3));
        let connector = Connector::new(&topic, index.sink_at(&proxy.url)).with_id_from("none");
        let group = connector.group(&topic);
        let runner = connector.start();
        runner.wait_for("the accepted items", |report| report.counts.written >= 100);
        // The first item of every request is refused.
        stays("the committed offset", vec![0], || group.offsets());
        proxy.heal();
        group.wait_caught_up();
        assert_same(&index.bodies(), &bodies(0..300));
    });
}

#[test]
fn a_body_limit_shrinks_requests_and_blames_only_a_record_that_exceeds_it_alone() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..1000).chain(padded(0..1, 30_000)).chain(numbered(1000..2000)));
    Search::on_both(|search| {
        let (index, proxy, dead_letters) = (search.new_index(), FaultProxy::before(search), Topic::new(1));
        proxy.inject(Fault::BodyLimit(20_000));
        Connector::new(&topic, index.sink_at(&proxy.url)).with_dead_letters(&dead_letters).catch_up();
        assert_same(&index.bodies(), &bodies(0..2000));
        let offsets: Vec<_> = dead_letters.read().iter().filter_map(|it| it.header("weirgate.offset")).collect();
        assert_eq!(offsets, ["1000"]);
    });
}

#[test]
fn an_outage_longer_than_the_poll_interval_keeps_the_partitions_and_allows_scaling() {
    let (topic, sink) = (Topic::new(4), FaultProxy::accept_all());
    let poll_interval = json!({"kafka": {"properties": {"max.poll.interval.ms": SHORT_SESSION.as_millis() as u64}}});
    let connector = Connector::new(&topic, sink.sink()).with_short_session().with(poll_interval);
    let group = connector.group(&topic);
    sink.inject(Fault::overloaded_items(1));
    // More than the runner may hold, so that it has to stop reading.
    Producer::new(&topic, &[("compression.type", "lz4")]).send(padded(0..15_000, 10_000));
    let first = connector.start();
    first.wait_for_stall(SinkOverloaded);
    let members = group.members();
    std::thread::sleep(SHORT_SESSION * 3 / 2);
    assert_eq!((group.members(), first.report().assigned), (members, 4));

    let second = connector.start();
    second.wait_assigned(2);
    assert_eq!(group.offsets(), [0; 4]);
    sink.heal();
    group.wait_caught_up();
    assert_eq!((sink.writes(), sink.repeats()), (15_000, 0));
    assert!(first.stop().counts().given_up > 0);
}

#[test]
fn a_partition_that_returns_after_a_drain_timed_out_flows_again() {
    let (topic, sink) = (Topic::new(2), FaultProxy::accept_all());
    let connector = Connector::new(&topic, sink.sink()).with_elasticsearch(json!({"timeout": "8s"}));
    let start = || connector.start_with(&["--drain-timeout", "1s"]);
    topic.produce(numbered(0..100));
    sink.inject(Fault::Hold);
    let stayer = start();
    stayer.wait_for("every record to be read", |report| report.counts.read == 100);
    let visitor = start();
    visitor.wait_for("the moved records to be read", |report| report.counts.read == 50);
    assert_eq!(visitor.stop().counts().written, 0);
    stayer.wait_assigned(2);
    assert_eq!(connector.group(&topic).offsets(), [0, 0]);

    sink.heal();
    topic.produce(numbered(100..200));
    connector.group(&topic).wait_caught_up();
    assert_eq!((0..200).find(|number| sink.times_written(body(*number).as_bytes()) == 0), None);
    assert_eq!(stayer.stop().counts().in_flight, 0);
}
