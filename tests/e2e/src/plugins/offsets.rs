use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;
use weirgate_crds::report::{Phase, Reason};
use xtask::servers::{Server, Tuning, connect, free_address};
use xtask::{folders, packages};

use super::*;

const FILE_SOURCE: &str = "org.apache.kafka.connect.file.FileStreamSourceConnector";

fn file_source_jar() -> PathBuf {
    let jars = std::fs::read_dir(packages::kafka_classpath().unwrap().parent().unwrap()).unwrap().flatten();
    jars.map(|jar| jar.path()).find(|jar| jar.to_string_lossy().contains("connect-file-")).unwrap()
}

fn append(file: &Path, lines: &str) {
    std::fs::File::options().create(true).append(true).open(file).unwrap().write_all(lines.as_bytes()).unwrap();
}

fn manual_example(is_wanted: impl Fn(&Value) -> bool) -> Value {
    let page = folders::read(&folders::workspace().join("docs/plugins.md")).unwrap();
    yaml_blocks(&page).into_iter().map(|mut example| example["spec"].take()).find(is_wanted).unwrap()
}

fn messages(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|line| json!({"message": line}).to_string()).collect()
}

#[test]
fn the_manuals_file_source_goes_on_where_it_ended_and_replays_once() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("input.txt");
    let page = folders::read(&folders::workspace().join("docs/plugins.md")).unwrap();
    let page = page.replace("connect-file.jar", file_source_jar().to_str().unwrap());
    let page = ["input.txt", "offsets.json"]
        .iter()
        .fold(page, |page, name| page.replace(name, folder.path().join(name).to_str().unwrap()));
    let examples = yaml_blocks(&page);
    let connector = Connector { name: "lines".to_owned(), spec: examples[0]["spec"].clone() };
    let replay = examples.iter().find(|example| example["spec"]["replay"].is_object()).unwrap()["spec"].clone();
    let run =
        |connector: &Connector| connector.with(json!({"until": {"idle": "2s"}})).start_plugin().wait().expect_code(0);

    append(&input, "a\nb\nc\n");
    assert_eq!(take(&connector, 2).documents(), messages(&["a", "b"]));
    append(&input, "d\n");
    assert_eq!(run(&connector).documents(), messages(&["c", "d"]));
    assert_eq!(run(&connector.with(replay.clone())).documents(), messages(&["b", "c", "d"]));
    assert_eq!(run(&connector.with(replay)).documents(), messages(&[]));
    let from_the_start = connector.with(json!({"replay": {"revision": 2, "position": "earliest"}}));
    assert_eq!(take(&from_the_start, 4).documents(), messages(&["a", "b", "c", "d"]));
}

#[test]
fn a_second_runner_of_a_file_waits_and_a_paused_one_shows_the_offsets() {
    let upstream = Upstream::new(1, 10);
    let first = upstream.connector();
    let runner = first.start_plugin();
    upstream.wait_committed();
    let (second, paused) = (first.start_plugin(), first.with(json!({"state": "Paused"})).start_plugin());
    second.wait_for_stall(Reason::GroupInUse);
    paused.wait_for("the offsets", |report| {
        report.phase == Phase::Paused
            && report.plugin.iter().flat_map(|it| &it.offsets).any(|it| it.offset == r#"{"next":10}"#)
    });
    runner.stop();
    upstream.state().records = 20;
    upstream.wait_committed();
    assert_eq!(second.stop().documents(), documents_of(0..1, 10..20));
    upstream.assert_no_shard_was_read_twice_at_once();
}

#[test]
fn a_connector_moves_from_a_connect_cluster_and_back_without_reading_again() {
    let (folder, lines) = (tempfile::tempdir().unwrap(), Topic::new(1));
    let compacted = |partitions| Topic::with_settings(partitions, &[("cleanup.policy", "compact")]);
    let (offsets, configs, statuses) = (compacted(5), compacted(1), compacted(1));
    let (input, address) = (folder.path().join("input.txt"), free_address([127, 0, 0, 1].into()).unwrap());
    let converter = "org.apache.kafka.connect.json.JsonConverter";
    let settings = format!(
        "bootstrap.servers={}\ngroup.id={}\nlisteners=http://{address}\nplugin.discovery=service_load\n\
         key.converter={converter}\nvalue.converter={converter}\nscheduled.rebalance.max.delay.ms=0\n\
         offset.storage.topic={}\nconfig.storage.topic={}\nstatus.storage.topic={}\n",
        lines.kafka.address, configs.name, offsets.name, configs.name, statuses.name
    );
    folders::write(&folder.path().join("worker.properties"), settings).unwrap();
    let start_worker = || {
        let mut java = connect::worker("ConnectDistributed", Tuning::Frugal).unwrap();
        java.arg(folder.path().join("worker.properties"));
        Server::start(java, &folder.path().join("worker.log")).unwrap()
    };
    let values = || lines.read().into_iter().map(|it| serde_json::from_slice::<Value>(&it.value.unwrap()).unwrap());
    let wait_for_lines = |wanted: &str| {
        eventually_eq("the topic", wanted.to_owned(), || {
            values().map(|it| it["payload"].as_str().unwrap().to_owned()).collect()
        });
    };
    let config = json!({"file": input, "topic": lines.name});
    let connector = Connector::of_plugin(FILE_SOURCE, &file_source_jar(), config.clone(), folder.path());

    append(&input, "a\nb\n");
    let worker = start_worker();
    let mut for_connect = config;
    for_connect["connector.class"] = json!(FILE_SOURCE);
    let url = format!("http://{address}/connectors/{}/config", connector.name);
    eventually("the worker", || HTTP.put(&url).json(&for_connect).send()?.error_for_status());
    wait_for_lines("ab");
    drop(worker);

    append(&input, "c\nd\n");
    let into_kafka = manual_example(|spec| spec["sink"]["kafka"].is_object());
    take(&connector.with(into_kafka).with(json!({"sink": {"file": null}})).with_offsets_in(&offsets.name), 2);
    wait_for_lines("abcd");

    append(&input, "e\n");
    let _worker = start_worker();
    wait_for_lines("abcde");
    let blanked = |record: Stored| {
        let value = String::from_utf8(record.value.unwrap()).unwrap();
        (record.key, record.headers, value[..value.len() - r#"a"}"#.len()].to_owned())
    };
    let records: Vec<_> = lines.read().into_iter().map(blanked).collect();
    assert!(records.iter().all(|record| *record == records[0]), "{records:?}");
}
