//! What the steps share that make one value from another.

use std::borrow::Cow;

use weirgate_crds::spec::Conversion;
use weirgate_crds::syntax::{Parsed, Place};
use weirgate_engine::{Record, RecordError, Setback, json};

use super::{Flow, Step, fault};
use crate::Draft;
use crate::tree::{NodeId, Tree, Visit, Visited};

pub trait Convert: Send + 'static {
    /// Whether it takes a list as a whole, and not item by item.
    const TAKES_LISTS: bool = false;

    /// Appends the JSON that takes the place of `json`, which is not null. The field's path is put
    /// before an error.
    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError>;
}

/// The text of a string, number or boolean.
pub fn text(json: &str) -> Result<Cow<'_, str>, RecordError> {
    json::scalar(json).ok_or_else(|| fault("it is not text"))
}

pub fn one(at: Conversion, convert: impl Convert) -> Box<dyn Step> {
    Box::new(Converting(vec![(at, convert)]))
}

pub fn each<C: Convert>(fields: impl IntoIterator<Item = (Parsed<Place>, C)>) -> Box<dyn Step> {
    Box::new(Converting(fields.into_iter().map(|(field, convert)| (Conversion { field, to: None }, convert)).collect()))
}

struct Converting<C>(Vec<(Conversion, C)>);

impl<C: Convert> Step for Converting<C> {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        for (Conversion { field, to }, convert) in &mut self.0 {
            let mut visitor = |tree: &mut Tree, node| {
                convert_items(convert, tree, node).map_err(|error| fault(format!("`{field}`: {}", error.summary)))
            };
            let Some(to) = to else {
                draft.visit(field, record, &mut visitor)?;
                continue;
            };
            if let Some(source) = draft.get(field, record)? {
                let copy = draft.tree.detached(source);
                visitor(&mut draft.tree, copy)?;
                let result = draft.tree.span(copy)?;
                draft.set(to, result, record)?;
            }
        }
        Ok(Flow::Keep)
    }
}

fn convert_items<C: Convert>(convert: &mut C, tree: &mut Tree, node: NodeId) -> Visit {
    if tree.is_list(node) && !C::TAKES_LISTS {
        return tree.visit_children(node, |tree, item| convert_node(convert, tree, item));
    }
    convert_node(convert, tree, node)
}

fn convert_node(convert: &mut impl Convert, tree: &mut Tree, node: NodeId) -> Visit {
    if tree.is_null(node) {
        return Ok(Visited::Same);
    }
    let old = tree.span(node)?;
    let new = tree.add_with(|tree, out| convert.convert(tree.text(old), out))?;
    if tree.text(old) == tree.text(new) {
        return Ok(Visited::Same);
    }
    tree.replace(node, new);
    Ok(Visited::Changed)
}
