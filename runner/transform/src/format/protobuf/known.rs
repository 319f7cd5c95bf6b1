//! The types that producers use without registering them, and how those with a JSON form of their
//! own are written.

use super::scan::Entry;
use crate::format::wire::{Fault, Wire};
use crate::format::writer::{Unit, Writer};

/// These win over a schema's own copies, so the code below can rely on their fields.
pub const DEFINITIONS: [&str; 3] =
    [include_str!("known/protobuf.proto"), include_str!("known/type.proto"), include_str!("known/confluent.proto")];

pub const NULL_VALUE: &str = "google.protobuf.NullValue";

#[derive(Clone, Copy)]
pub enum Known {
    /// Stands for the one field that it holds.
    Wrapper,
    Text(Text),
}

#[derive(Clone, Copy)]
pub enum Text {
    Timestamp,
    Duration,
    Date,
    TimeOfDay,
    Decimal,
}

impl Known {
    pub fn named(name: &str) -> Option<Self> {
        const WRAPPED: [&str; 11] =
            ["Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes", "List", ""];
        let wrapped = name.strip_prefix("google.protobuf.").and_then(|name| name.strip_suffix("Value"));
        match name {
            "google.protobuf.Timestamp" => Some(Self::Text(Text::Timestamp)),
            "google.protobuf.Duration" => Some(Self::Text(Text::Duration)),
            "google.type.Date" => Some(Self::Text(Text::Date)),
            "google.type.TimeOfDay" => Some(Self::Text(Text::TimeOfDay)),
            "confluent.type.Decimal" => Some(Self::Text(Text::Decimal)),
            "google.protobuf.Struct" => Some(Self::Wrapper),
            _ => wrapped.filter(|wrapped| WRAPPED.contains(wrapped)).map(|_| Self::Wrapper),
        }
    }
}

impl Text {
    /// False, with nothing written, if the fields make no such value, as in a date with no year.
    pub fn write(self, entries: &[Entry<'_>], out: &mut Writer<'_>) -> Result<bool, Fault> {
        let bytes = |field| entries.iter().rfind(|entry| entry.field == field).map(|entry| entry.bytes);
        let long = |field| bytes(field).map_or(Ok(0), |bytes| Wire(bytes).varint()).map(|bits| bits as i64);
        let int = |field| long(field).map(|number| i64::from(number as i32));
        const SECOND: i64 = Unit::Nanos as i64;
        match self {
            Self::Timestamp => match int(1)? {
                nanos @ 0..SECOND => out.timestamp((long(0)?, nanos as u32), true),
                _ => return Ok(false),
            },
            Self::Duration => out.duration(0, 0, i128::from(long(0)?) * i128::from(SECOND) + i128::from(int(1)?)),
            Self::Date => match (int(0)?, int(1)?, int(2)?) {
                (year @ 1.., month @ 1..=12, day @ 1..=31) => out.calendar_date((year, month as u64, day as u64)),
                _ => return Ok(false),
            },
            Self::TimeOfDay => match (int(0)?, int(1)?, int(2)?, int(3)?) {
                (hour @ 0..=24, minute @ 0..60, second @ 0..=60, nanos @ 0..SECOND) => {
                    out.time(((hour * 60 + minute) * 60 + second) * SECOND + nanos, Unit::Nanos);
                }
                _ => return Ok(false),
            },
            Self::Decimal => out.decimal(bytes(0).unwrap_or_default(), int(2)? as i32)?,
        }
        Ok(true)
    }
}
