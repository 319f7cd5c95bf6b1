//! Running other programs and waiting for things, in a way that Ctrl-C can end.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::folders;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const STOP_PATIENCE: Duration = Duration::from_secs(30);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Runs a program's work and reports its failure.
pub fn main(work: impl FnOnce() -> Result<()>) -> ExitCode {
    match catch_interrupts().and_then(|()| work()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Turns Ctrl-C into an error from the current wait, so that destructors clean up.
fn catch_interrupts() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

pub fn ensure_not_interrupted() -> Result<()> {
    ensure!(!INTERRUPTED.load(Ordering::Relaxed), "interrupted");
    Ok(())
}

/// Lets waits work again after Ctrl-C, for cleaning up.
pub fn forget_interrupt() {
    INTERRUPTED.store(false, Ordering::Relaxed);
}

/// Asks `done` until it says yes. `what` completes the sentence "waiting for ...".
pub fn wait_until(what: &str, patience: Duration, mut done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    loop {
        ensure_not_interrupted()?;
        if done()? {
            return Ok(());
        }
        let waited = start.elapsed();
        ensure!(waited < patience, "gave up waiting for {what} after {patience:?}");
        // Most waits are short.
        sleep((waited / 4).min(POLL_INTERVAL));
    }
}

/// A command without the variables that `cargo run` set for this program. Some build scripts
/// watch them, so a nested Cargo that inherited them would build those crates again.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// A command given as words that hold no spaces. No shell sees it.
pub fn words(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = command(words.next().unwrap_or_default());
    command.args(words);
    command
}

/// Cargo, at the top of the checkout.
pub fn cargo(arguments: &str) -> Command {
    let mut cargo = words(&format!("cargo {arguments}"));
    cargo.current_dir(folders::workspace()).env("CARGO_TARGET_DIR", folders::target());
    cargo
}

/// A child process that is stopped when this is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        // The id of a process that has been waited for may be someone else's by now.
        if self.0.try_wait()?.is_none() {
            kill_process(Pid::from_child(&self.0), signal)?;
        }
        Ok(())
    }

    /// Asks the process to end, and kills it if it does not.
    pub fn stop(&mut self) -> Result<ExitStatus> {
        self.signal(Signal::TERM)?;
        let start = Instant::now();
        while self.0.try_wait()?.is_none() && start.elapsed() < STOP_PATIENCE {
            sleep(POLL_INTERVAL);
        }
        self.0.kill()?;
        Ok(self.0.wait()?)
    }

    pub fn wait(&mut self) -> Result<ExitStatus> {
        wait_until("a program to end", Duration::MAX, || Ok(self.0.try_wait()?.is_some()))?;
        Ok(self.0.wait()?)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            eprintln!("cannot stop process {}: {error:#}", self.0.id());
        }
    }
}

/// Ways to run a [`Command`] whose errors name it.
pub trait Run {
    fn start(&mut self) -> Result<Running>;
    /// Runs to success, showing the output.
    fn run(&mut self) -> Result<()>;
    /// Runs to success and returns the standard output. Nothing is shown unless it fails.
    fn read(&mut self) -> Result<String>;
    /// Runs silently and tells whether that went well.
    fn succeeds(&mut self) -> bool;
}

impl Run for Command {
    fn start(&mut self) -> Result<Running> {
        let child = self.spawn();
        Ok(Running(child.with_context(|| format!("cannot start `{}`", describe(self)))?))
    }

    fn run(&mut self) -> Result<()> {
        let status = self.start()?.wait()?;
        ensure!(status.success(), "`{}` failed ({status})", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let result = self.stdout(output.try_clone()?).stderr(errors.try_clone()?).run();
        let [output, errors] = [&mut output, &mut errors].map(|file| {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
        });
        match result {
            Ok(()) => output,
            Err(error) => anyhow::bail!("{error:#}\n{}{}", output?, errors?),
        }
    }

    fn succeeds(&mut self) -> bool {
        self.stdout(Stdio::null()).stderr(Stdio::null()).run().is_ok()
    }
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

/// The one process of a container, from the `containerID` in its pod's status.
pub fn container_process(container_id: &str) -> Result<Pid> {
    let (_, id) = container_id.split_once("://").context("the container has not started")?;
    let is_inside = |pid: &Pid| std::fs::read_to_string(format!("/proc/{pid}/cgroup")).is_ok_and(|it| it.contains(id));
    process_ids()?.find(is_inside).with_context(|| format!("the container {id} has no process"))
}

/// The processes that any thread of `parent` has started.
pub fn children_of(parent: u32) -> Result<Vec<u32>> {
    let is_child = |pid: &u32| {
        std::fs::read_to_string(format!("/proc/{pid}/status"))
            .is_ok_and(|it| it.contains(&format!("\nPPid:\t{parent}\n")))
    };
    Ok(process_ids()?.map(|pid| pid.as_raw_pid().unsigned_abs()).filter(is_child).collect())
}

/// Every process that `/proc` lists.
pub fn process_ids() -> Result<impl Iterator<Item = Pid>> {
    let entries = std::fs::read_dir("/proc")?.flatten();
    Ok(entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)))
}

/// Tells the user what happens next.
pub fn announce(step: &str) {
    eprintln!("==> {step}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_names_the_command_and_shows_what_it_printed() {
        let error = words("ls /no-such-folder").read().unwrap_err().to_string();
        let (summary, printed) = error.split_once('\n').unwrap();
        assert!(summary.starts_with("`ls /no-such-folder` failed"), "{error}");
        assert!(printed.contains("/no-such-folder"), "{error}");
    }

    #[test]
    fn a_dropped_process_is_gone() {
        let running = words("sleep 600").start().unwrap();
        let pid = Pid::from_child(&running.0);
        drop(running);
        assert!(rustix::process::test_kill_process(pid).is_err());
    }
}
