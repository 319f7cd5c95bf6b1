//! The worker process: runs one filter within limits, and simply dies at them.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use bytes::Bytes;
use rustix::process::{Resource, Rlimit, setrlimit};
use weirgate_crds::spec::JqFilter;

use super::filter::Filter;
use super::{OUTPUTS, frame, push_failure};
use crate::cpu;

/// The exit code.
pub const TIMED_OUT: i32 = 3;

const STACK_BYTES: usize = 8 * 1024 * 1024;
/// A reply ends after the answer that takes it past either of these.
const FULL_REPLY_BYTES: usize = 512 * 1024;
const SLOW_REPLY: Duration = Duration::from_millis(50);

/// Rises when a record is begun and when it is done, so it is odd while the filter runs.
static TURN: AtomicU64 = AtomicU64::new(0);
/// The CPU time that the current record may take.
static ALLOWED_SECONDS: AtomicU64 = AtomicU64::new(1);

/// Answers on standard input and output until the runner closes them.
pub fn serve(memory: usize) -> io::Result<()> {
    let filtering = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || answer_requests(memory))?;
    let (mut turn, mut since) = (0, cpu::of_process());
    while !filtering.is_finished() {
        thread::sleep(Duration::from_millis(100));
        let current = TURN.load(Ordering::Relaxed);
        if current != turn || current.is_multiple_of(2) {
            (turn, since) = (current, cpu::of_process());
        } else if (cpu::of_process() - since).as_secs() >= ALLOWED_SECONDS.load(Ordering::Relaxed) {
            std::process::exit(TIMED_OUT);
        }
    }
    Ok(())
}

fn answer_requests(memory: usize) -> io::Result<()> {
    // Without the buffers of the standard streams, which look for line breaks.
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let mut receive = || {
        let mut request = Vec::new();
        frame::receive(&mut input, &mut request).map(|()| Bytes::from(request))
    };
    let spec = JqFilter(String::from_utf8_lossy(&receive()?).into_owned());
    let filter = Filter::compile(&spec).map_err(io::Error::other)?;
    let variables = spec.variables().len();
    set_limits(memory)?;
    let mut reply = Vec::new();
    loop {
        frame::send(&mut output, &reply)?;
        reply.clear();
        reply.shrink_to(FULL_REPLY_BYTES);
        let request = receive()?;
        let start = Instant::now();
        let mut parts = frame::each(&request);
        while reply.len() < FULL_REPLY_BYTES
            && (reply.is_empty() || start.elapsed() < SLOW_REPLY)
            && let Some(value) = parts.next()
        {
            ALLOWED_SECONDS.store(cpu::allowed_for(value.len()).as_secs(), Ordering::Relaxed);
            TURN.fetch_add(1, Ordering::Relaxed);
            frame::push_with(&mut reply, |out| {
                let answer = out.len();
                out.push(OUTPUTS);
                if let Err(error) = filter.run(&request, value, parts.by_ref().take(variables), out) {
                    out.truncate(answer);
                    push_failure(out, &error);
                }
            });
            TURN.fetch_add(1, Ordering::Relaxed);
        }
    }
}

fn set_limits(memory: usize) -> io::Result<()> {
    let limit = |resource, bytes: u64| setrlimit(resource, Rlimit { current: Some(bytes), maximum: Some(bytes) });
    // A core file would hold records.
    limit(Resource::Core, 0)?;
    // Stacks and the allocator's reserves count too, so the allowance goes on top of them.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let in_use = status.lines().find_map(|line| line.strip_prefix("VmData:")?.split_whitespace().next()?.parse().ok());
    in_use.map_or(Ok(()), |kibibytes: u64| Ok(limit(Resource::Data, kibibytes * 1024 + memory as u64)?))
}
