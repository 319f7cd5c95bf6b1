//! Rich Text Format.

mod tokens;

use std::collections::HashMap;

use encoding_rs::{Encoding, MACINTOSH, WINDOWS_1252};

use self::tokens::{Token, Tokens, from_hex};
use super::ole;
use crate::bytes::Bytes;
use crate::extraction::{Entry, Extraction, Parsed, Stop};
use crate::{charset, fields};

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/rtf");
    let mut reader = Reader::default();
    for token in Tokens(bytes) {
        reader.follow(token, out)?;
        if reader.outer.is_empty() {
            return Ok(());
        }
    }
    reader.flush(out);
    Err(Stop::malformed("the RTF ends inside a group"))
}

/// Where the text of a group goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Destination {
    #[default]
    Body,
    Nowhere,
    Fonts,
    Info,
    Field(&'static str),
    Time(&'static str),
    Picture,
    Object,
}

/// What a group inherits, and what its end restores.
#[derive(Clone, Copy, Default)]
struct Group {
    destination: Destination,
    font: Option<i32>,
    /// How many characters stand in for a Unicode one. One, unless the document says otherwise.
    stand_ins: Option<usize>,
    deleted: bool,
    /// Text for older programs, which a Unicode version of it follows.
    superseded: bool,
    /// A note or a text box, which must not run into the text around it.
    set_apart: bool,
}

#[derive(Default)]
struct Reader {
    group: Group,
    outer: Vec<Group>,
    encoding: Option<&'static Encoding>,
    default_font: i32,
    font_encodings: HashMap<i32, &'static Encoding>,
    /// Text waits here, since one character may take several tokens.
    bytes: Vec<u8>,
    units: Vec<u16>,
    stand_ins_left: usize,
    /// The next word names a destination that may be ignored.
    optional: bool,
    field: String,
    time: [i32; 5],
    data: Vec<u8>,
}

impl Reader {
    fn follow(&mut self, token: Token<'_>, out: &mut Extraction) -> Parsed {
        match token {
            Token::Open => {
                self.flush(out);
                self.outer.push(self.group);
                self.group.set_apart = false;
            }
            Token::Close => return self.close(out),
            Token::Byte(byte) => self.text(&[byte], out),
            Token::Text(text) => self.text(text, out),
            Token::Binary(bytes) if matches!(self.group.destination, Destination::Picture | Destination::Object) => {
                self.flush(out);
                self.data.extend_from_slice(bytes);
            }
            Token::Binary(_) => {}
            Token::Word(b"u", Some(unit)) => {
                if !self.bytes.is_empty() {
                    self.flush(out);
                }
                self.units.push(unit as u16);
                self.stand_ins_left = self.group.stand_ins.unwrap_or(1);
            }
            Token::Word(..) if self.group.destination == Destination::Nowhere => {}
            Token::Word(word, number) => {
                self.flush(out);
                self.word(word, number, out);
            }
        }
        Ok(())
    }

    fn text(&mut self, text: &[u8], out: &mut Extraction) {
        let skipped = self.stand_ins_left.min(text.len());
        self.stand_ins_left -= skipped;
        if skipped < text.len() && !matches!(self.group.destination, Destination::Nowhere | Destination::Fonts) {
            if !self.units.is_empty() {
                self.flush(out);
            }
            self.bytes.extend_from_slice(&text[skipped..]);
        }
    }

    fn flush(&mut self, out: &mut Extraction) {
        self.stand_ins_left = 0;
        if !self.units.is_empty() {
            let text = String::from_utf16_lossy(&std::mem::take(&mut self.units));
            self.put(&text, out);
        }
        if self.bytes.is_empty() {
            return;
        }
        let mut bytes = std::mem::take(&mut self.bytes);
        if matches!(self.group.destination, Destination::Picture | Destination::Object) {
            self.data.extend(from_hex(&bytes));
        } else {
            let of_font = self.font_encodings.get(&self.group.font.unwrap_or(self.default_font)).copied();
            self.put(&of_font.or(self.encoding).unwrap_or(WINDOWS_1252).decode_without_bom_handling(&bytes).0, out);
        }
        bytes.clear();
        self.bytes = bytes;
    }

    fn put(&mut self, text: &str, out: &mut Extraction) {
        match self.group.destination {
            _ if self.group.superseded => {}
            Destination::Body if !self.group.deleted => out.write(text),
            Destination::Field(_) => self.field.push_str(text),
            _ => {}
        }
    }

    fn close(&mut self, out: &mut Extraction) -> Parsed {
        self.flush(out);
        let closed = std::mem::replace(&mut self.group, self.outer.pop().unwrap_or_default());
        if closed.set_apart {
            out.end_line();
        }
        match closed.destination {
            same if same == self.group.destination => {}
            Destination::Info => out.write_title(),
            Destination::Field(name) => out.fields().add(name, std::mem::take(&mut self.field)),
            Destination::Time(name) => {
                if let [year @ 1..=9999, month, day, hour, minute] = std::mem::take(&mut self.time) {
                    out.fields().set(name, format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:00Z"));
                }
            }
            Destination::Picture => out.embed(Entry::default(), Ok(std::mem::take(&mut self.data)))?,
            Destination::Object => embed_object(&std::mem::take(&mut self.data), out)?,
            _ => {}
        }
        out.proceed()
    }

    fn word(&mut self, word: &[u8], number: Option<i32>, out: &mut Extraction) {
        let optional = std::mem::replace(&mut self.optional, word == b"*");
        let value = number.unwrap_or_default();
        if let Some(destination) = destination(word, self.group.destination) {
            self.group.destination = destination;
            return;
        }
        match word {
            b"header" | b"headerl" | b"headerr" | b"headerf" | b"footer" | b"footerl" | b"footerr" | b"footerf"
            | b"footnote" | b"annotation" | b"atnauthor" | b"atnid" | b"shptxt" => {
                self.group.set_apart = true;
                out.end_line();
            }
            b"upr" | b"ud" => self.group.superseded = word == b"upr",
            b"shpinst" | b"shppict" | b"do" | b"nesttableprops" => {}
            _ if optional => self.group.destination = Destination::Nowhere,
            b"par" | b"line" | b"row" | b"nestrow" | b"sect" | b"page" | b"column" | b"\n" | b"\r" => out.end_line(),
            b"cell" | b"nestcell" => out.end_cell(),
            b"f" => self.group.font = number,
            b"plain" => (self.group.font, self.group.deleted) = (None, false),
            b"deleted" => self.group.deleted = number != Some(0),
            b"uc" => self.group.stand_ins = usize::try_from(value).ok(),
            b"deff" => self.default_font = value,
            b"mac" => self.encoding = Some(MACINTOSH),
            b"ansicpg" => self.encoding = Some(charset::of_codepage(value as u16)),
            b"fcharset" => self.font_encodings.extend(self.group.font.zip(encoding_of_font(value))),
            b"yr" => self.time[0] = value,
            b"mo" => self.time[1] = value,
            b"dy" => self.time[2] = value,
            b"hr" => self.time[3] = value,
            b"min" => self.time[4] = value,
            b"nofpages" => out.fields().set(fields::PAGE_COUNT, value),
            b"nofwords" => out.fields().set(fields::WORD_COUNT, value),
            b"nofchars" => out.fields().set(fields::CHARACTER_COUNT, value),
            other => self.put(character(other), out),
        }
    }
}

fn destination(word: &[u8], current: Destination) -> Option<Destination> {
    Some(match (word, current) {
        (b"fonttbl", _) => Destination::Fonts,
        (b"info", _) => Destination::Info,
        (b"pict", _) => Destination::Picture,
        (b"objdata", _) => Destination::Object,
        (b"title", Destination::Info) => Destination::Field(fields::TITLE),
        (b"author", Destination::Info) => Destination::Field(fields::CREATOR),
        (b"subject" | b"keywords", Destination::Info) => Destination::Field(fields::SUBJECT),
        (b"doccomm", Destination::Info) => Destination::Field(fields::DESCRIPTION),
        (b"operator", Destination::Info) => Destination::Field(fields::LAST_AUTHOR),
        (b"company", Destination::Info) => Destination::Field(fields::COMPANY),
        (b"creatim", Destination::Info) => Destination::Time(fields::CREATED),
        (b"revtim", Destination::Info) => Destination::Time(fields::MODIFIED),
        // Tables of definitions, and what repeats a neighbour for older programs.
        (
            b"colortbl" | b"stylesheet" | b"listtable" | b"revtbl" | b"fldinst" | b"sp" | b"shprslt" | b"nonshppict"
            | b"nonesttables" | b"xe" | b"tc" | b"pntxta" | b"pntxtb" | b"printim" | b"buptim",
            _,
        ) => Destination::Nowhere,
        _ => return None,
    })
}

fn character(word: &[u8]) -> &'static str {
    match word {
        b"tab" => "\t",
        b"~" => "\u{a0}",
        b"_" => "\u{2011}",
        b"emdash" => "\u{2014}",
        b"endash" => "\u{2013}",
        b"emspace" | b"enspace" | b"qmspace" => " ",
        b"bullet" => "\u{2022}",
        b"lquote" => "\u{2018}",
        b"rquote" => "\u{2019}",
        b"ldblquote" => "\u{201c}",
        b"rdblquote" => "\u{201d}",
        _ => "",
    }
}

fn encoding_of_font(character_set: i32) -> Option<&'static Encoding> {
    Some(charset::of_codepage(match character_set {
        77 => 10000,
        128 => 932,
        129 => 949,
        134 => 936,
        136 => 950,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    }))
}

/// An object is its class, two names that only links use, and its own bytes.
fn embed_object(object: &[u8], out: &mut Extraction) -> Parsed {
    let mut object = Bytes::at(object, 8);
    let [Some(class), _, _, Some(contents)] = [(); 4].map(|()| object.counted()) else { return Ok(()) };
    match class.starts_with(b"Package").then(|| ole::packaged_file(contents)).flatten() {
        Some((name, file)) => {
            out.write_line(&name);
            out.embed(Entry::named(&name), Ok(file))
        }
        None => ole::embed(Entry::default(), Ok(contents.to_vec()), out),
    }
}
