use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures::executor::block_on;
use rdkafka::admin::{
    AdminClient, AdminOptions, AlterConfig, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use serde_json::{Value, json};

use super::{PATIENCE, Producer, Record, accept, eventually, stack_variable, unique};

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Kafka {
    pub address: String,
    admin: Arc<AdminClient<DefaultClientContext>>,
}

impl Kafka {
    /// The stack's broker.
    pub fn shared() -> Self {
        static SHARED: LazyLock<Kafka> = LazyLock::new(|| Kafka::at(stack_variable("KAFKA")));
        SHARED.clone()
    }

    pub fn at(address: impl ToString) -> Self {
        let address = address.to_string();
        Self { admin: Arc::new(client_config(&address).create().unwrap()), address }
    }

    pub(super) fn config(&self) -> ClientConfig {
        client_config(&self.address)
    }

    /// A handle on a topic that need not exist yet.
    pub fn topic(&self, name: &str) -> Topic {
        Topic { name: name.to_owned(), kafka: self.clone() }
    }
}

fn client_config(address: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", address).set("allow.auto.create.topics", "false");
    config.set("reconnect.backoff.max.ms", "500");
    config
}

fn admin_options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(PATIENCE)).operation_timeout(Some(REQUEST_TIMEOUT))
}

pub struct Topic {
    pub name: String,
    pub kafka: Kafka,
}

impl Topic {
    /// A new topic on the stack's broker.
    pub fn new(partitions: i32) -> Self {
        Self::with_settings(partitions, &[])
    }

    pub fn with_settings(partitions: i32, settings: &[(&str, &str)]) -> Self {
        let topic = Kafka::shared().topic(&unique("topic"));
        topic.create(partitions, settings);
        topic
    }

    pub fn create(&self, partitions: i32, settings: &[(&str, &str)]) {
        let mut topic = NewTopic::new(&self.name, partitions, TopicReplication::Fixed(1));
        topic.config = settings.to_vec();
        block_on(self.kafka.admin.create_topics([&topic], &admin_options())).unwrap().remove(0).unwrap();
        self.wait_for_partitions(partitions);
    }

    pub fn delete(&self) {
        block_on(self.kafka.admin.delete_topics(&[&self.name], &admin_options())).unwrap().remove(0).unwrap();
        self.wait_for_partitions(0);
    }

    /// Deletes the topic and makes it again, so that its offsets start over.
    pub fn recreate(&self) {
        let partitions = self.partitions();
        self.delete();
        self.create(partitions, &[]);
    }

    pub fn grow_to(&self, partitions: i32) {
        let more = NewPartitions::new(&self.name, partitions as usize);
        block_on(self.kafka.admin.create_partitions([&more], &admin_options())).unwrap().remove(0).unwrap();
        self.wait_for_partitions(partitions);
    }

    pub fn reset_settings(&self) {
        let defaults = AlterConfig::new(ResourceSpecifier::Topic(&self.name));
        block_on(self.kafka.admin.alter_configs([&defaults], &admin_options())).unwrap().remove(0).unwrap();
    }

    /// Does what retention does.
    pub fn delete_records_before(&self, partition: i32, offset: i64) {
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(&self.name, partition, Offset::Offset(offset)).unwrap();
        block_on(self.kafka.admin.delete_records(&list, &admin_options())).unwrap().elements()[0].error().unwrap();
    }

    /// 0 when the topic does not exist.
    pub fn partitions(&self) -> i32 {
        let ask = || self.kafka.admin.inner().fetch_metadata(Some(&self.name), REQUEST_TIMEOUT);
        eventually("the topic's metadata", ask).topics()[0].partitions().len() as i32
    }

    fn wait_for_partitions(&self, count: i32) {
        eventually("the broker to know the change", || accept(self.partitions(), |seen| *seen == count));
    }

