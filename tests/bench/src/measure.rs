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
/// How a JVM ends after it has handled SIGTERM.
const TERMINATED: i32 = 143;

#[derive(Clone, Copy)]
pub struct Figures {
    pub records_per_second: f64,
    pub records_per_cpu_second: f64,
    /// Of the largest replica.
    pub peak_mebibytes: f64,
}

/// The moment at which the count of writes was first seen to be `written`.
struct Sample {
    written: u64,
    at: Instant,
    cpu_seconds: f64,
}

/// Runs `replicas` until they have delivered `records`, stops them, and checks the count.
pub fn run(replicas: Vec<Command>, folder: &Path, destination: &dyn Destination, records: u64) -> Result<Figures> {
    destination.reset()?;
    let start = |(number, replica)| Server::start(replica, &folder.join(format!("program-{number}.log")));
    let mut replicas: Vec<_> = replicas.into_iter().enumerate().map(start).collect::<Result<_>>()?;
    let samples = watch(&mut replicas, destination, records)?;
    destination.wait_for_rest()?;
    let fair_share = total_cpu_seconds(&processes(&replicas))? / replicas.len() as f64;
    let mut peak_mebibytes = 0f64;
    for replica in &replicas {
        let family = processes(std::slice::from_ref(replica));
        ensure!(total_cpu_seconds(&family)? > fair_share / 4.0, "one replica was left without work");
        peak_mebibytes = peak_mebibytes.max(family.iter().map(|pid| mebibytes(*pid, "VmHWM")).sum::<Result<_>>()?);
    }
    for replica in &mut replicas {
        let status = replica.process.stop()?;
        let is_clean = status.success() || status.code() == Some(TERMINATED);
        ensure!(is_clean, "it did not stop cleanly ({status}). {}", log_tail(replica.log()));
    }
    destination.ensure_holds(records)?;

    // The rates are those of the second half, when the JVMs are warm.
    let too_short = "the run was too short to measure; give more records";
    let (last, earlier) = samples.split_last().context(too_short)?;
    let middle = earlier.iter().min_by_key(|it| it.written.abs_diff(records / 2)).context(too_short)?;
    ensure!(last.cpu_seconds > middle.cpu_seconds, too_short);
    let second_half = (last.written - middle.written) as f64;
    Ok(Figures {
        records_per_second: second_half / (last.at - middle.at).as_secs_f64(),
        records_per_cpu_second: second_half / (last.cpu_seconds - middle.cpu_seconds),
        peak_mebibytes,
    })
}

/// The last twentieth is left out: partitions end at different times, and a last fetch that finds
/// one of them empty waits at the broker.
fn watch(replicas: &mut [Server], destination: &dyn Destination, records: u64) -> Result<Vec<Sample>> {
    // Looked for at the first write, by when the workers have started.
    let mut working = None;
    let mut samples = Vec::new();
    let (mut written, mut last_change) = (0, Instant::now());
    while written < records {
        std::thread::sleep(destination.poll_interval());
        ensure_not_interrupted()?;
        replicas.iter_mut().try_for_each(Server::ensure_running)?;
        let now_written = destination.written()?;
        if now_written > written {
            last_change = Instant::now();
            if written < records - records / 20 {
                samples.push(Sample {
                    written: now_written,
                    at: last_change,
                    cpu_seconds: total_cpu_seconds(working.get_or_insert_with(|| processes(replicas)))?,
                });
            }
            written = now_written;
        }
        ensure!(
            last_change.elapsed() < STALL_PATIENCE,
            "it stalled after {written} of {records} records. {}",
            log_tail(replicas[0].log())
        );
    }
    Ok(samples)
}

fn total_cpu_seconds(processes: &[u32]) -> Result<f64> {
    processes.iter().copied().map(cpu_seconds).sum()
}

fn processes(replicas: &[Server]) -> Vec<u32> {
    let workers = replicas.iter().flat_map(|replica| children(replica.pid()));
    replicas.iter().map(Server::pid).chain(workers).collect()
}

/// A runner's are its jq workers, or a plugin's JVM.
fn children(parent: u32) -> impl Iterator<Item = u32> {
    let is_child = move |pid: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok()) == Some(parent)
    };
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_child)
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
