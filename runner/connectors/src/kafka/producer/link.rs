//! One producer client, from its start until its first failure.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::consumer::ConsumerGroupMetadata;
use rdkafka::producer::{BaseProducer, Producer, PurgeConfig};
use rdkafka::types::RDKafkaErrorCode as Code;
use tokio::task::JoinHandle;
use weirgate_crds::report::Stall;

use super::receipts::Receipts;
use crate::kafka::client::{Client, Connection, Context};
use crate::kafka::lock;
use crate::kafka::sys::{self, Fault, News, Reports};
use crate::kafka::tokens::Native;

/// For each step of a transaction.
const TIMEOUT: Duration = Duration::from_secs(10);
const TURN: Duration = Duration::from_millis(500);

pub struct Link(Arc<Shared>);

pub struct Shared {
    pub client: Client<BaseProducer<Context>>,
    pub receipts: Mutex<Receipts>,
    pub batch_bytes: usize,
    is_transactional: bool,
    /// A record of the transaction has failed, after which librdkafka sends no other.
    is_spoiled: AtomicBool,
    is_closed: AtomicBool,
}

impl Link {
    /// With a `transactional.id` it blocks, ends what an earlier link left open, and from then on
    /// is always in a transaction.
    pub fn open(connection: &Connection, settings: &[(&str, &str)], batch_bytes: usize) -> Result<Self, Stall> {
        let client = connection.open(&[settings, &[("batch.size", &batch_bytes.to_string())]].concat())?;
        let is_transactional = settings.iter().any(|(name, _)| *name == "transactional.id");
        let shared = Arc::new(Shared {
            client,
            receipts: Mutex::default(),
            batch_bytes,
            is_transactional,
            is_spoiled: false.into(),
            is_closed: false.into(),
        });
        let link = Self(shared.clone());
        // This thread is the last to hold the client, so the slow close is its work too.
        std::thread::spawn(move || shared.listen());
        if is_transactional {
            let begun = link.client.init_transactions(TIMEOUT).and_then(|()| link.client.begin_transaction());
            begun.map_err(|error| connection.explain("begin a transaction", error.into(), link.client.context()))?;
        }
        Ok(link)
    }

    /// Publishes the transaction together with the offsets, unless the group has moved on from
    /// `membership`, and begins the next.
    pub fn commit(&self, offsets: TopicPartitionList, membership: ConsumerGroupMetadata) -> Result<(), Fault> {
        // librdkafka 2.16 ignores this call's timeout if the group's coordinator has just left the
        // cluster. A call that ends late does no harm: nothing commits it, and the next link fences it.
        let (shared, (answer, answered)) = (self.0.clone(), std::sync::mpsc::channel());
        std::thread::spawn(move || {
            answer.send(shared.client.send_offsets_to_transaction(&offsets, &membership, TIMEOUT))
        });
        answered.recv_timeout(TIMEOUT + TURN).map_err(|_| Code::OperationTimedOut)??;
        self.client.commit_transaction(TIMEOUT)?;
        Ok(self.client.begin_transaction()?)
    }

    pub fn records_sent(&self) -> usize {
        lock(&self.receipts).count()
    }

    pub fn abort(&self) -> Result<(), Fault> {
        Ok(self.client.abort_transaction(TIMEOUT / 4)?)
    }

    /// Sends what is queued. It ends once the broker has answered for all of it.
    pub fn flush(&self) -> JoinHandle<()> {
        let shared = self.0.clone();
        tokio::task::spawn_blocking(move || {
            let is_over =
                || sys::flush(shared.client.native_client(), TURN) || shared.is_closed.load(Ordering::Relaxed);
            while !is_over() {}
        })
    }
}

impl Shared {
    /// Has every record that is not yet acknowledged reported as failed.
    pub fn purge(&self) {
        self.client.purge(PurgeConfig::default().queue().inflight().non_blocking());
    }

    pub fn is_spoiled(&self) -> bool {
        self.is_spoiled.load(Ordering::SeqCst)
    }

    fn listen(&self) {
        let Some(reports) = Reports::of(self.client.native_client()) else { return };
        let mut batch = Vec::new();
        while !self.is_closed.load(Ordering::Relaxed) {
            match reports.poll(TURN, &mut batch) {
                Some(News::Batch) => {
                    let has_failed = self.is_transactional && batch.iter().any(|report| report.code != Code::NoError);
                    if has_failed && !self.is_spoiled.swap(true, Ordering::SeqCst) {
                        self.purge();
                    }
                    lock(&self.receipts).note_batch(&batch);
                }
                Some(News::Fault(fault)) => self.client.context().note(fault),
                Some(News::Other) | None => {}
            }
            batch.clear();
        }
    }
}

impl std::ops::Deref for Link {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.purge();
        self.is_closed.store(true, Ordering::Relaxed);
    }
}
