//! Questions about the source's topics and group. Every call blocks, for at most a few seconds.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::types::RDKafkaErrorCode as Code;
use rdkafka::{Offset, TopicPartitionList};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{KafkaSource, StartFrom, TopicName};

use super::checkpoint::{Checkpoint, Committed};
use super::client::{Client, Connection, TIMEOUT};
use super::sys::{self, Fault, TopicFacts};
use super::{PartitionKey, lock};

pub struct Cluster {
    pub connection: Connection,
    pub group: String,
    source: KafkaSource,
    dead_letter_topic: Option<TopicName>,
    client: Mutex<Option<Arc<Client>>>,
}

#[derive(Clone, Default)]
pub struct Topics {
    pub found: BTreeMap<Arc<str>, TopicFacts>,
    /// About the first topic that is missing or closed to us.
    pub fault: Option<Stall>,
}

impl Topics {
    pub fn partitions(&self) -> Vec<PartitionKey> {
        let numbered =
            self.found.iter().flat_map(|(name, facts)| (0..facts.partitions).map(move |number| (name.clone(), number)));
        numbered.collect()
    }

    pub fn id_of(&self, topic: &str) -> Option<&str> {
        self.found.get(topic).map(|facts| facts.id.as_str())
    }
}

impl Cluster {
    pub fn new(
        connection: Connection,
        source: KafkaSource,
        group: String,
        dead_letter_topic: Option<TopicName>,
    ) -> Self {
        Self { connection, group, source, dead_letter_topic, client: Mutex::new(None) }
    }

    /// It reads uncommitted, because with a transaction open a read-committed client is given ends
    /// that stop short, and blocks on offsets. It never joins, and fetches only single batches.
    pub fn client(&self) -> Result<Arc<Client>, Stall> {
        let mut client = lock(&self.client);
        if let Some(current) = client.as_ref().filter(|client| !self.connection.has_outdated(client)) {
            return Ok(current.clone());
        }
        let opened: Arc<Client> = Arc::new(self.connection.open(&[
            ("group.id", &self.group),
            ("enable.auto.commit", "false"),
            ("isolation.level", "read_uncommitted"),
            ("auto.offset.reset", "earliest"),
            ("enable.partition.eof", "true"),
            ("message.max.bytes", "1000"),
            ("fetch.max.bytes", "1000"),
            ("fetch.min.bytes", "1"),
            ("fetch.wait.max.ms", "10"),
            ("fetch.queue.backoff.ms", "5"),
            ("queued.min.messages", "1"),
        ])?);
        client.replace(opened.clone()).into_iter().for_each(Client::close);
        Ok(opened)
    }

    fn ask<T>(&self, doing: &str, question: impl FnOnce(&Client) -> Result<T, Fault>) -> Result<T, Stall> {
        let client = self.client()?;
        let answer = question(&client).inspect(|_| client.context().forget_fault());
        answer.map_err(|fault| {
            client.serve_events();
            // A client can go on asking a coordinator that has moved, or hold a request that never ends.
            lock(&self.client).take_if(|kept| Arc::ptr_eq(kept, &client)).into_iter().for_each(Client::close);
            self.connection.explain(doing, fault, client.context())
        })
    }

    pub fn id(&self) -> Option<String> {
        self.client().ok()?.client().fetch_cluster_id(TIMEOUT)
    }

    /// The topics that the spec names or matches.
    pub fn topics(&self) -> Result<Topics, Stall> {
        let Some(pattern) = &self.source.topic_pattern else {
            return self.describe(self.source.topics.iter().map(|name| name.0.as_str()));
        };
        let metadata = self.ask("list topics", |client| Ok(client.fetch_metadata(None, TIMEOUT)?))?;
        let is_ours = |name: &&str| self.dead_letter_topic.as_ref().is_some_and(|topic| topic.0 == *name);
        let names = metadata.topics().iter().map(|topic| topic.name());
        let mut topics = self.describe(names.filter(|name| pattern.matches(name) && !is_ours(name)))?;
        topics.fault.take_if(|fault| fault.reason == Reason::TopicMissing);
        if topics.found.is_empty() {
            let message = format!("no topic that this user can see matches `{pattern}`; the whole name must match");
            topics.fault.get_or_insert(Stall::new(Reason::TopicMissing, message));
        }
        Ok(topics)
    }

    pub fn describe<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<Topics, Stall> {
        let mut names: Vec<_> = names.collect();
        names.sort_unstable();
        names.dedup();
        let mut topics = Topics::default();
        if names.is_empty() {
            return Ok(topics);
        }
        let client = self.client()?;
        for (name, facts) in
            self.ask("describe topics", |client| sys::describe_topics(client.native(), &names, TIMEOUT))?
        {
            match facts.and_then(|facts| facts.may_read.then_some(facts).ok_or(Code::TopicAuthorizationFailed.into())) {
                Ok(facts) => drop(topics.found.insert(name.into(), facts)),
                Err(fault) => {
                    let stall = self.connection.explain(&format!("read the topic {name}"), fault, client.context());
                    topics.fault.get_or_insert(stall);
                }
            }
        }
        Ok(topics)
    }

    /// The `client.id` of each member. `None` if Kafka does not know the group.
    pub fn members(&self) -> Result<Option<Vec<String>>, Stall> {
        self.ask(&format!("describe the group {}", self.group), |client| {
            match sys::group_members(client.native(), &self.group, TIMEOUT) {
                Err(fault) if fault.code == Code::GroupIdNotFound => Ok(None),
                members => members,
            }
        })
    }

