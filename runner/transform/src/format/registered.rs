//! Reads each record with the schema that it names in a registry.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{Schema, SchemaAnswer, SchemaId, Schemas, Setback};

use super::frame::Frame;
use super::plan::{self, Plan};
use super::recent::Recent;
use super::{Decoder, Encoded};

const STALLED_AFTER: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// An id that is unknown now may be given out later.
const UNKNOWN_FOR: Duration = Duration::from_secs(5);

pub struct Registered<P> {
    schemas: Arc<dyn Schemas>,
    known: Recent<SchemaId, Verdict<P>>,
    question: Option<Question>,
}

enum Verdict<P> {
    Usable(P),
    Unusable(String),
    Unknown { since: Instant },
}

/// The one schema that is being waited for.
struct Question {
    id: SchemaId,
    /// `None` between a failure and the next attempt.
    answer: Option<Receiver<SchemaAnswer>>,
    since: Instant,
    failure: Option<Stall>,
}

impl<P: Plan> Registered<P> {
    pub fn new(schemas: Arc<dyn Schemas>) -> Self {
        Self { schemas, known: Recent::default(), question: None }
    }

    #[cold]
    fn learn(&mut self, id: SchemaId) -> Result<&Verdict<P>, Setback> {
        self.question.take_if(|question| question.id != id);
        let ask = || Question { id, answer: Some(self.schemas.request(id)), since: Instant::now(), failure: None };
        let schema = self.question.get_or_insert_with(ask).poll(&*self.schemas).map_err(Setback::Wait)?;
        self.question = None;
        let verdict = match &schema {
            Some(schema) => plan::compile(schema, None).map_or_else(Verdict::Unusable, Verdict::Usable),
            None => Verdict::Unknown { since: Instant::now() },
        };
        Ok(self.known.insert(id, verdict, schema.as_ref().map_or(0, Schema::size)))
    }
}

impl Question {
    /// The answer or, while there is none, the stall to show.
    fn poll(&mut self, schemas: &dyn Schemas) -> Result<Option<Schema>, Option<Stall>> {
        let silence = |id| {
            let message = format!("the schema registry has not answered for schema {id}; check it and the network");
            Stall::new(Reason::SchemaRegistryUnavailable, message)
        };
        match self.answer.as_ref().map(Receiver::try_recv) {
            Some(Ok(Ok(schema))) => return Ok(schema),
            Some(Ok(Err(stall))) => self.fail(stall),
            Some(Err(TryRecvError::Disconnected)) => self.fail(silence(self.id)),
            Some(Err(TryRecvError::Empty)) if self.since.elapsed() > STALLED_AFTER => {
                self.failure.get_or_insert_with(|| silence(self.id));
            }
            None if self.since.elapsed() > RETRY_AFTER => self.answer = Some(schemas.request(self.id)),
            Some(Err(TryRecvError::Empty)) | None => {}
        }
        Err(self.failure.clone())
    }

    fn fail(&mut self, stall: Stall) {
        (self.answer, self.since, self.failure) = (None, Instant::now(), Some(stall));
    }
}

impl<P: Plan> Decoder for Registered<P> {
    fn decode(&mut self, input: Encoded<'_>, json: &mut Vec<u8>) -> Result<(), Setback> {
        let (id, frame) = Frame::read(input)?;
        let verdict = match self.known.get(&id) {
            Some(Verdict::Unknown { since }) if since.elapsed() > UNKNOWN_FOR => self.learn(id)?,
            Some(verdict) => verdict,
            None => self.learn(id)?,
        };
        let fault = match verdict {
            Verdict::Usable(plan) => {
                return Ok(plan::decode(plan, format_args!("schema {id}"), frame, input, json)?);
            }
            Verdict::Unusable(cause) => format!("names schema {id}, which cannot be used: {cause}"),
            Verdict::Unknown { .. } => {
                format!("names schema {id}, which the registry at schemaRegistry.url does not have")
            }
        };
        Err(input.side.error(fault).into())
    }
}
