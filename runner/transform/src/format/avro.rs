//! Avro's binary encoding, written straight out as JSON.

mod compile;

use weirgate_engine::Schema;

use super::frame::Frame;
use super::logical::Temporal;
use super::plan::Plan;
use super::wire::{Fault, Wire};
use super::writer::Writer;

pub struct Avro {
    nodes: Vec<Node>,
    root: NodeId,
}

/// Types point to each other by their place in `nodes`, since a record may hold itself.
type NodeId = usize;

enum Node {
    Null,
    Boolean,
    Integer,
    Temporal(Temporal),
    Float,
    Double,
    String,
    /// `size` is that of a `fixed`.
    Binary {
        size: Option<u64>,
        meaning: Meaning,
    },
    /// Debezium's record of a scale and a value.
    VariableDecimal,
    /// Each symbol as JSON.
    Enum(Vec<Box<[u8]>>),
    Array(NodeId),
    Map(NodeId),
    Union(Vec<NodeId>),
    /// Each field's label and type.
    Record(Vec<(Box<[u8]>, NodeId)>),
}

#[derive(Clone, Copy)]
enum Meaning {
    Opaque,
    Decimal { scale: i32 },
    BigDecimal,
    Uuid,
    Duration,
}

impl Plan for Avro {
    const KIND: &'static str = "AVRO";

    fn compile(schema: &Schema, _: Option<&str>) -> Result<Self, String> {
        compile::compile(schema)
    }

    fn write(&self, frame: Frame<'_>, out: &mut Writer<'_>) -> Result<(), Fault> {
        let mut wire = Wire(frame.data);
        self.value(self.root, &mut wire, out)?;
        // Avro has no tags, so this is often the only sign of a wrong schema.
        if wire.0.is_empty() { Ok(()) } else { Err("bytes are left over at its end") }
    }
}

impl Avro {
    fn value(&self, node: NodeId, wire: &mut Wire<'_>, out: &mut Writer<'_>) -> Result<(), Fault> {
        match &self.nodes[node] {
            Node::Null => out.raw(b"null"),
            Node::Boolean => match wire.array()? {
                [byte @ (0 | 1)] => out.boolean(byte == 1),
                _ => return Err("a boolean in it is neither 0 nor 1"),
            },
            Node::Integer => out.integer(wire.zigzag()?),
            Node::Temporal(temporal) => temporal.write(wire.zigzag()?, out)?,
            Node::Float => out.float(f32::from_le_bytes(wire.array()?)),
            Node::Double => out.float(f64::from_le_bytes(wire.array()?)),
            Node::String => out.string(bytes(wire)?)?,
            Node::Binary { size: Some(size), meaning } => meaning.write(wire.take(*size)?, out)?,
            Node::Binary { size: None, meaning } => meaning.write(bytes(wire)?, out)?,
            Node::VariableDecimal => {
                let scale = scale(wire)?;
                out.decimal(bytes(wire)?, scale)?;
            }
            Node::Enum(symbols) => out.raw(pick(symbols, wire)?),
            Node::Union(branches) => self.value(*pick(branches, wire)?, wire, out)?,
            Node::Array(item) => blocks(*b"[]", wire, out, |wire, out| self.value(*item, wire, out))?,
            Node::Map(value) => blocks(*b"{}", wire, out, |wire, out| {
                out.string(bytes(wire)?)?;
                out.raw(b":");
                self.value(*value, wire, out)
            })?,
            Node::Record(fields) => {
                out.open(b'{')?;
                for (label, field) in fields {
                    out.raw(label);
                    self.value(*field, wire, out)?;
                    out.comma()?;
                }
                out.close(b'}');
            }
        }
        Ok(())
    }
}

impl Meaning {
    fn write(self, data: &[u8], out: &mut Writer<'_>) -> Result<(), Fault> {
        let mut wire = Wire(data);
        match self {
            Self::Opaque => out.base64(data),
            Self::Decimal { scale } => out.decimal(data, scale)?,
            Self::BigDecimal => out.decimal(bytes(&mut wire)?, scale(&mut wire)?)?,
            Self::Uuid => out.uuid(wire.array()?),
            Self::Duration => {
                let mut next = || wire.array().map(u32::from_le_bytes);
                out.duration(next()?, next()?, i128::from(next()?) * 1_000_000);
            }
        }
        Ok(())
    }
}

#[inline]
fn bytes<'a>(wire: &mut Wire<'a>) -> Result<&'a [u8], Fault> {
    let length = wire.zigzag()?.try_into().map_err(|_| "a length in it is negative")?;
    wire.take(length)
}

fn scale(wire: &mut Wire<'_>) -> Result<i32, Fault> {
    wire.zigzag()?.try_into().map_err(|_| "a decimal's scale has over 32 bits")
}

#[inline]
fn pick<'a, T>(choices: &'a [T], wire: &mut Wire<'_>) -> Result<&'a T, Fault> {
    let choice = usize::try_from(wire.zigzag()?).ok().and_then(|index| choices.get(index));
    choice.ok_or("it picks a branch of a union, or a symbol of an enum, that is not there")
}

/// Arrays and maps come in blocks, each with its count, up to an empty one.
fn blocks<'a>(
    [opening, closing]: [u8; 2],
    wire: &mut Wire<'a>,
    out: &mut Writer<'_>,
    item: impl Fn(&mut Wire<'a>, &mut Writer<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    out.open(opening)?;
    loop {
        let count = wire.zigzag()?;
        if count == 0 {
            out.close(closing);
            return Ok(());
        }
        if count < 0 {
            // The block's size in bytes, for readers that skip it.
            wire.varint()?;
        }
        for _ in 0..count.unsigned_abs() {
            item(wire, out)?;
            out.comma()?;
        }
    }
}
