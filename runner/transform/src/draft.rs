//! A document in the making, and how steps read and write its places.

use std::borrow::Cow;

use weirgate_crds::syntax::Place;
use weirgate_engine::{Envelope, Header, OwnedHeader, Record, RecordError, json};

use crate::steps::fault;
use crate::tree::{NodeId, Span, Tree, Visit, Visited, utf8};

/// It holds nothing borrowed, so it can wait, or go to another thread.
#[derive(Clone, Default)]
pub struct Draft {
    /// The value and the key. The key is null unless a step of the spec touches it.
    pub tree: Tree,
    /// Its key is filled in from the tree after the last step.
    pub envelope: Envelope,
    /// It keeps its value, from which its id may come.
    pub is_delete: bool,
    is_tombstone: bool,
}

/// What a place held, and the position that it left free.
pub struct Taken(Span, Option<NodeId>);

impl From<Span> for Taken {
    fn from(span: Span) -> Self {
        Self(span, None)
    }
}

impl Draft {
    /// Both must be valid JSON on one line.
    pub(crate) fn reset(&mut self, value: Option<&str>, key: Option<&str>) {
        self.tree.reset(value.unwrap_or("null"), key.unwrap_or("null"));
        (self.envelope, self.is_delete, self.is_tombstone) = (Envelope::default(), false, value.is_none());
    }

    /// A tombstone has no fields, and gains none.
    pub fn is_tombstone(&self) -> bool {
        self.is_tombstone
    }

    /// The whole value as JSON text.
    pub fn json(&mut self) -> Result<&str, RecordError> {
        let span = self.tree.span(NodeId::VALUE)?;
        Ok(self.tree.text(span))
    }

    /// Replaces the whole value. It is checked, and put on one line.
    pub fn set_json(&mut self, json: &[u8]) -> Result<(), RecordError> {
        let span = self.tree.add_with(|_, out| push_checked(json, out))?;
        self.tree.replace(NodeId::VALUE, span);
        self.is_tombstone = false;
        Ok(())
    }

    /// Another draft like this one, with another value, which must be valid JSON on one line.
    pub fn sibling(&mut self, value: &str) -> Result<Self, RecordError> {
        let mut sibling = Self { envelope: self.envelope.clone(), is_delete: self.is_delete, ..Self::default() };
        let key = self.tree.span(NodeId::KEY)?;
        sibling.tree.reset(value, self.tree.text(key));
        sibling.tree.mark_changed(NodeId::VALUE);
        if self.tree.is_changed(NodeId::KEY) {
            sibling.tree.mark_changed(NodeId::KEY);
        }
        Ok(sibling)
    }

