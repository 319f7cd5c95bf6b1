//! Between JSON text and jaq's values. A string or a number that passes through a filter comes out
//! as it was written, which jaq's own reader and writer do not promise.

use std::collections::BTreeMap;
use std::io::Write;

use bytes::Bytes;
use jaq_json::{Map, Num, Rc, Val};
use weirgate_engine::RecordError;
use weirgate_engine::json::{self, ends};

use crate::decimal::Decimal;
use crate::steps::fault;
use crate::tree::too_large;

pub struct Values<'a> {
    /// Strings without escapes are slices of it.
    request: &'a Bytes,
    /// The others, by the address of their contents, with their text.
    escaped: BTreeMap<usize, (Bytes, Bytes)>,
}

pub enum Member<'a> {
    /// Its name.
    Read(&'a [u8]),
    /// The text of one or more members.
    Unread(&'a [u8]),
}

impl<'a> Values<'a> {
    pub fn new(request: &'a Bytes) -> Self {
        Self { request, escaped: BTreeMap::new() }
    }

    /// `json` is valid, and lies within the request.
    pub fn read(&mut self, json: &[u8]) -> Val {
        self.read_at(json, &mut 0)
    }

    /// The members of an object that have one of `names`, and the text of all its members. `None` for
    /// any other value, and for names that cannot be compared as they stand.
    pub fn read_some<'b>(&mut self, json: &'b [u8], names: &[String]) -> Option<(Val, Vec<Member<'b>>)> {
        let (mut read, mut members) = (Map::default(), Vec::with_capacity(8));
        let mut at = ends::next_token(json.starts_with(b"{").then_some(json)?, 1);
        let mut unread = at..at;
        while json.get(at) == Some(&b'"') {
            let (name_end, false) = ends::string_end(json, at) else { return None };
            let name = &json[at + 1..name_end - 1];
            let mut end = name_end;
            let is_read = names.iter().any(|wanted| wanted.as_bytes() == name);
            if is_read {
                members.extend((!unread.is_empty()).then(|| Member::Unread(&json[unread.clone()])));
                let is_first =
                    read.insert(self.read_string(&json[at..name_end], false), self.read_at(json, &mut end)).is_none();
                members.extend(is_first.then_some(Member::Read(name)));
            } else {
                end = ends::value_end(json, ends::next_token(json, name_end));
            }
            at = ends::next_token(json, end);
            unread = if is_read { at..at } else { unread.start..end };
        }
        members.extend((!unread.is_empty()).then(|| Member::Unread(&json[unread])));
        Some((Val::obj(read), members))
    }

    /// Appends the object of `members`, with those that were read as `edited` has them, and its new ones last.
    pub fn write_edited(
        &self,
        members: &[Member<'_>],
        edited: &Map,
        out: &mut Vec<u8>,
        room: usize,
    ) -> Result<(), RecordError> {
        let is_named = |name: &Val, wanted: &[u8]| matches!(name, Val::TStr(name) if name[..] == *wanted);
        out.push(b'{');
        for member in members {
            match member {
                Member::Unread(text) => {
                    out.extend_from_slice(text);
                    out.push(b',');
                }
                Member::Read(old) => {
                    self.write_members(edited.iter().filter(|(name, _)| is_named(name, old)), out, room)?
                }
            }
        }
        let is_old =
            |name: &Val| members.iter().any(|member| matches!(member, Member::Read(old) if is_named(name, old)));
        self.write_members(edited.iter().filter(|(name, _)| !is_old(name)), out, room)?;
        close(out, b'}');
        Ok(())
    }

    fn read_at(&mut self, json: &[u8], at: &mut usize) -> Val {
        let start = ends::next_token(json, *at);
        *at = start + 1;
        let goes_on = |at: &mut usize| {
            *at = ends::next_token(json, *at);
            let has_ended = matches!(json.get(*at), None | Some(b'}' | b']'));
            *at += usize::from(has_ended);
            !has_ended
        };
        match json[start] {
            b'"' => {
                let has_escapes;
                (*at, has_escapes) = ends::string_end(json, start);
                self.read_string(&json[start..*at], has_escapes)
            }
            b'[' => std::iter::from_fn(|| goes_on(at).then(|| self.read_at(json, at))).collect(),
            b'{' => {
                // Growing costs more than all the rest, so the record's own object starts roomy.
                let mut members = Map::with_capacity_and_hasher(if start == 0 { 14 } else { 3 }, Default::default());
                while goes_on(at) {
                    members.insert(self.read_at(json, at), self.read_at(json, at));
                }
                Val::obj(members)
            }
            _ => {
                *at = ends::value_end(json, start);
                read_literal(str::from_utf8(&json[start..*at]).unwrap_or_default())
            }
        }
    }

    fn read_string(&mut self, quoted: &[u8], has_escapes: bool) -> Val {
        if !has_escapes {
            return Val::utf8_str(self.request.slice_ref(&quoted[1..quoted.len() - 1]));
        }
        // Half of a surrogate pair has no character, so its escape stays as it is.
        let contents = serde_json::from_slice::<String>(quoted).map(String::into_bytes);
        let contents = Bytes::from(contents.unwrap_or_else(|_| quoted[1..quoted.len() - 1].to_vec()));
        self.escaped.insert(contents.as_ptr().addr(), (contents.clone(), self.request.slice_ref(quoted)));
        Val::utf8_str(contents)
    }

    /// Appends valid JSON, and gives up once `out` is longer than `room`.
    pub fn write(&self, value: &Val, out: &mut Vec<u8>, room: usize) -> Result<(), RecordError> {
        match value {
            _ if out.len() > room => return Err(too_large()),
            Val::Null => out.extend_from_slice(b"null"),
            Val::Bool(truth) => out.extend_from_slice(if *truth { b"true" } else { b"false" }),
            Val::Num(number) => write_number(number, out),
            Val::TStr(text) | Val::BStr(text) => self.write_string(text, out),
            Val::Arr(items) => {
                out.push(b'[');
                for item in items.iter() {
                    self.write(item, out, room)?;
                    out.push(b',');
                }
                close(out, b']');
            }
            Val::Obj(members) => {
                out.push(b'{');
                self.write_members(members.iter(), out, room)?;
                close(out, b'}');
            }
        }
        Ok(())
    }

    /// Each with a comma after it.
    fn write_members<'b>(
        &self,
        members: impl Iterator<Item = (&'b Val, &'b Val)>,
        out: &mut Vec<u8>,
        room: usize,
    ) -> Result<(), RecordError> {
        for (name, member) in members {
            let Val::TStr(name) = name else {
                return Err(fault("the filter makes a key that is not a string"));
            };
            self.write_string(name, out);
            out.push(b':');
            self.write(member, out, room)?;
            out.push(b',');
        }
        Ok(())
    }

    fn write_string(&self, text: &Bytes, out: &mut Vec<u8>) {
        let address = text.as_ptr().addr();
        // Only a whole string of the request stands between two quotes there.
        let opening_quote = address.checked_sub(self.request.as_ptr().addr() + 1);
        let quoted = opening_quote.and_then(|start| self.request.get(start..start + text.len() + 2));
        let quoted = quoted.filter(|quoted| matches!(quoted, [b'"', .., b'"']));
        let escaped = || self.escaped.get(&address).filter(|(contents, _)| contents.len() == text.len());
        match quoted.or_else(|| escaped().map(|(_, quoted)| &quoted[..])) {
            Some(quoted) => out.extend_from_slice(quoted),
            None => json::push_string(out, &String::from_utf8_lossy(text)),
        }
    }
}

fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

fn read_literal(text: &str) -> Val {
    let decimal = || Num::Dec(Rc::new(text.to_owned()));
    match text {
        "null" => Val::Null,
        "true" | "false" => Val::Bool(text == "true"),
        _ if text == "-0" || text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) => Val::Num(decimal()),
        _ => Val::Num(Num::from_str_radix(text, 10).unwrap_or_else(decimal)),
    }
}

fn write_number(number: &Num, out: &mut Vec<u8>) {
    match number {
        Num::Int(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
        Num::Float(number) if !number.is_finite() => out.extend_from_slice(b"null"),
        // jaq also takes forms that JSON lacks, such as 01.5.
        Num::Dec(text) => match Decimal::parse(text) {
            Some(decimal) => decimal.push_json(out),
            None => out.extend_from_slice(b"null"),
        },
        Num::Float(_) | Num::BigInt(_) => write!(out, "{number}").expect("a Vec takes any write"),
    }
}
