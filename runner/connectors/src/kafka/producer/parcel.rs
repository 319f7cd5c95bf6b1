//! The records of one send, on their way into the client.

use std::sync::Arc;

use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::report::Stall;
use weirgate_engine::Header;

use super::Topic;
use crate::kafka::sys::{Fault, Outgoing, TopicHandle};

#[derive(Clone)]
pub enum Fate {
    Written,
    /// The record is at fault.
    Refused(Code),

    Again(Arc<Stall>),
}

pub struct Parcel<'a> {
    pub(super) topics: Vec<Result<(Topic, TopicHandle<'a>), Arc<Stall>>>,
    /// The sender has said that it would leave out some record.
    pub has_suspects: bool,
    pub(super) first_ticket: usize,
    pub(super) fates: Vec<Fate>,
    pub(super) queued: usize,
    /// Nothing more is queued after this.
    pub(super) fault: Option<(usize, Fault)>,
}

impl Parcel<'_> {
    /// What is known of the send's topic at this position. `None` if it cannot be written to.
    pub fn topic(&self, topic: usize) -> Option<Topic> {
        self.topics[topic].as_ref().ok().map(|(topic, _)| *topic)
    }

    pub fn push<'a>(&mut self, topic: usize, record: Outgoing<'_, impl Iterator<Item = Header<'a>>>) {
        let position = self.fates.len();
        let mut fate = Fate::Written;
        match &self.topics[topic] {
            Err(stall) => fate = Fate::Again(stall.clone()),
            Ok(_) if self.fault.is_some() => {}
            Ok((_, handle)) => match handle.produce(record, self.first_ticket + position) {
                Ok(()) => self.queued += 1,
                Err(fault) if fault.code == Code::MessageSizeTooLarge => fate = Fate::Refused(fault.code),
                Err(fault) => self.fault = Some((position, fault)),
            },
        }
        self.fates.push(fate);
    }
}
