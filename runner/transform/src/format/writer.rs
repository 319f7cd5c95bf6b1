//! Writes JSON text, within bounds that keep a small record from becoming a huge document.

mod decimal;
mod time;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use weirgate_crds::spec::Dates;
use weirgate_engine::json;

use super::wire::Fault;
pub use time::Unit;

const MAX_DEPTH: usize = 100;

pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    limit: usize,
    depth: usize,
    pub dates: Dates,
}

/// A field's name as it stands before its value.
pub fn label(name: &str) -> Box<[u8]> {
    [&*quoted(name), b":"].concat().into()
}

pub fn quoted(text: &str) -> Box<[u8]> {
    let mut json = Vec::new();
    json::push_string(&mut json, text);
    json.into()
}

impl<'a> Writer<'a> {
    /// Names and nulls take no room on the wire, so `input` bytes may rightly grow many times over.
    pub fn new(out: &'a mut Vec<u8>, input: usize, dates: Dates) -> Self {
        let room = ((256 << 10) + input.saturating_mul(64)).min((8 << 20) + input.saturating_mul(4));
        Self { limit: out.len() + room, out, depth: 0, dates }
    }

    #[inline]
    pub fn open(&mut self, bracket: u8) -> Result<(), Fault> {
        self.depth += 1;
        self.out.push(bracket);
        if self.depth > MAX_DEPTH { Err("it is nested over 100 levels deep") } else { Ok(()) }
    }

    /// Follows every member and item, the last one too. Every loop passes here, so every loop ends.
    #[inline]
    pub fn comma(&mut self) -> Result<(), Fault> {
        self.out.push(b',');
        if self.out.len() > self.limit { Err("its JSON would be too large for a record of its size") } else { Ok(()) }
    }

    #[inline]
    pub fn close(&mut self, bracket: u8) {
        self.depth -= 1;
        self.out.pop_if(|last| *last == b',');
        self.out.push(bracket);
    }

    /// Counts work that writes nothing as if it had.
    pub fn charge(&mut self, bytes: usize) {
        self.limit = self.limit.saturating_sub(bytes);
    }

    #[inline]
    pub fn raw(&mut self, json: &[u8]) {
        self.out.extend_from_slice(json);
    }

    #[inline]
    pub fn boolean(&mut self, value: bool) {
        self.raw(if value { b"true" } else { b"false" });
    }

    #[inline]
    pub fn integer(&mut self, number: impl itoa::Integer) {
        self.raw(itoa::Buffer::new().format(number).as_bytes());
    }

    /// The shortest text that reads back as the same number. What JSON has no number for is a string.
    pub fn float(&mut self, number: impl Into<f64> + serde::Serialize + Copy) {
        match number.into() {
            wide if wide.is_finite() => serde_json::to_writer(&mut *self.out, &number).expect("a Vec takes any write"),
            f64::INFINITY => self.raw(br#""Infinity""#),
            f64::NEG_INFINITY => self.raw(br#""-Infinity""#),
            _ => self.raw(br#""NaN""#),
        }
    }

    #[inline]
    pub fn string(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        json::push_string(self.out, simdutf8::basic::from_utf8(bytes).map_err(|_| "a string in it is not UTF-8")?);
        Ok(())
    }

    pub fn base64(&mut self, bytes: &[u8]) {
        self.out.push(b'"');
        let start = self.out.len();
        self.out.resize(start + bytes.len().div_ceil(3) * 4, 0);
        BASE64_STANDARD.encode_slice(bytes, &mut self.out[start..]).expect("the room was just made");
        self.out.push(b'"');
    }

    pub fn uuid(&mut self, bytes: [u8; 16]) {
        self.raw(&quoted(&uuid::Uuid::from_bytes(bytes).to_string()));
    }
}

#[cfg(test)]
fn written(write: impl FnOnce(&mut Writer<'_>)) -> String {
    let mut out = Vec::new();
    write(&mut Writer::new(&mut out, 0, Dates::Iso8601));
    String::from_utf8(out).unwrap()
}
