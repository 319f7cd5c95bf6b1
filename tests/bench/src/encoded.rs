//! The typical events in Confluent's framing, as `config/event.avsc` and `config/event.proto` describe them.

use prost::encoding::encode_varint;
use serde_json::Value;
use xtask::events::{Events, TYPICAL_BYTES};

use crate::values::{Series, Values};

pub const AVRO: Values = Values { name: "Avro events", make: || encoded(avro) };
pub const PROTOBUF: Values = Values { name: "Protobuf events", make: || encoded(protobuf) };

const SCHEMA_ID: [u8; 5] = [0, 0, 0, 0, 1];
const FIRST_MILLISECOND: u64 = 1_798_761_600_001;

enum Field<'a> {
    Time(u64),
    Text(&'a str),
    Whole(u64),
    Optional(u64),
    Real(f64),
    Nested(Vec<Field<'a>>),
}

fn encoded(write: fn(&[Field<'_>], &mut Vec<u8>)) -> Series {
    Box::new(Events::of_size(TYPICAL_BYTES).zip(FIRST_MILLISECOND..).map_while(move |(event, time)| {
        let mut bytes = SCHEMA_ID.to_vec();
        write(&fields(&serde_json::from_str(&event).ok()?, time)?, &mut bytes);
        Some(bytes)
    }))
}

fn fields(event: &Value, time: u64) -> Option<[Field<'_>; 10]> {
    let text = |pointer| event.pointer(pointer)?.as_str().map(Field::Text);
    Some([
        Field::Time(time),
        text("/level")?,
        text("/service")?,
        text("/host")?,
        text("/trace_id")?,
        Field::Optional(event["user_id"].as_u64()?),
        text("/client_ip")?,
        Field::Nested(vec![
            text("/http/method")?,
            text("/http/path")?,
            Field::Whole(event["http"]["status"].as_u64()?),
        ]),
        Field::Real(event["duration_ms"].as_f64()?),
        text("/message")?,
    ])
}

fn avro(fields: &[Field<'_>], out: &mut Vec<u8>) {
    for field in fields {
        match field {
            Field::Time(number) | Field::Whole(number) => encode_varint(number * 2, out),
            Field::Optional(number) => avro(&[Field::Whole(1), Field::Whole(*number)], out),
            Field::Real(number) => out.extend(number.to_le_bytes()),
            Field::Nested(fields) => avro(fields, out),
            Field::Text(text) => {
                encode_varint(text.len() as u64 * 2, out);
                out.extend(text.bytes());
            }
        }
    }
}

fn protobuf(fields: &[Field<'_>], out: &mut Vec<u8>) {
    const FIRST_MESSAGE: u8 = 0;
    out.push(FIRST_MESSAGE);
    out.extend(message(fields));
}

fn message(fields: &[Field<'_>]) -> Vec<u8> {
    let mut out = Vec::new();
    for (tag, field) in (1..).zip(fields) {
        let mut delimited = |bytes: Vec<u8>| prost::encoding::bytes::encode(tag, &bytes, &mut out);
        match field {
            Field::Time(time) => {
                delimited(message(&[Field::Whole(time / 1000), Field::Whole(time % 1000 * 1_000_000)]))
            }
            Field::Text(text) => delimited(text.bytes().collect()),
            Field::Nested(fields) => delimited(message(fields)),
            Field::Real(number) => prost::encoding::double::encode(tag, number, &mut out),
            Field::Whole(number) | Field::Optional(number) => prost::encoding::uint64::encode(tag, number, &mut out),
        }
    }
    out
}
