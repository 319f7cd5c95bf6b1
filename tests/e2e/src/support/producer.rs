use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, DeliveryResult, Producer as _, ProducerContext, ThreadedProducer};
use rdkafka::{ClientContext, Offset};

use super::{Group, PATIENCE, Topic, unique};

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub partition: Option<i32>,
    pub timestamp: Option<i64>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Record {
    pub fn new(value: impl Into<Vec<u8>>) -> Self {
        Self { value: Some(value.into()), ..Self::default() }
    }

    pub fn tombstone(key: impl Into<Vec<u8>>) -> Self {
        Self::default().key(key)
    }

    pub fn key(self, key: impl Into<Vec<u8>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub fn partition(self, partition: i32) -> Self {
        Self { partition: Some(partition), ..self }
    }

    pub fn timestamp(self, milliseconds: i64) -> Self {
        Self { timestamp: Some(milliseconds), ..self }
    }

    pub fn header(mut self, name: &str, value: Option<&[u8]>) -> Self {
        self.headers.push((name.to_owned(), value.map(<[u8]>::to_vec)));
        self
    }
}

/// The document that stands for a number.
pub fn body(number: u64) -> String {
    format!(r#"{{"n":{number}}}"#)
}

/// One record for each number. Without a key or partition, they go to the partitions in turn.
pub fn numbered(numbers: Range<u64>) -> impl Iterator<Item = Record> {
    numbers.map(|number| Record::new(body(number)))
}

/// Like [`numbered`], with a field of `bytes` equal letters.
pub fn padded(numbers: Range<u64>, bytes: usize) -> impl Iterator<Item = Record> {
    let padding = "x".repeat(bytes);
    numbers.map(move |number| Record::new(format!(r#"{{"n":{number},"padding":"{padding}"}}"#)))
}

/// Produces a steady stream of [`numbered`] records while `action` runs, and returns their count.
pub fn while_producing(topic: &Topic, action: impl FnOnce()) -> u64 {
    const BURST: u64 = 20;
    let producer = Producer::new(topic, &[]);
    std::thread::scope(|scope| {
        // A panic in `action` drops the sender too.
        let (sender, ended) = mpsc::channel::<()>();
        let stream = scope.spawn(move || {
            let mut produced = 0;
            while ended.recv_timeout(Duration::from_millis(40)) == Err(RecvTimeoutError::Timeout) {
                producer.send(numbered(produced..produced + BURST));
                produced += BURST;
            }
            produced
        });
        action();
        drop(sender);
        stream.join().unwrap()
    })
}

/// The documents of [`numbered`], sorted as text.
pub fn bodies(numbers: impl IntoIterator<Item = u64>) -> Vec<String> {
    sorted(numbers.into_iter().map(body))
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

pub struct Producer {
    client: ThreadedProducer<FirstFailure>,
    topic: String,
    partitions: i32,
}

impl Producer {
    /// `settings` are librdkafka's, such as `compression.type`.
    pub fn new(topic: &Topic, settings: &[(&str, &str)]) -> Self {
        let mut config = topic.kafka.config();
        config.set("enable.idempotence", "true").set("message.max.bytes", "30000000");
        for (name, value) in settings {
            config.set(*name, *value);
        }
        let client = config.create_with_context(FirstFailure::default()).unwrap();
        Self { client, topic: topic.name.clone(), partitions: topic.partitions() }
    }

    /// Sends `records` in a transaction, and leaves it open.
    pub fn begin(topic: &Topic, records: impl IntoIterator<Item = Record>) -> Self {
        let settings = [("transactional.id", &*unique("transaction")), ("transaction.timeout.ms", "600000")];
        let producer = Self::new(topic, &settings);
        producer.client.init_transactions(PATIENCE).unwrap();
        producer.client.begin_transaction().unwrap();
        producer.send(records);
        producer
    }

    /// Adds an offset for every partition of the group's topic to the open transaction.
    pub fn send_offsets(&self, group: &Group, offset: i64) {
        let offsets = group.topic.all_partitions_at(Offset::Offset(offset));
        self.client.send_offsets_to_transaction(&offsets, &group.client.group_metadata().unwrap(), PATIENCE).unwrap();
    }

    pub fn commit(self) {
        self.client.commit_transaction(PATIENCE).unwrap();
    }

    pub fn abort(self) {
        self.client.abort_transaction(PATIENCE).unwrap();
    }

    /// Returns once the broker has acknowledged every record.
    pub fn send(&self, records: impl IntoIterator<Item = Record>) {
        for (record, turn) in records.into_iter().zip((0..self.partitions).cycle()) {
            self.enqueue(&record, turn);
        }
        let start = Instant::now();
        while self.client.in_flight_count() > 0 {
            assert!(start.elapsed() < PATIENCE, "{} does not acknowledge", self.topic);
            std::thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(*self.client.context().0.lock().unwrap(), None, "producing to {}", self.topic);
    }

    fn enqueue(&self, record: &Record, turn: i32) {
        let add = |headers: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
            headers.insert(Header { key, value: value.as_ref() })
        };
        let mut message = BaseRecord {
            topic: &self.topic,
            partition: record.partition.or(record.key.is_none().then_some(turn)),
            payload: record.value.as_ref(),
            key: record.key.as_ref(),
            timestamp: record.timestamp,
            headers: (!record.headers.is_empty()).then(|| record.headers.iter().fold(OwnedHeaders::new(), add)),
            delivery_opaque: (),
        };
        while let Err((error, returned)) = self.client.send(message) {
            assert_eq!(error.rdkafka_error_code(), Some(RDKafkaErrorCode::QueueFull), "{error}");
            std::thread::sleep(Duration::from_millis(10));
            message = returned;
        }
    }
}

#[derive(Default)]
struct FirstFailure(Mutex<Option<KafkaError>>);

impl ClientContext for FirstFailure {}

impl ProducerContext for FirstFailure {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.0.lock().unwrap().get_or_insert_with(|| error.clone());
        }
    }
}
