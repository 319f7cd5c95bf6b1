//! Turns a JSON object into a Solr document, in which a record's contents can only be values.
//!
//! Solr takes an object inside a document for an atomic update or a child document, so nested
//! fields get dotted names, as Solr's own `/update/json/docs` gives them. It works in one pass
//! over text that is known to be valid, and copies what needs no change.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem::Finder;
use weirgate_engine::json::{self, ends};

/// Solr's bookkeeping, which a record holds if it was exported from Solr. Sent back, it would make
/// the write conditional, or place the document under another.
const SOLRS_OWN: [&str; 5] = ["_version_", "_root_", "_route_", "_nest_path_", "_nest_parent_"];
const CHILDREN: &str = "_childDocuments_";
const MAX_DEPTH: usize = 64;
/// Each value repeats its parents' names, so a small document could become a huge one.
const MAX_GROWTH: usize = 8;

type Fault = &'static str;

pub struct Fields<'a> {
    unique_key: &'a str,
    /// `{"KEY":`
    opening: Vec<u8>,
    /// The dotted name so far, as JSON text without its quotes.
    name: Vec<u8>,
    /// Without an escape, a name that needs care starts with one of these.
    signs: [Finder<'static>; 2],
}

impl<'a> Fields<'a> {
    pub fn new(unique_key: &'a str) -> Self {
        let mut opening = b"{".to_vec();
        json::push_string(&mut opening, unique_key);
        opening.push(b':');
        let key_start = format!("\"{}", unique_key.split('.').next().unwrap_or_default());
        let signs = [Finder::new(&key_start).into_owned(), Finder::new("\"_")];
        Self { unique_key, opening, name: Vec::new(), signs }
    }

    /// Appends the document. After an error, what was appended is of no use.
    pub fn write(&mut self, id: &str, source: &[u8], out: &mut Vec<u8>) -> Result<(), Fault> {
        if !json::is_object(source) {
            return Err("a document must be a JSON object; for plain text, set source.kafka.valueFormat: string");
        }
        out.extend_from_slice(&self.opening);
        json::push_string(out, id);
        self.name.clear();
        let limit = out.len() + MAX_GROWTH * (source.len() + 64);
        let text = Text { bytes: source.trim_ascii_start(), at: 1 };
        let mut walk =
            Walk { text, unique_key: self.unique_key, id, name: &mut self.name, out, limit, is_special: false };
        if memchr::memchr(b'\\', source).is_none() && self.signs.iter().all(|sign| sign.find(source).is_none()) {
            walk.leap()?;
        }
        walk.document()?;
        out.push(b'}');
        Ok(())
    }
}

struct Walk<'a> {
    text: Text<'a>,
    unique_key: &'a str,
    id: &'a str,
    name: &'a mut Vec<u8>,
    out: &'a mut Vec<u8>,
    limit: usize,
    /// Whether the current member could hold the unique key or a field of Solr's own.
    is_special: bool,
}

