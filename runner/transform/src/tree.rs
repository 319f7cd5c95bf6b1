//! JSON that is taken apart only where a path goes into it.
//!
//! All text lies in one buffer that only grows, and a node is a span of it. What no step changes is
//! therefore written out as it came in, and a tree that is used again allocates nothing.

mod paths;

use std::borrow::Cow;
use std::ops::Range;

use weirgate_engine::RecordError;
use weirgate_engine::json::{self, ends};

pub use paths::{Visit, Visited};

use crate::steps::fault;

/// Steps may make a record this much larger than it came.
pub const MOST_GROWTH: usize = 8 * 1024 * 1024;
const MOST_NODES: usize = 500_000;

pub fn too_large() -> RecordError {
    fault("the record grows by more than 8 MiB")
}

/// Valid JSON text within a [`Tree`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(u32);

impl NodeId {
    pub const VALUE: Self = Self(0);
    pub const KEY: Self = Self(1);
    /// Ends a list of children. A root is nobody's child.
    const END: Self = Self::VALUE;
}

#[derive(Clone, Copy)]
struct Node {
    /// With its quotes. Empty for a root or an item of a list.
    name: Span,
    /// Out of date, but for its first byte, once the state is `Changed`.
    text: Span,
    first: NodeId,
    next: NodeId,
    state: State,
    name_has_escapes: bool,
    is_removed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Closed,
    Open,
    Changed,
}

impl Node {
    fn new(name: Span, name_has_escapes: bool, text: Span) -> Self {
        let (first, next) = (NodeId::END, NodeId::END);
        Self { name, text, first, next, state: State::Closed, name_has_escapes, is_removed: false }
    }
}

/// A record's value and its key.
#[derive(Clone, Default)]
pub struct Tree {
    text: String,
    nodes: Vec<Node>,
    /// The spans that the roots had at first.
    originals: [Span; 2],
    original_bytes: usize,
    scratch: Vec<u8>,
}

impl Tree {
    /// Both must be valid JSON on one line.
    pub fn reset(&mut self, value: &str, key: &str) {
        self.text.clear();
        self.text.reserve(value.len() + key.len());
        self.nodes.clear();
        for (original, json) in self.originals.iter_mut().zip([value, key]) {
            let start = self.text.len();
            self.text.push_str(json.trim_ascii());
            *original = Span::new(start, self.text.len());
            self.nodes.push(Node::new(Span::default(), false, *original));
        }
        self.original_bytes = self.text.len();
    }

    pub fn memory(&self) -> usize {
        self.text.capacity() + self.scratch.capacity() + self.nodes.capacity() * size_of::<Node>()
    }

    pub fn is_changed(&self, root: NodeId) -> bool {
        self.node(root).state == State::Changed || self.node(root).text != self.originals[root.0 as usize]
    }

    pub fn mark_changed(&mut self, root: NodeId) {
        self.originals[root.0 as usize] = Span::default();
    }

