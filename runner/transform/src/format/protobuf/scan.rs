//! Finds a message's fields on the wire, where they may come in any order and any number of times.

use std::ops::Range;

use super::{Count, Field, Kind, Message, Scalar};
use crate::format::wire::{Fault, Wire};

/// Bounds the memory for the notes on one record. A packed array counts once.
const MAX_ENTRIES: usize = 500_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WireType {
    Varint,
    Fixed64,
    Delimited,
    GroupStart,
    GroupEnd,
    Fixed32,
}

/// One occurrence of a field.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The field's place in its message.
    pub field: usize,
    /// Without tag or length.
    pub bytes: &'a [u8],
}

/// The entries of the messages that are being written, the innermost last.
pub struct Entries<'a>(pub Vec<Entry<'a>>);

impl<'a> Entries<'a> {
    /// Adds the entries of the message whose parts lie at `parts`, in the order of its fields.
    /// Several parts merge, as if they were one.
    #[inline]
    pub fn scan(&mut self, message: &Message, parts: Range<usize>) -> Result<Range<usize>, Fault> {
        let start = self.0.len();
        let mut next = 0;
        for part in parts {
            let mut wire = Wire(self.0[part].bytes);
            while !wire.0.is_empty() {
                let (number, wire_type) = tag(&mut wire)?;
                let bytes = value(&mut wire, wire_type)?;
                let field = match message.fields.get(next) {
                    Some(expected) if expected.number == number => next,
                    _ if let Ok(found) = message.fields.binary_search_by_key(&number, |field| field.number) => found,
                    _ => continue,
                };
                if !message.fields[field].accepts(wire_type) {
                    return Err("a field in it has another type than the schema says");
                }
                if self.0.len() >= MAX_ENTRIES {
                    return Err("it has over 500,000 fields");
                }
                self.0.push(Entry { field, bytes });
                next = field + 1;
            }
        }
        if message.oneofs > 0 {
            self.settle_oneofs(message, start);
        }
        if !self.0[start..].is_sorted_by_key(|entry| entry.field) {
            self.0[start..].sort_by_key(|entry| entry.field);
        }
        Ok(start..self.0.len())
    }

    /// Setting a member of a oneof clears the others, so only its last unbroken run counts.
    fn settle_oneofs(&mut self, message: &Message, start: usize) {
        let oneof = |entry: &Entry<'_>| {
            if let Count::OneOf(oneof) = message.fields[entry.field].count { Some(oneof) } else { None }
        };
        if self.0[start..].iter().filter_map(oneof).nth(1).is_none() {
            return;
        }
        let mut runs = vec![(usize::MAX, 0); message.oneofs];
        for (position, entry) in self.0[start..].iter().enumerate() {
            if let Some(oneof) = oneof(entry).filter(|oneof| runs[*oneof].0 != entry.field) {
                runs[oneof] = (entry.field, position);
            }
        }
        let mut positions = 0..;
        let is_cleared =
            |entry: &mut Entry<'_>| positions.next().zip(oneof(entry)).is_some_and(|(at, oneof)| at < runs[oneof].1);
        self.0.extract_if(start.., is_cleared).for_each(drop);
    }
}

impl Field {
    fn accepts(&self, wire_type: WireType) -> bool {
        match self.kind {
            Kind::Scalar(scalar) => {
                wire_type == scalar.wire_type() || (wire_type == WireType::Delimited && self.count == Count::Repeated)
            }
            Kind::String | Kind::Bytes | Kind::Message(_) => wire_type == WireType::Delimited,
            Kind::Group(_) => wire_type == WireType::GroupStart,
        }
    }
}

impl Scalar {
    fn wire_type(self) -> WireType {
        match self {
            Self::Fixed32 | Self::Sfixed32 | Self::Float => WireType::Fixed32,
            Self::Fixed64 | Self::Sfixed64 | Self::Double => WireType::Fixed64,
            _ => WireType::Varint,
        }
    }

    /// The next value's bits.
    #[inline]
    pub(super) fn read(self, wire: &mut Wire<'_>) -> Result<u64, Fault> {
        match self.wire_type() {
            WireType::Fixed32 => wire.array().map(|bytes| u32::from_le_bytes(bytes).into()),
            WireType::Fixed64 => wire.array().map(u64::from_le_bytes),
            _ => wire.varint(),
        }
    }
}

const BAD_TAG: Fault = "it has a tag that Protobuf does not allow";

#[inline]
fn tag(wire: &mut Wire<'_>) -> Result<(u32, WireType), Fault> {
    use WireType::*;
    let tag = u32::try_from(wire.varint()?).ok().filter(|tag| tag >> 3 > 0).ok_or(BAD_TAG)?;
    let wire_type = [Varint, Fixed64, Delimited, GroupStart, GroupEnd, Fixed32].get(tag as usize & 7);
    Ok((tag >> 3, *wire_type.ok_or(BAD_TAG)?))
}

#[inline]
fn value<'a>(wire: &mut Wire<'a>, wire_type: WireType) -> Result<&'a [u8], Fault> {
    let before = wire.0;
    match wire_type {
        WireType::Varint => wire.varint().map(|_| &before[..before.len() - wire.0.len()]),
        WireType::Fixed32 => wire.take(4),
        WireType::Fixed64 => wire.take(8),
        WireType::Delimited => wire.varint().and_then(|length| wire.take(length)),
        WireType::GroupStart => group(wire),
        WireType::GroupEnd => Err(BAD_TAG),
    }
}

/// A group has no length, only a tag at its end.
#[cold]
fn group<'a>(wire: &mut Wire<'a>) -> Result<&'a [u8], Fault> {
    let (before, mut depth) = (wire.0, 1_usize);
    loop {
        let length = before.len() - wire.0.len();
        match tag(wire)?.1 {
            WireType::GroupEnd if depth == 1 => return Ok(&before[..length]),
            WireType::GroupEnd => depth -= 1,
            WireType::GroupStart => depth += 1,
            other => _ = value(wire, other)?,
        }
    }
}
