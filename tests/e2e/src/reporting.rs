//! What a runner tells about itself: endpoints, the report, metrics and logs.

use std::fs::File;
use std::io::Read;
use std::process::Command;

use jiff::Timestamp;
use rustix::pty::{self, OpenptFlags};
use serde_json::{Value, json};
use weirgate_crds::report::{Phase, Reason};

use crate::support::*;

#[test]
fn a_runner_is_ready_and_joins_only_once_preflight_has_passed() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    topic.produce(numbered(0..10));
    sink.inject(Fault::Status(401));
    let connector = Connector::new(&topic, sink.sink());
    let (runner, stopped_early) = (connector.start(), connector.start());
    runner.wait_for_stall(Reason::SinkAuthenticationFailed);
    runner.wait_for_lag("lag, before preflight", |lag| lag.records == 10);
    assert_eq!(
        (runner.report().phase, runner.get("/healthz").0, runner.get("/readyz").0),
        (Phase::Preflight, 200, 503)
    );
    assert_eq!(connector.group(&topic).members(), []);
    stopped_early.stop();

    sink.heal();
    runner.wait_for("delivery", |report| report.phase == Phase::Running && report.counts.written == 10);
    assert_eq!(runner.get("/readyz").0, 200);
    runner.signal(Signal::INT);
    runner.wait().expect_code(0);
    assert_eq!(connector.group(&topic).members(), []);
}

#[test]
fn every_runner_reports_the_whole_groups_lag_in_records_and_seconds() {
    let (topic, sink) = (Topic::with_settings(2, &[("retention.ms", "86400000")]), FaultProxy::accept_all());
    let connector = Connector::new(&topic, sink.sink());
    let runners = [connector.start(), connector.start()];
    runners.iter().for_each(|runner| runner.wait_assigned(1));
    let aged = |numbers, seconds: i64| {
        let time = Timestamp::now().as_millisecond() - seconds * 1000;
        numbered(numbers).map(move |record| record.timestamp(time))
    };
    topic.produce(aged(0..10, 7200));
    connector.group(&topic).wait_caught_up();

    sink.inject(Fault::overloaded_items(1));
    topic.produce(aged(10..11, 3600).chain(aged(11..17, 0)).map(|record| record.partition(1)));
    for runner in &runners {
        let lag = runner.wait_for_lag("7 records, an hour old", |lag| {
            lag.records == 7 && lag.seconds.is_some_and(|seconds| (3600.0..4000.0).contains(&seconds))
        });
        let positions = sorted(lag.partitions.iter().map(|it| (it.partition, it.committed, it.end, it.lag)));
        assert_eq!(positions, [(0, Some(5), 5, 0), (1, Some(5), 12, 7)]);
        assert!(lag.group_id == connector.name && !lag.cluster_id.is_empty(), "{lag:?}");
        runner.wait_for_lag("the retention", |lag| {
            lag.partitions.iter().any(|it| it.retention_seconds == Some(86_400.0))
        });

        let metrics = runner.metrics();
        let behind = [("topic", &*topic.name), ("partition", "1")];
        let gauges = ["partition_committed_offset", "partition_end_offset", "partition_lag_records"];
        assert_eq!(gauges.map(|name| metrics.sum(name, &behind)), [5.0, 12.0, 7.0].map(Some));
        assert_eq!(["lag_records", "assigned_partitions"].map(|name| metrics.sum(name, &[])), [7.0, 1.0].map(Some));
        assert!(metrics.sum("lag_seconds", &[]) >= Some(3600.0));
    }
    sink.heal();
    runners
        .iter()
        .for_each(|runner| _ = runner.wait_for_lag("no lag", |it| (it.records, it.seconds) == (0, Some(0.0))));
}

#[test]
fn counts_add_up_and_lag_is_never_negative_while_records_flow() {
    let (topic, sink) = (Topic::new(3), FaultProxy::accept_all());
    let connector = Connector::new(&topic, sink.sink());
    let runner = connector.start();
    let watch_until = |what, is_wanted: fn(&weirgate_crds::report::Report) -> bool| {
        runner.wait_for(what, |report| {
            assert_adds_up(report.counts);
            assert!(report.lag.iter().flat_map(|lag| &lag.partitions).all(|it| it.lag >= 0), "{report:?}");
            is_wanted(report)
        });
    };
    let produced = while_producing(&topic, || {
        watch_until("a rate", |report| report.rate > 0.0 && report.counts.written > 1000);
        sink.inject(Fault::Status(429));
        watch_until("a stall", |report| !report.stalls.is_empty() && report.counts.in_flight > 0);
        assert!(runner.metrics().sum("memory_used_bytes", &[]) > Some(0.0));
        sink.heal();
        watch_until("recovery", |report| report.stalls.is_empty());
    });
    connector.group(&topic).wait_caught_up();
    watch_until("rest", |report| report.rate == 0.0 && report.counts.in_flight == 0);

    let metrics = runner.metrics();
    assert_eq!(metrics.sum("records_total", &[("outcome", "written")]), Some(produced as f64));
    assert_eq!(metrics.sum("records_read_total", &[]), metrics.sum("records_total", &[]));
    assert!(metrics.sum("sink_errors_total", &[("reason", "SinkOverloaded")]) > Some(0.0));
    assert!(metrics.sum("sink_request_seconds_count", &[]) > Some(0.0));
    assert_eq!(metrics.sum("stalled", &[]).unwrap_or(0.0), 0.0);
}

#[test]
fn logs_are_json_lines_on_standard_error_unless_text_is_asked_for() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..3));
    let run = |variables| {
        let manifest = Connector::to_stdout(&topic).until_caught_up().manifest().to_string();
        let exit = Runner::spawn(&manifest, &["run"], variables).wait().expect_code(0);
        assert_eq!(exit.documents(), bodies(0..3));
        assert!(!exit.stderr.is_empty() && !exit.stderr.contains(['\x1b', '\r']), "{}", exit.stderr);
        assert!(!exit.stderr.contains("listening"), "{}", exit.stderr);
        exit.stderr
    };
    for line in run(&[]).lines() {
        let entry: Value = serde_json::from_str(line).unwrap_or_else(|_| json!({}));
        assert!(["timestamp", "level", "message"].iter().all(|field| entry[field].is_string()), "{line}");
    }
    let text = run(&[("WEIRGATE_LOG_FORMAT", "text")]);
    assert!(text.lines().all(|line| !line.starts_with('{')), "{text}");
}

#[test]
fn a_terminal_gets_readable_logs_and_a_progress_line() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    topic.produce(numbered(0..777));
    let file = tempfile::NamedTempFile::new().unwrap();
    let connector = Connector::new(&topic, sink.sink()).with(json!({"until": {"idle": "4s"}}));
    std::fs::write(&file, connector.manifest().to_string()).unwrap();

    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&screen).unwrap();
    let terminal = File::options().write(true).open(pty::ptsname(&screen, []).unwrap().to_str().unwrap()).unwrap();
    let mut runner =
        Command::new(stack_variable("WEIRGATE_BIN")).arg("run").arg(file.path()).stderr(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    // Reading ends with an error once the other side has closed.
    let _ = File::from(screen).read_to_end(&mut shown);
    let shown = String::from_utf8_lossy(&shown).replace("\r\n", "\n");
    assert!(runner.wait().unwrap().success(), "{shown}");
    assert!(!shown.contains(r#""message""#) && shown.contains('\r') && shown.contains("777"), "{shown:?}");
}
