//! Copies bad records to a topic.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::KafkaConnector;
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{BoxFuture, DeadLetters, Letter, OwnedOrigin, Stage, letter_header};

use super::client::{Connection, Context, TIMEOUT, close_in_background};
use super::lock;
use super::producer::{Fate, Parcel, Producer, Settings, describe};
use super::sys::{Fault, Outgoing};

/// Above any record that a runner has the memory for.
const LARGEST_LETTER: &str = "67108864";
const MOST_REMEMBERED: usize = 10_000;

pub struct KafkaDeadLetters {
    connection: Connection,
    topic: String,
    connector: String,
    /// The connector's name, if letters get Kafka Connect's headers too.
    name_for_connect: Option<String>,
    producer: Arc<Producer>,
    /// Since the last failure.
    topic_is_ensured: AtomicBool,
    /// The records that the topic has refused for their size. Their letters hold only coordinates.
    /// They are remembered because a refusal aborts a transaction, and the record then comes again.
    too_large: Mutex<HashSet<OwnedOrigin>>,
}

impl KafkaDeadLetters {
    /// `None` if the spec names no dead-letter topic. With `transactions`, letters are part of that producer's.
    pub fn new(
        connector: &KafkaConnector,
        connection: &Connection,
        transactions: Option<Arc<Producer>>,
    ) -> Option<Self> {
        let metadata = &connector.metadata;
        Some(Self {
            topic: connector.spec.on_record_error.topic.clone()?.0,
            connection: connection.clone(),
            connector: metadata.namespace.iter().chain(&metadata.name).cloned().collect::<Vec<_>>().join("/"),
            name_for_connect: metadata.name.clone().filter(|_| connector.spec.on_record_error.connect_headers),
            producer: transactions
                .unwrap_or_else(|| Arc::new(Producer::new(connection.clone(), Settings::default(), None))),
            topic_is_ensured: AtomicBool::new(false),
            too_large: Mutex::default(),
        })
    }

    /// Makes the topic if it is missing or, to `only_validate`, asks whether that would work.
    async fn ensure_topic(&self, only_validate: bool) -> Result<(), Stall> {
        let admin = Arc::new(self.connection.open::<AdminClient<Context>>(&[])?);
        let (asking, topic) = (admin.clone(), self.topic.clone());
        let result = match super::blocking(move || Ok(describe(&**asking, &topic))).await? {
            Ok(facts) if facts.may_write => Ok(()),
            Ok(_) => Err(Code::TopicAuthorizationFailed.into()),
            Err(fault) if fault.code == Code::UnknownTopicOrPartition => self.create_topic(&admin, only_validate).await,
            Err(fault) => Err(fault),
        };
        let doing = format!("find, make or write to the dead-letter topic {}", self.topic);
        let result = result.map_err(|fault| Stall {
            reason: Reason::DeadLetterFailed,
            ..self.connection.explain(&doing, fault, admin.context())
        });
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

    /// Returns the letters that turned out too large to go whole.
    async fn post<'a>(&self, letters: Vec<&'a Letter>) -> Result<Vec<&'a Letter>, Stall> {
        let fill = |parcel: &mut Parcel<'_>| letters.iter().for_each(|letter| self.pack(letter, parcel));
        let fates = self.producer.send(std::slice::from_ref(&self.topic), letters.len(), |_| false, fill).await?;
        let mut too_large = lock(&self.too_large);
        if too_large.len() > MOST_REMEMBERED {
            too_large.clear();
        }
        let (mut again, mut failure) = (Vec::new(), None);
        for (letter, fate) in letters.into_iter().zip(fates) {
            match fate {
                Fate::Written => {}

                Fate::Refused(Code::MessageSizeTooLarge | Code::MessageBatchTooLarge)
                    if too_large.insert(letter.record().coordinates().owned()) =>
                {
                    again.push(letter)
                }
                Fate::Refused(code) => {
                    let message = format!(
                        "it refuses a letter: {code}; check its max.message.bytes, and that it is not compacted"
                    );
                    failure = Some(Arc::new(Stall::new(Reason::DeadLetterFailed, message)));
                }
                Fate::Again(stall) => failure = failure.or(Some(stall)),
            }
        }
        failure.map_or(Ok(again), |stall| Err((*stall).clone()))
    }

    /// The letter gets the present time: with the record's own, retention could delete it at once.
    fn pack(&self, letter: &Letter, parcel: &mut Parcel<'_>) {
        let (record, error) = (letter.record(), &letter.error);
        // The source topic still has a record that is too large for this one.
        let whole = (!lock(&self.too_large).contains(&letter.record().coordinates().owned())).then_some(record);
        let at = record.coordinates();
        let detail = error.detail.as_ref().filter(|_| whole.is_some());
        let reason = detail.map_or(Cow::from(&error.summary), |detail| format!("{}: {detail}", error.summary).into());
        let for_connect = self.name_for_connect.iter().flat_map(|name| {
            let stage = match error.stage {
                Stage::Format => "VALUE_CONVERTER",
                Stage::Step => "TRANSFORMATION",
                Stage::Id | Stage::Sink => "TASK_PUT",
            };
            [
                ("__connect.errors.topic", at.topic.to_owned()),
                ("__connect.errors.partition", at.partition.to_string()),
                ("__connect.errors.offset", at.offset.to_string()),
                ("__connect.errors.connector.name", name.clone()),
                ("__connect.errors.task.id", "0".to_owned()),
                ("__connect.errors.stage", stage.to_owned()),
                ("__connect.errors.exception.message", reason.to_string()),
            ]
        });
        let for_connect: Vec<_> = for_connect.map(|(name, value)| (name, Cow::from(value))).collect();
        let added: [(_, Cow<'_, str>); 7] = [
            (letter_header::TOPIC, at.topic.into()),
            (letter_header::PARTITION, at.partition.to_string().into()),
            (letter_header::OFFSET, at.offset.to_string().into()),
            (letter_header::TIMESTAMP, at.timestamp.to_string().into()),
            (letter_header::CONNECTOR, (&self.connector).into()),
            (letter_header::STAGE, error.stage.to_string().into()),
            (letter_header::REASON, reason),
        ];
        let added = added
            .iter()
            .chain(&for_connect)
            .map(|(name, value)| (*name, &**value))
            .chain(whole.is_none().then_some((letter_header::TRUNCATED, "true")));
        let added = added.map(|(name, value)| (name.as_bytes(), Some(value.as_bytes())));
        let headers = whole.into_iter().flat_map(|record| record.headers()).chain(added);
        let (key, value) = (whole.and_then(|record| record.key()), whole.and_then(|record| record.value()));
        parcel.push(0, Outgoing { partition: None, key, value, timestamp: 0, headers });
    }
}

impl DeadLetters for KafkaDeadLetters {
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.ensure_topic(true))
    }

    fn write<'a>(&'a self, letters: &'a [Letter]) -> BoxFuture<'a, Result<(), Stall>> {
        Box::pin(async move {
            if !self.topic_is_ensured.swap(false, Ordering::Relaxed) {
                self.ensure_topic(false).await?;
            }
            let mut letters: Vec<_> = letters.iter().collect();
            while !letters.is_empty() {
                letters = self.post(letters).await.map_err(|stall| {
                    Stall::new(
                        Reason::DeadLetterFailed,
                        format!("the dead-letter topic {}: {}", self.topic, stall.message),
                    )
                })?;
            }
            self.topic_is_ensured.store(true, Ordering::Relaxed);
            Ok(())
        })
    }
}
