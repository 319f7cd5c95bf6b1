//! Turns records into documents: decodes the value, runs the steps, then names each document.

mod chain;
mod condition;
mod cpu;
mod decimal;
mod draft;
mod finish;
pub mod format;
mod id;
mod job;
mod jq;
mod stepped;
pub mod steps;
pub mod tree;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::Action;
use weirgate_engine::{Body, MemoryPlan, Outputs, Record, Setback, Transform};

pub use chain::BadStep;
pub use draft::Draft;
pub use format::Formats;
use id::Ids;
pub use jq::{JQ_WORKER_COMMAND, serve_jq};
use stepped::Stepped;

pub struct Pipeline {
    formats: Formats,
    ids: Ids,
    deletes_on_tombstone: bool,
    keeps_bytes: bool,
    /// Without steps, a value is passed on as bytes.
    stepped: Option<Box<Stepped>>,
}

impl Pipeline {
    pub fn new(spec: &KafkaConnectorSpec, formats: Formats, memory: MemoryPlan) -> Result<Self, BadStep> {
        let stepped = (!spec.steps.is_empty()).then(|| Stepped::new(spec, memory).map(Box::new)).transpose()?;
        Ok(Self {
            formats,
            ids: Ids::new(&spec.id),
            deletes_on_tombstone: spec.deletes_on_tombstone(),
            keeps_bytes: spec.sink.keeps_bytes(),
            stepped,
        })
    }

    /// Puts in the spec's `parse` step. It comes from outside, since it needs processes and servers.
    pub fn set_parser(&mut self, spec: &KafkaConnectorSpec, parser: Box<dyn steps::Step>) {
        let position = spec.steps.iter().position(|step| matches!(step.action, Action::Parse(_)));
        if let Some((stepped, position)) = self.stepped.as_mut().zip(position) {
            stepped.chain.replace(position, parser);
        }
    }
}

/// Finds what only building the steps shows, such as a fault in a jq filter.
pub fn check_steps(spec: &KafkaConnectorSpec) -> Result<(), BadStep> {
    Stepped::new(spec, MemoryPlan::for_limit(0)).map(drop)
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