    pub(super) fn all_partitions_at(&self, offset: Offset) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for partition in 0..self.partitions() {
            list.add_partition_offset(&self.name, partition, offset).unwrap();
        }
        list
    }

    /// Each partition's high watermark.
    pub fn ends(&self) -> Vec<i64> {
        self.ends_for("read_uncommitted")
    }

    /// Where each partition's oldest open transaction begins, or else its end.
    pub fn stable_ends(&self) -> Vec<i64> {
        self.ends_for("read_committed")
    }

    pub fn wait_for_open_transactions(&self) {
        let ends = self.ends();
        eventually("transactions to end", || {
            accept(self.stable_ends(), |stable| stable.iter().zip(&ends).all(|(a, b)| a >= b))
        });
    }

    fn ends_for(&self, isolation: &str) -> Vec<i64> {
        let consumer: BaseConsumer = self.kafka.config().set("isolation.level", isolation).create().unwrap();
        let ask = || consumer.offsets_for_times(self.all_partitions_at(Offset::End), REQUEST_TIMEOUT);
        eventually("the topic's ends", ask).elements().iter().map(|end| end.offset().to_raw().unwrap()).collect()
    }

    /// Returns once the broker has acknowledged every record.
    pub fn produce(&self, records: impl IntoIterator<Item = Record>) {
        Producer::new(self, &[]).send(records);
    }

    /// The committed records, by partition and offset.
    pub fn read(&self) -> Vec<Stored> {
        let mut records = Vec::new();
        self.scan(|record| records.push(record));
        records.sort_by_key(|stored| (stored.partition, stored.offset));
        records
    }

    /// Their values, as text.
    pub fn values(&self) -> Vec<String> {
        self.read().into_iter().map(|record| String::from_utf8(record.value.unwrap()).unwrap()).collect()
    }

    /// The `sink` of a spec that writes here.
    pub fn sink(&self) -> Value {
        self.sink_with(json!({}))
    }

    pub fn sink_with(&self, mut fields: Value) -> Value {
        fields["topic"] = json!(self.name);
        json!({"kafka": fields})
    }

    /// Visits the committed records, each partition's in order.
    pub fn scan(&self, mut visit: impl FnMut(Stored)) {
        let mut config = self.kafka.config();
        config.set("group.id", unique("reader")).set("enable.auto.commit", "false");
        config.set("enable.partition.eof", "true").set("fetch.wait.max.ms", "50").set("fetch.queue.backoff.ms", "10");
        let consumer: BaseConsumer = config.create().unwrap();
        let partitions = self.all_partitions_at(Offset::Beginning);
        consumer.assign(&partitions).unwrap();
        let (mut finished, mut last_heard) = (HashSet::new(), Instant::now());
        while finished.len() < partitions.count() {
            assert!(last_heard.elapsed() < PATIENCE, "the end of {} never came", self.name);
            match consumer.poll(Duration::from_millis(200)) {
                Some(Ok(message)) => visit(Stored::from(&message)),
                Some(Err(KafkaError::PartitionEOF(partition))) => _ = finished.insert(partition),
                Some(Err(KafkaError::MessageConsumption(RDKafkaErrorCode::BrokerTransportFailure))) | None => continue,
                Some(Err(error)) => panic!("reading {}: {error}", self.name),
            }
            last_heard = Instant::now();
        }
    }
}

impl Drop for Topic {
    fn drop(&mut self) {
        let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(2)));
        let _ = block_on(self.kafka.admin.delete_topics(&[&self.name], &options));
    }
}

/// A record as the broker holds it.
#[derive(Clone, Debug)]
pub struct Stored {
    pub partition: i32,
    pub offset: i64,
    pub timestamp: i64,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Stored {
    /// The text of the last header of that name.
    pub fn header(&self, name: &str) -> Option<String> {
        let (_, value) = self.headers.iter().rfind(|header| header.0 == name)?;
        Some(String::from_utf8_lossy(value.as_deref().unwrap_or_default()).into_owned())
    }
}

impl From<&BorrowedMessage<'_>> for Stored {
    fn from(message: &BorrowedMessage<'_>) -> Self {
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Self {
            partition: message.partition(),
            offset: message.offset(),
            timestamp: message.timestamp().to_millis().unwrap_or(-1),
            key: message.key().map(<[u8]>::to_vec),
            value: message.payload().map(<[u8]>::to_vec),
            headers: headers.map(|header| (header.key.to_owned(), header.value.map(<[u8]>::to_vec))).collect(),
        }
    }
}
