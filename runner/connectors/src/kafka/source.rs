//! Reads topics as a member of a consumer group.
//!
//! Three clients share the work. The *member* holds the assignment and commits. The *fetcher* reads
//! whatever the member holds, and is simply dropped and made again to pause, seek or resize, so that
//! no slow sink can cost the member its place. The *observer* measures the group from outside.

mod claims;
mod fetch_size;
mod fetcher;
mod holdings;
mod member;
mod partition;
mod reader;
mod replay;
mod sample;
mod session;
mod start;
mod until;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use tokio::task::{JoinHandle, spawn_blocking};
use weirgate_crds::KafkaConnector;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{self, Coordinates, StartFrom, TopicName};
use weirgate_engine::{Batch, BoxFuture, ClaimId, Commit, Ending, Intake, Monitor, Reader, Source, SourceOptions};

use super::client::Connection;
use super::cluster::Cluster;
use super::lock;
use super::observer::Observer;
use super::producer::Producer;
use holdings::Holdings;
use replay::Replay;
use session::Session;

pub struct KafkaSource {
    shared: Arc<Shared>,
    commands: Sender<Command>,
    /// Until the reader takes it.
    inbox: Mutex<Option<Receiver<Command>>>,
}

struct Shared {
    spec: spec::KafkaConnectorSpec,
    source: spec::KafkaSource,
    spec_hash: String,
    options: SourceOptions,
    cluster: Arc<Cluster>,
    observer: Observer,
    replay: Option<Replay>,
    holdings: Mutex<Holdings>,
    transactions: Option<Arc<Producer>>,
    monitor: Arc<Monitor>,
}

/// To the reader's thread.
enum Command {
    Committed(Commit),
    Halt { claim: ClaimId, offset: i64, cause: Stall },
    Release(Vec<ClaimId>),
    Rewind(Vec<ClaimId>),
    Stop,
}

impl KafkaSource {
    /// Makes no connection yet. With `transactions`, offsets are committed in that producer's.
    pub fn new(
        connector: &KafkaConnector,
        source: &spec::KafkaSource,
        connection: Connection,
        transactions: Option<Arc<Producer>>,
        options: SourceOptions,
        monitor: Arc<Monitor>,
    ) -> Self {
        let spec = connector.spec.clone();
        let group = super::group_of(connector, source);
        let spec_hash = spec.hash();
        let cluster = Arc::new(Cluster::new(connection, source.clone(), group, spec.on_record_error.topic.clone()));
        let first_offsets =
            (source.start_from == StartFrom::Latest || spec.replay.is_some()).then_some(source.start_from);
        let observer = Observer::new(cluster.clone(), monitor.clone(), first_offsets);
        let replay = spec.replay.clone().map(Replay::new);
        let (commands, inbox) = channel();
        let shared = Shared {
            spec_hash,
            spec,
            source: source.clone(),
            options,
            cluster,
            observer,
            replay,
            holdings: Mutex::default(),
            transactions,
            monitor,
        };
        Self { shared: Arc::new(shared), commands, inbox: Mutex::new(Some(inbox)) }
    }

    fn tell(&self, command: Command) {
        // A reader that has ended holds no partition, so there is nothing left to tell it.
        let _ = self.commands.send(command);
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T, Stall> + Send + 'static,
    ) -> Result<T, Stall> {
        let shared = self.shared.clone();
        super::blocking(move || work(&shared)).await
    }
}

impl Reader for KafkaSource {
    /// Tries the brokers, the credentials, the topics and the group, and changes nothing.
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.blocking(|shared| {
            let topics = shared.cluster.topics()?;
            // The topics of a pattern may come later.
            let may_wait =
                |fault: &Stall| fault.reason == Reason::TopicMissing && shared.source.topic_pattern.is_some();
            topics.fault.filter(|fault| !may_wait(fault)).map_or(Ok(()), Err)?;
            shared.cluster.members()?;
            shared.replay.iter().try_for_each(|replay| replay.check(&shared.cluster))
        }))
    }

    fn start_observing(&self) {
        let shared = self.shared.clone();
        std::thread::spawn(move || shared.observer.watch_forever());
    }

    fn observe(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.blocking(|shared| shared.observer.observe().map(drop)))
    }

    fn offsets_at(&self, unix_ms: i64) -> BoxFuture<'_, Result<Vec<Coordinates>, Stall>> {
        Box::pin(self.blocking(move |shared| {
            let partitions = shared.cluster.topics()?.partitions();
            let offsets = shared.cluster.offsets_at(&partitions, unix_ms)?;
            let place = |((topic, partition), offset): (super::PartitionKey, i64)| Coordinates {
                topic: TopicName(topic.to_string()),
                partition,
                offset,
            };
            Ok(partitions.into_iter().zip(offsets).map(place).collect())
        }))
    }

    fn sample(&self, count: usize) -> BoxFuture<'_, Result<Vec<Batch>, Stall>> {
        Box::pin(self.blocking(move |shared| sample::latest(shared, count)))
    }

    fn start_reading(&self, intake: Intake) -> JoinHandle<Ending> {
        let (shared, inbox) = (self.shared.clone(), lock(&self.inbox).take());
        spawn_blocking(move || inbox.map_or(Ending::Stopped, |inbox| Session::new(shared, intake, inbox).run()))
    }

    fn stop(&self) {
        self.tell(Command::Stop);
    }
}

impl Source for KafkaSource {
    fn commit(&self, commit: Commit) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async move {
            let stored = self.blocking(|shared| {
                let transactions = shared.transactions.as_deref();
                transactions.map(Producer::ensure_transaction).transpose()?;
                lock(&shared.holdings).commit(&commit, transactions).map(|()| commit)
            });
            let stored = stored.await?;
            self.tell(Command::Committed(stored));
            Ok(())
        })
    }

    fn abort(&self, claims: Vec<ClaimId>) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let aborted = self.blocking(|shared| Ok(shared.transactions.as_deref().map(Producer::abort)));
            if aborted.await.is_ok() {
                self.tell(Command::Rewind(claims));
            }
        })
    }

    fn halt(&self, claim: ClaimId, offset: i64, cause: Stall) {
        self.tell(Command::Halt { claim, offset, cause });
    }

    fn release(&self, claims: Vec<ClaimId>) {
        self.tell(Command::Release(claims));
    }
}
