//! Protobuf's binary encoding, written straight out as JSON.

mod compile;
mod known;
mod scan;
mod write;

use weirgate_engine::Schema;

use super::frame::{Frame, Indexes};
use super::plan::Plan;
use super::wire::{Fault, Wire};
use super::writer::Writer;
use known::Known;

pub struct Protobuf {
    messages: Vec<Message>,
    enums: Vec<Symbols>,
    /// The messages at the top of the schema's own file, in their order.
    top: Vec<MessageId>,
    /// What an unframed record is.
    default: MessageId,
}

/// Messages point to each other by their place in `messages`, since one may hold itself.
type MessageId = usize;

/// An enum's numbers in order, each with its name as JSON.
type Symbols = Vec<(i32, Box<[u8]>)>;

#[derive(Default)]
struct Message {
    /// In the order of their numbers.
    fields: Vec<Field>,
    oneofs: usize,
    /// Only for the messages of the schema's own file, which a record can pick.
    nested: Vec<MessageId>,
    is_map_entry: bool,
    known: Option<Known>,
}

struct Field {
    number: u32,
    label: Box<[u8]>,
    kind: Kind,
    count: Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar(Scalar),
    String,
    Bytes,
    Message(MessageId),
    Group(MessageId),
}

/// The types that can be packed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scalar {
    Bool,
    Int32,
    Int64,
    Uint32,
    Uint64,
    Sint32,
    Sint64,
    Fixed32,
    Fixed64,
    Sfixed32,
    Sfixed64,
    Float,
    Double,
    Enum(usize),
}

/// How often a field may come, and so what its absence means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Count {
    /// Absent means zero or empty.
    Implicit,
    /// Absent means null.
    Optional,
    /// Absent is left out.
    OneOf(usize),
    Repeated,
}

impl Plan for Protobuf {
    const KIND: &'static str = "PROTOBUF";

    fn compile(schema: &Schema, message: Option<&str>) -> Result<Self, String> {
        compile::compile(schema, message)
    }

    fn write(&self, frame: Frame<'_>, out: &mut Writer<'_>) -> Result<(), Fault> {
        let mut data = Wire(frame.data);
        let message = match frame.indexes {
            Indexes::BeforeData => self.pick(&mut data)?,
            Indexes::InHeader(indexes) => self.pick(&mut Wire(indexes))?,
            Indexes::Unframed => self.default,
        };
        write::record(self, message, data.0, out)
    }
}

impl Protobuf {
    /// Reads a count and that many indexes, each into the messages within the one before.
    fn pick(&self, indexes: &mut Wire<'_>) -> Result<MessageId, Fault> {
        const MISSING: Fault = "it picks a message that the schema does not have";
        let (mut picked, mut choices) = (self.top[0], &self.top);
        for _ in 0..u64::try_from(indexes.zigzag()?).map_err(|_| MISSING)? {
            picked = *usize::try_from(indexes.zigzag()?).ok().and_then(|index| choices.get(index)).ok_or(MISSING)?;
            choices = &self.messages[picked].nested;
        }
        if self.messages[picked].is_map_entry { Err(MISSING) } else { Ok(picked) }
    }
}