impl Walk<'_> {
    /// For text with no escape and no name that needs care: goes from one nested value to the next
    /// without reading what lies between. It stops early at a bracket inside a string.
    fn leap(&mut self) -> Result<(), Fault> {
        while self.text.next_token() == b'"' {
            let (start, rest) = (self.text.at, &self.text.bytes[self.text.at..]);
            let Some(nested) = memchr::memchr2(b'{', b'[', rest) else {
                self.text.at = start + rest.trim_ascii_end().len() - 1;
                self.copy(Some(start..self.text.at));
                break;
            };
            let before = &rest[..nested];
            let mut quotes = (0..nested).rev().filter(|at| before[*at] == b'"');
            let is_outside_strings = memchr::memchr_iter(b'"', before).count().is_multiple_of(2);
            let (true, Some(key_end), Some(key_start)) = (is_outside_strings, quotes.next(), quotes.next()) else {
                break;
            };
            self.copy(before[..key_start].iter().rposition(|byte| *byte == b',').map(|comma| start..start + comma));
            self.text.at = start + nested;
            self.member(&before[key_start + 1..key_end], 0)?;
        }
        Ok(())
    }

    fn document(&mut self) -> Result<(), Fault> {
        let mut unchanged: Option<Range<usize>> = None;
        while self.text.next_token() == b'"' {
            let start = self.text.at;
            let (key, has_escapes) = self.text.key();
            self.is_special = has_escapes || key.first() == Some(&b'_') || self.unique_key.as_bytes().starts_with(key);
            if !matches!(self.text.next_token(), b'{' | b'[') && !self.is_special {
                self.text.scalar();
                unchanged = Some(unchanged.map_or(start, |so_far| so_far.start)..self.text.at);
            } else {
                self.copy(unchanged.take());
                self.member(key, 0)?;
            }
        }
        self.copy(unchanged);
        Ok(())
    }

    fn copy(&mut self, members: Option<Range<usize>>) {
        if let Some(members) = members {
            self.out.push(b',');
            self.out.extend_from_slice(&self.text.bytes[members]);
        }
    }

    fn member(&mut self, key: &[u8], depth: usize) -> Result<(), Fault> {
        let parent = self.name.len();
        self.name.extend_from_slice(key);
        self.value(depth)?;
        self.name.truncate(parent);
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err("it is nested more than 64 deep");
        }
        let (opening, start) = (self.text.next_token(), self.text.at);
        match opening {
            b'{' => {
                self.text.at += 1;
                self.name.push(b'.');
                while self.text.next_token() == b'"' {
                    let (key, _) = self.text.key();
                    self.member(key, depth + 1)?;
                }
                self.name.pop();
            }
            b'[' if self.text.list_of_scalars() => return self.field(start),
            // Solr gathers the values of a name that repeats.
            b'[' => {
                self.text.at = start + 1;
                while !matches!(self.text.next_token(), b']' | b'}' | END) {
                    self.value(depth + 1)?;
                }
            }
            _ => {
                self.text.scalar();
                return self.field(start);
            }
        }
        self.text.at += 1;
        Ok(())
    }

    /// Writes the value that began at `start`, under the current name.
    fn field(&mut self, start: usize) -> Result<(), Fault> {
        let value = self.text.bytes.get(start..self.text.at).unwrap_or_default();
        let mut closing: &[u8] = b"\":";
        if self.is_special {
            let quoted = format!("\"{}\"", String::from_utf8_lossy(self.name));
            let is_the_id = || str::from_utf8(value).ok().and_then(json::scalar) == Some(Cow::Borrowed(self.id));
            match &*json::scalar(&quoted).unwrap_or_default() {
                CHILDREN => return Err("Solr reads the field `_childDocuments_` as documents; rename it"),
                name if name == self.unique_key && is_the_id() => return Ok(()),
                // Every schema that Solr ships has a string field for names that end so.
                name if name == self.unique_key => closing = b"_s\":",
                name if SOLRS_OWN.contains(&name) => return Ok(()),
                _ => {}
            }
        }
        self.out.extend_from_slice(b",\"");
        self.out.extend_from_slice(self.name);
        self.out.extend_from_slice(closing);
        self.out.extend_from_slice(value);
        if self.out.len() > self.limit {
            return Err("with dotted names for its nested fields it grows more than eightfold");
        }
        Ok(())
    }
}

/// Stands for the end of the text. Valid JSON does not hold it.
const END: u8 = 0;

struct Text<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Text<'a> {
    /// Moves to the next key, value or closing bracket, and gives its first byte.
    #[inline]
    fn next_token(&mut self) -> u8 {
        self.at = ends::next_token(self.bytes, self.at);
        self.bytes.get(self.at).copied().unwrap_or(END)
    }

    /// Moves past the key that starts here. Gives the text between its quotes, and whether that has escapes.
    #[inline]
    fn key(&mut self) -> (&'a [u8], bool) {
        let (start, has_escapes);
        (start, (self.at, has_escapes)) = (self.at + 1, ends::string_end(self.bytes, self.at));
        (self.bytes.get(start..self.at - 1).unwrap_or_default(), has_escapes)
    }

    #[inline]
    fn scalar(&mut self) {
        self.at = ends::value_end(self.bytes, self.at).min(self.bytes.len());
    }

    /// Moves past the list that starts here if it holds no list or object, and otherwise into it.
    fn list_of_scalars(&mut self) -> bool {
        self.at += 1;
        while !matches!(self.next_token(), b'{' | b'[' | b']' | b'}' | END) {
            self.scalar();
        }
        let is_closed = self.next_token() == b']';
        self.at += usize::from(is_closed);
        is_closed
    }
}

#[cfg(test)]
mod tests;