    /// In the order of `partitions`, as are all the lists below.
    pub fn committed(&self, partitions: &[PartitionKey]) -> Result<Vec<Committed>, Stall> {
        self.ask(&format!("read the offsets of the group {}", self.group), |client| committed(client, partitions))
    }

    /// The same through a client that reads committed. It fails while a transaction holds offsets of
    /// these partitions, since a start from the older ones would repeat its records.
    pub fn settled(&self, member: &Client, partitions: &[PartitionKey]) -> Result<Vec<Committed>, Stall> {
        committed(member, partitions).map_err(|fault| match self.committed(partitions) {
            Err(stall) => stall,
            Ok(_) => {
                let message = format!("the offsets of the group {} are in a transaction that is still open ({}); waiting for it to end or time out", self.group, fault.text);
                Stall::new(Reason::SourceStuck, message)
            }
        })
    }

    pub fn starts(&self, partitions: &[PartitionKey]) -> Result<Vec<i64>, Stall> {
        self.edges(partitions, Offset::Beginning)
    }

    /// The high watermarks, which count the records of open transactions.
    pub fn ends(&self, partitions: &[PartitionKey]) -> Result<Vec<i64>, Stall> {
        self.edges(partitions, Offset::End)
    }

    /// The first record at or after the time, or the end where there is none.
    pub fn offsets_at(&self, partitions: &[PartitionKey], unix_ms: i64) -> Result<Vec<i64>, Stall> {
        // Ends first: a record that arrives between the two questions must not be passed over.
        let ends = self.ends(partitions)?;
        let found = self.list_offsets(partitions, Offset::Offset(unix_ms.max(0)))?;
        Ok(found.into_iter().zip(ends).map(|(found, end)| found.unwrap_or(end)).collect())
    }

    fn edges(&self, partitions: &[PartitionKey], edge: Offset) -> Result<Vec<i64>, Stall> {
        let offsets: Option<_> = self.list_offsets(partitions, edge)?.into_iter().collect();
        offsets.ok_or_else(|| Stall::new(Reason::KafkaUnreachable, "a partition has no leader; check the brokers"))
    }

    fn list_offsets(&self, partitions: &[PartitionKey], at: Offset) -> Result<Vec<Option<i64>>, Stall> {
        self.ask("list offsets", |client| {
            per_partition(partitions, at, |list| client.offsets_for_times(list, TIMEOUT), |offset, _| offset)
        })
    }

    /// One commit covers all partitions before anyone joins, so a partition without an offset is from
    /// then on known to have come later. Neither `startFrom` nor a replay may move such a one.
    pub fn start_new_group(&self, topics: &Topics, start_from: StartFrom) -> Result<(), Stall> {
        let partitions = topics.partitions();
        if partitions.is_empty() {
            return Ok(());
        }
        let oldest = self.starts(&partitions)?;
        let offsets = if start_from == StartFrom::Latest { self.ends(&partitions)? } else { oldest.clone() };
        let passed = offsets.iter().sum::<i64>() - oldest.iter().sum::<i64>();
        if passed > 0 {
            tracing::warn!(
                group = self.group,
                "the group is new and startFrom is latest, so {passed} records are passed over"
            );
        }
        let mut list = TopicPartitionList::new();
        for (key, offset) in partitions.iter().zip(offsets) {
            Checkpoint { topic_id: topics.id_of(&key.0).map(str::to_owned), ..Checkpoint::default() }
                .add_to(&mut list, key, offset);
        }
        self.ask("commit the starting offsets", |client| {
            match client.commit(&list, CommitMode::Sync).map_err(Fault::from) {
                // The group has a member, which did this before it joined.
                Err(fault) if fault.code == Code::UnknownMemberId => Ok(()),
                result => result,
            }
        })
    }
}

fn committed(client: &Client, partitions: &[PartitionKey]) -> Result<Vec<Committed>, Fault> {
    per_partition(
        partitions,
        Offset::Invalid,
        |list| client.committed_offsets(list, TIMEOUT),
        |offset, metadata| Committed { offset, checkpoint: Checkpoint::parse(metadata) },
    )
}

pub fn partition_list<'a>(
    offsets: impl IntoIterator<Item = (&'a PartitionKey, Offset)>,
) -> Result<TopicPartitionList, Fault> {
    let mut list = TopicPartitionList::new();
    for ((topic, partition), offset) in offsets {
        list.add_partition(topic, *partition).set_offset(offset)?;
    }
    Ok(list)
}

fn per_partition<T>(
    partitions: &[PartitionKey],
    offset: Offset,
    question: impl FnOnce(TopicPartitionList) -> rdkafka::error::KafkaResult<TopicPartitionList>,
    answer: impl Fn(Option<i64>, &str) -> T,
) -> Result<Vec<T>, Fault> {
    if partitions.is_empty() {
        return Ok(Vec::new());
    }
    let list = question(partition_list(partitions.iter().map(|key| (key, offset)))?)?;
    let elements = list.elements();
    let by_key: BTreeMap<_, _> =
        elements.iter().map(|element| ((element.topic(), element.partition()), element)).collect();
    let read = |(topic, partition): &PartitionKey| {
        let element = by_key.get(&(&**topic, *partition)).ok_or(Code::UnknownPartition)?;
        element.error()?;
        Ok(answer(element.offset().to_raw().filter(|offset| *offset >= 0), element.metadata()))
    };
    partitions.iter().map(read).collect()
}
