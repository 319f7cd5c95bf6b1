//! Follows paths through a tree.
//!
//! A name may occur twice in an object. Reading takes the last, as most parsers do, and a change
//! reaches them all, so that no copy of a removed or masked field stays behind.

use weirgate_engine::RecordError;

use super::{Node, NodeId, Span, State, Tree};
use crate::steps::fault;

/// Bounds the stack, and how often one byte is scanned.
const MOST_DEPTH: usize = 64;

/// What a visitor did to a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visited {
    Same,
    Changed,
    Removed,
}

pub type Visit = Result<Visited, RecordError>;

impl Tree {
    /// The one node at `path`, which does not go through lists.
    pub fn find(&mut self, mut id: NodeId, path: &[String]) -> Result<Option<NodeId>, RecordError> {
        for name in path {
            let mut child = if self.is_object(id) { self.open(id)? } else { None };
            let mut found = None;
            while let Some(member) = child {
                if self.has_name(member, name) {
                    found = child;
                }
                child = self.next_sibling(member);
            }
            let Some(found) = found else { return Ok(None) };
            id = found;
        }
        Ok(Some(id))
    }

    /// Visits every node at `path`, also in each item of the lists on the way.
    pub fn visit(&mut self, id: NodeId, path: &[String], visitor: &mut dyn FnMut(&mut Self, NodeId) -> Visit) -> Visit {
        self.visit_below(id, path, 0, visitor)
    }

    fn visit_below(
        &mut self,
        id: NodeId,
        path: &[String],
        depth: usize,
        visitor: &mut dyn FnMut(&mut Self, NodeId) -> Visit,
    ) -> Visit {
        let Some((name, rest)) = path.split_first() else { return visitor(self, id) };
        let (depth, is_list) = (Self::deeper(depth)?, self.is_list(id));
        self.visit_children(id, |tree, child| match is_list {
            true => tree.visit_below(child, path, depth, visitor),
            false if tree.has_name(child, name) => tree.visit_below(child, rest, depth, visitor),
            false => Ok(Visited::Same),
        })
    }

    /// Visits each member of an object, or each item of a list.
    pub fn visit_children(&mut self, id: NodeId, mut visitor: impl FnMut(&mut Self, NodeId) -> Visit) -> Visit {
        let mut outcome = Visited::Same;
        let mut next = self.open(id)?;
        while let Some(child) = next {
            let visited = visitor(self, child)?;
            if visited != Visited::Same {
                self.node_mut(child).is_removed = visited == Visited::Removed;
                self.node_mut(id).state = State::Changed;
                outcome = Visited::Changed;
            }
            next = self.next_sibling(child);
        }
        Ok(outcome)
    }

    pub fn deeper(depth: usize) -> Result<usize, RecordError> {
        if depth < MOST_DEPTH { Ok(depth + 1) } else { Err(fault("the value is nested more than 64 deep")) }
    }

    /// Makes the objects on the way. A new member goes last, or in the position of `vacated` if that
    /// was removed from the same object. False if something else than an object or null is in the way.
    pub fn put(
        &mut self,
        mut id: NodeId,
        path: &[String],
        text: Span,
        vacated: Option<NodeId>,
    ) -> Result<bool, RecordError> {
        for name in path {
            if self.is_null(id) {
                let empty = self.add("{}")?;
                self.replace(id, empty);
            } else if !self.is_object(id) {
                return Ok(false);
            }
            id = self.member(id, name, vacated)?;
        }
        self.replace(id, text);
        Ok(true)
    }

    /// The only member of that name, which is null if it is new.
    fn member(&mut self, parent: NodeId, name: &str, vacated: Option<NodeId>) -> Result<NodeId, RecordError> {
        self.open(parent)?;
        self.node_mut(parent).state = State::Changed;
        let (mut found, mut vacancy, mut last) = (None, None, None);
        let mut id = self.node(parent).first;
        while id != NodeId::END {
            if self.node(id).is_removed {
                vacancy = vacancy.or(vacated.filter(|vacated| *vacated == id));
            } else if self.has_name(id, name)
                && let Some(twin) = found.replace(id)
            {
                self.node_mut(twin).is_removed = true;
            }
            (last, id) = (Some(id), self.node(id).next);
        }
        if let Some(found) = found {
            return Ok(found);
        }
        let quoted = self.add_string(name)?;
        let node = Node::new(quoted, quoted.range().len() != name.len() + 2, self.add("null")?);
        if let Some(id) = vacancy {
            *self.node_mut(id) = Node { next: self.node(id).next, ..node };
            return Ok(id);
        }
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(node);
        match last {
            Some(last) => self.node_mut(last).next = id,
            None => self.node_mut(parent).first = id,
        }
        Ok(id)
    }
}
