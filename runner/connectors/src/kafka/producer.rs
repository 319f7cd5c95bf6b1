//! Writes records to a cluster in order, for the sink and for dead letters.
//!
//! librdkafka retries by itself, which is what keeps a retry from writing twice. Once it gives up on
//! a record, every send that overlaps fails too, and the next begins with a new client. In a
//! transaction only an abort brings a new client, so that no commit can pass over what the old one wrote.

mod link;
mod parcel;
mod receipts;
mod settings;
mod topics;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::consumer::ConsumerGroupMetadata;
use rdkafka::types::RDKafkaErrorCode as Code;
use tokio::task::JoinHandle;
use weirgate_crds::report::{Reason, Stall};

use super::client::Connection;
use super::lock;
use super::sys::{Fault, TopicHandle};
use super::tokens::Native;
use link::Link;
pub(super) use parcel::{Fate, Parcel};
use receipts::{Miss, Misses};
pub(super) use settings::Settings;
pub(super) use topics::{Topic, Upstream, describe};

const REREAD_CREDENTIALS_AFTER: Duration = Duration::from_secs(2);
/// A client never forgets a topic.
const MOST_TOPICS: usize = 10_000;
/// What a batch takes besides its records, and what compression can add to them.
const BATCH_FRAMING: usize = 128;
const KEEP_TOPIC_FOR: Duration = Duration::from_secs(60);
/// No record is blamed on what a topic was like longer ago.
const TRUST_TOPIC_FOR: Duration = Duration::from_secs(1);

pub struct Producer {
    connection: Connection,
    settings: Settings,
    upstream: Option<Upstream>,
    /// Held while a send looks up topics and queues records. It is fair, which keeps sends in order.
    turn: tokio::sync::Mutex<Turn>,
    waiting_for_turn: AtomicUsize,
    link: Mutex<Option<Arc<Link>>>,
    failure: Mutex<Option<Stall>>,
    sends: AtomicUsize,
    /// Falls to what the strictest topic takes.
    batch_bytes: AtomicUsize,
    /// The client knows too many topics.
    is_worn: AtomicBool,
    has_had_timestamp_refused: AtomicBool,
}

type Topics = HashMap<String, Result<Topic, Arc<Stall>>>;

#[derive(Default)]
struct Turn {
    topics: Topics,
    /// Of what was queued last.
    flush: Option<JoinHandle<()>>,
}

struct Sending<'a>(&'a AtomicUsize);

impl Drop for Sending<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Producer {
    /// Makes no connection yet.
    pub(super) fn new(connection: Connection, settings: Settings, upstream: Option<Upstream>) -> Self {
        Self {
            batch_bytes: settings.batch_bytes().into(),
            is_worn: AtomicBool::new(false),
            has_had_timestamp_refused: AtomicBool::new(false),
            waiting_for_turn: AtomicUsize::new(0),
            connection,
            settings,
            upstream,
            turn: tokio::sync::Mutex::default(),
            link: Mutex::default(),
            failure: Mutex::default(),
            sends: AtomicUsize::new(0),
        }
    }

    pub(super) fn is_transactional(&self) -> bool {
        self.settings.is_transactional()
    }

    /// Has librdkafka look over the properties, with no connection made.
    pub(super) fn check_properties(&self) -> Result<(), Stall> {
        self.connection.check_producer(&self.settings.pairs())
    }

    /// Tries the cluster and these topics, and writes nothing. A missing topic passes if the broker
    /// may make it.
    pub(super) async fn check(self: &Arc<Self>, names: Vec<String>) -> Result<Vec<(String, Topic)>, Stall> {
        let checked = self.blocking(|producer| {
            let link = producer.link()?;
            let explain = |doing: &str, fault| producer.connection.explain(doing, fault, link.client.context());
            topics::reach(&link).map_err(|fault| explain("reach Kafka", fault))?;
            let mut found = Vec::new();
            for name in names {
                match Topic::find(&link, &name, producer.upstream.as_ref()) {
                    Ok(topic) => found.push((name, topic)),
                    Err(fault)
                        if fault.code == Code::UnknownTopicOrPartition && topics::broker_may_make_topics(&link) => {}
                    Err(fault) => return Err(explain(&format!("write to the topic {name}"), fault)),
                }
            }
            Ok(found)
        });
        checked.await.inspect_err(|_| *lock(&self.link) = None)
    }

