//! `Ready` means that data moves, and tools read it so.

use std::time::{Duration, Instant};

use serde_json::json;

use super::support::*;

#[test]
fn each_cause_has_its_reason_and_none_keeps_a_connector_from_pausing_or_stopping() {
    let (topic, down, namespace) = (Topic::new(1), FaultProxy::accept_all(), Namespace::new());
    topic.produce(numbered(0..3));
    down.inject(Fault::Down);
    let missing = unique("missing");
    let huge = Topic::new(1);
    Producer::new(&huge, &[("compression.type", "zstd")]).send(padded(0..1, 28_000_000));
    let too_small = json!({
        "source": {"kafka": {"topics": [huge.name]}},
        "pod": {"resources": {"limits": {"memory": "24Mi"}}},
    });
    let cases = [
        (
            "SinkUnreachable",
            json!({"sink": {"file": null, "elasticsearch": down.sink()["elasticsearch"]}}),
            down.address(),
        ),
        ("TopicMissing", json!({"source": {"kafka": {"topics": [missing]}}}), &missing),
        ("ImagePullFailed", json!({"pod": {"image": "localhost/missing:1"}}), "localhost/missing:1"),
        ("OutOfMemory", too_small, "pod.resources.limits.memory"),
        ("Unschedulable", json!({"pod": {"nodeSelector": {"no": "such-node"}}}), "selector"),
        ("PodRefused", json!({"pod": {"serviceAccountName": "allowed"}}), "allowed"),
    ];
    side_by_side(cases.map(|case| (case.0, case)), |(reason, patch, detail)| {
        let connector = namespace.apply(&Connector::to_stdout(&topic).with(patch));
        assert_holds(&connector.wait_for_reason(false, reason), detail);
        connector.set_state("Paused");
        connector.wait_for_reason(true, "Paused");
        let runners = format!("weirgate.dev/connector={},weirgate.dev/role=runner", connector.name);
        eventually_eq("the runners", 0, || namespace.list("pods", &runners).len());
        connector.set_state("Stopped");
        connector.wait_for_reason(true, "Stopped");
        eventually_eq("the children", 0, || connector.children("pods").len() + connector.children("configmaps").len());
    });
}

#[test]
fn a_spec_that_cannot_run_turns_red_while_the_old_pods_deliver_and_can_still_be_stopped() {
    let (topic, sink, down, namespace) =
        (Topic::new(1), FaultProxy::accept_all(), FaultProxy::accept_all(), Namespace::new());
    down.inject(Fault::Down);
    let good = Connector::new(&topic, sink.sink());
    let connector = namespace.apply(&good);
    connector.wait_delivering();
    let working = connector.pod_names().remove(0);

    let cases = [
        (json!({"url": down.url}), "SinkUnreachable", down.address()),
        (json!({"index": "{nonsense}"}), "InvalidSpec", "spec.sink.elasticsearch.index"),
        (json!({"tls": {}}), "InvalidSpec", "https://"),
    ];
    for (produced, (change, reason, detail)) in (0..).zip(cases) {
        namespace.apply(&good.with_elasticsearch(change));
        let message = connector.wait_for_reason(false, reason);
        assert_holds(&message, detail);
        assert_holds(&message, "previous spec keep running");
        assert_eq!(gitops_verdicts(&connector.get()), ["Failed", "Degraded"]);
        topic.produce(numbered(produced..produced + 1));
        connector.wait_for_lag(&topic, 0);
        assert!(connector.pod_names().contains(&working));
    }
    sink.assert_written_once(0..3);

    let refused = good.with(json!({"pod": {"image": "elsewhere/runner:1"}}));
    namespace.apply(&refused);
    assert_holds(&connector.wait_for_reason(false, "NotAllowed"), "allowed.images");
    for state in ["Paused", "Stopped"] {
        namespace.apply(&good);
        connector.wait_delivering();
        namespace.apply(&good.with_elasticsearch(json!({"index": "{nonsense}"})).with(json!({"state": state})));
        eventually_eq("the pods", 0, || connector.pod_names().len());
        connector.wait_for_reason(false, "InvalidSpec");
    }
}

