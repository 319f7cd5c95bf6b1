//! The contract between delivery and a destination.

use std::sync::Arc;
use std::time::Duration;

use weirgate_crds::report::Stall;

use crate::{BoxFuture, Document, Documents, Record, RecordError};

/// Makes single attempts and says what came of them. It never retries, reorders or commits.
pub trait Sink {
    /// How many calls to `write` may overlap. Overlapping calls never share an id that can repeat.
    fn concurrency(&self) -> usize {
        1
    }

    /// Whether a request may hold more than one document.
    fn takes_batches(&self) -> bool {
        true
    }

    /// Whether the destination is a log, where the order of all documents counts. Overlapping writes
    /// must then take effect in the order of their first polls, and a document must not be called
    /// written if one that belongs before it has to go again.
    fn is_sequential(&self) -> bool {
        false
    }

    /// The longest that a request waits to fill.
    fn linger(&self) -> Duration {
        Duration::from_millis(10)
    }

    /// Ends the writes in flight early, if that keeps some of their documents from being sent.
    fn recall(&self) {}

    /// Why writes go unanswered, if the sink's client retries by itself and knows.
    fn explain_silence(&self) -> Option<Stall> {
        None
    }

    /// Tries the server and the credentials, and writes nothing.
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async { Ok(()) })
    }

    /// Documents with the same id must take effect in the request's order.
    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt>;

    /// Where a document would go, for `weirgate try`, or why it cannot go there.
    fn destination(&self, document: Document<'_>) -> Result<String, String> {
        Ok(document.route().unwrap_or("the sink").to_owned())
    }

    /// Resolves if no write can ever succeed again, as when the reader of standard output has left.
    fn gone(&self) -> BoxFuture<'_, ()> {
        Box::pin(std::future::pending())
    }
}

pub struct Request {
    /// Set when ids can repeat. It is higher than that of any request sent earlier for these
    /// partitions, by any runner, so a destination can refuse one that arrives late.
    pub version: Option<i64>,
    pub(crate) parts: Vec<Part>,
    pub(crate) size: usize,
}

/// Some documents of one batch, in order.
pub(crate) struct Part {
    pub documents: Arc<Documents>,
    pub indices: Vec<u32>,
}

impl Request {
    pub fn documents(&self) -> impl Iterator<Item = Document<'_>> {
        self.parts.iter().flat_map(|part| part.indices.iter().map(|index| part.documents.get(*index)))
    }

    /// For each document, a pair that no other has in this process, and that it keeps when it is sent again.
    pub fn serials(&self) -> impl Iterator<Item = (u64, u32)> {
        self.parts.iter().flat_map(|part| part.indices.iter().map(|index| (part.documents.serial, *index)))
    }

    /// How many documents it holds: at least one.
    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.indices.len()).sum()
    }

    /// Roughly its bytes on the wire.
    pub fn size(&self) -> usize {
        self.size
    }
}

pub enum Attempt {
    /// One outcome for each document, in order.
    Answered(Vec<Outcome>),
    /// The destination is at fault. Any of the documents may have been written, or may yet be.
    Failed(Stall),
    /// As `Failed`, and the destination wants no request for this long.
    Deferred(Stall, Duration),
    /// The destination works, and turned the whole request down for its size or for a document
    /// that it does not name. Delivery narrows it down; a document refused alone gets this error.
    Refused(RecordError),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Written,
    /// The destination is at fault.
    Retry(Arc<Stall>),
    /// The destination holds a higher version, given here if it said which.
    Conflict(Option<i64>),
    /// The document is at fault, and no retry can help.
    Bad(Box<RecordError>),
}

/// Keeps bad records.
pub trait DeadLetters {
    /// Tries the server and the credentials, and writes nothing.
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>>;

    /// Succeeds only once every letter is acknowledged. Calls never overlap.
    fn write<'a>(&'a self, letters: &'a [Letter]) -> BoxFuture<'a, Result<(), Stall>>;
}

#[derive(Clone)]
pub struct Letter {
    pub error: RecordError,
    pub(crate) documents: Arc<Documents>,
    pub(crate) record: u32,
}

impl Letter {
    pub fn record(&self) -> Record<'_> {
        self.documents.batch.record(self.record as usize)
    }
}
