//! What records become on their way to a sink.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use weirgate_crds::report::Stall;

use crate::budget::Reservation;
use crate::{Batch, Budget, Header, Record, Remark};

/// Turns a record into any number of documents.
pub trait Transform: Send {
    /// Pushing nothing drops the record by rule. On an error, whatever was pushed is discarded.
    fn apply(&mut self, record: Record<'_>, outputs: &mut Outputs) -> Result<(), Setback>;
}

/// Why a record gave no documents.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setback {
    Bad(RecordError),
    /// Something that the record needs has not come yet, and the stall says why if it is overdue.
    /// The same record is offered again shortly, unless its partition has moved on.
    Wait(Option<Stall>),
}

impl From<Stall> for Setback {
    fn from(stall: Stall) -> Self {
        Self::Wait(Some(stall))
    }
}

impl From<RecordError> for Setback {
    fn from(error: RecordError) -> Self {
        Self::Bad(error)
    }
}

/// Why a record can never be delivered as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordError {
    pub stage: Stage,
    /// Goes to logs and status, so it quotes nothing from the record.
    pub summary: String,
    /// The server's own words, which may quote the record. They go only to the dead letter.
    pub detail: Option<String>,
}

impl RecordError {
    pub fn new(stage: Stage, summary: impl Into<String>) -> Self {
        Self { stage, summary: summary.into(), detail: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Format,
    Step,
    Id,
    Sink,
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Format => "format",
            Self::Step => "step",
            Self::Id => "id",
            Self::Sink => "sink",
        })
    }
}

/// A document's contents: valid JSON on one line or, for a sink that keeps bytes, the record's value
/// whatever it is.
pub enum Body<'a> {
    /// The record's value, untouched.
    Original,
    Json(&'a [u8]),
    /// Removes the document that has this id.
    Delete,
}

/// What a document has in place of its record's own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Envelope {
    /// `Some(None)` is a null key.
    pub key: Option<Option<Vec<u8>>>,
    /// All of them, in order.
    pub headers: Option<Vec<OwnedHeader>>,
    /// The index, collection or topic, in place of the one that the sink names.
    pub route: Option<Arc<str>>,
    /// Milliseconds since 1970.
    pub timestamp: Option<i64>,
    /// For a Kafka sink, in place of the one that the key picks.
    pub partition: Option<i32>,
}

pub type OwnedHeader = (Vec<u8>, Option<Vec<u8>>);

impl Envelope {
    pub fn memory(&self) -> usize {
        let header =
            |(name, value): &OwnedHeader| size_of::<OwnedHeader>() + name.len() + value.as_ref().map_or(0, Vec::len);
        size_of::<Self>()
            + self.key.iter().flatten().map(Vec::len).sum::<usize>()
            + self.headers.iter().flatten().map(header).sum::<usize>()
            + self.route.as_ref().map_or(0, |route| route.len())
    }
}

/// The documents of a batch, as a [`Transform`] makes them.
#[derive(Default)]
pub struct Outputs {
    ids: String,
    bodies: Vec<u8>,
    entries: Vec<Entry>,
    envelope_memory: usize,
    record: u32,
}

struct Entry {
    record: u32,
    id: Option<Range<u32>>,
    body: StoredBody,
    envelope: Option<Box<Envelope>>,
}

enum StoredBody {
    Original,
    At(Range<u32>),
    Delete,
}

impl Outputs {
    pub fn push(&mut self, id: Option<&str>, body: Body<'_>) {
        let id = id.map(|id| {
            let start = self.ids.len() as u32;
            self.ids.push_str(id);
            start..self.ids.len() as u32
        });
        let body = match body {
            Body::Original => StoredBody::Original,
            Body::Delete => StoredBody::Delete,
            Body::Json(json) => {
                let start = self.bodies.len() as u32;
                self.bodies.extend_from_slice(json);
                StoredBody::At(start..self.bodies.len() as u32)
            }
        };
        self.entries.push(Entry { record: self.record, id, body, envelope: None });
    }

    /// Names the partition of each document that stays on its record's topic and has none yet.
    fn send_to(&mut self, partition: i32) {
        for entry in &mut self.entries {
            let envelope = entry.envelope.get_or_insert_default();
            envelope.partition = envelope.partition.or(envelope.route.is_none().then_some(partition));
            self.envelope_memory += size_of::<Envelope>();
        }
    }

    /// Gives the document that was pushed last its envelope.
    pub fn wrap(&mut self, envelope: Envelope) {
        if let Some(entry) = self.entries.last_mut() {
            self.envelope_memory += envelope.memory();
            entry.envelope = Some(Box::new(envelope));
        }
    }
}

/// A batch and everything made from it. Its memory returns to the budget when it is dropped.
pub struct Documents {
    /// Rises with each batch.
    pub(crate) serial: u64,
    pub(crate) batch: Batch,
    pub(crate) rejected: Vec<(u32, RecordError)>,
    outputs: Outputs,
    reservation: Reservation,
}

/// The end of a batch, which is still to be transformed.
pub struct Rest {
    pub batch: Batch,
    pub stall: Option<Stall>,
}

