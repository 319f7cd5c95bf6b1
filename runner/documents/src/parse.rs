//! The step that does the work of both `fetch` and `parse`, so that no file is ever held in a draft.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};

use serde_json::value::RawValue;
use weirgate_connectors::tika::TikaServer;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{self, Format, OnParseException, ParseMode};
use weirgate_crds::syntax::{Place, Size};
use weirgate_engine::{Record, RecordError, Setback, Watch, json};
use weirgate_parsers::Document;
use weirgate_parsers::fields;
use weirgate_transform::Draft;
use weirgate_transform::steps::{Flow, Step, fault};

use crate::blocking::Waiter;
use crate::fetch::{Fetcher, Input};
use crate::tika;
use crate::worker::Worker;

const KEY: Place = Place::Key(Vec::new());

pub struct ParseStep {
    /// Without one, the record's value is the file.
    fetch: Option<(Place, Fetcher)>,
    worker: Worker,
    tika: Option<TikaServer>,
    waiter: Waiter,
    concatenates: bool,
    skips_exceptions: bool,
    /// The value has no fields of its own, which would stay with each document.
    value_is_raw: bool,
    /// The sink has no ids, so only its key can tell an embedded document from its file.
    numbers_keys: bool,
}

type Members = BTreeMap<String, Box<RawValue>>;

impl ParseStep {
    pub fn new(spec: &KafkaConnectorSpec, parse: &spec::Parse, memory_limit: Size, watch: Watch) -> Self {
        let server = parse.tika.clone().map(|mut server| {
            server.timeout = server.timeout.or_else(|| format!("{}ms", parse.timeout().as_millis()).parse().ok());
            TikaServer::new(&server)
        });
        Self {
            fetch: spec.fetch().map(|fetch| (fetch.name(), Fetcher::new(fetch))),
            worker: Worker::new(parse, memory_limit),
            tika: server,
            waiter: Waiter::new(watch),
            concatenates: parse.mode == Some(ParseMode::Concatenate),
            skips_exceptions: parse.on_parse_exception == Some(OnParseException::Skip),
            value_is_raw: matches!(spec.source.value_format(), Format::Bytes | Format::String),
            numbers_keys: spec.sink.keeps_bytes(),
        }
    }

    /// `None` for a tombstone that names no file.
    fn documents(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Option<Vec<Document>>, Setback> {
        let mut input = match (&self.fetch, record.value()) {
            (Some((place, _)), _) if place.is_in_value() && draft.is_tombstone() => return Ok(None),
            (Some((place, fetcher)), _) => {
                let name = match place {
                    Place::Value(path) if path.is_empty() && self.value_is_raw => as_text(record.value()),
                    _ => text_at(place, draft, record)?,
                };
                let name = name.ok_or_else(|| fault(format!("`{place}` holds no file name; set fetch.field")))?;
                fetcher.open(&name, &mut self.waiter)?
            }
            (None, Some(value)) => Input::of_value(value),
            (None, None) => return Ok(None),
        };
        let mut documents = self.worker.parse(&mut input, &mut self.waiter)?;
        if let Some(server) = &self.tika {
            documents = tika::complete(documents, server, &self.worker, &mut self.waiter)?;
        }
        for (position, document) in documents.iter_mut().enumerate() {
            let of_store = input.fields.iter().filter(|(name, _)| position == 0 || *name == fields::SOURCE_PATH);
            of_store.for_each(|(name, values)| document.fields.set(name, values.concat()));
        }
        Ok(Some(if self.concatenates {
            vec![joined(documents, self.worker.options().stop_at_write_limit)]
        } else {
            documents
        }))
    }
}

impl Step for ParseStep {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        if draft.is_delete {
            return Ok(Flow::Keep);
        }
        let Some(documents) = self.documents(draft, record)? else { return Ok(Flow::Keep) };
        if self.skips_exceptions && documents[0].fields.first(fields::CONTAINER_EXCEPTION).is_some() {
            return Ok(Flow::Drop);
        }
        let own: Members =
            if self.value_is_raw { Members::new() } else { serde_json::from_str(draft.json()?).unwrap_or_default() };
        let mut key = None;
        if self.numbers_keys && documents.len() > 1 {
            key = text_at(&KEY, draft, record)?.or_else(|| as_text(record.key()));
        }
        let mut drafts = Vec::with_capacity(documents.len());
        // Each document repeats the record's own fields, and JSON takes six bytes for a control character.
        let mut room = usize::try_from(self.worker.largest_result().0).unwrap_or(usize::MAX);
        for (position, document) in documents.into_iter().enumerate() {
            let json = as_json(&own, &document, room).map_err(|_| fault(self.worker.too_large()))?;
            let mut child = draft.sibling(&json)?;
            room = room.saturating_sub(child.memory());
            if let Some(key) = key.as_ref().filter(|_| position > 0) {
                let span = child.tree.add_string(&format!("{key}#{position}"))?;
                child.set(&KEY, span, record)?;
            }
            drafts.push(child);
        }
        Ok(Flow::Loaded(drafts))
    }

