//! Where the programs deliver, and how the deliveries are counted.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use rdkafka::consumer::BaseConsumer;
use xtask::process::{Run, announce};
use xtask::servers::search::{self, Distribution, Search};
use xtask::servers::{Tuning, free_address};

use crate::kafka::{Kafka, sum_of_ends};

pub const INDEX: &str = "events";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    AcceptAll {
        latency: Duration,
    },
    Elasticsearch,
    /// A topic on the same broker, with as many partitions as the backlog.
    Kafka,
}

pub trait Destination {
    /// Its URL, or the name of its topic.
    fn address(&self) -> &str;
    /// Forgets all that was delivered.
    fn reset(&self) -> Result<()>;
    /// The writes so far.
    fn written(&self) -> Result<u64>;
    /// How often [`Self::written`] can be asked without taking much of the cores.
    fn poll_interval(&self) -> Duration;

    /// For a count that can reach the number of records before the last has come.
    fn wait_for_rest(&self) -> Result<()> {
        Ok(())
    }

    /// Fails unless each of `records` came exactly once.
    fn ensure_holds(&self, records: u64) -> Result<()> {
        ensure_same(records, self.written()?, "writes")
    }
}

fn ensure_same(records: u64, found: u64, what: &str) -> Result<()> {
    ensure!(found == records, "{records} records became {found} {what}");
    Ok(())
}

pub fn start_elasticsearch(folder: &Path) -> Result<Search> {
    announce("Starting Elasticsearch");
    let mut search = Distribution::elasticsearch()?.start(
        &folder.join("elasticsearch"),
        &folder.join("elasticsearch.log"),
        free_address(Ipv4Addr::LOCALHOST.into())?,
        Tuning::Throughput,
    )?;
    search.wait_ready()?;
    Ok(search)
}

impl Destination for Search {
    fn address(&self) -> &str {
        &self.client.url
    }

    fn reset(&self) -> Result<()> {
        self.client.curl(&format!("/{INDEX}?ignore_unavailable=true")).arg("-XDELETE").read()?;
        self.client.curl(&format!("/{INDEX}")).arg("-XPUT").read()?;
        Ok(())
    }

    fn written(&self) -> Result<u64> {
        let reply = self.client.curl(&format!("/{INDEX}/_stats/indexing")).read()?;
        search::number_at("/_all/primaries/indexing/index_total", &reply)
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(200)
    }

    fn ensure_holds(&self, records: u64) -> Result<()> {
        ensure_same(records, self.written()?, "writes")?;
        ensure_same(records, search::count(INDEX, |path| self.client.curl(path).read())?, "documents")
    }
}

/// Dropping it deletes the topic.
pub struct Topic<'a> {
    kafka: &'a Kafka,
    name: String,
    partitions: i32,
    consumer: BaseConsumer,
}

impl<'a> Topic<'a> {
    pub fn new(kafka: &'a Kafka, name: String, partitions: i32) -> Result<Self> {
        Ok(Self { kafka, name, partitions, consumer: kafka.client(&[])? })
    }
}

impl Destination for Topic<'_> {
    fn address(&self) -> &str {
        &self.name
    }

    fn reset(&self) -> Result<()> {
        self.kafka.recreate_topic(&self.name, self.partitions)
    }

    fn written(&self) -> Result<u64> {
        sum_of_ends(&self.consumer, &self.name, self.partitions)
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(20)
    }

    /// The markers of transactions take up offsets too.
    fn wait_for_rest(&self) -> Result<()> {
        loop {
            let before = self.written()?;
            std::thread::sleep(Duration::from_millis(700));
            if self.written()? == before {
                return Ok(());
            }
        }
    }

    fn ensure_holds(&self, records: u64) -> Result<()> {
        if self.written()? == records {
            return Ok(());
        }
        ensure_same(records, self.kafka.count(&self.name, self.partitions)?, "committed records")
    }
}

impl Drop for Topic<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.kafka.delete_topic(&self.name) {
            eprintln!("{error:#}");
        }
    }
}
