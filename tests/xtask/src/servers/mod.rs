//! Real servers as child processes.

pub mod connect;
pub mod credentials;
pub mod files;
pub mod kafka;
pub mod postgres;
pub mod registry;
pub mod search;
pub mod solr;

use std::fs::File;
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::folders;
use crate::process::{Run, Running, wait_until};

/// Long, because several servers start at once, perhaps beside a compiler.
pub const START_PATIENCE: Duration = Duration::from_secs(300);

/// How a server's JVM is set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tuning {
    /// Starts fast and leaves the cores to the tests.
    Frugal,
    /// As in production, for benchmarks.
    Throughput,
}

impl Tuning {
    fn java_options(self) -> &'static str {
        match self {
            Self::Frugal => "-Xms256m -Xmx1g -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m",
            Self::Throughput => "-Xms2g -Xmx2g -XX:+UseG1GC",
        }
    }
}

/// A process that writes to a log file and can be started again. Dropping it stops the process.
pub struct Server {
    command: Command,
    log: PathBuf,
    pub process: Running,
}

impl Server {
    pub fn start(mut command: Command, log: &Path) -> Result<Self> {
        folders::write(log, "")?;
        let output = File::options().append(true).open(log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        Ok(Self { process: command.start()?, command, log: log.to_owned() })
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }

    pub fn log(&self) -> &Path {
        &self.log
    }

    /// Sends SIGKILL and waits for the end.
    pub fn kill(&mut self) -> Result<()> {
        self.process.0.kill()?;
        self.process.0.wait()?;
        Ok(())
    }

    /// Starts the same command again, killing the process first if it still runs.
    pub fn restart(&mut self) -> Result<()> {
        self.kill()?;
        self.process = self.command.start()?;
        Ok(())
    }

    /// Fails, with the end of the log, if the process has ended.
    pub fn ensure_running(&mut self) -> Result<()> {
        match self.process.0.try_wait()? {
            Some(status) => bail!("a process ended early ({status}). {}", log_tail(&self.log)),
            None => Ok(()),
        }
    }

    /// Waits until `ready` says yes, or the process ends.
    pub fn wait_until(&mut self, mut ready: impl FnMut() -> bool) -> Result<()> {
        let what = format!("the server that writes {}", self.log.display());
        wait_until(&what, START_PATIENCE, || {
            self.ensure_running()?;
            Ok(ready())
        })
    }
}

/// The last lines of a log, for an error message.
pub fn log_tail(log: &Path) -> String {
    let bytes = std::fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().collect();
    let tail = &lines[lines.len().saturating_sub(30)..];
    format!("{} ends with:\n{}", log.display(), tail.join("\n"))
}

/// An address on `host` that nothing listens on. Its port is below those that the kernel gives to
/// outgoing connections, so none of them takes it while its server starts or restarts.
pub fn free_address(host: IpAddr) -> Result<SocketAddr> {
    (0..1000)
        .map(|_| SocketAddr::new(host, fastrand::u16(10_000..30_000)))
        .find(|address| TcpListener::bind(address).is_ok())
        .with_context(|| format!("cannot listen on any port of {host}"))
}
