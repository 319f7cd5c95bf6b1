//! Takes a record's drafts through the steps.

use std::collections::VecDeque;
use std::fmt;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{self, Action};
use weirgate_crds::syntax::{Piece, Place};
use weirgate_engine::{Record, Setback};

use crate::Draft;
use crate::condition::Condition;
use crate::format::Formats;
use crate::steps::{self, Flow, Step, fault};
use crate::tree::{MOST_GROWTH, too_large, utf8};

/// A step whose settings cannot work.
#[derive(Debug)]
pub struct BadStep {
    /// Below `spec`.
    pub field: String,
    pub message: String,
}

impl fmt::Display for BadStep {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "spec.{}: {}", self.field, self.message)
    }
}

pub struct Chain {
    links: Vec<Link>,
    touches_key: bool,
    /// Whether a tombstone can still come to anything.
    wants_tombstones: bool,
}

struct Link {
    /// Its place in the spec.
    label: String,
    when: Option<Condition>,
    step: Box<dyn Step>,
    /// It finds a document's key or route by what a tombstone lacks.
    misleads_tombstones: bool,
}

/// One record on its way through the steps.
#[derive(Default)]
pub struct Job {
    /// The position of the step that `drafts` wait for.
    pub step: usize,
    pub drafts: VecDeque<Box<Draft>>,
    /// Those that have passed that step.
    passed: VecDeque<Box<Draft>>,
    /// What splits have added.
    grown: usize,
    /// Used again, for its buffers.
    pub spare: Option<Box<Draft>>,
}

impl Chain {
    pub fn new(spec: &KafkaConnectorSpec) -> Result<Self, BadStep> {
        let links: Vec<_> = spec.steps.iter().enumerate().map(Link::new).collect::<Result<_, _>>()?;
        Ok(Self {
            touches_key: spec.steps.iter().any(|step| step.reach().touches(&Place::Key(Vec::new()))),
            wants_tombstones: spec.deletes_on_tombstone() || links.iter().any(|link| link.step.fills_tombstones()),
            links,
        })
    }

    /// Decodes `record` as the job's only draft.
    pub fn start(&self, job: &mut Job, record: Record<'_>, formats: &mut Formats) -> Result<(), Setback> {
        job.clear();
        let value = formats.values.decode(record, &[])?.and_then(|(body, _)| match body {
            weirgate_engine::Body::Json(json) => Some(json),
            _ => record.value(),
        });
        if value.is_some() || self.wants_tombstones {
            let key = if self.touches_key { formats.keys.decode(record)? } else { None };
            let mut draft = job.spare.take().unwrap_or_default();
            draft.reset(value.map(utf8).transpose()?, key);
            job.drafts.push_back(draft);
        }
        Ok(())
    }

    /// Runs the steps that are left. The job's drafts are then its results.
    pub fn advance(&mut self, job: &mut Job, record: Record<'_>) -> Result<(), Setback> {
        while let Some(link) = self.links.get_mut(job.step) {
            while let Some(mut draft) = job.drafts.pop_front() {
                let flow = match link.takes(&mut draft, record) {
                    _ if draft.is_tombstone() && !self.wants_tombstones => Ok(Flow::Drop),
                    Ok(true) => link.step.apply(&mut draft, record),
                    other => other.map(|_| Flow::Keep),
                };
                flow.and_then(|flow| job.pass(draft, flow, record)).map_err(|setback| link.blame(setback))?;
            }
            std::mem::swap(&mut job.drafts, &mut job.passed);
            job.step += 1;
        }
        Ok(())
    }
}

impl Link {
    fn new((position, step): (usize, &spec::Step)) -> Result<Self, BadStep> {
        let label = format!("steps.{position}.{}", step.action.name());
        let reach = step.action.reach();
        let is_dated =
            matches!(&step.action, Action::Route(text) if text.pieces().iter().any(|it| matches!(it, Piece::Date(_))));
        Ok(Self {
            step: steps::build(&step.action).map_err(|message| BadStep { field: label.clone(), message })?,
            when: step.when.as_deref().map(Condition::new),
            misleads_tombstones: is_dated
                || reach.reads.iter().any(Place::is_in_value)
                    && reach.writes.iter().any(|place| matches!(place, Place::Key(_) | Place::Route)),
            label,
        })
    }

    fn takes(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<bool, Setback> {
        let holds = self.when.as_mut().map_or(Ok(Some(true)), |when| when.holds(draft, record))?;
        if self.misleads_tombstones && draft.is_tombstone() && holds != Some(false) {
            let summary = "a tombstone has neither its document's fields nor its date, so it cannot find it; \
                           drop tombstones first, or add `tombstone: false` to the step's when";
            return Err(fault(summary).into());
        }
        Ok(holds == Some(true))
    }

    fn blame(&self, mut setback: Setback) -> Setback {
        if let Setback::Bad(error) = &mut setback {
            error.summary = format!("{}: {}", self.label, error.summary);
        }
        setback
    }
}

impl Job {
    fn clear(&mut self) {
        self.drafts.clear();
        self.passed.clear();
        (self.step, self.grown) = (0, 0);
    }

    fn pass(&mut self, draft: Box<Draft>, flow: Flow, record: Record<'_>) -> Result<(), Setback> {
        match flow {
            Flow::Keep => self.passed.push_back(draft),
            Flow::Drop => self.recycle(draft),
            Flow::Split(children) => {
                self.grown += children.iter().map(Draft::memory).sum::<usize>();
                self.grown = self.grown.saturating_sub(draft.memory());
                if self.grown > record.value().map_or(0, <[u8]>::len) + MOST_GROWTH {
                    return Err(too_large().into());
                }
                self.passed.extend(children.into_iter().map(Box::new));
                self.recycle(draft);
            }
        }
        Ok(())
    }

    /// One large record must not keep its memory for ever.
    pub fn recycle(&mut self, draft: Box<Draft>) {
        const MOST_KEPT_BYTES: usize = 32 * 1024;
        self.spare = Some(draft).filter(|draft| draft.memory() <= MOST_KEPT_BYTES);
    }
}
