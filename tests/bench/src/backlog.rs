//! A broker whose topic holds the records to be read. Its data stays on disk for the next time.

use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::Result;
use xtask::events::Events;
use xtask::packages::fill_once;
use xtask::process::{Run, announce, words};
use xtask::servers::kafka::{Broker, Settings, create_topic};
use xtask::servers::{Tuning, free_address};

pub const TOPIC: &str = "events";
const PARTITIONS: u32 = 6;

pub fn serve(parent: &Path, records: u64, record_bytes: usize) -> Result<Broker> {
    let folder = parent.join(format!("kafka-{records}x{record_bytes}"));
    fill_once(&folder, |folder| {
        announce(&format!("Producing {records} events of {record_bytes} bytes"));
        let broker = start(folder)?;
        create_topic(broker.address, TOPIC, PARTITIONS)?.read()?;
        let mut producer = words(&format!(
            "kcat -P -b {} -t {TOPIC} -z lz4 -X linger.ms=20 -X enable.idempotence=true -X log_level=3",
            broker.address
        ));
        Events::of_size(record_bytes).feed(records, &mut producer)
    })?;

    let broker = start(&folder)?;
    // Otherwise the first program would pay for a cold page cache and a cold broker.
    words(&format!(
        "kcat -C -b {} -t {TOPIC} -e -q -X queued.min.messages=1000000 -X queued.max.messages.kbytes=500000 -f",
        broker.address
    ))
    .arg("")
    .read()?;
    Ok(broker)
}

fn start(folder: &Path) -> Result<Broker> {
    let mut broker = Broker::start(&Settings {
        folder,
        log: &folder.join("kafka.log"),
        address: free_address(Ipv4Addr::LOCALHOST.into())?,
        tuning: Tuning::Throughput,
        security: None,
        properties: "",
    })?;
    broker.wait_ready()?;
    Ok(broker)
}
