//! Shares out numbered seats among runners, by Kafka's group protocol.
//!
//! The seats are the partitions of a topic, which the group never reads. They are dealt in turn, so
//! that the first few, however many are in use, are spread evenly.

use std::time::Duration;

use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};
use weirgate_crds::report::{Reason, Stall};

use super::client::{Client, Connection, Rebalance, close_in_background};
use super::sys::Fault;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Seating {
    #[default]
    Waiting,
    Held(Vec<u32>),
    /// Still ours, and the group waits for [`KafkaSeats::give_up`].
    Revoked,
    /// Others may have them already. This too is answered with [`KafkaSeats::give_up`].
    Lost,
}

pub struct KafkaSeats {
    member: Client,
    connection: Connection,
    topic: String,
    group: String,
    held: Vec<u32>,
    seating: Seating,
}

impl KafkaSeats {
    pub fn join(connection: &Connection, topic: &str, group: &str) -> Result<Self, Stall> {
        let member: Client = connection.open(&[
            ("group.id", group),
            ("group.protocol", "classic"),
            ("partition.assignment.strategy", "roundrobin"),
            ("enable.auto.commit", "false"),
        ])?;
        member
            .subscribe(&[topic])
            .map_err(|error| connection.explain("join a group", error.into(), member.context()))?;
        let (topic, group) = (topic.to_owned(), group.to_owned());
        Ok(Self { member, connection: connection.clone(), topic, group, held: Vec::new(), seating: Seating::Waiting })
    }

    pub fn seating(&mut self) -> Seating {
        self.member.serve_events();
        match self.member.context().next_rebalance() {
            Some(Rebalance::Assigned(partitions)) => {
                self.held = partitions.into_iter().map(|(_, partition)| partition as u32).collect();
                self.seating = Seating::Held(self.held.clone());
                self.member.context().forget_fault();
            }
            Some(Rebalance::Revoked(_)) => self.seating = Seating::Revoked,
            None => {}
        }
        if self.seating == Seating::Revoked && self.member.assignment_lost() {
            self.seating = Seating::Lost;
        }
        self.seating.clone()
    }

    /// Whether a credential has changed, so that this member should leave and another join.
    pub fn is_outdated(&self) -> bool {
        self.connection.has_outdated(&self.member)
    }

    pub fn why_waiting(&self) -> Stall {
        let cause = self.member.context().recent_fault().map_or("it is still rebalancing".to_owned(), |it| it.text);
        Stall::new(Reason::NotAssigned, format!("the group {} has assigned no tasks: {cause}", self.group))
    }

    pub fn give_up(&mut self) {
        self.held.clear();
        if matches!(std::mem::take(&mut self.seating), Seating::Revoked | Seating::Lost) {
            self.member.unassign().unwrap_or_else(|error| self.member.context().note(error.into()));
        }
    }

    /// Succeeds only if the seats are still ours. A commit shows that, since the coordinator takes one
    /// only from a member of the current generation.
    pub fn confirm(&self) -> Result<(), Stall> {
        let failed = |cause: &str| Stall::new(Reason::CommitFailed, format!("cannot store offsets: {cause}"));
        let seat = self.held.first().filter(|_| !self.member.assignment_lost());
        let seat = seat.ok_or_else(|| failed("this runner has lost its place in the group"))?;
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(&self.topic, *seat as i32, Offset::Offset(0))
            .and_then(|()| self.member.commit(&list, CommitMode::Sync))
            .map_err(|error| failed(&Fault::from(error).text))?;
        if self.member.assignment_lost() { Err(failed("this runner has lost its place in the group")) } else { Ok(()) }
    }

    /// Tells the group, so that the others need not wait out our session.
    pub fn leave(mut self) {
        const GOODBYE_POLLS: usize = 400;
        self.member.context().start_leaving();
        self.seating();
        self.give_up();
        if self.member.close_queue().is_ok() {
            for _ in (0..GOODBYE_POLLS).take_while(|_| !self.member.closed()) {
                self.member.poll(Duration::from_millis(5));
            }
        }
        close_in_background(self.member);
    }
}
