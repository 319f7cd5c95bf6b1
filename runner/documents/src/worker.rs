//! The runner's side of a worker process. Any failure ends the process, and the next file gets a new one.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec;
use weirgate_crds::syntax::Size;
use weirgate_engine::{RecordError, Setback, Watch};
use weirgate_parsers::worker::{OUT_OF_MEMORY, PROGRAM, read_reply, request_header};
use weirgate_parsers::{Document, Exceeded, Options};
use weirgate_transform::steps::fault;

use crate::blocking::{GLANCE, UNWANTED, Waiter, stalled};
use crate::fetch::Input;

const MORE_MEMORY: &str = "raise the memory limit or maxMemory, or use fewer workers";

/// It is installed beside the running program, so that both are of one release.
pub fn program() -> Result<PathBuf, Stall> {
    let beside = std::env::current_exe().map(|ours| ours.with_file_name(PROGRAM)).map_err(unavailable)?;
    beside.metadata().map_err(unavailable).map(|_| beside)
}

fn unavailable(cause: io::Error) -> Stall {
    Stall::new(Reason::ParserUnavailable, format!("cannot start {PROGRAM}: {cause}; install it beside this program"))
}

pub struct Worker {
    options: Options,
    memory: Size,
    timeout: Duration,
    max_file_size: Size,
    /// Started for the first file.
    process: Option<Process>,
}

struct Process {
    child: Child,
    line: BufReader<Line>,
}

/// Both directions, as a socket: unlike a pipe's, its reads and writes can time out.
struct Line {
    socket: UnixStream,
    watch: Watch,
    deadline: Instant,
}

impl Worker {
    pub fn new(spec: &spec::Parse, memory_limit: Size) -> Self {
        let options = Options {
            write_limit: spec.write_limit.and_then(|limit| limit.try_into().ok()),
            stop_at_write_limit: spec.throw_on_write_limit_reached.unwrap_or(true),
            max_depth: spec.max_depth.unwrap_or(16),
            max_expansion: spec.max_expansion.as_ref().map_or(1 << 30, |size| size.0),
            keep_unparsed: spec.tika.is_some(),
        };
        let max_file_size = spec.max_file_size.as_deref().copied().unwrap_or(Size(100 << 20));
        Self {
            options,
            memory: spec.memory_of_a_worker(memory_limit),
            timeout: spec.timeout(),
            max_file_size,
            process: None,
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The runner holds a result several times over on its way to the sink.
    pub fn largest_result(&self) -> Size {
        Size(self.memory.0 / 4)
    }

    pub fn too_large(&self) -> String {
        format!("the file parses to more than {}; set writeLimit, or {MORE_MEMORY}", self.largest_result())
    }

    pub fn parse(&mut self, input: &mut Input<'_>, waiter: &mut Waiter) -> Result<Vec<Document>, Setback> {
        if input.length > self.max_file_size.0 {
            return Err(fault(format!("the file is larger than {}; raise maxFileSize", self.max_file_size)).into());
        }
        // One that was killed while it was idle must not cost this record.
        self.process.take_if(|process| !matches!(process.child.try_wait(), Ok(None)));
        let start = || Process::start(self.memory, &waiter.watch).map_err(stalled);
        let mut process = self.process.take().map_or_else(start, Ok)?;

        // Time spent on fetching is not the parser's.
        let mut send = |bytes: &[u8]| {
            process.line.get_mut().deadline = Instant::now() + self.timeout;
            process.line.get_mut().write_all(bytes).map_err(|error| self.explain(&error, &mut process))
        };
        send(&request_header(&self.options, input.length))?;
        input.stream(waiter, send)?;
        let reply = read_reply(&mut process.line, self.largest_result().0);
        let reply = reply.map_err(|error| self.explain(&error, &mut process))?;
        self.process = Some(process);
        reply.map_err(|limit| {
            Setback::Bad(fault(match limit {
                Exceeded::Depth => {
                    format!("the file embeds files more than {} deep; raise maxDepth", self.options.max_depth)
                }
                Exceeded::Expansion => {
                    format!("the file unpacks to more than {}; raise maxExpansion", Size(self.options.max_expansion))
                }
            }))
        })
    }

    fn explain(&self, error: &io::Error, process: &mut Process) -> Setback {
        let (status, last_words) = process.end();
        let summary = match error.kind() {
            _ if !process.line.get_ref().watch.is_wanted() => return UNWANTED,
            ErrorKind::TimedOut => format!("parsing took longer than {:?}; raise timeout", self.timeout),
            ErrorKind::FileTooLarge => self.too_large(),
            _ if last_words.contains(OUT_OF_MEMORY) => {
                format!("parsing needs more than the {} of a worker; {MORE_MEMORY}", self.memory)
            }
            _ => format!("the parser crashed or was killed ({status})"),
        };
        // A panic's message may quote the file.
        Setback::Bad(RecordError { detail: Some(last_words).filter(|words| !words.is_empty()), ..fault(summary) })
    }
}

impl Process {
    fn start(memory: Size, watch: &Watch) -> Result<Self, Stall> {
        let program = program()?;
        let start = || {
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(GLANCE))?;
            socket.set_write_timeout(Some(GLANCE))?;
            let mut command = Command::new(&program);
            // The environment holds credentials, and Ctrl-C is for the runner to act on.
            command.arg(memory.0.to_string()).env_clear().process_group(0);
            command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::piped());
            let line = Line { socket, watch: watch.clone(), deadline: Instant::now() };
            Ok(Self { child: command.spawn()?, line: BufReader::with_capacity(1 << 16, line) })
        };
        start().map_err(unavailable)
    }

    /// Returns how it ended, and what it said.
    fn end(&mut self) -> (String, String) {
        let _ = self.child.kill();
        let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let mut words = Vec::new();
        self.child.stderr.take().into_iter().for_each(|stderr| drop(stderr.take(2000).read_to_end(&mut words)));
        (status, String::from_utf8_lossy(&words).trim().to_owned())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

impl Line {
    fn patiently(&mut self, mut call: impl FnMut(&mut UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match call(&mut self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            if Instant::now() >= self.deadline || !self.watch.is_wanted() {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Line {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.read(buffer))
    }
}

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