    /// Sends at most `most` records, which `fill` gives, each to one of `topics`. Returns their fates.
    /// `would_blame` says whether `fill` would leave out a record because of these topics.
    pub(super) async fn send(
        self: &Arc<Self>,
        topics: &[String],
        most: usize,
        would_blame: impl FnOnce(&[Option<Topic>]) -> bool,
        fill: impl FnOnce(&mut Parcel<'_>),
    ) -> Result<Vec<Fate>, Stall> {
        let is_alone = self.sends.fetch_add(1, Ordering::Relaxed) == 0;
        let _sending = Sending(&self.sends);
        self.waiting_for_turn.fetch_add(1, Ordering::Relaxed);
        let mut turn = self.turn.lock().await;
        self.waiting_for_turn.fetch_sub(1, Ordering::Relaxed);
        // librdkafka sends a partition nothing while it awaits an answer, and spins if more is queued.
        // So sends go in rounds: those that have waited are queued together, and then flushed.
        if let Some(flush) = turn.flush.take() {
            let _ = flush.await;
        }
        let known = &mut turn.topics;
        if is_alone {
            self.start_afresh(known);
        }
        let mut link = self.prepare(topics, known, KEEP_TOPIC_FOR).await.inspect_err(|stall| self.fail(stall))?;
        let has_suspects = would_blame(&topics.iter().map(|name| known[name].clone().ok()).collect::<Vec<_>>());
        if has_suspects {
            link = self.prepare(topics, known, TRUST_TOPIC_FOR).await.inspect_err(|stall| self.fail(stall))?;
        }
        let (first_ticket, mut receipt) = lock(&link.receipts).open(most);
        let (mut fates, fault) = {
            let handle = |name: &String| {
                let unusable = |fault| Arc::new(self.explain(&link, fault));
                Ok((known[name].clone()?, TopicHandle::of(link.client.native_client(), name).map_err(unusable)?))
            };
            let topics = topics.iter().map(handle).collect();
            let mut parcel =
                Parcel { topics, has_suspects, first_ticket, fates: Vec::with_capacity(most), queued: 0, fault: None };
            fill(&mut parcel);
            lock(&link.receipts).cancel(most - parcel.queued);
            (parcel.fates, parcel.fault)
        };
        if let Some((position, fault)) = fault {
            let stall = if link.is_spoiled() { behind() } else { self.explain(&link, fault) };
            self.fail(&stall);
            fates[position..].fill(Fate::Again(stall.into()));
        }
        if link.is_spoiled() {
            link.purge();
        }
        if self.waiting_for_turn.load(Ordering::Relaxed) == 0 {
            turn.flush = Some(link.flush());
        }
        drop(turn);
        let misses = loop {
            match tokio::time::timeout(REREAD_CREDENTIALS_AFTER, &mut receipt).await {
                Ok(misses) => break misses.map_err(|_| self.explain(&link, Code::Fail.into()))?,
                Err(_) if self.connection.has_outdated(&link.client) => link.purge(),
                Err(_) => {}
            }
        };
        self.note_misses(&link, misses, &mut fates);
        Ok(fates)
    }

    /// Until then, our clock is no evidence against a record.
    pub(super) fn has_had_timestamp_refused(&self) -> bool {
        self.has_had_timestamp_refused.load(Ordering::Relaxed)
    }

    /// Fails the records that are not yet acknowledged, so that those not yet sent never are.
    pub(super) fn recall(&self) {
        self.fail(&behind());
        lock(&self.link).iter().for_each(|link| link.purge());
    }

    /// What the client last heard from the network, if that was a fault.
    pub(super) fn trouble(&self) -> Option<Stall> {
        let link = lock(&self.link).clone()?;
        Some(self.explain(&link, link.client.context().recent_fault()?))
    }

    /// Blocks until a transaction is open, and fails if a write of it has failed.
    pub(super) fn ensure_transaction(&self) -> Result<(), Stall> {
        self.failed()?;
        self.link().map(drop)
    }

    /// It blocks. No send may be on its way.
    pub(super) fn commit(&self, offsets: TopicPartitionList, membership: ConsumerGroupMetadata) -> Result<(), Fault> {
        let link = lock(&self.link).clone().ok_or(Code::State)?;
        link.commit(offsets, membership)?;
        lock(&self.link).take_if(|_| self.is_worn.swap(false, Ordering::Relaxed));
        Ok(())
    }

    /// It blocks. If the cluster cannot be told, it ends the transaction by its timeout.
    pub(super) fn abort(&self) {
        *lock(&self.failure) = None;
        let link = lock(&self.link).take();
        // A new client's first act is to settle what the old one left open.
        if let Some(Err(stall)) = link.filter(|link| link.abort().is_err()).map(|_| self.link()) {
            tracing::debug!("the transaction is left to time out: {stall}");
        }
    }

    fn start_afresh(&self, known: &mut Topics) {
        self.is_worn.store(known.len() > MOST_TOPICS, Ordering::Relaxed);
        known.retain(|_, topic| topic.is_ok());
        if !self.is_transactional() && (lock(&self.failure).take().is_some() || self.is_worn.load(Ordering::Relaxed)) {
            *lock(&self.link) = None;
        }
    }

    /// Returns a client that suits the topics, each of which is then known.
    async fn prepare(
        self: &Arc<Self>,
        names: &[String],
        known: &mut Topics,
        oldest: Duration,
    ) -> Result<Arc<Link>, Stall> {
        self.failed()?;
        let link = lock(&self.link).clone();
        if link.as_ref().is_none_or(|link| link.records_sent() == 0) {
            known.clear();
        }
        let is_known = |name: &String| {
            known.get(name).is_some_and(|topic| topic.as_ref().map_or(true, |topic| topic.age() < oldest))
        };
        let unknown: Vec<_> = names.iter().filter(|name| !is_known(name)).cloned().collect();
        if let Some(link) = link.filter(|_| unknown.is_empty()) {
            return Ok(link);
        }
        let (link, found) = self.blocking(|producer| producer.look_up(unknown)).await?;
        known.extend(found);
        Ok(link)
    }

    fn look_up(&self, names: Vec<String>) -> Result<(Arc<Link>, Topics), Stall> {
        let link = self.link()?;
        let mut found = Topics::new();
        for name in names {
            let topic = Topic::find_or_make(&link, &name, self.upstream.as_ref()).map_err(|fault| {
                self.connection.explain(&format!("write to the topic {name}"), fault, link.client.context())
            });
            let is_the_topics = |stall: &Stall| {
                matches!(stall.reason, Reason::TopicMissing | Reason::KafkaAccessDenied)
                    && !self.connection.has_outdated(&link.client)
            };
            match &topic {
                Ok(topic) => topic
                    .largest_batch
                    .into_iter()
                    .for_each(|bytes| self.limit_batches(bytes.saturating_sub(BATCH_FRAMING))),
                Err(stall) if is_the_topics(stall) => {}
                Err(stall) => return Err(stall.clone()),
            }
            found.insert(name, topic.map_err(Arc::new));
        }
        if link.batch_bytes <= self.batch_bytes.load(Ordering::Relaxed) {
            return Ok((link, found));
        }
        if link.records_sent() > 0 {
            return Err(smaller_batches());
        }
        *lock(&self.link) = None;
        Ok((self.link()?, found))
    }

    fn note_misses(&self, link: &Link, misses: Misses, fates: &mut [Fate]) {
        let mut cause = None;
        for (_, miss) in &misses {
            match *miss {
                Miss::BatchTooLarge(bytes) => {
                    self.limit_batches(bytes.min(link.batch_bytes) / 2);
                    cause.get_or_insert_with(smaller_batches);
                }
                Miss::Suspected(code) => {
                    self.has_had_timestamp_refused.fetch_or(code == Code::InvalidTimestamp, Ordering::Relaxed);
                    let message = || {
                        format!(
                            "Kafka refused a batch for one record in it: {code}; if this lasts, grant DescribeConfigs on the topic, so that the record can be found"
                        )
                    };
                    cause.get_or_insert_with(|| Stall::new(Reason::SinkError, message()));
                }
                Miss::Refused(code) => {
                    _ = self.has_had_timestamp_refused.fetch_or(code == Code::InvalidTimestamp, Ordering::Relaxed)
                }
                Miss::Failed(code) if cause.is_none() => cause = Some(self.explain(link, code.into())),
                _ => {}
            }
        }

        let mut again = None;
        for (position, miss) in misses {
            fates[position] = match miss {
                Miss::Refused(code) => Fate::Refused(code),
                _ => Fate::Again(Arc::clone(again.get_or_insert_with(|| {
                    Arc::new(cause.take().or_else(|| self.failed().err()).unwrap_or_else(behind))
                }))),
            };
        }
        match again {
            Some(stall) => self.fail(&stall),
            None if link.is_spoiled() => self.fail(&Stall::new(Reason::SinkError, "Kafka refused a record")),
            None => link.client.context().forget_fault(),
        }
    }

    fn limit_batches(&self, bytes: usize) {
        self.batch_bytes.fetch_min(bytes.max(1), Ordering::Relaxed);
    }

    fn link(&self) -> Result<Arc<Link>, Stall> {
        if let Some(link) = lock(&self.link).clone() {
            return Ok(link);
        }

        let link = Link::open(&self.connection, &self.settings.pairs(), self.batch_bytes.load(Ordering::Relaxed))?;
        Ok(lock(&self.link).insert(Arc::new(link)).clone())
    }

    fn failed(&self) -> Result<(), Stall> {
        lock(&self.failure).clone().map_or(Ok(()), Err)
    }

    fn fail(&self, stall: &Stall) {
        lock(&self.failure).get_or_insert_with(|| stall.clone());
    }

    fn explain(&self, link: &Link, fault: Fault) -> Stall {
        let stall = self.connection.explain("write", fault.clone(), link.client.context());
        match stall.reason {
            // Nothing points to the network.
            Reason::KafkaUnreachable if link.client.context().recent_fault().is_none() => Stall::new(
                Reason::SinkError,
                format!(
                    "a write has failed: {}; check the brokers' logs, and that enough replicas are in sync",
                    fault.text
                ),
            ),
            _ => stall,
        }
    }

    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Stall> + Send + 'static,
    ) -> Result<T, Stall> {
        let producer = self.clone();
        super::blocking(move || work(&producer)).await
    }
}

fn behind() -> Stall {
    Stall::new(Reason::SinkError, "it has to follow a record that Kafka refused or that was recalled; sending again")
}

fn smaller_batches() -> Stall {
    Stall::new(Reason::SinkError, "a topic takes only smaller batches; sending again")
}