#[test]
fn flux_argo_cd_and_events_follow_a_connector_through_its_states() {
    let (topic, sink, namespace) = (Topic::new(1), FaultProxy::accept_all(), Namespace::new());
    let unseen = namespace.apply_manifest(&for_own_operator(&Connector::to_stdout(&topic)));
    assert_eq!(gitops_verdicts(&unseen.get()), ["InProgress", "Progressing"]);

    let connector = namespace.apply(&Connector::new(&topic, sink.sink()));
    let mut idle = connector.wait_delivering();
    assert_eq!(gitops_verdicts(&idle), ["Current", "Healthy"]);
    idle["metadata"]["generation"] = json!(2);
    assert_eq!(gitops_verdicts(&idle), ["InProgress", "Progressing"]);

    // A stall is no fault of the spec, so kstatus must not call it Failed.
    sink.inject(Fault::Down);
    topic.produce(numbered(0..5));
    eventually("the runner's stall", || {
        accept(connector.reports(), |reports| reports.iter().any(|it| !it.stalls.is_empty()))
    });
    let noticed = Instant::now();
    connector.wait_for_reason(false, "SinkUnreachable");
    assert!(noticed.elapsed() < Duration::from_secs(5), "the status took {:?}", noticed.elapsed());
    assert_eq!(gitops_verdicts(&connector.get()), ["InProgress", "Degraded"]);
    connector.wait_for("the lag to age", |status| status["lag"]["seconds"].as_f64() > Some(10.0));
    sink.heal();
    connector.wait_delivering();
    let events = ["Normal Starting", "Normal Delivering", "Warning SinkUnreachable", "Normal Delivering"];
    eventually_eq("the events", events.map(String::from).to_vec(), || connector.events());

    connector.set_state("Paused");
    connector.wait_for_reason(true, "Paused");
    assert_eq!(gitops_verdicts(&connector.get()), ["Current", "Suspended"]);
}

#[test]
fn a_backlog_that_drains_is_ready_and_the_status_says_when_more_pods_cannot_help() {
    let (topic, sink, namespace) = (Topic::new(2), FaultProxy::accept_all(), Namespace::new());
    sink.inject(Fault::Slow(Duration::from_millis(900)));
    let compressed = Producer::new(&topic, &[("compression.type", "lz4")]);
    compressed.send(padded(0..15_000, 10_000));
    let connector = namespace.apply(&Connector::new(&topic, sink.sink()));
    let draining = connector.wait_for("a backlog that the sink limits", |status| {
        condition(status, "ScalingLimited")["reason"] == "SinkIsTheLimit" && status["rate"].as_i64() > Some(0)
    });
    assert_eq!(condition(&draining["status"], "Ready")["status"], "True");
    assert!(draining["status"]["lag"]["records"].as_i64() > Some(0));

    sink.heal();
    connector
        .wait_for("no limit", |status| status["lag"]["records"] == 0 && condition(status, "ScalingLimited").is_null());
    connector.scale(2);
    assert_holds(&connector.wait_for_condition("ScalingLimited"), "NoMorePartitions");
}

#[test]
fn two_connectors_in_one_group_of_one_cluster_are_both_flagged() {
    let (topic, here, there) = (Topic::new(1), Namespace::new(), Namespace::new());
    let grouped = || Connector::to_stdout(&topic).with_source(json!({"groupId": topic.name}));
    let first = here.apply(&grouped());
    first.wait_delivering();
    // The same cluster, by another spelling.
    let second =
        there.apply(&grouped().with(json!({"kafka": {"bootstrapServers": format!("{0},{0}", topic.kafka.address)}})));
    assert_holds(&first.wait_for_condition("GroupShared"), &format!("{}/{}", there.name, second.name));
    assert_holds(&second.wait_for_condition("GroupShared"), &format!("{}/{}", here.name, first.name));
    second.wait_for_reason(false, "GroupInUse");

    there.kubectl(&format!("delete kconn {}", second.name));
    first.wait_for("the flag to go", |status| condition(status, "GroupShared").is_null());
}
