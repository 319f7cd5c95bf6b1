//! Turns records into documents: decodes the value, then names the document.

pub mod format;
mod id;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_engine::{Body, Outputs, Record, Setback, Transform};

pub use format::Formats;
use id::Ids;

pub struct Pipeline {
    formats: Formats,
    ids: Ids,
    deletes_on_tombstone: bool,
}

impl Pipeline {
    pub fn new(spec: &KafkaConnectorSpec, formats: Formats) -> Self {
        Self { formats, ids: Ids::new(&spec.id), deletes_on_tombstone: spec.deletes_on_tombstone() }
    }
}

impl Transform for Pipeline {
    fn apply(&mut self, record: Record<'_>, outputs: &mut Outputs) -> Result<(), Setback> {
        let (body, id_field) = match self.formats.values.decode(record, self.ids.field_keys())? {
            Some(decoded) => decoded,
            None if self.deletes_on_tombstone => (Body::Delete, None),
            None => return Ok(()),
        };
        outputs.push(self.ids.make(record, id_field, &mut self.formats.keys)?, body);
        Ok(())
    }
}

#[cfg(test)]
mod tests;
