//! Copies bad records to a topic.

use std::sync::Arc;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord};
use rdkafka::types::RDKafkaErrorCode as Code;
use tokio::sync::Mutex;
use weirgate_crds::KafkaConnector;
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{BoxFuture, DeadLetters, Letter, letter_header};

use super::client::{Client, Connection, Context, TIMEOUT, close_in_background};
use super::sys::{self, Fault};

/// Above any record that a runner has the memory for.
const LARGEST_LETTER: &str = "67108864";

type Producer = Client<FutureProducer<Context>>;

pub struct KafkaDeadLetters {
    connection: Connection,
    topic: String,
    connector: String,
    /// Made for the first letter, and again after a failure.
    producer: Mutex<Option<Producer>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Whole,
    /// For a record that is too large for the topic. The source topic still has it.
    OnlyCoordinates,
}

impl KafkaDeadLetters {
    /// `None` if the spec names no dead-letter topic.
    pub fn new(connector: &KafkaConnector, connection: &Connection) -> Option<Self> {
        let metadata = &connector.metadata;
        Some(Self {
            topic: connector.spec.on_record_error.topic.clone()?.0,
            connection: connection.clone(),
            connector: metadata.namespace.iter().chain(&metadata.name).cloned().collect::<Vec<_>>().join("/"),
            producer: Mutex::new(None),
        })
    }

    /// Makes the topic if it is missing or, to `only_validate`, asks whether that would work.
    async fn ensure_topic(&self, only_validate: bool) -> Result<(), Stall> {
        let admin = Arc::new(self.connection.open::<AdminClient<Context>>(&[])?);
        let (asking, topic) = (admin.clone(), self.topic.clone());
        let described = tokio::task::spawn_blocking(move || {
            sys::describe_topics(asking.inner().native_client(), &[&topic], TIMEOUT)
        });
        let described = described.await.unwrap_or_else(|_| Err(Code::Fail.into()));
        let result = match described.and_then(|mut topics| topics.pop().ok_or(Code::UnknownTopicOrPartition)?.1) {
            Ok(facts) if facts.may_write => Ok(()),
            Ok(_) => Err(Code::TopicAuthorizationFailed.into()),
            Err(fault) if fault.code == Code::UnknownTopicOrPartition => self.create_topic(&admin, only_validate).await,
            Err(fault) => Err(fault),
        };
        let result = result.map_err(|fault| self.stall("find, make or write to", fault, admin.context()));
        close_in_background(admin);
        result
    }

    async fn create_topic(&self, admin: &AdminClient<Context>, only_validate: bool) -> Result<(), Fault> {
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT)).validate_only(only_validate);
        let plain = || NewTopic::new(&self.topic, 1, TopicReplication::Fixed(-1));
        let mut refusal = Code::Fail;
        // Some services cap the size of a record. Their default is better than no topic.
        for topic in [plain().set("max.message.bytes", LARGEST_LETTER), plain()] {
            match admin.create_topics([&topic], &options).await?.pop() {
                Some(Err((_, code))) if code != Code::TopicAlreadyExists => refusal = code,
                _ => return Ok(()),
            }
        }
        Err(refusal.into())
    }

    async fn open(&self) -> Result<Producer, Stall> {
        self.ensure_topic(false).await?;
        self.connection.open(&[
            ("enable.idempotence", "true"),
            ("acks", "all"),
            ("compression.type", "lz4"),
            ("partitioner", "murmur2_random"),
            ("message.max.bytes", LARGEST_LETTER),
            ("fetch.max.bytes", LARGEST_LETTER),
            ("batch.size", "262144"),
            ("message.timeout.ms", "30000"),
        ])
    }

    async fn post(&self, producer: &Producer, letters: &[Letter]) -> Result<(), Fault> {
        let receipts: Vec<_> = letters.iter().map(|letter| self.send(producer, letter, Contents::Whole)).collect();
        for (letter, receipt) in letters.iter().zip(receipts) {
            let mut result = acknowledged(receipt).await;
            // The broker refuses a whole batch for its size, so each of its letters tries alone.
            for contents in [Contents::Whole, Contents::OnlyCoordinates] {
                if result
                    .as_ref()
                    .is_err_and(|fault| matches!(fault.code, Code::MessageSizeTooLarge | Code::MessageBatchTooLarge))
                {
                    result = acknowledged(self.send(producer, letter, contents)).await;
                }
            }
            result?;
        }
        Ok(())
    }

    /// The letter gets the present time: with the record's own, retention could delete it at once.
    fn send(&self, producer: &Producer, letter: &Letter, contents: Contents) -> Result<DeliveryFuture, Fault> {
        let (record, error) = (letter.record(), &letter.error);
        let whole = (contents == Contents::Whole).then_some(record);
        let mut headers = OwnedHeaders::new();
        for (name, value) in whole.into_iter().flat_map(|record| record.headers()) {
            headers = headers.insert(Header { key: &String::from_utf8_lossy(name), value });
        }
        let at = record.coordinates();
        let detail = error.detail.as_ref().filter(|_| whole.is_some());
        let added = [
            (letter_header::TOPIC, at.topic.to_owned()),
            (letter_header::PARTITION, at.partition.to_string()),
            (letter_header::OFFSET, at.offset.to_string()),
            (letter_header::TIMESTAMP, at.timestamp.to_string()),
            (letter_header::CONNECTOR, self.connector.clone()),
            (letter_header::STAGE, error.stage.to_string()),
            (
                letter_header::REASON,
                detail.map_or_else(|| error.summary.clone(), |detail| format!("{}: {detail}", error.summary)),
            ),
        ];
        for (key, value) in
            added.into_iter().chain(whole.is_none().then(|| (letter_header::TRUNCATED, "true".to_owned())))
        {
            headers = headers.insert(Header { key, value: Some(&value) });
        }
        let mut message = FutureRecord::<[u8], [u8]>::to(&self.topic).headers(headers);
        (message.key, message.payload) =
            (whole.and_then(|record| record.key()), whole.and_then(|record| record.value()));
        producer.send_result(message).map_err(|(error, _)| error.into())
    }

    fn stall(&self, doing: &str, fault: Fault, context: &Context) -> Stall {
        let stall = self.connection.explain(&format!("{doing} the dead-letter topic {}", self.topic), fault, context);
        Stall { reason: Reason::DeadLetterFailed, ..stall }
    }
}

async fn acknowledged(receipt: Result<DeliveryFuture, Fault>) -> Result<(), Fault> {
    receipt?.await.map_err(|_| Code::Fail)?.map(drop).map_err(|(error, _)| error.into())
}

impl DeadLetters for KafkaDeadLetters {
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.ensure_topic(true))
    }

    fn write<'a>(&'a self, letters: &'a [Letter]) -> BoxFuture<'a, Result<(), Stall>> {
        Box::pin(async move {
            let mut kept = self.producer.lock().await;
            kept.take_if(|producer| self.connection.has_outdated(producer)).into_iter().for_each(close_in_background);
            let producer = match &mut *kept {
                Some(producer) => producer,
                empty => empty.insert(self.open().await?),
            };
            let result =
                self.post(producer, letters).await.map_err(|fault| self.stall("write to", fault, producer.context()));
            kept.take_if(|_| result.is_err()).into_iter().for_each(close_in_background);
            result
        })
    }
}
