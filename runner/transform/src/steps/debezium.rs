//! `debezium`

use weirgate_crds::spec;
use weirgate_engine::{Record, Setback, json};

use super::{Flow, Step, fault};
use crate::Draft;
use crate::tree::NodeId;

pub struct Debezium {
    ignores_deletes: bool,
    operation: [String; 1],
    before: [String; 1],
    after: [String; 1],
}

impl Debezium {
    pub fn new(spec: &spec::Debezium) -> Self {
        let [operation, before, after] = ["op", "before", "after"].map(|name| [name.to_owned()]);
        Self { ignores_deletes: spec.ignore_deletes, operation, before, after }
    }
}

impl Step for Debezium {
    fn apply(&mut self, draft: &mut Draft, _: Record<'_>) -> Result<Flow, Setback> {
        // It follows the event of a delete, which has done the work and can still be routed by its row.
        if draft.is_tombstone() {
            return Ok(Flow::Drop);
        }
        let tree = &mut draft.tree;
        let operation = tree.find(NodeId::VALUE, &self.operation)?.map(|node| tree.span(node)).transpose()?;
        let is_delete = match operation.and_then(|span| json::scalar(tree.text(span))).as_deref() {
            Some("c" | "r" | "u") => false,
            Some("d") if !self.ignores_deletes => true,
            Some("d" | "m") => return Ok(Flow::Drop),
            Some("t") if self.ignores_deletes => return Ok(Flow::Drop),
            Some("t") => {
                return Err(fault("the table was truncated; empty the destination, then skip this record").into());
            }
            _ => return Err(fault(NOT_AN_EVENT).into()),
        };
        let row = tree.find(NodeId::VALUE, if is_delete { &self.before } else { &self.after })?;
        let row = match row.filter(|row| tree.is_object(*row)) {
            Some(row) => tree.span(row)?,
            // Its key may still name the document.
            None if is_delete => tree.add("{}")?,
            None => return Err(fault("`after` is not an object; if it is JSON text, add parseJson before this").into()),
        };
        tree.replace(NodeId::VALUE, row);
        draft.is_delete |= is_delete;
        Ok(Flow::Keep)
    }
}

const NOT_AN_EVENT: &str =
    "the value has no `op` of Debezium's; if it has `schema` and `payload`, set source.kafka.valueFormat: connectJson";