    fn fills_tombstones(&self) -> bool {
        self.fetch.as_ref().is_some_and(|(place, _)| !place.is_in_value())
    }
}

fn as_text(bytes: Option<&[u8]>) -> Option<String> {
    str::from_utf8(bytes?).ok().map(str::to_owned)
}

fn text_at(place: &Place, draft: &mut Draft, record: Record<'_>) -> Result<Option<String>, RecordError> {
    let json = draft.get(place, record)?.map(|span| draft.tree.text(span));
    Ok(json.filter(|json| *json != "null").and_then(json::scalar).map(String::from))
}

/// The file's own document, with the text of all in the order in which they begin.
fn joined(mut documents: Vec<Document>, stops_at_write_limit: bool) -> Document {
    documents.sort_by_cached_key(|document| {
        let ids = document.fields.first(fields::EMBEDDED_ID_PATH).unwrap_or_default().split('/').skip(1);
        ids.map(|id| id.parse::<u64>().unwrap_or_default()).collect::<Vec<_>>()
    });
    let mut documents = documents.into_iter();
    let mut file = documents.next().unwrap_or_default();
    for embedded in documents {
        if !embedded.text.is_empty() && !file.text.is_empty() && !file.text.ends_with('\n') {
            file.text.push('\n');
        }
        file.text.push_str(&embedded.text);
        // The text is incomplete, and nothing else would say so.
        for flag in [fields::UNPARSED, fields::EMBEDDED_EXCEPTION] {
            embedded.fields.all(flag).iter().for_each(|value| file.fields.add(flag, value));
        }
    }
    if stops_at_write_limit && file.fields.first(fields::WRITE_LIMIT_REACHED).is_some() {
        file.fields.add(fields::CONTAINER_EXCEPTION, "the text is longer than writeLimit");
    }
    file
}

/// A field with one value is a string, and one with several is a list, as in Tika.
fn as_json(own: &Members, document: &Document, most: usize) -> io::Result<String> {
    let bytes = Vec::with_capacity(most.min(document.text.len() + document.text.len() / 16 + 1024));
    let mut json = Bounded { bytes, most };
    for (name, value) in
        own.iter().filter(|(name, _)| *name != fields::CONTENT && document.fields.first(name).is_none())
    {
        serde_json::to_writer(json.member(name)?, value)?;
    }
    for (name, values) in document.fields.iter() {
        match values {
            [only] => serde_json::to_writer(json.member(name)?, only)?,
            several => serde_json::to_writer(json.member(name)?, several)?,
        }
    }
    if !document.text.trim().is_empty() {
        serde_json::to_writer(json.member(fields::CONTENT)?, document.text.trim_end())?;
    }
    json.write_all(b"}")?;
    String::from_utf8(json.bytes).map_err(io::Error::other)
}

/// A JSON object that is being written, and refuses to grow past `most` bytes.
struct Bounded {
    bytes: Vec<u8>,
    most: usize,
}

impl Bounded {
    /// Begins a member, whose value is to follow.
    fn member(&mut self, name: &str) -> io::Result<&mut Self> {
        self.write_all(if self.bytes.is_empty() { b"{" } else { b"," })?;
        serde_json::to_writer(&mut *self, name)?;
        self.write_all(b":").map(|()| self)
    }
}

impl Write for Bounded {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + more.len() > self.most {
            return Err(ErrorKind::FileTooLarge.into());
        }
        self.bytes.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
