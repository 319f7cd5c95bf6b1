//! Writes each document as a record.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::KafkaConnector;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{self, SELF_FEEDING, State};
use weirgate_crds::syntax::{Template, topic_name_fault};
use weirgate_engine::{Attempt, BoxFuture, Document, Outcome, RecordError, Request, SchemaId, Sink, Stage, template};

use super::client::Connection;
use super::producer::{Fate, Parcel, Producer, Settings, Topic, Upstream};
use super::sys::Outgoing;

pub struct KafkaSink {
    producer: Arc<Producer>,
    topic: Template,
    /// The topics that are known before any record is.
    foreseen: Vec<String>,
    linger: Duration,
    /// Whether a record's partition is one of Kafka's, whose order is to be kept.
    has_partitions: bool,
    /// A value that has become JSON no longer has the schema that its header names.
    stale_header: Option<&'static [u8]>,
}

/// The topics of one request.
#[derive(Default)]
struct Targets {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    last: Option<usize>,
    rendered: String,
}

impl KafkaSink {
    /// `home` leads to the spec's own `kafka`. Makes no connection; an error is about the spec.
    pub fn new(connector: &KafkaConnector, sink: &spec::KafkaSink, home: Option<&Connection>) -> Result<Self, Stall> {
        let spec = &connector.spec;
        let other =
            sink.cluster.as_ref().map(|cluster| Connection::new(cluster, &spec.hash()).named("sink.kafka.cluster"));
        let other_cluster = home.filter(|_| other.is_some()).cloned();
        let connection = other.or_else(|| home.cloned());
        let connection =
            connection.ok_or_else(|| Stall::new(Reason::KafkaSettingInvalid, "sink.kafka: it needs a cluster"))?;
        let source = spec.source.kafka();
        // A pause must work whatever is broken, so it commits without a transaction.
        let group = source
            .filter(|_| sink.exactly_once && spec.state == State::Running)
            .map(|source| super::group_of(connector, source));
        let upstream = source.map(|source| Upstream { source: source.clone(), other_cluster });
        let producer = Producer::new(connection, Settings::of_sink(sink, group.as_deref()), upstream);
        producer.check_properties()?;
        let topic = sink.topic_template();
        let copied = source
            .iter()
            .filter(|source| !source.redrive)
            .flat_map(|source| &source.topics)
            .filter_map(|read| topic.for_topic(&read.0));
        let foreseen = topic.as_fixed().map_or_else(|| copied.collect(), |fixed| vec![fixed.to_owned()]);
        Ok(Self {
            producer: Arc::new(producer),
            topic,
            foreseen,
            linger: Duration::from_millis(sink.number("linger.ms").unwrap_or(5)),
            has_partitions: source.is_some(),
            stale_header: spec.source.value_format().takes_schema().then_some(SchemaId::VALUE_HEADER.as_bytes()),
        })
    }

    /// The producer, if the source and the dead letters are to join its transactions.
    pub fn transactions(&self) -> Option<Arc<Producer>> {
        Some(self.producer.clone()).filter(|producer| producer.is_transactional())
    }

    async fn attempt(&self, request: &Request) -> Result<Vec<Outcome>, Stall> {
        let mut targets = Targets::default();
        let mut places: Vec<_> =
            request.documents().map(|document| targets.add(&self.topic, document).map_err(bad)).collect();
        let fill = |parcel: &mut Parcel<'_>| {
            for (document, place) in request.documents().zip(&mut places) {
                let Ok(topic) = *place else { continue };
                match self.record(document, parcel.topic(topic)) {
                    Ok(record) => parcel.push(topic, record),
                    Err(fault) => *place = Err(bad(fault)),
                }
            }
        };
        let mut fates = self.producer.send(&targets.names, request.count(), fill).await?.into_iter();
        let mut cause: Option<(Arc<Stall>, Arc<Stall>)> = None;
        let outcome = |place: Result<usize, Outcome>| match place.map(|_| fates.next()) {
            Ok(Some(Fate::Written)) => Some(Outcome::Written),
            Ok(Some(Fate::Refused(code))) => Some(bad(refusal(code))),
            Ok(Some(Fate::Again(stall))) => {
                cause.take_if(|(last, _)| !Arc::ptr_eq(last, &stall));
                let (_, ours) = cause.get_or_insert_with(|| (stall.clone(), Arc::new(of_sink((*stall).clone()))));
                Some(Outcome::Retry(ours.clone()))
            }
            Ok(None) => None,
            Err(outcome) => Some(outcome),
        };
        Ok(places.into_iter().map_while(outcome).collect())
    }

    fn record<'a>(
        &self,
        document: Document<'a>,
        topic: Option<Topic>,
    ) -> Result<Outgoing<'a, impl Iterator<Item = weirgate_engine::Header<'a>> + use<'a>>, String> {
        let (key, mut partition) = (document.key(), document.envelope.and_then(|envelope| envelope.partition));
        if let Some(topic) = topic {
            if topic.is_read {
                return Err(SELF_FEEDING.to_owned());
            }
            if topic.is_compacted && key.is_none() {
                return Err("it has no key, and its topic is compacted; give it a key in a step".to_owned());
            }
            if partition.is_some_and(|partition| !(0..topic.partitions).contains(&partition)) {
                return Err(format!("it names a partition that is not among its topic's {}", topic.partitions));
            }
            if key.is_none() && self.has_partitions {
                partition.get_or_insert(document.record.coordinates().partition % topic.partitions);
            }
        }
        let stale_header = self.stale_header;
        Ok(Outgoing {
            partition,
            key,
            value: document.body,
            timestamp: document.timestamp(),
            headers: document.headers().filter(move |(name, _)| Some(*name) != stale_header),
        })
    }
}

