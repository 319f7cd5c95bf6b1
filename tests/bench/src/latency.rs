//! The `latency` case: the time from producing a record to its arrival in a bulk request, on a
//! topic that is kept up with.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rdkafka::producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer};
use xtask::events::{Events, TYPICAL_BYTES};
use xtask::process::{announce, ensure_not_interrupted, wait_until};
use xtask::servers::Server;

use crate::accept_all::{AcceptAll, Settings};
use crate::cases::PLAIN;
use crate::destination::Destination;
use crate::kafka::PATIENCE;
use crate::program::Job;
use crate::session::Session;

pub const NAME: &str = "latency";
const TOPIC: &str = "latency";
const PER_SECOND: u32 = 1000;
/// The records that meet a cold broker and a runner that is still joining.
const UNCOUNTED: usize = 4000;
const COUNTED: usize = 10_000;

/// Returns the lines of a Markdown table.
pub fn run(session: &Session) -> Result<Vec<String>> {
    announce(&format!("Producing {PER_SECOND} records a second"));
    let (note, arrivals) = mpsc::channel();
    let witness = Box::new(move |body| _ = note.send((Instant::now(), body)));
    let endpoint = AcceptAll::start(Settings { witness: Some(witness), ..Settings::default() })?;
    session.kafka.recreate_topic(TOPIC, PLAIN.backlog.partitions)?;
    let weirgate = Job { session, work: &PLAIN, topic: TOPIC, address: endpoint.address() }.prepare()?.remove(0);
    let mut weirgate = Server::start(weirgate, &session.folder.join("program-0.log"))?;
    let sent = produce(session)?;
    wait_until("the last records", PATIENCE, || {
        weirgate.ensure_running()?;
        Ok(endpoint.written()? == sent.len() as u64)
    })?;

    let mut delays = Vec::new();
    for (arrived, body) in arrivals.try_iter() {
        for document in str::from_utf8(&body)?.lines().skip(1).step_by(2) {
            let number = serde_json::from_str::<serde_json::Value>(document)?["number"].as_u64();
            let number = number.context("a document has no number")? as usize;
            delays.extend((number >= UNCOUNTED).then(|| arrived - sent[number]));
        }
    }
    delays.sort();
    let at = |percent: usize| format!("{:.1} ms", delays[(delays.len() - 1) * percent / 100].as_secs_f64() * 1000.0);
    Ok(vec![
        "| From produce to bulk request | Median | p99 | Worst | Goal |".to_owned(),
        "|---|--:|--:|--:|---|".to_owned(),
        format!("| 1,000 records a second | {} | {} | {} | p99 under 50 ms |", at(50), at(99), at(100)),
    ])
}

/// Returns when each record was due. A producer that falls behind counts against the result.
fn produce(session: &Session) -> Result<Vec<Instant>> {
    let producer: ThreadedProducer<DefaultProducerContext> = session.kafka.client(&[
        ("enable.idempotence", "true"),
        ("linger.ms", "0"),
        ("socket.nagle.disable", "true"),
    ])?;
    let start = Instant::now();
    let due: Vec<_> = (0..UNCOUNTED + COUNTED).map(|n| start + Duration::from_secs(n as u64) / PER_SECOND).collect();
    for (number, (due, event)) in due.iter().zip(Events::of_size(TYPICAL_BYTES)).enumerate() {
        ensure_not_interrupted()?;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let value = format!(r#"{{"number":{number},{}"#, &event[1..]);
        producer.send(BaseRecord::to(TOPIC).key(&number.to_string()).payload(&value)).map_err(|(error, _)| error)?;
    }
    producer.flush(PATIENCE)?;
    Ok(due)
}
