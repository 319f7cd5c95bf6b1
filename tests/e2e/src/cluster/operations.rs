//! Every operation is an edit of the resource.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::support::*;

#[test]
fn a_replay_runs_once_for_each_revision_whatever_happens_to_pods_and_resource() {
    let (topic, sink, namespace) = (Topic::new(1), FaultProxy::accept_all(), Namespace::new());
    let start = Timestamp::now().as_millisecond() - 100_000;
    topic.produce(numbered(0..10).zip(0..).map(|(record, at)| record.timestamp(start + 1000 * at)));
    let plain = Connector::new(&topic, sink.sink());
    let connector = namespace.apply(&plain);
    connector.wait_for_lag(&topic, 0);

    let mut writes = 10;
    let targets = [
        (json!({"revision": 1, "timestamp": Timestamp::from_millisecond(start + 6000).unwrap()}), 6),
        (json!({"revision": 2, "offsets": [{"topic": topic.name, "partition": 0, "offset": 8}]}), 8),
        (json!({"revision": 3, "position": "earliest"}), 0),
    ];
    let in_git = |replay: &Value| plain.with(json!({"replay": replay}));
    for (replay, to) in &targets {
        namespace.apply(&in_git(replay));
        let moved = json!({"topic": topic.name, "partition": 0, "from": 10, "to": to});
        let recorded = json!({"revision": replay["revision"], "records": 10 - to, "skipped": 0, "partitions": [moved]});
        connector
            .wait_for("the replay's record", |status| status["replay"] == recorded && status["lag"]["records"] == 0);
        writes += 10 - to;
        assert_eq!(sink.writes(), writes);
    }

    // A new record shows that the pods have read on from where they should.
    let mut assert_nothing_repeats = || {
        connector.wait_delivering();
        topic.produce(numbered(writes..writes + 1));
        writes += 1;
        assert_eq!(connector.wait_for_lag(&topic, 0)["replay"]["revision"], 3);
        assert_eq!(sink.writes(), writes);
    };
    let latest = in_git(&targets[2].0);
    namespace.kubectl("delete pods --all");
    assert_nothing_repeats();
    namespace.apply(&latest.with_elasticsearch(json!({"index": "another"})));
    assert_nothing_repeats();
    namespace.kubectl("delete kconn --all --cascade=foreground");
    namespace.apply(&latest);
    assert_nothing_repeats();
    namespace.apply(&in_git(&targets[0].0));
    assert_nothing_repeats();
}

