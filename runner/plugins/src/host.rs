//! The Java child process.

mod install;
mod log;
pub mod protocol;

pub use install::install;

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::ConnectPlugin;

use crate::secrets::Secrets;
use crate::{artifacts, lock};
use protocol::{Frame, Message, Order};

const MIB: usize = 1024 * 1024;
const DEFAULT_CALL_TIMEOUT: Duration = Duration::from_secs(300);
/// The host speaks every second, unless it is frozen or does nothing but collect garbage.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// All that it takes to start a host.
pub struct Launcher {
    pub plugin: ConnectPlugin,
    /// The connector's name, as Connect would know it.
    pub name: String,
    pub runs_converters: bool,
    /// For the whole child: its heap and the rest.
    pub memory: usize,
    pub runtime: Handle,
    /// Found once, so that a restart runs the same code.
    pub class_path: Mutex<Option<Vec<PathBuf>>>,
}

/// A running host whose plugin has accepted its config. Dropping it kills the process.
pub struct Host {
    pub secrets: Arc<Secrets>,
    process: Child,
    socket: UnixStream,
    /// Gives the last line that was not a log entry, which is how the JVM itself complains.
    log: Option<JoinHandle<String>>,
    heap: usize,
}

impl Launcher {
    /// Blocks until the plugin is loaded and has validated its config.
    pub fn launch(&self) -> Result<Host, Stall> {
        let secrets = Arc::new(Secrets::read(&self.plugin.secret_config)?);
        let class_path = self.class_path()?;
        let folder = install::locate().map_err(|error| Stall::new(Reason::PluginHostMissing, error.to_string()))?;
        let mut host = self.spawn(folder, secrets).map_err(|error| {
            Stall::new(Reason::PluginHostMissing, format!("cannot start java: {error}; {}", install::ADVICE))
        })?;
        let call_timeout = self.plugin.call_timeout.as_ref().map_or(DEFAULT_CALL_TIMEOUT, |timeout| timeout.0);
        host.send(&Order::Load {
            class_path,
            config: self.config(&host.secrets),
            runs_converters: self.runs_converters,
            call_timeout_ms: call_timeout.as_millis() as u64,
        });
        loop {
            match protocol::receive(&mut host.socket) {
                Ok(Frame::Message(Message::Ready)) => return Ok(host),
                Ok(Frame::Message(Message::Invalid { cause })) => return Err(host.invalid(&cause)),
                Ok(Frame::Message(Message::Failed { cause })) => return Err(host.failure(&cause)),
                Ok(_) => {}
                Err(error) => return Err(host.cause_of_loss(&error)),
            }
        }
    }

    fn class_path(&self) -> Result<Vec<PathBuf>, Stall> {
        match &mut *lock(&self.class_path) {
            Some(known) => Ok(known.clone()),
            empty => Ok(empty.insert(artifacts::class_path(&self.plugin.artifacts, &self.runtime)?).clone()),
        }
    }

    fn config(&self, secrets: &Secrets) -> BTreeMap<String, String> {
        let mut config = secrets.settings();
        config.extend(self.plugin.config.keys().filter_map(|key| Some((key.clone(), self.plugin.setting(key)?))));
        config.insert("name".to_owned(), self.name.clone());
        config.insert("connector.class".to_owned(), self.plugin.class.clone());
        config.insert("tasks.max".to_owned(), self.plugin.tasks_max.to_string());
        config
    }

    fn spawn(&self, folder: PathBuf, secrets: Arc<Secrets>) -> io::Result<Host> {
        // Classes, compiled code and threads take about this much, and the collector a share of the heap.
        const BESIDE_THE_HEAP: usize = 112 * MIB;
        let heap = (self.memory.saturating_sub(BESIDE_THE_HEAP) / 100 * 85).max(32 * MIB);
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(LONGEST_SILENCE))?;
        socket.set_write_timeout(Some(LONGEST_SILENCE))?;
        let (output, their_output) = io::pipe()?;
        let process = Command::new(install::java())
            .arg(format!("-Xmx{}m", heap / MIB))
            // Records in flight must die young, which takes a large nursery.
            .arg(format!("-Xmn{}m", heap / MIB / 2))
            .args(["-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData", "-XX:SurvivorRatio=3"])
            .args(["-Djava.awt.headless=true", "-Dfile.encoding=UTF-8", "-cp"])
            .arg(std::env::join_paths([folder.join("classes"), folder.join("*")]).map_err(io::Error::other)?)
            .arg("dev.weirgate.host.Main")
            // glibc would keep freed memory for each of many threads.
            .env("MALLOC_ARENA_MAX", "2")
            .stdin(OwnedFd::from(theirs))
            .stdout(their_output.try_clone()?)
            .stderr(their_output)
            // Ctrl-C must reach the runner alone, which stops the plugin after the last commit.
            .process_group(0)
            .spawn()?;
        let hiding = secrets.clone();
        let log = Some(thread::spawn(move || log::forward(output, &hiding)));
        Ok(Host { secrets, process, socket, log, heap })
    }
}

impl Host {
    /// Passes on what the host sends, from a thread of its own, up to and including an error.
    pub fn listen(&self, tell: impl Fn(io::Result<Frame>) + Send + 'static) {
        let socket = self.socket.try_clone();
        thread::spawn(move || {
            let relay = |socket| -> io::Result<Frame> {
                let mut socket = BufReader::new(socket);
                loop {
                    tell(Ok(protocol::receive(&mut socket)?));
                }
            };
            tell(socket.and_then(relay));
        });
    }

    /// An order that cannot be sent ends the link, which the listener then reports.
    pub fn send(&mut self, order: &Order) {
        if protocol::send(&mut self.socket, order).is_err() {
            let _ = self.socket.shutdown(std::net::Shutdown::Both);
        }
    }

    pub fn failure(&self, cause: &str) -> Stall {
        Stall::new(Reason::PluginFailed, self.secrets.hide(cause))
    }

    pub fn invalid(&self, cause: &str) -> Stall {
        Stall::new(Reason::PluginInvalid, format!("source.connectPlugin.{}", self.secrets.hide(cause)))
    }

    fn has_ended(&mut self) -> bool {
        self.process.try_wait().is_ok_and(|status| status.is_some()) && self.log.iter().all(JoinHandle::is_finished)
    }

    /// Why the link broke, as far as the way that the process ended can tell.
    pub fn cause_of_loss(&mut self, error: &io::Error) -> Stall {
        if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) {
            return self.failure(&format!("the plugin's JVM hangs: it has been silent for {LONGEST_SILENCE:?}"));
        }
        // A process that the plugin started may hold the log open for ever.
        let deadline = Instant::now() + Duration::from_secs(2);
        while !self.has_ended() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(10));
        }
        let last_words = self.log.take_if(|log| log.is_finished()).and_then(|log| log.join().ok()).unwrap_or_default();
        let status = self.process.try_wait();
        self.failure(&match status {
            _ if last_words.contains("OutOfMemoryError") => format!(
                "the plugin has run out of memory, with a heap of {} MiB; raise the memory limit",
                self.heap / MIB
            ),
            Ok(Some(status)) if last_words.is_empty() => format!("the plugin's JVM has ended, with {status}"),
            Ok(Some(status)) => format!("the plugin's JVM has ended, with {status}, after printing: {last_words}"),
            _ => format!("the link to the plugin's JVM is broken: {error}"),
        })
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
