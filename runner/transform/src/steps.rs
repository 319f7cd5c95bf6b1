//! The steps of a spec.
//!
//! A step is a file here with a [`Step`], a member of [`Action`] with its reach, and an arm in `build`.

mod cast;
mod chunk;
mod compose;
mod convert;
mod date;
mod debezium;
mod fields;
mod flatten;
mod keep;
mod mask;
mod text;

use weirgate_crds::spec::Action;
use weirgate_crds::syntax::Place;
use weirgate_engine::custom::Registry;
use weirgate_engine::{MemoryPlan, Record, RecordError, Setback, Stage};

use crate::Draft;
use crate::jq::Jq;

/// It runs on the source's thread, so it never waits for a server. Only `parse` does, and a pipeline
/// with it has threads of its own. A step may meet a record twice, and must then do the same, since
/// a retry has to give the same documents under the same ids.
pub trait Step: Send {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback>;

    /// Whether it may give a tombstone a value. It then gets them even if the sink ignores them.
    fn fills_tombstones(&self) -> bool {
        false
    }
}

pub static CUSTOM_STEPS: Registry<dyn Step> = Registry::new("step");

/// What goes on to the next step.
pub enum Flow {
    Keep,
    Drop,
    /// These, in place of the draft. See [`Draft::sibling`].
    Split(Vec<Draft>),
    /// The same, for drafts from outside the record, whose size the step has limited itself.
    Loaded(Vec<Draft>),
}

/// `summary` quotes nothing from the record. The step's position is put before it.
pub fn fault(summary: impl Into<String>) -> RecordError {
    RecordError::new(Stage::Step, summary)
}

pub(crate) enum Work {
    Here(Box<dyn Step>),
    Jq(Box<Jq>),
}

/// Holds the place for [`crate::Pipeline::set_parser`].
struct NoParser;

impl Step for NoParser {
    fn apply(&mut self, _: &mut Draft, _: Record<'_>) -> Result<Flow, Setback> {
        Err(fault("this program has no parser").into())
    }
}

/// An error says what is wrong with the step's settings.
pub(crate) fn build(action: &Action, memory: MemoryPlan) -> Result<Work, String> {
    Ok(Work::Here(match action.clone() {
        Action::Jq(filter) => return Ok(Work::Jq(Box::new(Jq::new(&filter, memory.worker)?))),
        Action::Rename(moves) => Box::new(fields::Move::rename(&moves)),
        Action::Copy(moves) => Box::new(fields::Move::copy(&moves)),
        Action::Set(constants) => Box::new(fields::Set::new(&constants)),
        Action::Remove(places) => Box::new(fields::Remove(places)),
        Action::Drop(_) => Box::new(fields::Drop),
        Action::Delete(_) => Box::new(fields::Delete),
        Action::Compose(texts) => Box::new(compose::Compose::new(texts.iter().map(|(to, text)| (&**to, &**text)))),
        Action::Route(text) => Box::new(compose::Compose::new([(&Place::Route, &*text)])),
        Action::Keep(places) => Box::new(keep::Keep::new(&places)),
        Action::Flatten(spec) => Box::new(flatten::Flatten::new(&spec)),
        Action::Cast(kinds) => convert::each(kinds),
        Action::Mask(spec) => convert::each(spec.fields.iter().map(|at| (at.clone(), mask::Mask::new(&spec)))),
        Action::Trim(places) => convert::each(places.into_iter().map(|at| (at, text::Trim))),
        Action::Split(spec) => convert::one(spec.at.clone(), spec),
        Action::Replace(spec) => convert::one(spec.at.clone(), spec),
        Action::Extract(spec) => Box::new(text::Extract::new(&spec)),
        Action::ParseJson(at) => convert::one(at, text::ParseJson),
        Action::Date(spec) => convert::one(spec.at.clone(), date::Date::new(&spec)?),
        Action::Debezium(spec) => Box::new(debezium::Debezium::new(&spec)),
        Action::Custom(custom) => CUSTOM_STEPS.make(&custom).map_err(|bad| bad.to_string())?,
        Action::Chunk(spec) => Box::new(chunk::Chunk::new(&spec)),
        // The parse step that follows does the fetching.
        Action::Fetch(_) => Box::new(fields::Remove(Vec::new())),
        Action::Parse(_) => Box::new(NoParser),
    }))
}

#[cfg(test)]
mod tests;