#[test]
fn the_record_that_halted_a_partition_is_named_then_skipped_or_dead_lettered_and_redriven() {
    let (topic, dead_letters, namespace) = (Topic::new(1), Topic::new(1), Namespace::new());
    let strict = json!({"mappings": {"dynamic": "strict", "properties": {"n": {"type": "long"}}}});
    let index = Search::elasticsearch().new_index_with(strict);
    let values = [&body(0), "not JSON", &body(2), r#"{"unmapped":3}"#, &body(4)];
    topic.produce(values.map(Record::new));
    let connector = namespace.apply(&Connector::new(&topic, index.sink()));
    let wait_for_halt = |offset: i64| {
        let coordinates = format!("topic {} partition 0 offset {offset}", topic.name);
        connector.wait_for(&coordinates, |status| {
            let ready = condition(status, "Ready");
            ready["reason"] == "BadRecord"
                && ready["status"] == "False"
                && text(&ready["message"]).contains(&coordinates)
        })
    };
    let record =
        |offset: i64, action: &str| json!({"topic": topic.name, "partition": 0, "offset": offset, "action": action});

    wait_for_halt(1);
    connector.patch(json!({"onRecordError": {"records": [record(1, "skip")]}}));
    wait_for_halt(3);
    connector.patch(json!({"onRecordError": {"topic": dead_letters.name, "records": [record(3, "deadLetter")]}}));
    connector.wait_for_lag(&topic, 0);
    assert_same(&index.bodies(), &bodies([0, 2, 4]));
    assert_eq!(dead_letters.ends(), [1]);

    index.search.put(&index.path("/_mapping"), json!({"dynamic": true}));
    let names = [
        ("kafka:9092", topic.kafka.address.as_str()),
        ("http://search:9200", &index.search.url),
        ("orders.dlq", &dead_letters.name),
        ("orders_index", &index.name),
    ];
    let redrive = namespace.apply_manifest(&example("redrive-dead-letters.yaml", &names));
    assert_holds(&redrive.wait_for_condition("Completed"), "1 written");
    assert_eq!(index.by_id()[&format!("{}+0+3+{}", topic.name, topic.read()[3].timestamp)], values[3]);
}

#[test]
fn a_finite_run_completes_with_its_counts_and_runs_again_only_when_asked() {
    let (topic, sink, namespace) = (Topic::new(2), FaultProxy::accept_all(), Namespace::new());
    topic.produce(numbered(0..100).chain([Record::new("not JSON")]));
    let finite =
        Connector::new(&topic, sink.sink()).until_caught_up().with(json!({"onRecordError": {"action": "skip"}}));
    let connector = namespace.apply(&finite.with(json!({"replicas": 2})));
    namespace.kubectl("wait kconn --all --for condition=Completed --timeout 90s");
    let done = connector.get();
    let run = &done["status"]["run"];
    assert_eq!([&run["written"], &run["skipped"], &done["status"]["lag"]["records"]], [100, 1, 0]);
    assert_eq!(condition(&done["status"], "Ready")["reason"], "Completed");
    assert_eq!(gitops_verdicts(&done), ["Current", "Healthy"]);
    assert_eq!((connector.children("jobs").len(), connector.children("deployments").len()), (1, 0));

    topic.produce(numbered(100..110));
    namespace.kubectl("delete jobs --all");
    namespace.apply(&finite.with(json!({"state": "Stopped"})));
    connector.wait_for_reason(true, "Stopped");
    namespace.apply(&finite);
    connector.wait_for_reason(true, "Completed");
    stays("the Jobs", 0, || connector.children("jobs").len());

    connector.patch(json!({"until": {"revision": 2}}));
    connector.wait_for("the second run", |status| status["run"]["written"] == 10);
    sink.assert_written_once(0..110);
    assert_holds(&connector.wait_for_condition("OffsetsAtRisk"), "no pod is in the group");
}

#[test]
fn removing_a_replay_runs_nothing_and_adding_until_again_does() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    topic.produce(numbered(0..5));
    let replay = json!({"replay": {"revision": 3, "position": "earliest"}});
    let connector = namespace.apply(&Connector::to_stdout(&topic).until_caught_up().with(replay));
    let first = connector.wait_for("the run and its replay", |status| {
        status["run"]["written"] == 5 && status["replay"]["revision"] == 3
    });
    topic.produce(numbered(5..7));
    connector.patch(json!({"replay": null, "source": {"kafka": {"groupId": connector.group_id()}}}));
    connector.wait_for_reason(true, "Completed");
    stays("the run", first["status"]["run"].clone(), || connector.status()["run"].clone());

    connector.patch(json!({"until": null, "state": "Stopped"}));
    connector.wait_for("the run to be forgotten", |status| status["run"].is_null());
    connector.patch(json!({"until": {"caughtUp": true}, "state": "Running"}));
    connector.wait_for("a new run", |status| status["run"]["written"] == 2);
}

#[test]
fn a_quota_is_named_when_it_refuses_a_child_or_a_jobs_pod() {
    let topic = Topic::new(1);
    side_by_side(
        [("pods", ("pods", "PodRefused")), ("jobs", ("count/jobs.batch", "ChildRefused"))],
        |(limited, reason)| {
            let namespace = Namespace::new();
            namespace.kubectl(&format!("create quota none --hard {limited}=0"));
            namespace.apply(&Connector::to_stdout(&topic).until_caught_up()).wait_for_reason(false, reason);
        },
    );
}

#[test]
fn a_file_on_a_claim_outlives_its_pod() {
    let (topic, namespace, folder) = (Topic::new(1), Namespace::new(), tempfile::tempdir().unwrap());
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let name = namespace.claim_of(folder.path());
    let pod = json!({"volumes": [{"name": "out", "persistentVolumeClaim": {"claimName": name}}]});
    let connector = namespace
        .apply(&Connector::new(&topic, json!({"file": {"path": "/mnt/out/records.jsonl"}})).with(json!({"pod": pod})));
    for numbers in [0..3, 3..6] {
        topic.produce(numbered(numbers));
        connector.wait_for_lag(&topic, 0);
        namespace.kubectl("delete pods --all");
    }
    let lines = std::fs::read_to_string(folder.path().join("records.jsonl")).unwrap();
    assert_eq!(sorted(lines.lines()), bodies(0..6));
    namespace.kubectl(&format!("delete persistentvolume {name} --wait=false"));
}

