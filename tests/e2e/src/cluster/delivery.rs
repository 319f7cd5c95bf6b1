//! Records reach the index through real pods.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;
use xtask::folders;

use super::support::*;

#[test]
fn a_topic_flows_into_an_index_through_scaling_and_a_killed_pod() {
    const BACKLOG: u64 = 100_000;
    let (topic, index, namespace) = (Topic::new(6), Search::opensearch().new_index(), Namespace::new());
    topic.produce(numbered(0..BACKLOG));
    let names = [
        ("kafka:9092", topic.kafka.address.as_str()),
        ("http://search:9200", &index.search.url),
        ("[logs]", &format!("[{}]", topic.name)),
        ("logs_index", &index.name),
    ];
    let logs = namespace.apply_manifest(&example("logs-to-elasticsearch.yaml", &names));
    namespace.kubectl("wait kconn/logs --for condition=Ready --timeout 90s");
    logs.wait_for_lag(&topic, 0);
    assert_same(&index.bodies(), &bodies(0..BACKLOG));
    eventually("the table of an idle connector", || {
        accept(rows(&namespace.kubectl("get kconn")), |rows| {
            rows[0] == "NAME STATE READY PODS LAG BEHIND RATE REASON AGE"
                && rows[1].starts_with("logs Running True 1/1 0 0s 0/s Delivering ")
        })
    });

    let streamed = while_producing(&topic, || {
        logs.scale(3);
        logs.wait_until_shared_by(3);
        signal_container(&logs.children("pods")[0], Signal::KILL);
        eventually_eq("the restarts", json!(1), || {
            logs.children("pods")[0]["status"]["containerStatuses"][0]["restartCount"].take()
        });
    });
    logs.wait_for_lag(&topic, 0);
    assert_same(&index.bodies(), &bodies((0..BACKLOG).chain(0..streamed)));
    assert_eq!(logs.wait_delivering()["status"]["readyReplicas"], 3);

    namespace.kubectl("delete kconn logs");
    eventually_eq("the children", 0, || {
        ["pods", "deployments", "configmaps"].map(|it| logs.children(it).len()).iter().sum()
    });
    assert_eq!(Group::new(&logs.group_id(), &topic).offsets(), topic.ends());
}

#[test]
fn scaling_a_rollout_a_pause_and_a_stop_write_nothing_twice_and_raise_no_alarm() {
    let (topic, sink, namespace) = (Topic::new(4), FaultProxy::accept_all(), Namespace::new());
    // Requests are then in flight at every stop.
    sink.inject(Fault::Slow(Duration::from_millis(200)));
    let connector = namespace.apply(&Connector::new(&topic, sink.sink()).with_id_from("none"));
    let produced = while_producing(&topic, || {
        connector.wait_delivering();
        connector.scale(2);
        connector.wait_until_shared_by(2);
        connector.patch(json!({"sink": {"elasticsearch": {"index": "another"}}}));
        connector.wait_delivering();
        eventually_eq("the configs", 1, || connector.children("configmaps").len());
        for state in ["Paused", "Stopped"] {
            connector.set_state(state);
            connector.wait_for_reason(true, state);
            let written = sink.writes();
            assert_eq!(Group::new(&connector.group_id(), &topic).offsets().iter().sum::<i64>(), written as i64);
            connector.set_state("Running");
            connector.wait_delivering();
        }
    });
    connector.wait_for_lag(&topic, 0);
    sink.assert_written_once(0..produced);
    let events = connector.events();
    assert!(events.iter().all(|event| event.starts_with("Normal") || event == "Warning GroupEmpty"), "{events:?}");
}

#[test]
fn a_pod_of_128_mib_outlasts_a_dead_sink_under_a_compressible_backlog_in_500_partitions() {
    const RECORDS_EACH: u64 = 90;
    let (topic, sink, namespace) = (Topic::new(500), FaultProxy::accept_all(), Namespace::new());
    let total = 500 * RECORDS_EACH;
    let records = padded(0..total, 10_000).zip(0..).map(|(record, at)| record.partition(at / RECORDS_EACH as i32));
    let settings = [("compression.type", "zstd"), ("linger.ms", "500"), ("queue.buffering.max.kbytes", "100000")];
    Producer::new(&topic, &settings).send(records);

    // Preflight passes, so the pod reads for as long as its budget lets it.
    sink.inject(Fault::overloaded_items(1));
    let connector = namespace.apply(&Connector::new(&topic, sink.sink()));
    connector.wait_for_reason(false, "SinkOverloaded");
    sink.inject(Fault::Down);
    connector.wait_for_reason(false, "SinkUnreachable");
    let stuck = connector.wait_for("the whole backlog as lag", |status| status["lag"]["records"] == total);
    assert_eq!((items(&stuck["status"]["partitions"]).len(), &stuck["status"]["lag"]["partitions"]), (32, &json!(500)));

    sink.heal();
    connector.wait_for("no lag", |status| status["lag"]["records"] == 0);
    let pod = connector.children("pods").remove(0);
    assert_eq!(pod["spec"]["containers"][0]["resources"]["limits"], json!({"memory": "128Mi"}));
    assert_eq!((&pod["status"]["containerStatuses"][0]["restartCount"], sink.writes()), (&json!(0), total));
}

