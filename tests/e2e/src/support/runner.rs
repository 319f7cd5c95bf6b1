use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::OnceLock;
use std::time::Duration;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;
use tempfile::TempDir;
use weirgate_crds::report::{self, Counts, GroupLag, Outcome, Reason, Report, Stall};

use super::{HTTP, PATIENCE, accept, eventually, stack_variable, within};

pub const MANIFEST_FILE: &str = "connector.yaml";
pub const OUTCOME_FILE: &str = "outcome.json";

/// A `weirgate` process in a folder of its own. Dropping it kills the process, and shows the end
/// of its log if the test is failing.
pub struct Runner {
    process: Child,
    folder: TempDir,
    address: OnceLock<String>,
}

impl Runner {
    /// Runs `weirgate ARGUMENTS connector.yaml`, where that file holds `manifest`.
    pub fn spawn(manifest: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        Self::spawn_fed(manifest, arguments, variables, "")
    }

    /// The same, with `input` on its standard input.
    pub fn spawn_fed(manifest: &str, arguments: &[&str], variables: &[(&str, &str)], input: &str) -> Self {
        Self::spawn_program(Path::new(&stack_variable("WEIRGATE_BIN")), manifest, arguments, variables, input)
    }

    /// The same, with another program in the place of `weirgate`.
    pub fn spawn_program(
        program: &Path,
        manifest: &str,
        arguments: &[&str],
        variables: &[(&str, &str)],
        input: &str,
    ) -> Self {
        let folder = tempfile::Builder::new().prefix("weirgate-runner-").tempdir().unwrap();
        fs::write(folder.path().join(MANIFEST_FILE), manifest).unwrap();
        fs::write(folder.path().join("stdin"), input).unwrap();
        let process = Command::new(program)
            .args(arguments)
            .arg(MANIFEST_FILE)
            .env_clear()
            .envs(variables.iter().copied())
            .current_dir(&folder)
            .stdin(File::open(folder.path().join("stdin")).unwrap())
            .stdout(File::create(folder.path().join("stdout")).unwrap())
            .stderr(File::create(folder.path().join("stderr")).unwrap())
            .spawn()
            .expect("WEIRGATE_BIN should name a release build");
        Self { process, folder, address: OnceLock::new() }
    }

    fn read(&self, file: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(file)).unwrap_or_default()).into_owned()
    }

    pub fn log(&self) -> String {
        self.read("stderr")
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn children(&self) -> Vec<u32> {
        xtask::process::children_of(self.process.id()).unwrap()
    }

    /// The most memory that the process has had resident, in bytes.
    pub fn peak_memory(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("the runner has ended");
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1024
    }

    pub fn threads(&self) -> usize {
        fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().count()
    }

    pub fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait(mut self) -> Exit {
        let status = eventually("the runner to exit", || self.process.try_wait().unwrap().ok_or("it runs"));
        if status.code().is_none() {
            eprintln!("a runner ended with {status}");
        }
        Exit {
            code: status.code(),
            stdout: self.read("stdout"),
            stderr: self.log(),
            outcome: serde_json::from_str(&self.read(OUTCOME_FILE)).ok(),
        }
    }

    /// Sends SIGTERM and expects a clean exit.
    #[track_caller]
    pub fn stop(self) -> Exit {
        // Until then the process may not have its signal handlers.
        self.address();
        self.signal(Signal::TERM);
        self.wait().expect_code(0)
    }

    #[track_caller]
    fn address(&self) -> &str {
        let logged = || {
            let log = self.log();
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let listening = lines.find(|line| line["message"] == "listening");
            listening.and_then(|line| line["address"].as_str().map(str::to_owned)).ok_or(log)
        };
        self.address.get_or_init(|| eventually("the runner to listen", logged))
    }

    /// The status and text of one of the runner's endpoints.
    #[track_caller]
    pub fn get(&self, path: &str) -> (u16, String) {
        let reply = HTTP.get(format!("http://{}{path}", self.address())).send().expect("the runner should answer");
        (reply.status().as_u16(), reply.text().unwrap())
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        serde_json::from_str(&self.get(report::PATH).1).unwrap()
    }

    #[track_caller]
    pub fn metrics(&self) -> Metrics {
        Metrics::parse(&self.get("/metrics").1)
    }

    #[track_caller]
    pub fn wait_for(&self, what: &str, is_wanted: impl Fn(&Report) -> bool) -> Report {
        eventually(what, || accept(self.report(), &is_wanted))
    }

    #[track_caller]
    pub fn wait_assigned(&self, partitions: usize) {
        self.wait_for(&format!("{partitions} assigned partitions"), |report| report.assigned == partitions);
    }

    #[track_caller]
    pub fn wait_for_lag(&self, what: &str, is_wanted: impl Fn(&GroupLag) -> bool) -> GroupLag {
        self.wait_for(what, |report| report.lag.as_ref().is_some_and(&is_wanted)).lag.unwrap()
    }

    #[track_caller]
    pub fn wait_for_stall(&self, reason: Reason) -> Stall {
        self.stall_within(PATIENCE, &[reason])
    }

    #[track_caller]
    pub fn stall_within(&self, limit: Duration, reasons: &[Reason]) -> Stall {
        within(limit, &format!("a stall among {reasons:?}"), || {
            let report = self.report();
            report.stalls.iter().find(|stall| reasons.contains(&stall.reason)).cloned().ok_or(Box::new(report))
        })
    }

    #[track_caller]
    pub fn wait_unstalled(&self) {
        self.wait_for("every stall to clear", |report| report.stalls.is_empty());
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            let thread = std::thread::current();
            eprintln!("A runner's log, in {}:\n{}", thread.name().unwrap_or_default(), tail(&self.log()));
        }
    }
}

