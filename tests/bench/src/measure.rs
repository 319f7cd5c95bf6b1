//! One run of one program.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xtask::folders;
use xtask::process::ensure_not_interrupted;
use xtask::servers::{Server, log_tail};

use crate::destination::Destination;

const STALL_PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone, Copy)]
pub struct Figures {
    pub records_per_second: f64,
    pub records_per_cpu_second: f64,
    pub peak_mebibytes: f64,
    pub seconds_to_first: f64,
}

/// The moment at which the count of writes was first seen to be `written`.
struct Sample {
    written: u64,
    seconds: f64,
    cpu_seconds: f64,
}

/// Runs `program` until it has delivered `records`, stops it, and checks the count.
pub fn run(program: Command, log: &Path, destination: &dyn Destination, records: u64) -> Result<Figures> {
    destination.reset()?;
    let start = Instant::now();
    let mut program = Server::start(program, log)?;
    let samples = watch(&mut program, start, destination, records)?;
    let peak_mebibytes = mebibytes(program.pid(), "VmHWM")?;
    let status = program.process.stop()?;
    ensure!(status.success(), "it did not stop cleanly ({status}). {}", log_tail(log));
    let (written, stored) = (destination.written()?, destination.stored()?);
    ensure!(
        (written, stored) == (records, records),
        "{records} records became {written} writes and {stored} documents"
    );

    // The rates are those of the second half, when the servers' JVMs are warm.
    let too_short = "the run was too short to measure; give more records";
    let (last, earlier) = samples.split_last().context(too_short)?;
    let middle = earlier.iter().min_by_key(|it| it.written.abs_diff(records / 2)).context(too_short)?;
    ensure!(last.cpu_seconds > middle.cpu_seconds, too_short);
    let second_half = (last.written - middle.written) as f64;
    Ok(Figures {
        records_per_second: second_half / (last.seconds - middle.seconds),
        records_per_cpu_second: second_half / (last.cpu_seconds - middle.cpu_seconds),
        peak_mebibytes,
        seconds_to_first: samples[0].seconds,
    })
}

fn watch(program: &mut Server, start: Instant, destination: &dyn Destination, records: u64) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let (mut written, mut last_change) = (0, start);
    while written < records {
        std::thread::sleep(destination.poll_interval());
        ensure_not_interrupted()?;
        program.ensure_running()?;
        let now_written = destination.written()?;
        if now_written > written {
            (written, last_change) = (now_written, Instant::now());
            samples.push(Sample {
                written,
                seconds: start.elapsed().as_secs_f64(),
                cpu_seconds: cpu_seconds(program.pid())?,
            });
        }
        ensure!(
            last_change.elapsed() < STALL_PATIENCE,
            "it stalled after {written} of {records} records. {}",
            log_tail(program.log())
        );
    }
    Ok(samples)
}

/// User and system time of all the process's threads.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = folders::read(Path::new(&format!("/proc/{pid}/stat")))?;
    // The times are the 12th and 13th fields after the name, which may hold spaces.
    let (_, fields) = stat.rsplit_once(") ").context("no name in /proc/PID/stat")?;
    let ticks = fields.split(' ').skip(11).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / rustix::param::clock_ticks_per_second() as f64)
}

/// A size in the process's status, such as `VmRSS`, the resident size, or `VmHWM`, its peak.
pub fn mebibytes(pid: u32, field: &str) -> Result<f64> {
    let status = folders::read(Path::new(&format!("/proc/{pid}/status")))?;
    let size = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.strip_suffix("kB"));
    Ok(size.with_context(|| format!("no {field} in /proc/PID/status"))?.trim().parse::<f64>()? / 1024.0)
}
