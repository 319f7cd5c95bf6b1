//! A record's value as one line of JSON.

use std::io::Write;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use weirgate_crds::spec::ValueFormat;
use weirgate_engine::{Body, RecordError, Stage, json};

/// Also finds the field that `keys` lead to, since one pass over the text can do both.
pub fn decode<'a>(
    format: ValueFormat,
    value: &'a [u8],
    keys: &[String],
    scratch: &'a mut Vec<u8>,
) -> Result<(Body<'a>, Option<&'a str>), RecordError> {
    scratch.clear();
    match format {
        ValueFormat::Json => return decode_json(value, keys, scratch),
        ValueFormat::String => {
            scratch.extend_from_slice(br#"{"message":"#);
            json::push_string(scratch, text(value)?);
        }
        ValueFormat::Bytes => {
            scratch.extend_from_slice(br#"{"data":"#);
            write!(scratch, "\"{}\"", Base64Display::new(value, &BASE64_STANDARD)).expect("a Vec takes any write");
        }
    }
    scratch.push(b'}');
    let field = if keys.is_empty() { None } else { find(scratch, keys)? };
    Ok((Body::Json(scratch), field))
}

fn decode_json<'a>(
    value: &'a [u8],
    keys: &[String],
    scratch: &'a mut Vec<u8>,
) -> Result<(Body<'a>, Option<&'a str>), RecordError> {
    let json = text(value)?.trim_start_matches('\u{feff}').as_bytes();
    let field = find(json, keys)?;
    if json.len() == value.len() && memchr::memchr2(b'\n', b'\r', json).is_none() {
        return Ok((Body::Original, field));
    }
    // In valid JSON a line break is only ever white space. Left in, it would end a bulk line.
    scratch.extend(json.trim_ascii().iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }));
    Ok((Body::Json(scratch), field))
}

fn text(value: &[u8]) -> Result<&str, RecordError> {
    simdutf8::basic::from_utf8(value)
        .map_err(|_| RecordError::new(Stage::Format, "the value is not UTF-8 text; check source.kafka.valueFormat"))
}

fn find<'a>(json: &'a [u8], keys: &[String]) -> Result<Option<&'a str>, RecordError> {
    json::field(json, keys).map_err(|error| {
        RecordError::new(
            Stage::Format,
            format!("the value is not valid JSON ({error}); check source.kafka.valueFormat"),
        )
    })
}