impl Targets {
    /// Returns the position of the document's topic.
    fn add(&mut self, template: &Template, document: Document<'_>) -> Result<usize, String> {
        let name = match document.route().or(template.as_fixed()) {
            Some(name) => name,
            None => {
                let rendered = template::render(template, document, &mut self.rendered);
                rendered.map_err(|fault| format!("no topic name: {fault}"))?;
                &self.rendered
            }
        };
        let known = self.last.filter(|last| self.names[*last] == name).or_else(|| self.positions.get(name).copied());
        let position = match known {
            Some(position) => position,
            None => {
                topic_name_fault(name).map_or(Ok(()), |fault| Err(format!("no valid topic name: {fault}")))?;
                self.positions.insert(name.to_owned(), self.names.len());
                self.names.push(name.to_owned());
                self.names.len() - 1
            }
        };
        Ok(*self.last.insert(position))
    }
}

fn bad(summary: String) -> Outcome {
    Outcome::Bad(RecordError::new(Stage::Sink, summary).into())
}

fn refusal(code: Code) -> String {
    match code {
        Code::MessageSizeTooLarge | Code::MessageBatchTooLarge => {
            "it is too large; raise its topic's max.message.bytes, and message.max.bytes in sink.kafka.properties if that is set"
        }
        Code::InvalidTimestamp => "its topic refuses its timestamp; see the topic's message.timestamp.after.max.ms and before.max.ms",
        _ => "its topic refuses it as invalid: for a timestamp out of range, or for want of a key if it is compacted",
    }
    .to_owned()
}

/// The source may be on the same cluster, and a reason should say which side is stuck.
fn of_sink(stall: Stall) -> Stall {
    let reason = match stall.reason {
        Reason::KafkaUnreachable => Reason::SinkUnreachable,
        Reason::KafkaTlsFailed => Reason::SinkTlsFailed,
        Reason::KafkaAuthenticationFailed => Reason::SinkAuthenticationFailed,
        Reason::KafkaAccessDenied => Reason::SinkAccessDenied,
        other => other,
    };
    Stall { reason, ..stall }
}

impl Sink for KafkaSink {
    fn concurrency(&self) -> usize {
        4
    }

    fn is_sequential(&self) -> bool {
        true
    }

    fn linger(&self) -> Duration {
        self.linger
    }

    fn recall(&self) {
        self.producer.recall();
    }

    fn explain_silence(&self) -> Option<Stall> {
        let silence = "Kafka has not acknowledged a write for over 10 s; check that each partition has a leader and enough replicas in sync";
        Some(self.producer.trouble().map_or_else(|| Stall::new(Reason::SinkTimeout, silence), of_sink))
    }

    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async {
            let topics = self.producer.check(self.foreseen.clone()).await.map_err(of_sink)?;
            topics.iter().find(|(_, topic)| topic.is_read).map_or(Ok(()), |(name, _)| {
                Err(Stall::new(
                    Reason::SinkError,
                    format!("sink.kafka.cluster is the source's cluster, so with the topic {name} {SELF_FEEDING}"),
                ))
            })
        })
    }

    fn destination(&self, document: Document<'_>) -> Result<String, String> {
        let mut targets = Targets::default();
        targets.add(&self.topic, document).map(|position| targets.names.swap_remove(position))
    }

    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt> {
        Box::pin(async {
            self.attempt(request).await.map_or_else(|stall| Attempt::Failed(of_sink(stall)), Attempt::Answered)
        })
    }
}
