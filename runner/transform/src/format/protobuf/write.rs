//! Writes a message's fields in the order of their numbers.

use std::ops::Range;

use super::known::Known;
use super::scan::{Entries, Entry};
use super::{Count, Field, Kind, Message, MessageId, Protobuf, Scalar};
use crate::format::wire::{Fault, Wire, unzigzag};
use crate::format::writer::Writer;

pub fn record(plan: &Protobuf, message: MessageId, bytes: &[u8], out: &mut Writer<'_>) -> Result<(), Fault> {
    let mut entries = Vec::with_capacity(32);
    entries.push(Entry { field: 0, bytes });
    Walk { plan, entries: Entries(entries), out }.message(message, 0..1)
}

/// Ranges are of `entries`.
struct Walk<'a, 'o> {
    plan: &'a Protobuf,
    entries: Entries<'a>,
    out: &'a mut Writer<'o>,
}

impl<'a> Walk<'a, '_> {
    fn message(&mut self, id: MessageId, parts: Range<usize>) -> Result<(), Fault> {
        let message = &self.plan.messages[id];
        let found = self.entries.scan(message, parts)?;
        self.out.charge(message.oneofs);
        match message.known {
            _ if message.is_map_entry => self.map_entry(message, found.clone())?,
            Some(Known::Wrapper) => match self.entries.0[found.clone()].first() {
                Some(set) => self.field(&message.fields[set.field], found.clone())?,
                None => self.field(&message.fields[0], 0..0)?,
            },
            Some(Known::Text(text)) if text.write(&self.entries.0[found.clone()], self.out)? => {}
            _ => self.object(message, found.clone())?,
        }
        self.entries.0.truncate(found.start);
        Ok(())
    }

    fn object(&mut self, message: &Message, mut found: Range<usize>) -> Result<(), Fault> {
        self.out.open(b'{')?;
        for (index, field) in message.fields.iter().enumerate() {
            let own = self.take(&mut found, index);
            if own.is_empty() && matches!(field.count, Count::OneOf(_)) {
                self.out.charge(1);
                continue;
            }
            self.out.raw(&field.label);
            self.field(field, own)?;
            self.out.comma()?;
        }
        self.out.close(b'}');
        Ok(())
    }

    /// Takes one field's entries from the front.
    #[inline]
    fn take(&self, found: &mut Range<usize>, field: usize) -> Range<usize> {
        let start = found.start;
        found.start += self.entries.0[found.clone()].iter().take_while(|entry| entry.field == field).count();
        start..found.start
    }

    fn map_entry(&mut self, message: &Message, mut found: Range<usize>) -> Result<(), Fault> {
        let (key, value) = (message.fields[0].kind, message.fields[1].kind);
        let quote: &[u8] = if key == Kind::String { b"" } else { b"\"" };
        let keys = self.take(&mut found, 0);
        self.out.raw(quote);
        self.value(key, keys)?;
        self.out.raw(quote);
        self.out.raw(b":");
        self.value(value, found)
    }

    #[inline]
    fn field(&mut self, field: &Field, own: Range<usize>) -> Result<(), Fault> {
        match field.count {
            Count::Repeated => self.repeated(field.kind, own),
            Count::Optional | Count::OneOf(_) if own.is_empty() => {
                self.out.raw(b"null");
                Ok(())
            }
            _ => self.value(field.kind, own),
        }
    }

    fn repeated(&mut self, kind: Kind, own: Range<usize>) -> Result<(), Fault> {
        let is_map = matches!(kind, Kind::Message(id) if self.plan.messages[id].is_map_entry);
        self.out.open(if is_map { b'{' } else { b'[' })?;
        for entry in own {
            let Kind::Scalar(scalar) = kind else {
                self.value(kind, entry..entry + 1)?;
                self.out.comma()?;
                continue;
            };
            // One value by itself reads like a pack of one.
            let mut pack = Wire(self.entries.0[entry].bytes);
            while !pack.0.is_empty() {
                self.scalar(scalar, scalar.read(&mut pack)?);
                self.out.comma()?;
            }
        }
        self.out.close(if is_map { b'}' } else { b']' });
        Ok(())
    }

    /// The last entry counts, and with none the value is zero or empty.
    #[inline]
    fn value(&mut self, kind: Kind, own: Range<usize>) -> Result<(), Fault> {
        let last: Option<&'a [u8]> = self.entries.0[own.clone()].last().map(|entry| entry.bytes);
        match kind {
            Kind::Scalar(scalar) => self.scalar(scalar, last.map_or(Ok(0), |bytes| scalar.read(&mut Wire(bytes)))?),
            Kind::String => self.out.string(last.unwrap_or_default())?,
            Kind::Bytes => self.out.base64(last.unwrap_or_default()),
            Kind::Message(id) | Kind::Group(id) => self.message(id, own)?,
        }
        Ok(())
    }

    fn scalar(&mut self, scalar: Scalar, bits: u64) {
        match scalar {
            Scalar::Bool => self.out.boolean(bits != 0),
            Scalar::Int32 | Scalar::Sfixed32 => self.out.integer(bits as i32),
            Scalar::Int64 | Scalar::Sfixed64 => self.out.integer(bits as i64),
            Scalar::Uint32 | Scalar::Fixed32 => self.out.integer(bits as u32),
            Scalar::Uint64 | Scalar::Fixed64 => self.out.integer(bits),
            Scalar::Sint32 => self.out.integer(unzigzag(u64::from(bits as u32))),
            Scalar::Sint64 => self.out.integer(unzigzag(bits)),
            Scalar::Float => self.out.float(f32::from_bits(bits as u32)),
            Scalar::Double => self.out.float(f64::from_bits(bits)),
            Scalar::Enum(id) => {
                let symbols = &self.plan.enums[id];
                match symbols.binary_search_by_key(&(bits as i32), |(number, _)| *number) {
                    Ok(found) => self.out.raw(&symbols[found].1),
                    Err(_) => self.out.integer(bits as i32),
                }
            }
        }
    }
}
