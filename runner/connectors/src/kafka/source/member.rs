//! Our place in the consumer group.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::TopicPartitionList;
use rdkafka::consumer::Consumer;
use weirgate_crds::report::{Reason, Stall};

use crate::kafka::client::{Client, Rebalance};
use crate::kafka::cluster::{Cluster, Topics};

/// Longer than a rebalance that waits out a dead member's session.
const EXPECT_ASSIGNMENT_WITHIN: Duration = Duration::from_secs(25);
const WAIT_FOR_GOODBYE: Duration = Duration::from_secs(2);

pub struct Member {
    pub client: Arc<Client>,
    topics: Vec<Arc<str>>,
    /// `None` once the group has given its answer, even one with no partition.
    unassigned_since: Option<Instant>,
    owes_answer: bool,
}

impl Member {
    pub fn open(cluster: &Cluster) -> Result<Self, Stall> {
        let client = cluster.connection.open(&[
            ("group.id", &cluster.group),
            ("group.protocol", "classic"),
            ("partition.assignment.strategy", "cooperative-sticky"),
            ("isolation.level", "read_committed"),
            ("enable.auto.commit", "false"),
            ("enable.auto.offset.store", "false"),
        ])?;
        Ok(Self {
            client: Arc::new(client),
            topics: Vec::new(),
            unassigned_since: Some(Instant::now()),
            owes_answer: false,
        })
    }

    /// Joins, or follows a change in which topics there are.
    pub fn subscribe(&mut self, topics: &Topics) {
        if topics.found.is_empty() || self.topics.iter().eq(topics.found.keys()) {
            return;
        }
        match self.client.subscribe(&topics.found.keys().map(|name| &**name).collect::<Vec<_>>()) {
            Ok(()) => self.topics = topics.found.keys().cloned().collect(),
            Err(error) => self.client.context().note(error.into()),
        }
    }

    /// Waits up to `patience` for news. A revoke must be answered with [`Member::let_go`].
    pub fn next_rebalance(&mut self, patience: Duration) -> Option<Rebalance> {
        while self.client.poll(patience).is_some() {}
        let rebalance = self.client.context().next_rebalance()?;
        match rebalance {
            Rebalance::Assigned(_) => {
                self.unassigned_since = None;
                self.client.context().forget_fault();
            }
            Rebalance::Revoked(_) => self.owes_answer = true,
        }
        Some(rebalance)
    }

    /// The group has put us out, and others may have our partitions already.
    pub fn was_put_out(&self) -> bool {
        self.client.assignment_lost()
    }

    pub fn is_assigned(&self) -> bool {
        self.unassigned_since.is_none() && !self.owes_answer
    }

    /// Answers the revoke that is waiting, if one is.
    pub fn let_go(&mut self) {
        if std::mem::take(&mut self.owes_answer) {
            self.unassigned_since = Some(Instant::now());
            let answered = self.client.incremental_unassign(&TopicPartitionList::new());
            answered.unwrap_or_else(|error| self.client.context().note(error.into()));
        }
    }

    pub fn stall(&self, group: &str) -> Option<Stall> {
        self.unassigned_since.filter(|since| since.elapsed() > EXPECT_ASSIGNMENT_WITHIN && !self.topics.is_empty())?;
        let cause = self
            .client
            .context()
            .recent_fault()
            .map_or_else(|| "it is still rebalancing".to_owned(), |fault| fault.text);
        Some(Stall::new(Reason::NotAssigned, format!("the group {group} has assigned no partitions: {cause}")))
    }

    /// Tells the group, so that the others need not wait out our session.
    pub fn leave(mut self) {
        self.client.context().start_leaving();
        while self.next_rebalance(Duration::ZERO).is_some() {}
        self.let_go();
        let deadline = Instant::now() + WAIT_FOR_GOODBYE;
        if self.client.close_queue().is_ok() {
            while !self.client.closed() && Instant::now() < deadline {
                self.client.poll(Duration::from_millis(5));
            }
        }
        crate::kafka::client::close_in_background(self.client);
    }
}