    /// A node that no root leads to.
    pub fn detached(&mut self, text: Span) -> NodeId {
        self.nodes.push(Node::new(Span::default(), false, text));
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// `json` must be valid, on one line, and without spaces around it.
    pub fn add(&mut self, json: &str) -> Result<Span, RecordError> {
        let start = self.text.len();
        // A change copies what it changes, so there is room for a few copies of the record.
        if start + json.len() > 4 * self.original_bytes + MOST_GROWTH {
            return Err(too_large());
        }
        self.text.push_str(json);
        Ok(Span::new(start, self.text.len()))
    }

    /// Adds what `write` appends to an empty buffer.
    pub fn add_with(
        &mut self,
        write: impl FnOnce(&Self, &mut Vec<u8>) -> Result<(), RecordError>,
    ) -> Result<Span, RecordError> {
        let mut json = std::mem::take(&mut self.scratch);
        json.clear();
        let added = write(self, &mut json).and_then(|()| self.add(utf8(&json)?));
        self.scratch = json;
        added
    }

    pub fn add_string(&mut self, text: &str) -> Result<Span, RecordError> {
        self.add_with(|_, json| {
            json::push_string(json, text);
            Ok(())
        })
    }

    /// A node's text as it now stands.
    pub fn span(&mut self, id: NodeId) -> Result<Span, RecordError> {
        if self.node(id).state != State::Changed {
            return Ok(self.node(id).text);
        }
        self.add_with(|tree, json| {
            tree.write(id, json);
            Ok(())
        })
    }

    pub fn replace(&mut self, id: NodeId, text: Span) {
        let node = self.node_mut(id);
        (node.text, node.state) = (text, State::Closed);
    }

    /// Appends a node's text as it now stands.
    pub fn write(&self, id: NodeId, out: &mut Vec<u8>) {
        let text = self.text.as_bytes();
        if self.node(id).state != State::Changed {
            return out.extend_from_slice(&text[self.node(id).text.range()]);
        }
        let is_object = self.is_object(id);
        out.push(if is_object { b'{' } else { b'[' });
        let mut child = self.first_child(id);
        while let Some(id) = child {
            let node = self.node(id);
            if node.state != State::Changed && node.name.end + 1 == node.text.start && is_object {
                out.extend_from_slice(&text[node.name.start as usize..node.text.end as usize]);
            } else {
                out.extend_from_slice(&text[node.name.range()]);
                out.extend(is_object.then_some(b':'));
                self.write(id, out);
            }
            child = self.next_sibling(id);
            out.extend(child.map(|_| b','));
        }
        out.push(if is_object { b'}' } else { b']' });
    }

    /// The first byte of a node's text, which tells its type.
    pub fn first_byte(&self, id: NodeId) -> u8 {
        self.text.as_bytes().get(self.node(id).text.start as usize).copied().unwrap_or(b'n')
    }

    pub fn is_object(&self, id: NodeId) -> bool {
        self.first_byte(id) == b'{'
    }

    pub fn is_list(&self, id: NodeId) -> bool {
        self.first_byte(id) == b'['
    }

    pub fn is_null(&self, id: NodeId) -> bool {
        self.first_byte(id) == b'n'
    }

    /// A member's name as it was written, with its quotes.
    pub fn quoted_name(&self, id: NodeId) -> &str {
        self.text(self.node(id).name)
    }

    #[inline]
    pub fn has_name(&self, id: NodeId, name: &str) -> bool {
        let node = self.node(id);
        if node.name_has_escapes {
            return json::scalar(self.text(node.name)) == Some(Cow::Borrowed(name));
        }
        let quoted = node.name.range();
        quoted.len() == name.len() + 2 && self.text.as_bytes()[quoted.start + 1..quoted.end - 1] == *name.as_bytes()
    }

    /// Finds the children of an object or a list, and gives the first.
    pub fn open(&mut self, id: NodeId) -> Result<Option<NodeId>, RecordError> {
        if self.node(id).state == State::Closed {
            let (is_object, first) = (self.is_object(id), self.nodes.len());
            if !is_object && !self.is_list(id) {
                return Ok(None);
            }
            let Range { start, end } = self.node(id).text.range();
            let json = &self.text.as_bytes()[..end];
            let mut at = ends::next_token(json, start + 1);
            while at < end - 1 {
                if self.nodes.len() >= MOST_NODES {
                    return Err(fault("its paths pass more than 500,000 fields and items"));
                }
                let (name_end, has_escapes) = if is_object { ends::string_end(json, at) } else { (at, false) };
                let value = ends::next_token(json, name_end);
                let value_end = ends::value_end(json, value).min(end);
                let next = NodeId(self.nodes.len() as u32 + 1);
                self.nodes.push(Node {
                    next,
                    ..Node::new(Span::new(at, name_end), has_escapes, Span::new(value, value_end))
                });
                at = ends::next_token(json, value_end);
            }
            let last = self.nodes[first..].last_mut();
            let first = last.map_or(NodeId::END, |last| {
                last.next = NodeId::END;
                NodeId(first as u32)
            });
            let node = self.node_mut(id);
            (node.first, node.state) = (first, State::Open);
        }
        Ok(self.first_child(id))
    }

    #[inline]
    pub fn next_sibling(&self, id: NodeId) -> Option<NodeId> {
        self.present_from(self.node(id).next)
    }

    fn first_child(&self, id: NodeId) -> Option<NodeId> {
        self.present_from(self.node(id).first)
    }

    #[inline]
    fn present_from(&self, mut id: NodeId) -> Option<NodeId> {
        while id != NodeId::END && self.node(id).is_removed {
            id = self.node(id).next;
        }
        (id != NodeId::END).then_some(id)
    }

    #[inline]
    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }
}

pub fn utf8(json: &[u8]) -> Result<&str, RecordError> {
    simdutf8::basic::from_utf8(json).map_err(|_| fault("the text is not UTF-8"))
}
