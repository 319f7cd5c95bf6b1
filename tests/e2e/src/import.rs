//! `weirgate import`, against a real Kafka Connect.

mod transforms;

use std::net::Ipv4Addr;

use serde_json::{Value, json};
use weirgate_crds::report::Reason;
use xtask::servers::{Server, Tuning, connect, free_address};
use xtask::{folders, packages};

use crate::support::*;

const SINK_CLASS: &str = "io.confluent.connect.elasticsearch.ElasticsearchSinkConnector";
const JSON_CONVERTER: &str = "org.apache.kafka.connect.json.JsonConverter";

#[track_caller]
fn imported(file: &str, arguments: &[&str]) -> Connector {
    let exit = Runner::spawn(file, &[&["import"], arguments].concat(), &[]).wait().expect_code(0);
    let manifest: Value = serde_saphyr::from_str(&exit.stdout).unwrap();
    Connector { name: manifest["metadata"]["name"].as_str().unwrap().to_owned(), spec: manifest["spec"].clone() }
}

/// A sink of `topic` into `index`, with its worker's settings in it.
fn sink(topic: &Topic, index: &Index, more: &str) -> String {
    format!(
        "name={}\nconnector.class={SINK_CLASS}\ntopics={topic}\ntopic.index.map={topic}:{}\nconnection.url={}\n\
         consumer.override.bootstrap.servers={}\nkey.converter=org.apache.kafka.connect.storage.StringConverter\n\
         value.converter={JSON_CONVERTER}\nvalue.converter.schemas.enable=false\nschema.ignore=true\n{more}",
        index.name,
        index.name,
        index.sink()["elasticsearch"]["url"].as_str().unwrap(),
        topic.kafka.address,
        topic = topic.name,
    )
}

#[test]
fn the_imported_connector_waits_for_the_worker_and_then_does_exactly_the_rest() {
    let (topic, index, folder) = (Topic::new(2), Search::opensearch().new_index(), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name).display().to_string();
    let address = free_address(Ipv4Addr::LOCALHOST.into()).unwrap();
    let worker = format!(
        "bootstrap.servers={}\nlisteners=http://{address}\nkey.converter={JSON_CONVERTER}\n\
         value.converter=org.apache.kafka.connect.storage.StringConverter\nplugin.discovery=service_load\n\
         offset.storage.file.filename={}\noffset.flush.interval.ms=200\nconsumer.session.timeout.ms=6000\n\
         consumer.heartbeat.interval.ms=1000",
        topic.kafka.address,
        path("offsets"),
    );
    // Kafka comes with no sink for an index, so its sink for files stands in, under the same name.
    let old =
        format!("name={}\nconnector.class=FileStreamSink\ntopics={}\nfile={}", index.name, topic.name, path("out"));
    let mut java = connect::worker("ConnectStandalone", Tuning::Frugal).unwrap();
    for (name, text) in [("worker.properties", &worker), ("old.properties", &old)] {
        folders::write(path(name).as_ref(), text).unwrap();
        java.arg(path(name));
    }
    topic.produce(numbered(0..500));
    let mut server = Server::start(java, path("worker.log").as_ref()).unwrap();
    let group = Group::new(&format!("connect-{}", index.name), &topic);
    let first_half = || sorted(folders::read(path("out").as_ref()).unwrap_or_default().lines().map(str::to_owned));
    server.wait_until(|| first_half().len() >= 500).unwrap();
    group.wait_caught_up();

    let listed = Runner::spawn(&worker, &["import", &format!("http://{address}")], &[]).wait();
    assert!(listed.expect_code(2).stderr.contains(&format!("{}: connector.class: of sinks, only", index.name)));

    let runner = imported(&sink(&topic, &index, "key.ignore=true"), &[&path("worker.properties")]).start();
    runner.wait_for_stall(Reason::GroupInUse);
    drop(server);
    topic.produce(numbered(500..1000));
    group.wait_caught_up();
    assert_eq!(runner.stop().counts().written, 500);
    assert_same(&first_half(), &sorted(bodies(0..500)));
    assert_same(&sorted(index.bodies()), &sorted(bodies(500..1000)));
    assert!(index.by_id().keys().all(|id| id.starts_with(&topic.name) && id.split('+').count() == 3));
}

#[test]
fn it_writes_over_documents_versioned_by_offset_and_its_dead_letters_have_connects_headers() {
    let (topic, dead, search) = (Topic::new(1), Topic::new(1), Search::elasticsearch());
    let index = search.new_index();
    for id in ["a", "b"] {
        search.put(&index.path(&format!("/_doc/{id}?version=9000000000&version_type=external")), json!({"old": true}));
    }
    let schema = json!({"type": "struct", "fields": [
        {"field": "at", "type": "int64", "name": "org.apache.kafka.connect.data.Timestamp"},
    ]});
    let envelope = json!({"schema": schema, "payload": {"at": 86_400_000}}).to_string();
    topic.produce([Record::new(envelope).key("a"), Record::tombstone("b"), Record::new("{").key("c")]);
    let more = format!(
        "value.converter.schemas.enable=true\nbehavior.on.null.values=DELETE\nerrors.tolerance=all\n\
         errors.deadletterqueue.topic.name={}\nerrors.deadletterqueue.context.headers.enable=true",
        dead.name
    );
    imported(&sink(&topic, &index, &more), &["--accept", "value.converter"]).catch_up();
    assert_eq!(index.bodies(), [r#"{"at":86400000}"#]);
    let letter = dead.read().remove(0);
    let headers = ["topic", "offset", "stage"].map(|name| letter.header(&format!("__connect.errors.{name}")).unwrap());
    assert_eq!(headers, [topic.name.as_str(), "2", "VALUE_CONVERTER"]);
}