#[test]
fn a_job_replaces_working_pods_only_once_it_has_passed_its_preflight() {
    let (topic, sink, namespace) = (Topic::new(1), FaultProxy::accept_all(), Namespace::new());
    let connector = namespace.apply(&Connector::to_stdout(&topic));
    connector.wait_delivering();
    sink.inject(Fault::Down);
    namespace
        .apply(&Connector { name: connector.name.clone(), ..Connector::new(&topic, sink.sink()).until_caught_up() });
    assert_holds(&connector.wait_for_reason(false, "SinkUnreachable"), "previous spec keep running");
    topic.produce(numbered(0..3));
    connector.wait_for_lag(&topic, 0);

    sink.heal();
    assert_holds(&connector.wait_for_condition("Completed"), "0 written");
    assert_eq!(connector.children("deployments").len(), 0);
}

#[test]
fn a_finite_run_that_cannot_finish_fails_with_its_cause() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    topic.produce([Record::new("not JSON")]);
    let connector = namespace.apply(&Connector::to_stdout(&topic).until_caught_up());
    let failure = connector.wait_for_condition("Stalled");
    assert_holds(&failure, &format!("BadRecord: topic {} partition 0 offset 0", topic.name));
    assert_eq!(gitops_verdicts(&connector.get()), ["Failed", "Degraded"]);

    connector.patch(json!({"onRecordError": {"action": "skip"}}));
    assert_holds(&connector.wait_for_condition("Completed"), "1 skipped");
}

#[test]
fn an_autoscaler_scales_the_resource_and_git_sees_no_drift() {
    let (topic, namespace) = (Topic::new(2), Namespace::new());
    let in_git = Connector::to_stdout(&topic);
    let connector = namespace.apply(&in_git);
    connector.wait_delivering();
    let first = connector.pod_names().remove(0);
    namespace.create(&json!({
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "scaler"},
        "spec": {
            "scaleTargetRef": {"apiVersion": "weirgate.dev/v1alpha1", "kind": "KafkaConnector", "name": connector.name},
            "minReplicas": 2,
            "maxReplicas": 2,
        },
    }));
    connector.wait_until_shared_by(2);
    assert!(connector.pod_names().contains(&first));

    let diff = namespace.command("diff --server-side --field-manager git -f -");
    assert_eq!(run(&mut fed(diff, &in_git.manifest())), "");
    connector.wait_delivering();
    let scale = namespace.get("kafkaconnectors", &format!("{}/scale", connector.name));
    assert_eq!([&scale["spec"]["replicas"], &scale["status"]["replicas"]], [2, 2]);
    assert_eq!(namespace.list("pods", text(&scale["status"]["selector"])).len(), 2);
}

#[test]
fn the_pod_section_reaches_a_restricted_pod_that_has_no_token() {
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    namespace.kubectl("create serviceaccount allowed");
    topic.produce(numbered(0..3));
    let pod = json!({
        "resources": {"limits": {"memory": "256Mi"}},
        "labels": {"team": "search"},
        "annotations": {"owner": "search"},
        "serviceAccountName": "allowed",
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "volumes": [{"name": "out", "emptyDir": {"sizeLimit": "10Mi"}}],
    });
    let connector = namespace.apply(&Connector::to_stdout(&topic).with(json!({"pod": pod})));
    connector.wait_for_lag(&topic, 0);

    let running = connector.children("pods").remove(0);
    let (metadata, spec) = (&running["metadata"], &running["spec"]);
    assert_eq!([&metadata["labels"]["team"], &metadata["annotations"]["owner"]], ["search"; 2]);
    for field in ["serviceAccountName", "imagePullSecrets", "nodeSelector"] {
        assert_eq!(spec[field], pod[field]);
    }
    assert_eq!(spec["tolerations"][0], pod["tolerations"][0]);
    let resources = json!({"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "256Mi"}});
    assert_eq!(spec["containers"][0]["resources"], resources);
    assert_eq!(items(&spec["volumes"]).iter().map(|it| &it["name"]).collect::<Vec<_>>(), ["config", "volume-out"]);
}
