//! The hot loop: from the fetcher's queue into batches.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::report::{Reason, Stall};

use weirgate_engine::{BatchBuilder, Intake};

use super::Shared;
use super::fetch_size::FetchSize;
use super::fetcher::Fetcher;
use super::partition::{Partition, State};
use crate::kafka::PartitionKey;
use crate::kafka::client::Client;
use crate::kafka::sys::{self, Fault, Inbox, Message, Notice, Polled};

/// After this long without room, what was fetched ahead is let go.
const KEEP_PREFETCH_FOR: Duration = Duration::from_secs(5);
const RETRY_FAILED_PARTITION_AFTER: Duration = Duration::from_secs(3);

pub type Partitions = BTreeMap<PartitionKey, Partition>;

/// How much a finite run may still read.
#[derive(Clone, Copy)]
pub struct Limits {
    pub records: i64,
    pub before_unix_ms: i64,
}

impl Limits {
    pub const NONE: Self = Self { records: i64::MAX, before_unix_ms: i64::MAX };
}

pub struct Reader {
    pub partitions: Partitions,
    pub intake: Intake,
    /// Partitions whose next offset Kafka does not have, with where its log was cut if it said so.
    pub out_of_range: BTreeMap<PartitionKey, Option<i64>>,
    /// When a record last came, or the sink last held us up.
    pub active_at: Instant,
    /// When the queue was last found empty.
    pub starved_at: Option<Instant>,
    shared: Arc<Shared>,
    keeps_headers: bool,
    builder: BatchBuilder,
    fetch_size: FetchSize,
    fetcher: Option<Fetcher>,
    /// What the fetcher reads. A partition that failed is out until the next fetcher.
    fetching: Vec<PartitionKey>,
    restart_at: Option<Instant>,
    full_since: Option<Instant>,
}

impl Reader {
    pub fn new(shared: Arc<Shared>, intake: Intake) -> Self {
        let memory = shared.options.memory;
        let ceiling = shared.cluster.connection.number("fetch.max.bytes").unwrap_or(memory.fetch / 8);
        Self {
            partitions: Partitions::new(),
            intake,
            out_of_range: BTreeMap::new(),
            active_at: Instant::now(),
            starved_at: None,
            keeps_headers: shared.spec.reads_headers(),
            builder: BatchBuilder::default(),
            fetch_size: FetchSize::new(ceiling, memory.fetch),
            fetcher: None,
            fetching: Vec::new(),
            restart_at: None,
            full_since: None,
            shared,
        }
    }

    /// The next fetcher starts each partition at its `next`, with the smallest fetches.
    pub fn start_over(&mut self) {
        self.fetcher = None;
        self.fetch_size.start_over();
    }

    /// Stops fetching what is no longer read, and says whether a new fetcher is called for.
    pub fn wants_fetcher(&mut self) -> bool {
        self.fetcher.take_if(|_| self.restart_at.is_some_and(|at| Instant::now() >= at));
        let Some(fetcher) = &self.fetcher else {
            return self.full_since.is_none() && self.partitions.values().any(Partition::is_reading);
        };
        let is_read = |key: &PartitionKey| self.partitions.get(key).is_some_and(Partition::is_reading);
        self.fetching.extract_if(.., |key| !is_read(key)).for_each(|key| fetcher.drop_partition(&key));
        false
    }

    pub fn start_fetcher(&mut self) -> Result<(), Stall> {
        let reading = self.partitions.iter().filter(|(_, partition)| partition.is_reading());
        let from: Vec<_> = reading.map(|(key, partition)| (key, partition.next)).collect();
        let Shared { cluster, options, spec, .. } = &*self.shared;
        self.fetcher =
            Some(Fetcher::start(cluster, &from, &mut self.fetch_size, options.memory, spec.parse().is_some())?);
        self.fetching = from.into_iter().map(|(key, _)| key.clone()).collect();
        self.restart_at = None;
        Ok(())
    }

    /// Reads for about `turn`. Returns false at once if there is nothing to read from.
    pub fn read(&mut self, turn: Duration, mut limits: Limits) -> bool {
        if (self.full_since.is_some() || self.intake.holds_records()) && !self.wait_for_room(turn) {
            return true;
        }
        let Some(client) = self.fetcher.as_ref().filter(|_| limits.records > 0).map(Fetcher::client) else {
            return false;
        };
        let Some(inbox) = Inbox::of(client.native()) else { return false };
        for notice in sys::notices(client.native()) {
            match notice {
                Notice::Fault(fault) => self.hear_of_client(&client, fault),
                Notice::Statistics(statistics) if self.fetcher.is_some() => self.review_fetch_size(&statistics),
                Notice::Statistics(_) => {}
            }
        }
        let deadline = Instant::now() + turn;
        let mut polled = None;
        // No message that was polled or taken ahead is left over while its fetcher lives, which would
        // not bring it again.
        while self.fetcher.is_some() && limits.records > 0 {
            polled = polled.or_else(|| inbox.poll_taken());
            if polled.is_none() {
                let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
                if !self.wait_for_room(left) {
                    break;
                }
                polled = inbox.poll(left);
            }
            polled = match polled {
                Some(Polled::Message(first)) => {
                    let may_go_on = Instant::now() < deadline;
                    self.read_batch(&inbox, first, &mut limits, may_go_on)
                }
                Some(Polled::Fault(fault, Some((topic, partition, offset)))) => {
                    self.hear_of_partition((topic.into(), partition), fault, offset);
                    None
                }
                Some(Polled::Fault(fault, None)) => {
                    self.hear_of_client(&client, fault);
                    None
                }
                None => {
                    self.starved_at = Some(Instant::now());
                    break;
                }
            };
        }
        true
    }

