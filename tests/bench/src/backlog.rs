//! A topic that holds the records to be read. Each record has a key of its own.

use std::time::Duration;

use anyhow::{Result, ensure};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use xtask::packages::fill_once;
use xtask::process::{announce, ensure_not_interrupted};

use crate::kafka::{Kafka, PATIENCE};
use crate::values::Values;

#[derive(Clone, Copy, PartialEq)]
pub struct Backlog {
    pub values: Values,
    pub records: u64,
    pub partitions: i32,
    pub compression: &'static str,
    /// The size of the producer's batches, before compression.
    pub batch_bytes: usize,
}

impl Backlog {
    pub fn topic(&self) -> String {
        // Short, since the name is part of each default id.
        let Self { values, records, partitions, compression, batch_bytes } = self;
        let recipe = format!("{} {records} {partitions} {compression} {batch_bytes}", values.name);
        let hash = recipe.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
        format!("t{hash:08x}")
    }

    /// Produces the records, unless an earlier run did, and reads them once, so that no program
    /// pays for a cold page cache or a cold broker.
    pub fn prepare(&self, kafka: &Kafka) -> Result<()> {
        let topic = self.topic();
        fill_once(&kafka.folder.join("complete").join(&topic), |_| self.produce(kafka, &topic))?;
        let found = kafka.count(&topic, self.partitions)?;
        ensure!(found == self.records, "{topic} holds {found} records; remove {}", kafka.folder.display());
        Ok(())
    }

    fn produce(&self, kafka: &Kafka, topic: &str) -> Result<()> {
        announce(&format!("Producing {} records of {}", self.records, self.values.name));
        kafka.recreate_topic(topic, self.partitions)?;
        let producer: BaseProducer = kafka.client(&[
            ("enable.idempotence", "true"),
            ("partitioner", "murmur2"),
            ("compression.type", self.compression),
            ("batch.size", &self.batch_bytes.to_string()),
            // Batches are full however fast the machine is.
            ("linger.ms", "5000"),
            ("message.max.bytes", "16777216"),
            ("delivery.report.only.error", "true"),
        ])?;
        for (number, value) in (0..self.records).zip((self.values.make)()) {
            let key = format!("e{number}");
            while let Err((error, _)) = producer.send(BaseRecord::to(topic).key(&key).payload(&value)) {
                ensure!(error == KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), error);
                ensure_not_interrupted()?;
                producer.poll(Duration::from_millis(10));
            }
        }
        Ok(producer.flush(PATIENCE)?)
    }
}
