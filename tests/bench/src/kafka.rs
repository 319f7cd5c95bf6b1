//! The one broker of all cases. Its data stays on disk for the next time.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::config::FromClientConfig;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use xtask::process::{announce, wait_until};
use xtask::servers::credentials::make_certificates;
use xtask::servers::kafka::{Broker, Security, Settings};
use xtask::servers::{Tuning, free_address};

pub const PATIENCE: Duration = Duration::from_secs(60);
const HOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const PROPERTIES: &str = "\
# Replicas that start together share the partitions from the first record.
group.initial.rebalance.delay.ms=500
message.max.bytes=16777216
log.segment.delete.delay.ms=0";

pub struct Kafka {
    pub address: SocketAddr,
    pub tls_address: SocketAddr,
    pub folder: PathBuf,
    pub pki: PathBuf,
    _broker: Broker,
}

impl Kafka {
    pub fn start(parent: &Path) -> Result<Self> {
        announce("Starting Kafka");
        let (folder, pki) = (parent.join("kafka"), parent.join("pki"));
        make_certificates(&pki, HOST)?;
        let (address, tls) = (free_address(HOST)?, free_address(HOST)?);
        let mut broker = Broker::start(&Settings {
            folder: &folder,
            log: &folder.join("kafka.log"),
            address,
            tuning: Tuning::Throughput,
            security: Some(Security { pki: &pki, tls, mutual_tls: free_address(HOST)?, sasl: free_address(HOST)? }),
            properties: PROPERTIES,
        })?;
        broker.wait_ready()?;
        Ok(Self { address, tls_address: tls, folder, pki, _broker: broker })
    }

    pub fn client<Client: FromClientConfig>(&self, properties: &[(&str, &str)]) -> Result<Client> {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.address.to_string());
        config.extend(properties.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        Ok(config.create()?)
    }

    pub fn delete_topic(&self, topic: &str) -> Result<()> {
        let admin: AdminClient<DefaultClientContext> = self.client(&[])?;
        match block_on(admin.delete_topics(&[topic], &AdminOptions::new()))??.remove(0) {
            Ok(_) | Err((_, RDKafkaErrorCode::UnknownTopicOrPartition)) => Ok(()),
            Err((_, code)) => Err(anyhow!("cannot delete the topic {topic}: {code}")),
        }
    }

    /// Leaves `topic` existing and empty.
    pub fn recreate_topic(&self, topic: &str, partitions: i32) -> Result<()> {
        self.delete_topic(topic)?;
        let admin: AdminClient<DefaultClientContext> = self.client(&[])?;
        let new = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        let created = block_on(admin.create_topics([&new], &AdminOptions::new()))??.remove(0);
        created.map_err(|(_, code)| anyhow!("cannot create the topic {topic}: {code}"))?;
        let consumer = self.client(&[])?;
        wait_until("a new topic", PATIENCE, || Ok(sum_of_ends(&consumer, topic, partitions).is_ok_and(|sum| sum == 0)))
    }

    /// Reads all committed records of `topic`, and says how many there were.
    pub fn count(&self, topic: &str, partitions: i32) -> Result<u64> {
        let consumer: BaseConsumer = self.client(&[
            ("group.id", "count"),
            ("enable.auto.commit", "false"),
            ("enable.partition.eof", "true"),
            ("fetch.queue.backoff.ms", "1"),
            ("fetch.wait.max.ms", "10"),
            ("fetch.max.bytes", "4194304"),
        ])?;
        consumer.assign(&every_partition(topic, partitions, Offset::Beginning)?)?;
        let (mut records, mut ended) = (0, 0);
        while ended < partitions {
            match consumer.poll(PATIENCE).with_context(|| format!("cannot read {topic} to its end"))? {
                Err(KafkaError::PartitionEOF(_)) => ended += 1,
                record => records += record.map(|_| 1)?,
            }
        }
        Ok(records)
    }
}

/// The committed records of `topic`, and the markers of its transactions.
pub fn sum_of_ends(consumer: &BaseConsumer, topic: &str, partitions: i32) -> Result<u64> {
    let ends = consumer.offsets_for_times(every_partition(topic, partitions, Offset::End)?, PATIENCE)?;
    let end = |offset| match offset {
        Offset::Offset(end) => Ok(end as u64),
        _ => Err(anyhow!("a partition of {topic} has no end")),
    };
    ends.elements().iter().map(|partition| end(partition.offset())).sum()
}

fn every_partition(topic: &str, partitions: i32, offset: Offset) -> Result<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    (0..partitions).try_for_each(|partition| list.add_partition_offset(topic, partition, offset))?;
    Ok(list)
}

fn block_on<T>(future: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().build()?.block_on(future))
}
