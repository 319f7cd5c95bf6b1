//! Reads every record with the one schema that the spec gives.

use std::sync::Arc;
use std::time::{Duration, Instant};

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Framing, GivenSchema};
use weirgate_engine::{Schema, Schemas, Setback};

use super::frame::{Frame, Indexes};
use super::plan::{self, Plan};
use super::{Decoder, Encoded, Side};

const REREAD_EVERY: Duration = Duration::from_secs(1);

pub struct Given<P> {
    spec: GivenSchema,
    /// Where the spec gives it.
    place: String,
    schemas: Arc<dyn Schemas>,
    read_at: Instant,
    compiled: Option<(Schema, P)>,
}

impl<P: Plan> Given<P> {
    pub fn new(spec: &GivenSchema, side: Side, schemas: Arc<dyn Schemas>) -> Self {
        let place = format!("source.kafka.{}Schema", side.name());
        Self { spec: spec.clone(), place, schemas, read_at: Instant::now(), compiled: None }
    }

    fn read(&self) -> Result<Schema, Stall> {
        let references = self.spec.references.iter().map(|source| Ok((String::new(), self.schemas.read(source)?)));
        Ok(Schema {
            kind: P::KIND.to_owned(),
            text: self.schemas.read(&self.spec.definition)?,
            references: references.collect::<Result<_, Stall>>()?,
        })
    }
}

impl<P: Plan> Decoder for Given<P> {
    fn check(&mut self) -> Result<(), Stall> {
        let schema = self.read()?;
        if self.compiled.as_ref().is_none_or(|(old, _)| *old != schema) {
            let invalid = |cause| Stall::new(Reason::SchemaInvalid, format!("{} cannot be used: {cause}", self.place));
            let plan = plan::compile(&schema, self.spec.message.as_deref()).map_err(invalid)?;
            self.compiled = Some((schema, plan));
        }
        self.read_at = Instant::now();
        Ok(())
    }

    fn decode(&mut self, input: Encoded<'_>, json: &mut Vec<u8>) -> Result<(), Setback> {
        if self.compiled.is_none() || self.read_at.elapsed() > REREAD_EVERY {
            // A broken schema is no fault of the record.
            self.check().map_err(|stall| Setback::Wait(Some(stall)))?;
        }
        let (_, plan) = self.compiled.as_ref().ok_or(Setback::Wait(None))?;
        let frame = match self.spec.framing {
            Framing::None => Frame { data: input.bytes, indexes: Indexes::Unframed },
            Framing::Confluent => Frame::read(input)?.1,
        };
        Ok(plan::decode(plan, &self.place, frame, input, json)?)
    }
}
