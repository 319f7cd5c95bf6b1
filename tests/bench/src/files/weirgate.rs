//! A runner with one worker, which reads the names of files from a topic.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::{Value, json};
use xtask::folders;
use xtask::process::{Run, children_of, command, wait_until};
use xtask::servers::Server;

use super::Parser;
use crate::accept_all::{AcceptAll, Settings};
use crate::destination::{Destination, INDEX};
use crate::kafka::PATIENCE;
use crate::session::Session;

const TOPIC: &str = "files";
const TOPIC_FOR_TEXTS: &str = "files-once";

pub struct Weirgate<'a> {
    session: &'a Session,
    base: &'a Path,
    runner: Server,
    group: BaseConsumer,
    requested: i64,
    _endpoint: AcceptAll,
}

impl<'a> Weirgate<'a> {
    pub fn start(session: &'a Session, base: &'a Path) -> Result<Self> {
        let endpoint = AcceptAll::start(Settings::default())?;
        let spec = json!({"sink": {"elasticsearch": {"url": endpoint.address(), "index": INDEX}}});
        let (run, group) = prepare(session, TOPIC, base, spec)?;
        let runner = Server::start(run, &session.folder.join("program-0.log"))?;
        let group = session.kafka.client(&[("group.id", &group)])?;
        Ok(Self { session, base, runner, group, requested: 0, _endpoint: endpoint })
    }

    fn request<'f>(&self, topic: &str, files: impl Iterator<Item = &'f PathBuf>) -> Result<()> {
        let producer: BaseProducer = self.session.kafka.client(&[("queue.buffering.max.messages", "0")])?;
        for file in files {
            let name = file.to_string_lossy();
            producer.send(BaseRecord::<str, ()>::to(topic).key(&name)).map_err(|(error, _)| error)?;
        }
        Ok(producer.flush(PATIENCE)?)
    }
}

/// Empties `topic`, and returns the command that reads it, and its group.
fn prepare(session: &Session, topic: &str, base: &Path, mut spec: Value) -> Result<(Command, String)> {
    session.kafka.recreate_topic(topic, 1)?;
    let name = format!("bench-{:x}", fastrand::u64(..));
    spec["kafka"] = json!({"bootstrapServers": session.kafka.address.to_string()});
    spec["source"] = json!({"kafka": {"topics": [topic]}});
    spec["steps"] = json!([{"fetch": {"basePath": base}}, {"parse": {"workers": 1}}]);
    let manifest = json!({"apiVersion": "weirgate.dev/v1alpha1", "kind": "KafkaConnector", "metadata": {"name": name}, "spec": spec});
    let file = session.folder.join(format!("{topic}.json"));
    folders::write(&file, manifest.to_string())?;
    let mut run = command(&session.weirgate);
    run.arg("run").arg(file);
    Ok((run, name))
}

impl Parser for Weirgate<'_> {
    fn parse(&mut self, files: &[PathBuf], times: u64) -> Result<()> {
        self.request(TOPIC, (0..times).flat_map(|_| files))?;
        self.requested += times as i64 * files.len() as i64;
        let mut partition = TopicPartitionList::new();
        partition.add_partition(TOPIC, 0);
        wait_until("the files to be parsed", Duration::from_secs(600), || {
            self.runner.ensure_running()?;
            let committed = self.group.committed_offsets(partition.clone(), PATIENCE)?;
            Ok(committed.elements()[0].offset() == Offset::Offset(self.requested))
        })
    }

    fn texts(&mut self, files: &[PathBuf]) -> Result<Vec<String>> {
        let spec = json!({"sink": {"file": {"path": "-"}}, "until": {"caughtUp": true}});
        let (mut run, _) = prepare(self.session, TOPIC_FOR_TEXTS, self.base, spec)?;
        self.request(TOPIC_FOR_TEXTS, files.iter())?;
        let documents = run.read()?.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
        let text = |file: &PathBuf| {
            let of_file = documents.iter().filter(|document| document["tk:source-path"] == json!(file));
            of_file.filter_map(|document| document["tk:content"].as_str()).collect::<Vec<_>>().join("\n")
        };
        Ok(files.iter().map(text).collect())
    }

    fn processes(&self) -> Result<Vec<u32>> {
        Ok([vec![self.runner.pid()], children_of(self.runner.pid())?].concat())
    }
}
