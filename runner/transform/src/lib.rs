//! Turns records into documents: decodes the value, runs the steps, then names each document.

mod chain;
mod condition;
mod draft;
mod finish;
pub mod format;
mod id;
pub mod steps;
pub mod tree;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_engine::{Body, Outputs, Record, Setback, Transform};

pub use chain::BadStep;
use chain::{Chain, Job};
pub use draft::Draft;
use finish::Finisher;
pub use format::Formats;
use id::Ids;

pub struct Pipeline {
    formats: Formats,
    ids: Ids,
    deletes_on_tombstone: bool,
    keeps_bytes: bool,
    /// Without steps, a value is passed on as bytes.
    stepped: Option<Box<Stepped>>,
}

struct Stepped {
    chain: Chain,
    job: Job,
    finisher: Finisher,
}

impl Pipeline {
    pub fn new(spec: &KafkaConnectorSpec, formats: Formats) -> Result<Self, BadStep> {
        let stepped = Stepped { chain: Chain::new(spec)?, job: Job::default(), finisher: Finisher::new(spec) };
        let stepped = (!spec.steps.is_empty()).then(|| Box::new(stepped));
        Ok(Self {
            formats,
            ids: Ids::new(&spec.id),
            deletes_on_tombstone: spec.deletes_on_tombstone(),
            keeps_bytes: spec.sink.keeps_bytes(),
            stepped,
        })
    }
}

impl Stepped {
    fn apply(&mut self, record: Record<'_>, formats: &mut Formats, outputs: &mut Outputs) -> Result<(), Setback> {
        self.chain.start(&mut self.job, record, formats)?;
        self.chain.advance(&mut self.job, record)?;
        self.finisher.finish(&mut self.job, record, &mut formats.keys, outputs)
    }
}

impl Transform for Pipeline {
    fn apply(&mut self, record: Record<'_>, outputs: &mut Outputs) -> Result<(), Setback> {
        if let Some(stepped) = &mut self.stepped {
            return stepped.apply(record, &mut self.formats, outputs);
        }
        if self.keeps_bytes {
            outputs.push(None, self.formats.values.pass(record)?);
            return Ok(());
        }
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