impl Documents {
    /// Stops early at a record that must wait, or once the documents have grown large.
    pub fn prepare(
        serial: u64,
        mut batch: Batch,
        transform: &mut dyn Transform,
        budget: &Budget,
    ) -> (Self, Option<Rest>) {
        // Small records can swell, and the budget can only hold back what is not yet made.
        const FULL_BYTES: usize = 1024 * 1024;
        // What delivery itself keeps, per batch and per record, and the text of an error.
        const BATCH_OVERHEAD: usize = 512;
        const RECORD_OVERHEAD: usize = 32;
        const ERROR_OVERHEAD: usize = 512;

        let mut outputs = Outputs { entries: Vec::with_capacity(batch.len()), ..Outputs::default() };
        let mut rejected = Vec::new();
        let mut stop = None;
        for index in 0..batch.len() {
            if outputs.bodies.len() + outputs.ids.len() + outputs.envelope_memory > FULL_BYTES {
                stop = Some((index, None));
                break;
            }
            outputs.record = index as u32;
            let before = outputs.entries.len();
            let applied = match &batch.remark {
                Some(Remark::Bad(error)) => Err(error.clone().into()),
                _ => transform.apply(batch.record(index), &mut outputs),
            };
            if let Err(setback) = applied {
                outputs.entries.truncate(before);
                match setback {
                    Setback::Bad(error) => rejected.push((index as u32, error)),
                    Setback::Wait(stall) => {
                        stop = Some((index, stall));
                        break;
                    }
                }
            }
        }
        if let Some(Remark::Partition(partition)) = batch.remark {
            outputs.send_to(partition);
        }
        let rest = stop.map(|(index, stall)| Rest { batch: batch.split_off(index), stall });
        let memory = batch.memory()
            + outputs.ids.capacity()
            + outputs.bodies.capacity()
            + outputs.envelope_memory
            + outputs.entries.capacity() * size_of::<Entry>()
            + batch.len() * RECORD_OVERHEAD
            + rejected.len() * ERROR_OVERHEAD
            + BATCH_OVERHEAD;
        (Self { serial, batch, rejected, outputs, reservation: budget.reserve(memory) }, rest)
    }

    /// Its share of the budget.
    pub(crate) fn memory(&self) -> usize {
        self.reservation.bytes
    }

    pub fn rejected(&self) -> impl Iterator<Item = &RecordError> {
        self.rejected.iter().map(|(_, error)| error)
    }

    /// Takes a record's documents out, as if the transform had refused it.
    pub(crate) fn reject(&mut self, record: u32, error: RecordError) {
        if let Err(position) = self.rejected.binary_search_by_key(&record, |(record, _)| *record) {
            self.outputs.entries.retain(|entry| entry.record != record);
            self.rejected.insert(position, (record, error));
        }
    }

    /// Each record with its documents, or with the reason why it is bad.
    pub fn by_record(&self) -> impl Iterator<Item = (Record<'_>, Result<Vec<Document<'_>>, &RecordError>)> {
        (0..self.batch.len() as u32).map(|record| {
            let error = self.rejected.iter().find(|(rejected, _)| *rejected == record);
            let documents =
                self.indices().filter(|index| self.record_of(*index) == record).map(|index| self.get(index));
            (self.batch.record(record as usize), error.map_or_else(|| Ok(documents.collect()), |(_, error)| Err(error)))
        })
    }

    pub fn indices(&self) -> Range<u32> {
        0..self.outputs.entries.len() as u32
    }

    /// The position in the batch of the record that a document came from.
    pub(crate) fn record_of(&self, document: u32) -> u32 {
        self.outputs.entries[document as usize].record
    }

    #[inline(always)]
    pub fn get(&self, document: u32) -> Document<'_> {
        let span = |range: &Range<u32>| range.start as usize..range.end as usize;
        let entry = &self.outputs.entries[document as usize];
        let record = self.batch.record(entry.record as usize);
        let body = match &entry.body {
            StoredBody::Original => record.value(),
            StoredBody::At(range) => Some(&self.outputs.bodies[span(range)]),
            StoredBody::Delete => None,
        };
        let id = entry.id.as_ref().map(|range| &self.outputs.ids[span(range)]);
        Document { record, id, body, envelope: entry.envelope.as_deref() }
    }
}

#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub record: Record<'a>,
    pub id: Option<&'a str>,
    /// `None` for a delete. See [`Body`].
    pub body: Option<&'a [u8]>,
    pub envelope: Option<&'a Envelope>,
}

impl<'a> Document<'a> {
    /// The body as text. `None` for a delete.
    pub fn text(self) -> Option<&'a str> {
        str::from_utf8(self.body?).ok()
    }

    pub fn key(self) -> Option<&'a [u8]> {
        self.envelope.and_then(|envelope| envelope.key.as_ref()).map_or_else(|| self.record.key(), Option::as_deref)
    }

    pub fn headers(self) -> impl Iterator<Item = Header<'a>> {
        let replaced = self.envelope.and_then(|envelope| envelope.headers.as_ref());
        let original = replaced.is_none().then(|| self.record.headers()).into_iter().flatten();
        original.chain(replaced.into_iter().flatten().map(|(name, value)| (&name[..], value.as_deref())))
    }

    pub fn route(self) -> Option<&'a str> {
        self.envelope?.route.as_deref()
    }

    /// Milliseconds since 1970, or -1 when there is none.
    pub fn timestamp(self) -> i64 {
        self.envelope.and_then(|envelope| envelope.timestamp).unwrap_or_else(|| self.record.origin().timestamp)
    }

    /// Roughly its share of a request.
    pub(crate) fn size(&self) -> usize {
        const FRAMING: usize = 64;
        FRAMING + self.id.map_or(0, str::len) + self.body.map_or(0, <[u8]>::len)
    }
}