fn tail(log: &str) -> String {
    let lines: Vec<_> = log.lines().map(|line| format!("  {line:.500}")).collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}

#[derive(Debug)]
pub struct Exit {
    /// `None` when a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub outcome: Option<Outcome>,
}

impl Exit {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "the exit code, after:\n{}\n{}", tail(&self.stdout), tail(&self.stderr));
        self
    }

    /// Expects a failure whose last line holds `cause`.
    #[track_caller]
    pub fn expect_failure(self, cause: &str) -> Self {
        let last_line = self.stderr.lines().last().unwrap_or_default();
        assert!(last_line.contains(cause), "the last line should hold `{cause}`:\n{}", tail(&self.stderr));
        self.expect_code(1)
    }

    /// The lines of standard output, sorted.
    pub fn documents(&self) -> Vec<String> {
        super::sorted(self.stdout.lines().map(str::to_owned))
    }

    /// The final counts, which must add up.
    #[track_caller]
    pub fn counts(&self) -> Counts {
        let counts = self.outcome.as_ref().expect("the runner should leave its outcome").counts;
        assert_adds_up(counts);
        counts
    }
}

#[track_caller]
pub fn assert_adds_up(counts: Counts) {
    let Counts { read, written, dead_lettered, skipped, dropped, given_up, in_flight } = counts;
    assert_eq!(read, written + dead_lettered + skipped + dropped + given_up + in_flight, "{counts:?}");
}

/// Samples in Prometheus's text format, by name and labels.
#[derive(Debug)]
pub struct Metrics(pub BTreeMap<String, f64>);

impl Metrics {
    pub fn parse(text: &str) -> Self {
        let samples = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once(' '));
        Self(samples.map(|(series, value)| (series.to_owned(), value.parse().unwrap())).collect())
    }

    /// The sum of the runner's series of this name that have every label, or `None` without any.
    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let is_wanted = |series: &str| {
            series.split('{').next().and_then(|it| it.strip_prefix("weirgate_runner_")) == Some(name)
                && labels.iter().all(|(label, value)| series.contains(&format!("{label}=\"{value}\"")))
        };
        self.0.iter().filter(|(series, _)| is_wanted(series)).map(|(_, value)| *value).reduce(|sum, next| sum + next)
    }
}