    /// Lets go of the text that changes left behind.
    pub fn compact(&mut self) -> Result<(), RecordError> {
        let value = self.json()?.to_owned();
        self.tree = self.sibling(&value)?.tree;
        Ok(())
    }

    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.tree.memory() + self.envelope.memory()
    }

    pub fn get(&mut self, place: &Place, record: Record<'_>) -> Result<Option<Span>, RecordError> {
        let origin = record.origin();
        let mut digits = itoa::Buffer::new();
        let added = match place {
            Place::Value(_) | Place::Key(_) => {
                let Some((root, path)) = self.root(place) else { return Ok(None) };
                return self.tree.find(root, path)?.map(|node| self.tree.span(node)).transpose();
            }
            Place::Header(name) => match headers(&self.envelope, record).filter(|it| it.0 == name.as_bytes()).last() {
                Some((_, Some(text))) => self.tree.add_string(&String::from_utf8_lossy(text)),
                Some((_, None)) => self.tree.add("null"),
                None => return Ok(None),
            },
            Place::Headers => self.tree.add_with(|_, out| {
                push_headers(headers(&self.envelope, record), out);
                Ok(())
            }),
            Place::Topic => self.tree.add_string(origin.topic),
            Place::Partition => self.tree.add(digits.format(self.envelope.partition.unwrap_or(origin.partition))),
            Place::Offset => self.tree.add(digits.format(origin.offset)),
            Place::Timestamp => match self.envelope.timestamp.unwrap_or(origin.timestamp) {
                ..0 => return Ok(None),
                milliseconds => self.tree.add(digits.format(milliseconds)),
            },
            Place::Route => match &self.envelope.route {
                Some(route) => self.tree.add_string(route),
                None => return Ok(None),
            },
        };
        added.map(Some)
    }

    /// Gets and removes.
    pub fn take(&mut self, place: &Place, record: Record<'_>) -> Result<Option<Taken>, RecordError> {
        let taken = match self.root(place) {
            Some((root, path)) => match self.tree.find(root, path)? {
                Some(node) => Some(Taken(self.tree.span(node)?, Some(node))),
                None => None,
            },
            None => self.get(place, record)?.map(Taken::from),
        };
        if taken.is_some() {
            self.remove(place, record)?;
        }
        Ok(taken)
    }

    pub fn set(&mut self, place: &Place, value: impl Into<Taken>, record: Record<'_>) -> Result<(), RecordError> {
        let Taken(span, vacated) = value.into();
        let json = self.tree.text(span);
        let count = || json::scalar(json).and_then(|text| text.parse::<i64>().ok()).filter(|count| *count >= 0);
        let unfit = |kind: &str| fault(format!("`{place}` takes {kind}"));
        match place {
            Place::Value(_) if self.is_tombstone => {}
            Place::Value(path) if path.is_empty() && json == "null" => self.is_tombstone = true,
            Place::Value(path) | Place::Key(path) => {
                let root = if place.is_in_value() { NodeId::VALUE } else { NodeId::KEY };
                if !self.tree.put(root, path, span, vacated)? {
                    return Err(fault(format!("`{place}` cannot be set, since what should hold it is not an object")));
                }
            }
            Place::Header(name) => {
                let header = (name.clone().into_bytes(), as_bytes(json));
                self.remove(place, record)?;
                self.own_headers(record).push(header);
            }
            Place::Route => {
                let route = json::scalar(json).filter(|text| !text.is_empty());
                self.envelope.route = Some(route.ok_or_else(|| unfit("text that is not empty"))?.into());
            }
            Place::Timestamp => {
                self.envelope.timestamp = Some(count().ok_or_else(|| unfit("milliseconds since 1970"))?)
            }
            Place::Partition => {
                let partition = count().and_then(|count| count.try_into().ok());
                self.envelope.partition = Some(partition.ok_or_else(|| unfit("a whole number from 0"))?);
            }
            Place::Topic | Place::Offset | Place::Headers => return Err(unfit("nothing")),
        }
        Ok(())
    }

    pub fn remove(&mut self, place: &Place, record: Record<'_>) -> Result<(), RecordError> {
        match (place, self.root(place)) {
            (_, Some((root, []))) => {
                let nothing = self.tree.add(if root == NodeId::VALUE { "{}" } else { "null" })?;
                self.tree.replace(root, nothing);
            }
            (_, Some((root, path))) => _ = self.tree.visit(root, path, &mut |_, _| Ok(Visited::Removed))?,
            (Place::Header(name), _) => self.own_headers(record).retain(|header| header.0 != name.as_bytes()),
            (Place::Headers, _) => self.envelope.headers = Some(Vec::new()),
            (Place::Route, _) => self.envelope.route = None,
            _ => {}
        }
        Ok(())
    }

    /// Lets `visitor` look at, or change, all that lies at `place`, in lists on the way too.
    pub fn visit(
        &mut self,
        place: &Place,
        record: Record<'_>,
        visitor: &mut dyn FnMut(&mut Tree, NodeId) -> Visit,
    ) -> Result<(), RecordError> {
        if let Some((root, path)) = self.root(place) {
            return self.tree.visit(root, path, visitor).map(drop);
        }
        let Some(span) = self.get(place, record)? else { return Ok(()) };
        let node = self.tree.detached(span);
        if visitor(&mut self.tree, node)? == Visited::Changed {
            let span = self.tree.span(node)?;
            self.set(place, span, record)?;
        }
        Ok(())
    }

    /// Where in the tree `place` lies, unless it is elsewhere or the record lacks that side.
    fn root<'a>(&self, place: &'a Place) -> Option<(NodeId, &'a [String])> {
        match place {
            Place::Value(path) if !self.is_tombstone => Some((NodeId::VALUE, path)),
            Place::Key(path) if !self.tree.is_null(NodeId::KEY) => Some((NodeId::KEY, path)),
            _ => None,
        }
    }

    fn own_headers(&mut self, record: Record<'_>) -> &mut Vec<OwnedHeader> {
        let own = |(name, value): Header<'_>| (name.to_vec(), value.map(<[u8]>::to_vec));
        self.envelope.headers.get_or_insert_with(|| record.headers().map(own).collect())
    }
}

/// A key or a header: a string's own text, no bytes for null, and otherwise the JSON.
pub(crate) fn as_bytes(json: &str) -> Option<Vec<u8>> {
    (json != "null").then(|| json::scalar(json).unwrap_or(Cow::Borrowed(json)).into_owned().into_bytes())
}

/// Appends JSON that comes from outside, on one line.
pub(crate) fn push_checked(json: &[u8], out: &mut Vec<u8>) -> Result<(), RecordError> {
    utf8(json)?;
    json::validate(json).map_err(|error| fault(format!("it is not valid JSON ({error})")))?;
    // In valid JSON a line break is only ever white space.
    out.extend(json.trim_ascii().iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }));
    Ok(())
}

fn headers<'a>(envelope: &'a Envelope, record: Record<'a>) -> impl Iterator<Item = Header<'a>> {
    weirgate_engine::Document { record, id: None, body: None, envelope: Some(envelope) }.headers()
}

/// As an object. Of headers that share a name, the last stands.
fn push_headers<'a>(headers: impl Iterator<Item = Header<'a>>, out: &mut Vec<u8>) {
    let text = String::from_utf8_lossy;
    let by_name: std::collections::BTreeMap<_, _> =
        headers.map(|(name, value)| (text(name), value.map(text))).collect();
    serde_json::to_writer(out, &by_name).expect("a Vec takes any write");
}
