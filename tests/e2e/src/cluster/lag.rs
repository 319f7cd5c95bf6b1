//! The figures in the status are Kafka's own, or are marked as stale.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use xtask::servers::kafka::tool;

use super::support::*;

fn consumer_groups(connector: &Applied, action: &str) -> String {
    let mut groups = tool("org.apache.kafka.tools.consumer.group.ConsumerGroupCommand").unwrap();
    run(groups.args(["--bootstrap-server", &stack_variable("KAFKA"), "--group", &connector.group_id(), action]))
}

#[test]
fn lag_equals_kafkas_own_and_stays_live_until_the_connector_is_stopped() {
    let (topic, sink, namespace) = (Topic::new(3), FaultProxy::accept_all(), Namespace::new());
    topic.produce(numbered(0..30));
    let connector = namespace.apply(&Connector::new(&topic, sink.sink()));
    assert_eq!(connector.wait_for_lag(&topic, 0)["lag"]["seconds"], 0.0);

    sink.inject(Fault::Down);
    let an_hour_ago = Timestamp::now().as_millisecond() - 3_600_000;
    topic.produce(numbered(30..40).map(|record| record.timestamp(an_hour_ago)));
    connector.wait_for_lag(&topic, 10);
    let aged = connector.wait_for("the lag's age", |status| status["lag"]["seconds"].as_f64() >= Some(3600.0));
    assert!(aged["status"]["lag"]["seconds"].as_f64() < Some(3700.0));
    let described = consumer_groups(&connector, "--describe");
    for it in items(&aged["status"]["partitions"]) {
        let row = format!("{} {} {} {} {} ", topic.name, it["partition"], it["committed"], it["end"], it["lag"]);
        assert_holds(&rows(&described).join("\n"), &row);
    }

    let idle_states =
        [(json!({"state": "Paused"}), "Paused"), (json!({"state": "Running", "replicas": 0}), "ScaledToZero")];
    for (lag, (patch, reason)) in (11..).zip(idle_states) {
        connector.patch(patch);
        connector.wait_for_reason(true, reason);
        sink.heal();
        topic.produce(numbered(0..1));
        let status = connector.wait_for_lag(&topic, lag);
        assert_eq!((&status["replicas"], connector.pod_names().len()), (&json!(0), 1));
        assert_eq!(namespace.list("pods", text(&status["selector"])), [] as [Value; 0]);
    }

    connector.set_state("Stopped");
    connector.wait_for_reason(true, "Stopped");
    let status = connector.status();
    assert_eq!((&status["lag"]["records"], &status["lag"]["stale"]), (&json!(12), &json!(true)));
    assert_holds(&rows(&namespace.kubectl("get kconn"))[1], "Stopped True 0/0 stale stale");
    assert_holds(&connector.wait_for_condition("OffsetsAtRisk"), "offsets.retention.minutes");

    // Does what the expiry does.
    consumer_groups(&connector, "--delete");
    connector.set_state("Paused");
    assert_holds(&connector.wait_for_condition("OffsetsLost"), &topic.name);
}

#[test]
fn retention_is_warned_of_before_it_overtakes_a_connector_and_counted_after() {
    let (topic, namespace) = (Topic::with_settings(1, &[("retention.ms", "3600000")]), Namespace::new());
    let connector = namespace.apply(&Connector::to_stdout(&topic));
    topic.produce(numbered(0..2).map(|record| record.timestamp(Timestamp::now().as_millisecond())));
    connector.wait_for_lag(&topic, 0);
    connector.set_state("Paused");
    connector.wait_for_reason(true, "Paused");

    let fifty_minutes_ago = Timestamp::now().as_millisecond() - 3_000_000;
    topic.produce(numbered(2..10).map(|record| record.timestamp(fifty_minutes_ago)));
    assert_holds(&connector.wait_for_condition("RetentionAtRisk"), &format!("topic {} partition 0", topic.name));
    topic.delete_records_before(0, 7);
    connector.set_state("Running");
    assert_holds(&connector.wait_for_condition("RecordsLost"), "5 records");
    assert!(condition(&connector.wait_for_lag(&topic, 0), "RetentionAtRisk").is_null());
}

#[test]
fn a_busy_status_is_written_at_a_bounded_rate_and_an_idle_one_not_at_all() {
    const INTERVAL_SECONDS: u64 = 6;
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    let values = json!({"replicas": 1, "statusInterval": format!("{INTERVAL_SECONDS}s")});
    let release = Release::install(&namespace, &[&namespace], values);
    let connector = namespace.apply_manifest(&for_own_operator(&Connector::to_stdout(&topic)));
    connector.wait_delivering();
    connector.wait_for_lag(&topic, 0);
    let writes_in_two_intervals = || {
        let (start, mut versions) = (Instant::now(), HashSet::new());
        eventually("two intervals", || {
            versions.insert(connector.get()["metadata"]["resourceVersion"].to_string());
            accept(start.elapsed(), |elapsed| *elapsed > Duration::from_secs(2 * INTERVAL_SECONDS))
        });
        versions.len() - 1
    };
    while_producing(&topic, || assert!((1..=3).contains(&writes_in_two_intervals())));

    connector.wait_for_lag(&topic, 0);
    connector.wait_for("the rate to fall", |status| status["rate"] == 0);
    assert_eq!(writes_in_two_intervals(), 0);
    let log = namespace.kubectl(&format!("logs {}", name_of(&release.leader())));
    assert_eq!(log.matches("\"applied\"").count(), 2, "{log}");
}