#[test]
fn a_secret_is_named_when_missing_or_wrong_takes_effect_by_itself_and_shows_nowhere() {
    const RIGHT: &str = "app-secret";
    const WRONG: &str = "yesterdays-password";
    const INLINE: &str = "inline-$(HOME)-$$-token";
    let (topic, namespace) = (Topic::new(1), Namespace::new());
    let names = [
        ("kafka:9093", &*stack_variable("KAFKA_SASL")),
        ("https://search:9200", &stack_variable("SECURE_SEARCH")),
        ("[orders]", &format!("[{}]", topic.name)),
        ("orders_index", &unique("index")),
    ];
    let authority = folders::read(format!("{}/ca.crt", stack_variable("PKI")).as_ref()).unwrap();
    namespace.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "authority"}, "data": {"ca.crt": authority}}));
    let set_passwords = |kafka: &str, search: &str| {
        let passwords = json!({"kafka": kafka, "search": search});
        namespace.create(
            &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "passwords"}, "stringData": passwords}),
        );
    };
    let sink = FaultProxy::accept_all();
    let inline = Connector::new(&topic, sink.sink()).with_elasticsearch(json!({"auth": {"bearer": {"value": INLINE}}}));
    let inline = namespace.apply(&inline);
    let orders = namespace.apply_manifest(&example("secured.yaml", &names));
    topic.produce(numbered(0..10));

    assert_holds(&orders.wait_for_reason(false, "CredentialMissing"), "passwords");
    let pods = orders.pod_names();
    set_passwords(WRONG, RIGHT);
    orders.wait_for_reason(false, "KafkaAuthenticationFailed");
    set_passwords(RIGHT, RIGHT);
    orders.wait_for_lag(&topic, 0);
    while_producing(&topic, || {
        set_passwords(RIGHT, WRONG);
        orders.wait_for_reason(false, "SinkAuthenticationFailed");
    });
    set_passwords(RIGHT, RIGHT);
    orders.wait_for_lag(&topic, 0);
    assert_eq!(orders.pod_names(), pods);
    inline.wait_for_lag(&topic, 0);
    assert_eq!(sink.requests().last().unwrap().headers["authorization"], format!("Bearer {INLINE}"));

    let mut shown = vec![
        namespace.kubectl("get configmaps,events -o yaml"),
        namespace.kubectl("get kconn -o jsonpath={.items[*].status}"),
        namespace.kubectl("get pods -o jsonpath={..args}{..command}{..metadata}{..status}"),
        namespace.kubectl("logs --tail -1 --selector weirgate.dev/connector"),
    ];
    shown.push(
        namespace.kubectl("logs --tail -1 --namespace weirgate-system --selector app.kubernetes.io/instance=weirgate"),
    );
    for place in shown {
        assert!(
            !place.is_empty() && ![RIGHT, WRONG, "inline-$"].iter().any(|secret| place.contains(secret)),
            "{place}"
        );
    }
}

#[test]
fn steps_run_in_a_pod_and_a_greedy_filter_does_not_end_it() {
    let (topic, index, namespace) = (Topic::new(1), Search::opensearch().new_index(), Namespace::new());
    topic.produce([r#"{"a":1e12}"#, r#"{"a":2,"at":"2027-07-01 12:00"}"#, r#"{"a":0}"#].map(Record::new));
    let steps = json!([
        {"drop": {}, "when": {"field": "a", "in": [0, "none"]}},
        {"rename": {"a": "b", "at": "a"}},
        {"set": {"c": {"d": [1.5, true]}}},
        {"date": {"field": "a", "timeZone": "Europe/Paris"}},
        {"jq": ".b = [range(.b)]"},
    ]);
    let spec = json!({"steps": steps, "onRecordError": {"action": "skip"}});
    let connector = namespace.apply(&Connector::new(&topic, index.sink()).with(spec));
    connector.wait_for_lag(&topic, 0);
    assert_eq!(index.bodies(), [r#"{"b":[0,1],"a":"2027-07-01T10:00:00Z","c":{"d":[1.5,true]}}"#]);
    assert_eq!(connector.children("pods")[0]["status"]["containerStatuses"][0]["restartCount"], 0);
}
