//! A compacted topic, read and written as a table in the way of Kafka Connect's offsets.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::consumer::Consumer;
use rdkafka::types::RDKafkaErrorCode as Code;
use rdkafka::{Message, Offset, TopicPartitionList};
use tokio::runtime::Handle;
use weirgate_crds::report::{Reason, Stall};

use super::client::{Client, Connection, Context, TIMEOUT, close_in_background};
use super::producer::{Fate, Parcel, Producer, Settings, describe};
use super::sys::{self, Fault, Outgoing, Resource};

/// Kafka Connect's default.
const PARTITIONS: i32 = 25;

/// A key, and its value unless it is erased.
pub type Row = (String, Option<String>);

/// Its methods block. It must be made within the runtime, and used outside it.
pub struct KafkaTable {
    connection: Connection,
    topic: String,
    runtime: Handle,
    /// For each partition, where reading goes on. Empty until the topic is known to be there.
    next: Vec<i64>,
    reader: Option<Client>,
    writer: Arc<Producer>,
}

impl KafkaTable {
    pub fn new(connection: Connection, topic: &str, runtime: Handle) -> Self {
        let writer = Arc::new(Producer::new(connection.clone(), Settings::default(), None));
        Self { connection, topic: topic.to_owned(), runtime, next: Vec::new(), reader: None, writer }
    }

    /// Asks whether the topic is fit for use, or could be made.
    pub fn check(&mut self) -> Result<(), Stall> {
        self.prepare(true)
    }

    /// Makes the topic if it is missing.
    pub fn partitions(&mut self) -> Result<u32, Stall> {
        self.prepare(false)?;
        match self.next.len() {
            0 => Err(Stall::new(Reason::TopicMissing, format!("the offsets topic {} is being made", self.topic))),
            partitions => Ok(partitions as u32),
        }
    }

    /// Hands over, in order, every row written since the last call, by anyone.
    pub fn read(&mut self, visit: &mut dyn FnMut(Row)) -> Result<(), Stall> {
        self.prepare(true)?;
        if self.next.is_empty() {
            return Ok(());
        }
        let reader = match self.reader.take().filter(|reader| !self.connection.has_outdated(reader)) {
            Some(reader) => reader,
            None => self.open_reader()?,
        };
        let result = self.read_to_end(&reader, visit).map_err(|fault| self.stall("read", fault, reader.context()));
        match result {
            Ok(()) => self.reader = Some(reader),
            Err(_) => Arc::new(reader).close(),
        }
        result
    }

