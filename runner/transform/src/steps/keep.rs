//! `keep`

use std::collections::BTreeMap;

use weirgate_crds::syntax::{Parsed, Place};
use weirgate_engine::{Record, Setback};

use super::{Flow, Step};
use crate::Draft;
use crate::tree::{NodeId, Tree, Visit, Visited};

/// The paths, merged into a tree.
#[derive(Default)]
pub struct Keep {
    is_whole: bool,
    members: BTreeMap<String, Self>,
}

impl Keep {
    pub fn new(places: &[Parsed<Place>]) -> Self {
        let mut root = Self::default();
        for place in places {
            if let Place::Value(path) = &**place {
                path.iter().fold(&mut root, |keep, name| keep.members.entry(name.clone()).or_default()).is_whole = true;
            }
        }
        root
    }

    fn prune(&self, tree: &mut Tree, id: NodeId, depth: usize) -> Visit {
        if self.is_whole {
            return Ok(Visited::Same);
        }
        let (depth, is_list) = (Tree::deeper(depth)?, tree.is_list(id));
        if !is_list && !tree.is_object(id) {
            return Ok(Visited::Removed);
        }
        tree.visit_children(id, |tree, child| {
            let member = || self.members.iter().find(|(name, _)| tree.has_name(child, name)).map(|(_, keep)| keep);
            let keep = if is_list { Some(self) } else { member() };
            keep.map_or(Ok(Visited::Removed), |keep| keep.prune(tree, child, depth))
        })
    }
}

impl Step for Keep {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        if !draft.is_tombstone() && self.prune(&mut draft.tree, NodeId::VALUE, 0)? == Visited::Removed {
            draft.remove(&Place::Value(Vec::new()), record)?;
        }
        Ok(Flow::Keep)
    }
}
