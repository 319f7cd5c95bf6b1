//! `weirgate check`, and how `weirgate run` refuses a bad file.

use serde_json::json;
use weirgate_crds::report::Reason;

use crate::support::*;

fn manifest(closed: &FaultProxy) -> String {
    format!(
        "\
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: logs
spec:
  kafka:
    bootstrapServers: {}
  source:
    kafka:
      topics: [logs]
  sink:
    elasticsearch:
      url: {}
      index: logs_index
",
        closed.address(),
        closed.url
    )
}

fn closed_port() -> FaultProxy {
    let proxy = FaultProxy::accept_all();
    proxy.inject(Fault::Down);
    proxy
}

fn output(exit: &Exit) -> String {
    format!("{}{}", exit.stdout, exit.stderr)
}

#[test]
fn a_good_file_passes_without_any_server() {
    Runner::spawn(&manifest(&closed_port()), &["check"], &[]).wait().expect_code(0);
}

#[test]
fn check_and_run_name_the_file_the_line_and_the_fix() {
    let closed = closed_port();
    let cases = [
        ("index:", "indx:", "14: spec.sink.elasticsearch.indx: ", "`index`"),
        ("[logs]", "logs", "10: spec.source.kafka.topics: ", "list"),
        ("[logs]", "[logs]\n      startFrom: lastest", "11: spec.source.kafka.startFrom: ", "`latest`"),
        ("logs_index", "logs-{tpoic}", "14: spec.sink.elasticsearch.index: ", "{topic}"),
        ("logs_index", "logs\n  replicas: 2\n  until: {maxRecords: 5}", "16: spec.until.maxRecords: ", "replicas: 1"),
        (
            "  source:",
            "    properties: {enable.auto.commit: 'true'}\n  source:",
            "8: spec.kafka.properties",
            "client.rack",
        ),
    ];
    for (old, new, place, fix) in cases {
        for command in ["check", "run"] {
            let exit = Runner::spawn(&manifest(&closed).replace(old, new), &[command], &[]).wait().expect_code(2);
            let said = output(&exit);
            assert!(said.contains(&format!("{MANIFEST_FILE}:{place}")) && said.contains(fix), "{command}: {said}");
        }
    }
}

#[test]
fn a_missing_empty_or_broken_file_is_named() {
    let good = manifest(&closed_port());
    for command in ["check", "run"] {
        let missing = Runner::spawn(&good, &[command, "absent.yaml"], &[]).wait().expect_code(2);
        assert!(output(&missing).contains("absent.yaml"), "{missing:?}");
        for text in ["", "spec: [", "\0\u{1}"] {
            let broken = Runner::spawn(text, &[command], &[]).wait().expect_code(2);
            assert!(output(&broken).contains(MANIFEST_FILE), "{broken:?}");
        }
    }
}

#[test]
fn connecting_passes_on_real_servers_and_changes_nothing() {
    let topic = Topic::new(1);
    topic.produce(numbered(0..3));
    Search::on_both(|search| {
        let (index, dead_letters) = (search.index(&unique("index")), Kafka::shared().topic(&unique("topic")));
        let connector = Connector::new(&topic, index.sink()).with_dead_letters(&dead_letters);
        connector.check_connection().expect_code(0);
        assert_eq!((index.exists(), dead_letters.partitions()), (false, 0));
        assert_eq!(connector.group(&topic).offsets(), [0]);
    });
}

#[test]
fn connecting_tells_faults_apart() {
    let (topic, closed) = (Topic::new(1), closed_port());
    let cases = [
        (Reason::KafkaUnreachable, None, json!({"kafka": {"bootstrapServers": closed.address()}})),
        (Reason::TopicMissing, None, json!({"source": {"kafka": {"topics": [unique("absent")]}}})),
        (Reason::SinkUnreachable, Some(Fault::Down), json!({})),
        (Reason::SinkAuthenticationFailed, Some(Fault::Status(401)), json!({})),
        (Reason::SinkBadReply, Some(Fault::Html), json!({})),
    ];
    side_by_side(cases.map(|case| (case.0, case)), |(reason, fault, patch)| {
        let sink = FaultProxy::accept_all();
        fault.inspect(|fault| sink.inject(*fault));
        let exit = Connector::new(&topic, sink.sink()).with(patch).check_connection().expect_code(1);
        assert!(output(&exit).contains(&format!("{reason}: ")), "{exit:?}");
    });
}