    /// Succeeds only once every row is acknowledged.
    pub fn write(&mut self, rows: &[Row]) -> Result<(), Stall> {
        if rows.is_empty() {
            return Ok(());
        }
        let fill = |parcel: &mut Parcel<'_>| {
            for (key, value) in rows {
                let (key, value) = (Some(key.as_bytes()), value.as_deref().map(str::as_bytes));
                parcel.push(0, Outgoing { partition: None, key, value, timestamp: 0, headers: std::iter::empty() });
            }
        };
        let fates = self.runtime.block_on(async {
            let mut sending = pin!(self.writer.send(std::slice::from_ref(&self.topic), rows.len(), |_| false, fill));
            loop {
                match tokio::time::timeout(TIMEOUT, &mut sending).await {
                    Ok(fates) => break fates,
                    Err(_) => self.writer.recall(),
                }
            }
        });
        fates?.into_iter().try_for_each(|fate| match fate {
            Fate::Written => Ok(()),
            Fate::Refused(code) => {
                let message = format!("the offsets topic {} refuses a row: {code}; check its settings", self.topic);
                Err(Stall::new(Reason::OffsetStoreFailed, message))
            }
            Fate::Again(stall) => Err((*stall).clone()),
        })
    }

    fn prepare(&mut self, only_look: bool) -> Result<(), Stall> {
        if !self.next.is_empty() {
            return Ok(());
        }
        let admin = self.connection.open::<AdminClient<Context>>(&[])?;
        let found = self.find_or_make(&admin, only_look);
        let found = found.map_err(|fault| self.stall("find, make or use", fault, admin.context()));
        close_in_background(admin);
        let Some((partitions, policy)) = found? else { return Ok(()) };
        if policy.as_ref().is_some_and(|policy| policy != "compact") {
            let topic = &self.topic;
            let message =
                format!("the offsets topic {topic} would lose old offsets; set its cleanup.policy to compact");
            return Err(Stall::new(Reason::OffsetStoreFailed, message));
        }
        self.next = vec![0; partitions as usize];
        Ok(())
    }

    /// The number of partitions of a topic that is there, and its cleanup policy if the broker tells.
    fn find_or_make(
        &self,
        admin: &AdminClient<Context>,
        only_look: bool,
    ) -> Result<Option<(i32, Option<String>)>, Fault> {
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT)).operation_timeout(Some(TIMEOUT));
        match describe(admin, &self.topic) {
            Ok(facts) if facts.may_read && facts.may_write => {
                let settings =
                    sys::describe_configs(admin.inner().native_client(), Resource::Topic, &[&self.topic], TIMEOUT);
                let policy = settings.ok().and_then(|mut topics| topics.remove(&self.topic)?.remove("cleanup.policy"));
                Ok(Some((facts.partitions, policy)))
            }
            Ok(_) => Err(Code::TopicAuthorizationFailed.into()),
            Err(fault) if fault.code == Code::UnknownTopicOrPartition => {
                let topic = NewTopic::new(&self.topic, PARTITIONS, TopicReplication::Fixed(-1))
                    .set("cleanup.policy", "compact");
                match self.runtime.block_on(admin.create_topics([&topic], &options.validate_only(only_look)))?.pop() {
                    Some(Err((_, Code::TopicAlreadyExists))) | None => Ok(None),
                    Some(Err((_, code))) => Err(code.into()),
                    Some(Ok(_)) => Ok((!only_look).then_some((PARTITIONS, None))),
                }
            }
            Err(fault) => Err(fault),
        }
    }

    fn open_reader(&self) -> Result<Client, Stall> {
        let reader: Client = self.connection.open(&[
            // librdkafka wants a group for `assign`, though it never joins or commits.
            ("group.id", "weirgate-table"),
            ("enable.auto.commit", "false"),
            ("auto.offset.reset", "earliest"),
            ("isolation.level", "read_committed"),
            ("fetch.wait.max.ms", "100"),
            ("queued.max.messages.kbytes", "1024"),
        ])?;
        let start = |next: i64| if next == 0 { Offset::Beginning } else { Offset::Offset(next) };
        let assigned = self.list(start).and_then(|list| Ok(reader.assign(&list)?));
        assigned.map_err(|fault| self.stall("read", fault, reader.context()))?;
        Ok(reader)
    }

    fn read_to_end(&mut self, reader: &Client, visit: &mut dyn FnMut(Row)) -> Result<(), Fault> {
        let ends = offsets(&reader.offsets_for_times(self.list(|_| Offset::End)?, TIMEOUT)?)?;
        let mut last_news = Instant::now();
        while ends.iter().any(|(partition, end)| self.next[*partition] < *end) {
            if let Some(message) = reader.poll(Duration::from_millis(20)) {
                let message = message?;
                let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
                message.key().into_iter().for_each(|key| visit((text(key), message.payload().map(text))));
                self.next[message.partition() as usize] = message.offset() + 1;
                last_news = Instant::now();
            } else if last_news.elapsed() > TIMEOUT {
                return Err(Code::OperationTimedOut.into());
            } else {
                // The markers of Connect's transactions move the position, and show as no message.
                for (partition, position) in offsets(&reader.position()?)? {
                    self.next[partition] = self.next[partition].max(position);
                }
            }
        }
        Ok(())
    }

    fn list(&self, offset: impl Fn(i64) -> Offset) -> Result<TopicPartitionList, Fault> {
        let mut list = TopicPartitionList::new();
        for (partition, next) in self.next.iter().enumerate() {
            list.add_partition_offset(&self.topic, partition as i32, offset(*next))?;
        }
        Ok(list)
    }

    fn stall(&self, doing: &str, fault: Fault, context: &Context) -> Stall {
        self.connection.explain(&format!("{doing} the offsets topic {}", self.topic), fault, context)
    }
}

fn offsets(list: &TopicPartitionList) -> Result<Vec<(usize, i64)>, Fault> {
    let mut offsets = Vec::new();
    for element in list.elements() {
        element.error()?;
        offsets.push((element.partition() as usize, element.offset().to_raw().unwrap_or_default()));
    }
    Ok(offsets)
}
