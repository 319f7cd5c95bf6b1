//! Confluent's framing: a schema's id before the data, or in a header of the record.

use uuid::Uuid;
use weirgate_engine::{RecordError, SchemaId};

use super::wire::Wire;
use super::{Encoded, Side};

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub data: &'a [u8],
    pub indexes: Indexes<'a>,
}

/// Where to find the numbers that pick a Protobuf message from its schema. They follow the id.
#[derive(Clone, Copy)]
pub enum Indexes<'a> {
    BeforeData,
    InHeader(&'a [u8]),
    Unframed,
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn read(input: Encoded<'a>) -> Result<(SchemaId, Self), RecordError> {
        let name = match input.side {
            Side::Key => SchemaId::KEY_HEADER,
            Side::Value => SchemaId::VALUE_HEADER,
        };
        match input.record.headers().filter(|header| header.0 == name.as_bytes()).last().and_then(|header| header.1) {
            Some(header) => {
                let fault = || input.side.error(format_args!("has a header {name} that holds no schema id"));
                let (id, rest) = split_id(header).ok_or_else(fault)?;
                Ok((id, Self { data: input.bytes, indexes: Indexes::InHeader(rest) }))
            }
            None => {
                let fault = || input.side.error("does not start with a schema id in Confluent's framing");
                let (id, data) = split_id(input.bytes).ok_or_else(fault)?;
                Ok((id, Self { data, indexes: Indexes::BeforeData }))
            }
        }
    }
}

fn split_id(bytes: &[u8]) -> Option<(SchemaId, &[u8])> {
    let mut wire = Wire(bytes);
    let id = match wire.array().ok()? {
        [0] => SchemaId::Number(i32::from_be_bytes(wire.array().ok()?).try_into().ok()?),
        [1] => SchemaId::Guid(Uuid::from_bytes(wire.array().ok()?)),
        _ => return None,
    };
    Some((id, wire.0))
}
