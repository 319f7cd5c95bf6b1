//! Walks through XML as it is read, with no tree. No entity from a DTD is ever expanded or fetched.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use quick_xml::Reader;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::extraction::Parsed;

/// Elements go by their local names, since the formats here use few that clash.
#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Open(&'a str, Tag<'a>),
    Close(&'a str),
    /// A piece of text. An entity comes as a piece of its own.
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub(crate) struct Tag<'a>(&'a BytesStart<'a>);

impl<'a> Tag<'a> {
    pub fn prefix(self) -> &'a str {
        self.0.name().0.split_once(':').map_or("", |(prefix, _)| prefix)
    }

    pub fn get(self, name: &str) -> Option<Cow<'a, str>> {
        self.find(|key| local(key) == name)
    }

    /// For an element that has the same attribute with and without a prefix.
    pub fn get_prefixed(self, name: &str) -> Option<Cow<'a, str>> {
        self.find(|key| key.split_once(':').is_some_and(|(_, local)| local == name))
    }

    pub fn number<T: std::str::FromStr>(self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub fn is_set(self, name: &str) -> bool {
        matches!(self.get(name).as_deref(), Some("1" | "true"))
    }

    /// Every attribute, by its full name.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let mut attributes = self.0.attributes();
        attributes.with_checks(false);
        attributes.flatten().map(|attribute| match attribute.value {
            Cow::Borrowed(raw) if raw.contains('&') => (attribute.key.0, unescape(raw).unwrap_or(raw.into())),
            value => (attribute.key.0, value),
        })
    }

    fn find(self, wanted: impl Fn(&str) -> bool) -> Option<Cow<'a, str>> {
        self.attributes().find(|(key, _)| wanted(key)).map(|(_, value)| value)
    }
}

pub(crate) fn local(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// Walks a stream in UTF-8, or in UTF-16 with a byte order mark.
pub(crate) fn walk_stream(stream: impl Read, visit: impl FnMut(Node<'_>)) -> Parsed {
    let mut stream = BufReader::with_capacity(32 * 1024, stream);
    if !matches!(stream.fill_buf()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return walk(stream, visit);
    }
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    walk(encoding_rs::UTF_16LE.decode(&bytes).0.as_bytes(), visit)
}

pub(crate) fn walk(utf8: impl BufRead, mut visit: impl FnMut(Node<'_>)) -> Parsed {
    let mut reader = Reader::from_reader(utf8);
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let mut depth = 0_usize;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => {
                depth += 1;
                visit(Node::Open(local(tag.name().0), Tag(&tag)));
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                visit(Node::Close(local(tag.name().0)));
            }
            Event::Empty(tag) => {
                let name = local(tag.name().0);
                visit(Node::Open(name, Tag(&tag)));
                visit(Node::Close(name));
            }
            Event::Text(text) => visit(Node::Text(&text)),
            Event::CData(text) => visit(Node::Text(&text)),
            Event::GeneralRef(name) => match name.resolve_char_ref() {
                Ok(Some(letter)) => visit(Node::Text(letter.encode_utf8(&mut [0; 4]))),
                _ => visit(Node::Text(resolve_predefined_entity(&name).unwrap_or(" "))),
            },
            Event::Eof if depth > 0 => {
                return Err(crate::extraction::Stop::malformed("the XML ends inside an element"));
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Follows a walk, to leave out whole elements.
#[derive(Default)]
pub(crate) struct Skipper {
    depth: usize,
}

impl Skipper {
    /// Whether `node` is part of an element that is `unwanted`.
    pub fn skips(&mut self, node: Node<'_>, unwanted: impl FnOnce(&str, Tag<'_>) -> bool) -> bool {
        let inside = self.depth > 0;
        match node {
            Node::Open(name, tag) if inside || unwanted(name, tag) => self.depth += 1,
            Node::Close(_) if inside => self.depth -= 1,
            _ => {}
        }
        inside || self.depth > 0
    }
}

/// Follows a walk, and gives the text of each innermost element as it closes.
#[derive(Default)]
pub(crate) struct Leaves {
    text: String,
    closed: bool,
}

impl Leaves {
    pub fn follow<'n>(&mut self, node: Node<'n>) -> Option<(&'n str, &str)> {
        if std::mem::take(&mut self.closed) {
            self.text.clear();
        }
        match node {
            Node::Open(..) => self.text.clear(),
            Node::Text(text) => self.text.push_str(text),
            Node::Close(name) => {
                self.closed = true;
                return Some((name, &self.text));
            }
        }
        None
    }
}
