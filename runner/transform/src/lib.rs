//! Turns records into documents: decodes the value, then names the document.

mod format;
mod id;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::ValueFormat;
use weirgate_engine::{Body, Outputs, Record, RecordError, Stage, Transform};

use id::Ids;

pub struct Pipeline {
    format: ValueFormat,
    ids: Ids,
    deletes_on_tombstone: bool,
    /// Reused for every value that has to be rewritten.
    scratch: Vec<u8>,
}

impl Pipeline {
    pub fn new(spec: &KafkaConnectorSpec) -> Self {
        Self {
            format: spec.source.value_format(),
            ids: Ids::new(&spec.id, spec.source.key_format()),
            deletes_on_tombstone: spec.deletes_on_tombstone(),
            scratch: Vec::new(),
        }
    }
}

impl Transform for Pipeline {
    fn apply(&mut self, record: Record<'_>, outputs: &mut Outputs) -> Result<(), RecordError> {
        let (body, id_field) = match record.value() {
            Some(value) => format::decode(self.format, value, self.ids.field_keys(), &mut self.scratch)?,
            None if record.is_truncated_letter() => {
                let summary = "this dead letter was too large to keep its value; replay the original record";
                return Err(RecordError::new(Stage::Format, summary));
            }
            None if self.deletes_on_tombstone => (Body::Delete, None),
            None => return Ok(()),
        };
        outputs.push(self.ids.make(record, id_field)?, body);
        Ok(())
    }
}

#[cfg(test)]
mod tests;
