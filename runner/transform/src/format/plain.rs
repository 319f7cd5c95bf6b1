//! The formats that need no schema.

use std::io::Write;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use weirgate_engine::{Body, RecordError, Setback, json};

use super::{Decoded, Decoder, Encoded, Side};

/// JSON text, checked and put on one line.
pub struct Json;

impl Decoder for Json {
    fn decode(&mut self, input: Encoded<'_>, out: &mut Vec<u8>) -> Result<(), Setback> {
        if let (Body::Original, _) = read_json(input.bytes, input.side, &[], out)? {
            out.extend_from_slice(input.bytes.trim_ascii());
        }
        Ok(())
    }
}

pub struct Text;

impl Decoder for Text {
    fn decode(&mut self, input: Encoded<'_>, out: &mut Vec<u8>) -> Result<(), Setback> {
        let text = text(input.bytes, input.side)?;
        wrap(input.side, br#"{"message":"#, out, |out| json::push_string(out, text));
        Ok(())
    }
}

pub struct Bytes;

impl Decoder for Bytes {
    fn decode(&mut self, input: Encoded<'_>, out: &mut Vec<u8>) -> Result<(), Setback> {
        wrap(input.side, br#"{"data":"#, out, |out| {
            write!(out, "\"{}\"", Base64Display::new(input.bytes, &BASE64_STANDARD)).expect("a Vec takes any write");
        });
        Ok(())
    }
}

/// A value goes in an object, since a document is one. A key stands alone.
fn wrap(side: Side, opening: &[u8], out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) {
    if side == Side::Key {
        return push(out);
    }
    out.extend_from_slice(opening);
    push(out);
    out.push(b'}');
}

/// Copies to `out` only if the text has to change.
#[inline]
pub fn read_json<'a>(
    bytes: &'a [u8],
    side: Side,
    path: &[String],
    out: &'a mut Vec<u8>,
) -> Result<Decoded<'a>, RecordError> {
    let json = text(bytes, side)?.trim_start_matches('\u{feff}').as_bytes();
    let field = find(json, side, path)?;
    if json.len() == bytes.len() && memchr::memchr2(b'\n', b'\r', json).is_none() {
        return Ok((Body::Original, field));
    }
    // In valid JSON a line break is only ever white space. Left in, it would end a bulk line.
    out.extend(json.trim_ascii().iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }));
    Ok((Body::Json(out), field))
}

pub fn text(bytes: &[u8], side: Side) -> Result<&str, RecordError> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| side.error("is not UTF-8 text"))
}

pub fn find<'a>(json: &'a [u8], side: Side, path: &[String]) -> Result<Option<&'a str>, RecordError> {
    json::field(json, path).map_err(|error| side.error(format_args!("is not valid JSON ({error})")))
}
