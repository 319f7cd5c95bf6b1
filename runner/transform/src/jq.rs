//! `jq`. Filters run in a worker process, since nothing else bounds the time, stack and memory of
//! jaq, or survives its panics. Records go there many at a time.

mod assign;
mod filter;
mod focus;
mod frame;
mod values;
mod worker;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::JqFilter;
use weirgate_crds::syntax::Place;
use weirgate_engine::{Record, RecordError, Setback};

use crate::Draft;
use crate::steps::{Flow, fault};
use crate::tree::{NodeId, utf8};
pub use worker::serve as serve_jq;

/// The hidden command by which the running program becomes a worker.
pub const JQ_WORKER_COMMAND: &str = "jq-worker";

/// Both a request and its reply then fit in a pipe.
const FULL_REQUEST_BYTES: usize = 48 * 1024;

/// The first byte of an answer.
const OUTPUTS: u8 = 0;
const FAILURE: u8 = 1;

pub struct Jq {
    filter: JqFilter,
    variables: Vec<Place>,
    memory: usize,
    worker: Option<Worker>,
    request: Vec<u8>,
    questions: usize,
    reply: Vec<u8>,
    /// A request of several ended the worker. This many go alone, to find the one that did it.
    suspects: usize,
}

impl Jq {
    /// `memory` is what a filter may use for one record.
    pub fn new(filter: &JqFilter, memory: usize) -> Result<Self, String> {
        filter::check(filter)?;
        Ok(Self {
            filter: filter.clone(),
            variables: filter.variables(),
            memory,
            worker: None,
            request: Vec::new(),
            questions: 0,
            reply: Vec::new(),
            suspects: 0,
        })
    }

    pub fn is_full(&self) -> bool {
        self.request.len() >= FULL_REQUEST_BYTES || (self.suspects > 0 && self.questions > 0)
    }

    /// Adds a draft to the next request.
    pub fn ask(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<(), RecordError> {
        let start = self.request.len();
        frame::push_with(&mut self.request, |out| draft.tree.write(NodeId::VALUE, out));
        for place in &self.variables {
            let span = draft.get(place, record).inspect_err(|_| self.request.truncate(start))?;
            frame::push(&mut self.request, span.map_or("null", |span| draft.tree.text(span)).as_bytes());
        }
        self.questions += 1;
        Ok(())
    }

    /// Answers to the first of the drafts that were asked about, in order. The others are to be
    /// asked about again.
    pub fn answers(&mut self) -> Result<impl Iterator<Item = Answer<'_>>, Setback> {
        let exchanged = self.exchange();
        self.questions = 0;
        self.request.clear();
        self.request.shrink_to(2 * FULL_REQUEST_BYTES);
        exchanged.map_err(|error| {
            let message = format!("cannot start the process that runs jq: {error}; check the pod's limits");
            Setback::Wait(Some(Stall::new(Reason::Stalled, message)))
        })?;
        Ok(frame::each(&self.reply).map(Answer))
    }

    fn exchange(&mut self) -> io::Result<()> {
        self.reply.clear();
        self.reply.shrink_to(2 * FULL_REQUEST_BYTES);
        if self.questions == 0 {
            return Ok(());
        }
        let is_fresh = self.worker.is_none();
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.filter, self.memory), Ok)?;
        self.suspects = self.suspects.saturating_sub(1);
        if worker.call(&self.request, &mut self.reply).is_ok() {
            self.worker = Some(worker);
            return Ok(());
        }
        self.reply.clear();
        let timed_out = worker.0.wait()?.code() == Some(worker::TIMED_OUT);
        // Only a fresh worker's death proves that the record needs too much memory.
        if self.questions > 1 || !(timed_out || is_fresh) {
            self.suspects = self.suspects.max(self.questions);
            return Ok(());
        }
        let summary = match timed_out {
            true => "the filter does not end within a second of CPU time, and one more for each MiB".to_owned(),
            false => format!("the filter crashed, recursed too deeply, or needs over {} MiB", self.memory >> 20),
        };
        frame::push_with(&mut self.reply, |out| push_failure(out, &fault(summary)));
        Ok(())
    }
}

fn push_failure(out: &mut Vec<u8>, error: &RecordError) {
    out.push(FAILURE);
    frame::push(out, error.summary.as_bytes());
    error.detail.iter().for_each(|detail| frame::push(out, detail.as_bytes()));
}

pub struct Answer<'a>(&'a [u8]);

impl Answer<'_> {
    pub fn apply(self, draft: &mut Draft) -> Result<Flow, RecordError> {
        let mut parts = frame::each(self.0.get(1..).unwrap_or_default()).map(utf8).peekable();
        let Some(first) = parts.next().transpose()? else { return Ok(Flow::Drop) };
        if self.0[0] == FAILURE {
            return Err(RecordError { detail: parts.next().transpose()?.map(str::to_owned), ..fault(first) });
        }
        if parts.peek().is_some() {
            let outputs = std::iter::once(Ok(first)).chain(parts);
            return outputs.map(|json| draft.sibling(json?)).collect::<Result<_, _>>().map(Flow::Split);
        }
        if draft.json()? != first {
            let span = draft.tree.add(first)?;
            draft.tree.replace(NodeId::VALUE, span);
        }
        Ok(Flow::Keep)
    }
}

struct Worker(Child);

impl Worker {
    fn start(filter: &JqFilter, memory: usize) -> io::Result<Self> {
        // This name outlives an upgrade that replaces the program's file.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let child = Command::new(program)
            .arg0("weirgate")
            .args([JQ_WORKER_COMMAND, &memory.to_string()])
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "LD_LIBRARY_PATH"))
            // Ctrl-C is for the runner, which still needs answers while it drains.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // A panic's message could quote the record.
            .stderr(Stdio::null())
            .spawn()?;
        let mut worker = Self(child);
        worker.call(filter.0.as_bytes(), &mut Vec::new())?;
        Ok(worker)
    }

    fn call(&mut self, request: &[u8], reply: &mut Vec<u8>) -> io::Result<()> {
        let Child { stdin: Some(input), stdout: Some(output), .. } = &mut self.0 else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        frame::send(input, request)?;
        frame::receive(output, reply)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if it has ended already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
