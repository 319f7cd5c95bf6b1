//! Writes each document as a record.

mod screen;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use weirgate_crds::KafkaConnector;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{self, SELF_FEEDING, State};
use weirgate_crds::syntax::{Template, topic_name_fault};
use weirgate_engine::{
    Attempt, BoxFuture, Document, Header, Outcome, RecordError, Request, SchemaId, Sink, Stage, template,
};

use super::client::Connection;
use super::producer::{Fate, Parcel, Producer, Settings, Topic, Upstream};
use super::sys::Outgoing;
use screen::{Screen, refusal};

pub struct KafkaSink {
    producer: Arc<Producer>,
    topic: Template,
    /// The topics that are known before any record is.
    foreseen: Vec<String>,
    linger: Duration,
    screen: Screen,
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
            screen: Screen::new(sink),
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
        let mut places: Vec<_> = request.documents().map(|document| targets.add(&self.topic, document)).collect();
        let placed = || {
            let all = request.documents().zip(&places).enumerate();
            all.filter_map(|(position, (document, place))| Some((position, document, *place.as_ref().ok()?)))
        };
        let now = self.producer.has_had_timestamp_refused().then(|| Timestamp::now().as_millisecond());
        let fault = |document, topic: Option<Topic>| self.screen.fault(document, topic?, now);
        let would_blame =
            |topics: &[Option<Topic>]| placed().any(|(_, document, topic)| fault(document, topics[topic]).is_some());
        let mut left_out = Vec::new();
        let fill = |parcel: &mut Parcel<'_>| {
            for (position, document, topic) in placed() {
                match parcel.has_suspects.then(|| fault(document, parcel.topic(topic))).flatten() {
                    None => parcel.push(topic, self.record(document, parcel.topic(topic))),
                    Some(fault) => left_out.push((position, fault)),
                }
            }
        };
        let mut fates = self.producer.send(&targets.names, request.count(), would_blame, fill).await?.into_iter();
        left_out.into_iter().for_each(|(position, fault)| places[position] = Err(fault.to_owned()));
        let mut cause: Option<(Arc<Stall>, Arc<Stall>)> = None;
        let outcome = |place: Result<usize, String>| match place.map(|_| fates.next()) {
            Ok(Some(Fate::Written)) => Some(Outcome::Written),

            Ok(Some(Fate::Refused(code))) => Some(bad(refusal(code))),
            Ok(Some(Fate::Again(stall))) => {
                cause.take_if(|(last, _)| !Arc::ptr_eq(last, &stall));
                let (_, ours) = cause.get_or_insert_with(|| (stall.clone(), Arc::new(of_sink((*stall).clone()))));
                Some(Outcome::Retry(ours.clone()))
            }
            Ok(None) => None,
            Err(fault) => Some(bad(fault)),
        };
        Ok(places.into_iter().map_while(outcome).collect())
    }

    fn record<'a>(
        &self,
        document: Document<'a>,
        topic: Option<Topic>,
    ) -> Outgoing<'a, impl Iterator<Item = Header<'a>> + use<'a>> {
        let (key, stale_header) = (document.key(), self.stale_header);
        let follows_source = topic.filter(|_| key.is_none() && self.has_partitions);
        Outgoing {
            partition: (document.envelope.and_then(|envelope| envelope.partition))
                .or(follows_source.map(|topic| document.record.coordinates().partition % topic.partitions)),
            key,
            value: document.body,
            timestamp: document.timestamp(),
            headers: document.headers().filter(move |(name, _)| Some(*name) != stale_header),
        }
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

fn bad(summary: impl Into<String>) -> Outcome {
    Outcome::Bad(RecordError::new(Stage::Sink, summary).into())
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
