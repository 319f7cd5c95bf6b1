//! Takes a record's drafts through the steps.

use std::collections::VecDeque;
use std::fmt;

use weirgate_crds::syntax::Place;
use weirgate_crds::{KafkaConnectorSpec, spec};
use weirgate_engine::{MemoryPlan, Record, Setback};

use crate::condition::Gate;
use crate::format::Formats;
use crate::job::Job;
use crate::steps::{self, Flow, Work};
use crate::tree::utf8;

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
    gate: Gate,
    work: Work,
}

impl Chain {
    pub fn new(spec: &KafkaConnectorSpec, memory: MemoryPlan) -> Result<Self, BadStep> {
        let links = spec.steps.iter().enumerate().map(|(position, step)| Link::new(position, step, memory));
        let links: Vec<_> = links.collect::<Result<_, _>>()?;
        Ok(Self {
            touches_key: spec.steps.iter().any(|step| step.reach().touches(&Place::Key(Vec::new()))),
            wants_tombstones: spec.deletes_on_tombstone() || links.iter().any(Link::fills_tombstones),
            links,
        })
    }

    pub fn replace(&mut self, position: usize, step: Box<dyn steps::Step>) {
        self.wants_tombstones |= step.fills_tombstones();
        self.links[position].work = Work::Here(step);
    }

    /// Decodes `record` as the job's only draft.
    pub fn start(&self, job: &mut Job, record: Record<'_>, formats: &mut Formats) -> Result<(), Setback> {
        job.begin(record);
        let value = formats.values.decode(record, &[])?.and_then(|(body, _)| match body {
            weirgate_engine::Body::Json(json) => Some(json),
            _ => record.value(),
        });
        if value.is_some() || self.wants_tombstones {
            let key = if self.touches_key { formats.keys.decode(record)? } else { None };
            job.add_draft(value.map(utf8).transpose()?, key);
        }
        Ok(())
    }

    /// Runs steps until the job is done or gets to a jq filter.
    pub fn advance(&mut self, job: &mut Job, record: Record<'_>) {
        while job.setback.is_none()
            && let Some(Link { gate, work, label }) = self.links.get_mut(job.step)
        {
            match work {
                _ if job.drafts.is_empty() => job.next_step(),
                Work::Jq(_) => return,
                Work::Here(step) => {
                    let passed = job.pass(record, |draft| match draft.is_tombstone() && !self.wants_tombstones {
                        true => Ok(Flow::Drop),
                        false if gate.admits(draft, record)? => step.apply(draft, record),
                        false => Ok(Flow::Keep),
                    });
                    if let Err(setback) = passed {
                        job.setback = Some(blame(label, setback));
                    }
                }
            }
        }
    }

    /// It has a setback, or its drafts are its results.
    pub fn is_done(&self, job: &Job) -> bool {
        job.setback.is_some() || job.step == self.links.len()
    }

    /// Adds the job's drafts to its filter's next request, and tells `note` of each whether it was
    /// added or passes the filter by. False once the request is full.
    pub fn ask_jq(&mut self, job: &mut Job, record: Record<'_>, mut note: impl FnMut(bool)) -> bool {
        let Some(Link { gate, work: Work::Jq(jq), label }) = self.links.get_mut(job.step) else { return true };
        for draft in &mut job.drafts {
            if jq.is_full() || job.setback.is_some() {
                break;
            }
            let admitted = if draft.is_tombstone() { Ok(false) } else { gate.admits(draft, record) };
            let asked = admitted.and_then(|admitted| admitted.then(|| jq.ask(draft, record)).transpose());
            match asked {
                Ok(asked) => note(asked.is_some()),
                Err(error) => job.setback = Some(blame(label, error.into())),
            }
        }
        !jq.is_full()
    }

    /// Sends the request, and gives each answer to its job. `turns` is what `ask_jq` noted.
    pub fn hear_jq(
        &mut self,
        step: usize,
        jobs: &mut VecDeque<Job>,
        turns: Vec<(usize, Record<'_>, bool)>,
    ) -> Result<(), Setback> {
        let Link { work: Work::Jq(jq), label, .. } = &mut self.links[step] else { return Ok(()) };
        let mut answers = jq.answers()?;
        for (position, record, was_asked) in turns {
            let answer = if was_asked { answers.next() } else { None };
            if was_asked && answer.is_none() {
                break;
            }
            let job = &mut jobs[position];
            if job.setback.is_none() {
                let passed = job.pass(record, |draft| Ok(answer.map_or(Ok(Flow::Keep), |it| it.apply(draft))?));
                job.setback = passed.err().map(|setback| blame(label, setback));
            }
        }
        Ok(())
    }
}

impl Link {
    fn new(position: usize, step: &spec::Step, memory: MemoryPlan) -> Result<Self, BadStep> {
        let label = format!("steps.{position}.{}", step.action.name());
        let work = steps::build(&step.action, memory).map_err(|message| BadStep { field: label.clone(), message })?;
        Ok(Self { label, gate: Gate::new(step), work })
    }

    fn fills_tombstones(&self) -> bool {
        matches!(&self.work, Work::Here(step) if step.fills_tombstones())
    }
}

fn blame(label: &str, mut setback: Setback) -> Setback {
    if let Setback::Bad(error) = &mut setback {
        error.summary = format!("{label}: {}", error.summary);
    }
    setback
}
