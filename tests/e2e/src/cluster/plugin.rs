//! `kubectl weirgate`.

use std::process::Command;

use jiff::Timestamp;
use serde_json::{Value, json};
use xtask::folders;
use xtask::process::{Run, words};

use super::support::*;

/// Through `kubectl`, which finds the plugin on the path.
fn weirgate(namespace: &Namespace, arguments: &str) -> Command {
    let plugin = folders::release_program("kubectl-weirgate");
    let mut kubectl = words(&format!("kubectl weirgate {arguments} --namespace {}", namespace.name));
    kubectl.env("PATH", format!("{}:{}", plugin.parent().unwrap().display(), stack_variable("PATH")));
    kubectl
}

#[test]
fn status_shows_every_partition_pod_and_error_and_follows_changes() {
    let (topic, sink, namespace) = (Topic::new(40), FaultProxy::accept_all(), Namespace::new());
    let connector = namespace.apply(&Connector::new(&topic, sink.sink()));
    connector.wait_delivering();
    let status = format!("status {}", connector.name);
    let output = tempfile::NamedTempFile::new().unwrap();
    let _watching = weirgate(&namespace, &status).arg("--watch").stdout(output.reopen().unwrap()).start().unwrap();
    let wait_for_line =
        |part: &str| eventually(part, || accept(folders::read(output.path()).unwrap(), |it| it.contains(part)));
    wait_for_line("Delivering");

    sink.inject(Fault::Down);
    topic.produce(numbered(0..40));
    wait_for_line("SinkUnreachable");
    connector.wait_for("the lag", |status| {
        status["lag"]["records"] == 40 && condition(status, "Ready")["status"] == "False"
    });
    let page = rows(&run(&mut weirgate(&namespace, &status))).join("\n");
    for partition in 0..40 {
        assert_holds(&page, &format!("{} {partition} 0 1 1 ", topic.name));
    }
    assert_holds(&page, &format!("{} true 0 Running 40 0/s 0 SinkUnreachable", connector.pod_names()[0]));
    assert_holds(page.split_once("TIME ERROR MESSAGE").unwrap().1, "SinkUnreachable");
    assert_holds(&attempt(&mut weirgate(&namespace, "status other")).unwrap_err(), "no KafkaConnector `other`");
}

#[test]
fn a_dry_run_of_a_replay_counts_what_its_patch_then_reads_again() {
    let (topic, sink, namespace) = (Topic::new(2), FaultProxy::accept_all(), Namespace::new());
    let start = Timestamp::now().as_millisecond() - 100_000;
    topic.produce(numbered(0..10).zip(0..).map(|(record, at)| record.timestamp(start + 1000 * at)));
    let connector = namespace.apply(&Connector::new(&topic, sink.sink()));
    connector.wait_for_lag(&topic, 0);

    let time = Timestamp::from_millisecond(start + 7000).unwrap();
    let preview = run(&mut weirgate(&namespace, &format!("replay {} --to {time} --dry-run", connector.name)));
    assert_eq!(rows(&preview)[1..3], [format!("{} 0 5 4 1 0", topic.name), format!("{} 1 5 3 2 0", topic.name)]);
    assert_eq!(connector.get()["metadata"]["generation"], 1);
    let mut patch: Value = serde_saphyr::from_str(&preview[preview.rfind("spec:\n").unwrap()..]).unwrap();
    connector.patch(patch["spec"].take());
    connector.wait_for("the replay", |status| status["replay"]["records"] == 3 && status["lag"]["records"] == 0);
    assert_eq!(sink.writes(), 13);

    run(&mut weirgate(&namespace, &format!("replay {} --to earliest", connector.name)));
    assert_eq!(connector.get()["spec"]["replay"], json!({"revision": 2, "position": "earliest"}));
    eventually_eq("the writes", 23, || sink.writes());
}
