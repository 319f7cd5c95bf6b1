//! The way of a record when there are steps: decoding, the chain, then ids.
//!
//! A jq filter runs in another process, and a call for each record would cost more than the filter.
//! So when a record gets to one, the records behind it are brought as far, and go along.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use weirgate_crds::KafkaConnectorSpec;
use weirgate_engine::{MemoryPlan, Outputs, Record, Setback};

use crate::chain::{BadStep, Chain};
use crate::finish::Finisher;
use crate::format::Formats;
use crate::job::Job;

const MOST_JOBS: usize = 256;
const MOST_BYTES_AHEAD: usize = 1024 * 1024;
const SLOW_CALL: Duration = Duration::from_millis(50);

pub struct Stepped {
    pub chain: Chain,
    finisher: Finisher,
    /// For the record whose turn it is, and those that follow it in its batch.
    jobs: VecDeque<Job>,
    spare_jobs: Vec<Job>,
    /// The source should get its thread back, and delivery what is done, before the next call.
    owes_pause: bool,
}

impl Stepped {
    pub fn new(spec: &KafkaConnectorSpec, memory: MemoryPlan) -> Result<Self, BadStep> {
        let (chain, finisher) = (Chain::new(spec, memory)?, Finisher::new(spec));
        Ok(Self { chain, finisher, jobs: VecDeque::new(), spare_jobs: Vec::new(), owes_pause: false })
    }

    pub fn apply(&mut self, record: Record<'_>, formats: &mut Formats, outputs: &mut Outputs) -> Result<(), Setback> {
        if self.jobs.front().is_none_or(|job| !job.is_for(record)) {
            self.jobs.clear();
            self.start(record, formats);
        }
        loop {
            self.chain.advance(&mut self.jobs[0], record);
            if self.chain.is_done(&self.jobs[0]) {
                break;
            }
            if std::mem::take(&mut self.owes_pause) {
                return Err(Setback::Wait(None));
            }
            let start = Instant::now();
            self.call_jq(record, formats)?;
            self.owes_pause = start.elapsed() > SLOW_CALL;
        }
        let Some(mut job) = self.jobs.pop_front() else { return Ok(()) };
        let result = match job.setback.take() {
            Some(setback) => Err(setback),
            None => self.finisher.finish(&mut job, record, &mut formats.keys, outputs),
        };
        job.clear();
        self.spare_jobs.push(job);
        result
    }

    fn start(&mut self, record: Record<'_>, formats: &mut Formats) {
        let mut job = self.spare_jobs.pop().unwrap_or_default();
        job.setback = self.chain.start(&mut job, record, formats).err();
        self.jobs.push_back(job);
    }

    /// Calls the filter that the first job waits for.
    fn call_jq(&mut self, first: Record<'_>, formats: &mut Formats) -> Result<(), Setback> {
        let step = self.jobs[0].step;
        let mut turns = Vec::new();
        let mut bytes_ahead = 0;
        for (position, record) in first.and_following().take(MOST_JOBS).enumerate() {
            if position == self.jobs.len() {
                self.start(record, formats);
            }
            let job = &mut self.jobs[position];
            self.chain.advance(job, record);
            if matches!(job.setback, Some(Setback::Wait(_))) {
                // By its turn the wait may be over.
                self.jobs.truncate(position);
                break;
            }
            let has_room =
                job.step != step || self.chain.ask_jq(job, record, |asked| turns.push((position, record, asked)));
            bytes_ahead += job.memory();
            if !has_room || bytes_ahead > MOST_BYTES_AHEAD {
                break;
            }
        }
        self.chain.hear_jq(step, &mut self.jobs, turns)
    }
}
