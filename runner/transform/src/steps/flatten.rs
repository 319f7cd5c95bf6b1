//! `flatten`

use std::collections::HashSet;
use std::ops::Range;

use weirgate_crds::spec;
use weirgate_engine::{Record, RecordError, Setback, json};

use super::{Flow, Step, fault};
use crate::Draft;
use crate::tree::{MOST_GROWTH, NodeId, Tree, too_large, utf8};

pub struct Flatten {
    /// As it stands within a JSON string.
    separator: Vec<u8>,
    prefix: Vec<u8>,
    flat: Vec<u8>,
    /// Where each name lies in `flat`.
    names: Vec<Range<usize>>,
    name_bytes: usize,
}

impl Flatten {
    pub fn new(spec: &spec::Flatten) -> Self {
        let mut quoted = Vec::new();
        json::push_string(&mut quoted, spec.separator.as_deref().unwrap_or("."));
        let separator = quoted[1..quoted.len() - 1].to_vec();
        Self { separator, prefix: Vec::new(), flat: Vec::new(), names: Vec::new(), name_bytes: 0 }
    }

    fn lift(&mut self, tree: &mut Tree, object: NodeId, depth: usize) -> Result<(), RecordError> {
        let outer = self.prefix.len();
        let mut next = tree.open(object)?;
        while let Some(member) = next {
            let name = tree.quoted_name(member).as_bytes();
            self.prefix.extend_from_slice(&name[1..name.len() - 1]);
            if tree.is_object(member) {
                self.prefix.extend_from_slice(&self.separator);
                self.lift(tree, member, Tree::deeper(depth)?)?;
            } else {
                self.push_member(tree, member)?;
            }
            self.prefix.truncate(outer);
            next = tree.next_sibling(member);
        }
        Ok(())
    }

    fn push_member(&mut self, tree: &Tree, member: NodeId) -> Result<(), RecordError> {
        self.name_bytes += self.prefix.len();
        if self.name_bytes > MOST_GROWTH {
            return Err(too_large());
        }
        self.flat.extend((!self.names.is_empty()).then_some(b','));
        self.flat.push(b'"');
        self.names.push(self.flat.len()..self.flat.len() + self.prefix.len());
        self.flat.extend_from_slice(&self.prefix);
        self.flat.extend_from_slice(b"\":");
        tree.write(member, &mut self.flat);
        Ok(())
    }
}

impl Step for Flatten {
    fn apply(&mut self, draft: &mut Draft, _: Record<'_>) -> Result<Flow, Setback> {
        if draft.is_tombstone() || !draft.tree.is_object(NodeId::VALUE) {
            return Ok(Flow::Keep);
        }
        self.prefix.clear();
        self.names.clear();
        self.name_bytes = 0;
        self.flat.clear();
        self.flat.push(b'{');
        self.lift(&mut draft.tree, NodeId::VALUE, 0)?;
        self.flat.push(b'}');
        let mut seen = HashSet::with_capacity(self.names.len());
        if !self.names.iter().all(|name| seen.insert(&self.flat[name.clone()])) {
            return Err(fault("two fields get the same name; choose another separator").into());
        }
        let flat = draft.tree.add(utf8(&self.flat)?)?;
        draft.tree.replace(NodeId::VALUE, flat);
        Ok(Flow::Keep)
    }
}