    /// Takes `first` and the records of its partition that were taken ahead or, if it `may_go_on`,
    /// are waiting behind it. Returns what was polled and did not belong in the batch.
    fn read_batch<'a>(
        &mut self,
        inbox: &'a Inbox<'_>,
        first: Message<'a>,
        limits: &mut Limits,
        may_go_on: bool,
    ) -> Option<Polled<'a>> {
        let key = (first.topic().into(), first.partition());
        let is_fetched = self.fetching.binary_search(&key).is_ok();
        let partition = self.partitions.get_mut(&key).filter(|partition| is_fetched && partition.is_reading())?;
        let handle = first.partition_handle();
        // One record stands for its batch, since librdkafka allocates to show headers.
        let header_bytes = first.headers().map(|(name, value)| name.len() + value.map_or(0, <[u8]>::len)).sum();
        self.fetcher.take_if(|_| self.fetch_size.note_headers(header_bytes));
        let may_go_on = may_go_on && self.fetcher.is_some() && self.intake.has_room();
        let mut next;
        let mut message = first;
        let left_over = loop {
            let (offset, timestamp) = (message.offset(), message.timestamp());
            if offset >= partition.stop_at || timestamp >= limits.before_unix_ms {
                (next, partition.state) = (offset, State::Ended);
                break None;
            }
            let headers = self.keeps_headers.then(|| message.headers()).into_iter().flatten();
            self.builder.push(offset, timestamp, message.key(), message.value(), headers);
            next = offset + 1;
            partition.counted += 1;
            partition.bytes_read += message.size();
            limits.records -= 1;
            if limits.records == 0 || !self.builder.has_room_for(0) {
                break None;
            }
            let size = message.size();
            drop(message);
            let take_more = || {
                // No more than this batch has room for, if they are like the last, and than may be read.
                let fitting = (self.builder.room() / size.max(1)).max(1);
                may_go_on.then(|| inbox.take_ahead(fitting.min(limits.records as usize)))?;
                inbox.poll_taken()
            };
            match inbox.poll_taken().or_else(take_more) {
                Some(Polled::Message(following))
                    if following.partition_handle() == handle && self.builder.has_room_for(following.size()) =>
                {
                    message = following;
                }
                other => break other,
            }
        };
        partition.advance_to(next);
        partition.at_end = false;
        self.intake.push(self.builder.finish(partition.claim.clone(), next));
        self.active_at = Instant::now();
        left_over
    }

    /// Moves a partition past offsets that hold no record for us.
    pub fn skip_to(&mut self, key: &PartitionKey, offset: i64) {
        if let Some(partition) = self.partitions.get_mut(key).filter(|partition| offset > partition.next) {
            partition.advance_to(offset);
            self.intake.push(self.builder.finish(partition.claim.clone(), offset));
        }
    }

    fn hear_of_client(&mut self, client: &Client, fault: Fault) {
        if fault.code == Code::Fatal {
            self.fetcher = None;
        }
        client.context().note(fault);
    }

    fn hear_of_partition(&mut self, key: PartitionKey, fault: Fault, offset: i64) {
        let Ok(position) = self.fetching.binary_search(&key) else { return };
        let Some(partition) = self.partitions.get_mut(&key).filter(|partition| partition.is_reading()) else { return };
        match fault.code {
            Code::PartitionEOF => {
                (partition.at_end, partition.reached_end, partition.fault) = (true, true, None);
                // Transaction markers and aborted records take up offsets, and would stay as lag.
                self.skip_to(&key, offset);
            }
            Code::AutoOffsetReset => {
                let cut_at = fault
                    .text
                    .split_once("broker end offset is ")
                    .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
                self.fetching.remove(position);
                self.out_of_range.insert(key, cut_at);
                self.restart_at = Some(Instant::now() + Duration::from_millis(100));
            }
            // librdkafka goes on past a batch that it cannot decode. We must not.
            code => {
                let reason = match code {
                    Code::TopicAuthorizationFailed => Reason::KafkaAccessDenied,
                    Code::UnknownTopicOrPartition | Code::UnknownTopic | Code::UnknownPartition => Reason::TopicMissing,
                    _ => Reason::SourceStuck,
                };
                partition.fault = Some(partition.stall_because(reason, &fault.text));
                self.fetching.remove(position);
                self.fetcher.iter().for_each(|fetcher| fetcher.drop_partition(&key));
                self.restart_at.get_or_insert(Instant::now() + RETRY_FAILED_PARTITION_AFTER);
            }
        }
    }

    fn review_fetch_size(&mut self, statistics: &str) {
        let mut backlogs = Vec::new();
        for partition in self.partitions.values_mut().filter(|partition| partition.is_reading()) {
            let bytes_read = std::mem::take(&mut partition.bytes_read);
            backlogs.extend((!std::mem::take(&mut partition.reached_end) && !partition.at_end).then_some(bytes_read));
        }
        if self.fetch_size.review(statistics, self.partitions.len(), &backlogs) {
            self.fetcher = None;
        }
    }

    fn wait_for_room(&mut self, patience: Duration) -> bool {
        let started = Instant::now();
        if self.full_since.is_none() && self.intake.has_room() {
            return true;
        }
        let is_sink_behind = !self.shared.monitor.budget.wait_for_room(Duration::ZERO);
        let has_room = self.intake.wait_for_room(patience);
        if is_sink_behind {
            self.shared.monitor.note_wait_for_sink(started.elapsed());
        }
        (self.active_at, self.starved_at) = (Instant::now(), None);
        self.full_since = (!has_room).then(|| self.full_since.unwrap_or(started));
        if self.full_since.is_some_and(|since| since.elapsed() > KEEP_PREFETCH_FOR) {
            self.start_over();
        }
        has_room
    }
}
