//! Finds out what a topic takes, before anything is sent to it. Every call blocks.

use std::time::{Duration, Instant};

use rdkafka::admin::AdminClient;
use rdkafka::producer::Producer;
use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::spec::KafkaSource;

use super::link::Link;
use crate::kafka::client::{Connection, Context, TIMEOUT, close_in_background};
use crate::kafka::sys::{self, Fault, Resource, TopicFacts};
use crate::kafka::tokens::Native;

#[derive(Clone, Copy)]
pub struct Topic {
    pub partitions: i32,
    /// `None` if the broker does not tell this user.
    pub largest_batch: Option<usize>,
    pub is_compacted: bool,
    /// How many milliseconds a timestamp may lie before and after the broker's time.
    pub timestamp_reach: [i64; 2],
    /// The connector's own source reads it.
    pub is_read: bool,
    seen_at: Instant,
}

/// Where the connector reads.
#[derive(Clone)]
pub struct Upstream {
    pub source: KafkaSource,
    /// `None` if it is known to be the producer's cluster.
    pub other_cluster: Option<Connection>,
}

impl Topic {
    pub fn age(&self) -> Duration {
        self.seen_at.elapsed()
    }

    /// Has the broker make the topic if it is missing, and if the broker is set to do so.
    pub fn find_or_make(link: &Link, name: &str, upstream: Option<&Upstream>) -> Result<Self, Fault> {
        let deadline = Instant::now() + Duration::from_secs(1);
        loop {
            // This also brings the client's own count of partitions up to date.
            let metadata = link.client.client().fetch_metadata(Some(name), TIMEOUT)?;
            if metadata.topics().iter().any(|topic| topic.error().map(Code::from) == Some(Code::InvalidTopic)) {
                return Err(Code::InvalidTopic.into());
            }
            match Self::find(link, name, upstream) {
                Err(fault) if fault.code == Code::UnknownTopicOrPartition && Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(50));
                }
                found => return found,
            }
        }
    }

    pub fn find(link: &Link, name: &str, upstream: Option<&Upstream>) -> Result<Self, Fault> {
        let facts = describe(&*link.client, name)?;
        if !facts.may_write {
            return Err(Code::TopicAuthorizationFailed.into());
        }
        let configs = sys::describe_configs(link.client.native_client(), Resource::Topic, &[name], TIMEOUT);
        let setting = |setting: &str| configs.as_ref().ok()?.get(name)?.get(setting);
        let reach = |name: &str| {
            let limit =
                setting(name).or(setting("message.timestamp.difference.max.ms")).and_then(|limit| limit.parse().ok());
            limit
                .filter(|_| setting("message.timestamp.type").is_some_and(|kind| kind == "CreateTime"))
                .unwrap_or(i64::MAX)
        };
        Ok(Self {
            timestamp_reach: ["message.timestamp.before.max.ms", "message.timestamp.after.max.ms"].map(reach),
            partitions: facts.partitions.max(1),
            largest_batch: setting("max.message.bytes").and_then(|bytes| bytes.parse().ok()),
            is_compacted: setting("cleanup.policy").is_some_and(|policy| policy.contains("compact")),
            is_read: upstream.map_or(Ok(false), |upstream| upstream.reads(link, name, &facts))?,
            seen_at: Instant::now(),
        })
    }
}

pub fn reach(link: &Link) -> Result<(), Fault> {
    link.client.client().fetch_cluster_id(TIMEOUT).map(drop).ok_or(Code::OperationTimedOut.into())
}

/// False only if a broker says so.
pub fn broker_may_make_topics(link: &Link) -> bool {
    let client = link.client.client();
    let setting = client.fetch_metadata(None, TIMEOUT).ok().and_then(|metadata| {
        let id = metadata.brokers().first()?.id().to_string();
        let mut configs = sys::describe_configs(client.native_client(), Resource::Broker, &[&id], TIMEOUT).ok()?;
        configs.remove(&id)?.remove("auto.create.topics.enable")
    });
    setting.is_none_or(|setting| setting != "false")
}

impl Upstream {
    /// Two addresses may lead to one cluster. Its id alone does not tell, since images ship with one.
    fn reads(&self, link: &Link, name: &str, facts: &TopicFacts) -> Result<bool, Fault> {
        let Some(connection) = self.other_cluster.as_ref().filter(|_| self.source.reads(name)) else {
            return Ok(self.source.reads(name));
        };
        let admin = connection.open::<AdminClient<Context>>(&[]);
        let admin = admin.map_err(|stall| Fault { code: Code::Fail, text: stall.message })?;
        let is_same = match describe(&*admin, name) {
            Ok(theirs) => Ok(theirs.id == facts.id
                && admin.inner().fetch_cluster_id(TIMEOUT) == link.client.client().fetch_cluster_id(TIMEOUT)),
            Err(fault) if matches!(fault.code, Code::UnknownTopicOrPartition | Code::TopicAuthorizationFailed) => {
                Ok(false)
            }
            Err(fault) => Err(fault),
        };
        close_in_background(admin);
        is_same
    }
}

pub fn describe(client: &impl Native, name: &str) -> Result<TopicFacts, Fault> {
    sys::describe_topics(client.native_client(), &[name], TIMEOUT)?.pop().ok_or(Code::UnknownTopicOrPartition)?.1
}
