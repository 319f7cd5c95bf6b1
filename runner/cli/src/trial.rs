//! `weirgate try`

mod samples;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use weirgate_engine::{Batch, Budget, Document, Documents, Record, RecordError, Sink, Transform, Watch, json};

use crate::parts::{Parts, source_options};
use crate::{Failure, files};

const DEFAULT_SAMPLE: u16 = 5;
/// For a server that a record needs, such as the schema registry.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Arguments {
    /// A YAML or JSON file with one KafkaConnector. Standard input holds the samples, one value on
    /// each line. Without any, the latest records of the topic are used
    #[arg(value_name = "FILE")]
    connector: PathBuf,
    /// Reads this many of the topic's latest records, without joining the group
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..), group = "samples")]
    latest: Option<u16>,
    /// Each sample is a whole record: {"key": "k", "value": {...}, "headers": {"a": "b"}}, and topic,
    /// partition, offset or timestamp
    #[arg(long, group = "samples")]
    records: bool,
    /// The sample is one record, with this file as its value and the file's name as its key. A fetch
    /// step fetches this file
    #[arg(long, value_name = "PATH", group = "samples")]
    value_file: Option<PathBuf>,
}

pub async fn try_out(arguments: Arguments) -> Result<(), Failure> {
    let (file, mut connector) = files::the_one_connector(std::slice::from_ref(&arguments.connector))?;
    if let Some(path) = &arguments.value_file {
        samples::fetch_instead(&mut connector.spec, path)?;
    }
    let parts = Parts::new(file, &connector, source_options(&connector, None, None))?;
    let given = match &arguments.value_file {
        Some(path) => samples::of_file(&connector.spec, path)?,
        None if arguments.latest.is_some() || (std::io::stdin().is_terminal() && !arguments.records) => None,
        None => samples::of_standard_input(&connector.spec, arguments.records)?,
    };
    let batches = match given {
        Some(batches) => batches,
        None => {
            parts.source.sample(arguments.latest.unwrap_or(DEFAULT_SAMPLE).into()).await.map_err(Failure::Stalled)?
        }
    };
    let total: usize = batches.iter().map(Batch::len).sum();
    if total == 0 {
        return Err(Failure::Other("the topic has no records; give samples on standard input".to_owned()));
    }
    let mut trial = Trial { transform: parts.transform(Watch::default())?, sink: &*parts.sink, bad: 0 };
    for batch in batches {
        trial.show_batch(batch).await?;
    }
    if trial.bad == 0 { Ok(()) } else { Err(Failure::Other(format!("{} of {total} records are bad", trial.bad))) }
}

struct Trial<'a> {
    transform: Box<dyn Transform>,
    sink: &'a dyn Sink,
    bad: usize,
}

impl Trial<'_> {
    async fn show_batch(&mut self, mut batch: Batch) -> Result<(), Failure> {
        let mut stalled_since = None;
        loop {
            let (documents, rest) = Documents::prepare(0, batch, self.transform.as_mut(), &Budget::new(0));
            let mut lines = Vec::new();
            for (record, outcome) in documents.by_record() {
                self.bad += usize::from(!self.describe(record, outcome, &mut lines));
            }
            std::io::stdout().write_all(&lines).map_err(|error| Failure::Other(format!("cannot print: {error}")))?;
            let Some(rest) = rest else { return Ok(()) };
            stalled_since = rest.stall.as_ref().map(|_| stalled_since.unwrap_or_else(Instant::now));
            if let Some(stall) = rest.stall.filter(|_| stalled_since.is_some_and(|since| since.elapsed() > PATIENCE)) {
                return Err(Failure::Stalled(stall));
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
            batch = rest.batch;
        }
    }

    /// Appends a line of JSON for each document, or one that says why there is none. False if bad.
    fn describe(
        &self,
        record: Record<'_>,
        outcome: Result<Vec<Document<'_>>, &RecordError>,
        out: &mut Vec<u8>,
    ) -> bool {
        let at = record.coordinates();
        let source = format!("{}/{}/{}", at.topic, at.partition, at.offset);
        let mut line = |members: Vec<(&str, String)>| {
            let members: String = members.iter().map(|(name, json)| format!(",\"{name}\":{json}")).collect();
            out.extend_from_slice(format!("{{\"record\":{}{members}}}\n", json!(source)).as_bytes());
        };
        let mut is_good = outcome.is_ok();
        match outcome {
            Err(error) => {
                let detail = error.detail.iter().map(|detail| ("detail", json!(detail).to_string()));
                line([("error", json!(error.summary).to_string())].into_iter().chain(detail).collect());
            }
            Ok(documents) if documents.is_empty() => line(vec![("dropped", true.to_string())]),
            Ok(documents) => documents.into_iter().for_each(|document| match self.sink.destination(document) {
                Ok(destination) => line(members(document, &destination)),
                Err(fault) => {
                    is_good = false;
                    line(vec![("error", json!(fault).to_string())]);
                }
            }),
        }
        is_good
    }
}

/// Of the envelope, only what steps have changed.
fn members(document: Document<'_>, destination: &str) -> Vec<(&'static str, String)> {
    let text = String::from_utf8_lossy;
    let mut members = vec![("id", json!(document.id)), ("destination", json!(destination))];
    if let Some(envelope) = document.envelope {
        let headers = || document.headers().map(|(name, value)| (text(name), json!(value.map(text)))).collect();
        members.extend(envelope.key.as_ref().map(|key| ("key", json!(key.as_deref().map(text)))));
        members.extend(envelope.headers.as_ref().map(|_| ("headers", headers())));
        members.extend(envelope.timestamp.map(|timestamp| ("timestamp", json!(timestamp))));
        members.extend(envelope.partition.map(|partition| ("partition", json!(partition))));
    }
    let body = match document.body {
        None => ("delete", true.to_string()),
        Some(body) if json::validate(body).is_ok() => ("document", text(body).replace(['\n', '\r'], " ")),
        Some(bytes) => ("document", json!(text(bytes)).to_string()),
    };
    members.into_iter().map(|(name, json)| (name, json.to_string())).chain([body]).collect()
}
