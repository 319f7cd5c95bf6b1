//! The programs that are measured, and how each is told to do the work.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use xtask::process::{command, words};
use xtask::servers::{Tuning, connect};
use xtask::{folders, packages};

use crate::cases::Work;
use crate::destination::INDEX;
use crate::replay;
use crate::session::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Weirgate,
    Rsyslog,
    /// Kafka Connect with Confluent's Elasticsearch sink.
    ConnectSink,
    /// Kafka Connect with a source plugin.
    ConnectSource,
    MirrorMaker,
    /// Posts the bodies that Weirgate made for the same work, and does nothing else.
    Replay,
}

impl Program {
    pub fn label(self) -> &'static str {
        match self {
            Self::Weirgate => "Weirgate",
            Self::Rsyslog => "rsyslog, tuned",
            Self::ConnectSink | Self::ConnectSource => "Kafka Connect",
            Self::MirrorMaker => "MirrorMaker 2, tuned",
            Self::Replay => "The same bodies from memory",
        }
    }
}

/// One run: read all of `topic`, and write it to `address`.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub session: &'a Session,
    pub work: &'a Work,
    pub topic: &'a str,
    pub address: &'a str,
}

impl Job<'_> {
    /// Writes the program's settings, and returns the commands that run its replicas in the foreground.
    pub fn prepare(&self) -> Result<Vec<Command>> {
        let group = format!("bench-{:x}", fastrand::u64(..));
        (0..self.work.replicas).map(|_| self.replica(&group)).collect()
    }

    fn replica(&self, group: &str) -> Result<Command> {
        let Session { weirgate, connect_sink, .. } = self.session;
        let write = |name, template| self.write(name, template, group);
        let (mut command, settings) = match self.work.program {
            Program::Weirgate => {
                let mut run = command(weirgate);
                run.arg("run");
                (run, write("weirgate.yaml", include_str!("../config/weirgate.yaml"))?)
            }
            Program::Rsyslog => {
                (words("rsyslogd -n -iNONE -f"), write("rsyslog.conf", include_str!("../config/rsyslog.conf"))?)
            }
            Program::ConnectSink => {
                let plugin = connect_sink.as_ref().context("no --connect-sink was given")?;
                return self.connect(plugin, include_str!("../config/connect-sink.properties"), group);
            }
            Program::MirrorMaker => {
                return self.connect(
                    &packages::mirror_maker()?,
                    include_str!("../config/mirror-maker.properties"),
                    group,
                );
            }
            Program::ConnectSource => bail!("a source plugin reads no topic"),
            Program::Replay => return replay::prepare(self),
        };
        command.arg(settings);
        Ok(command)
    }

    /// A standalone worker with one plugin, and the properties of one connector.
    pub fn connect(&self, plugin: &Path, connector: &str, group: &str) -> Result<Command> {
        let plugins = self.session.folder.join("plugins");
        folders::recreate(&plugins)?;
        std::os::unix::fs::symlink(std::path::absolute(plugin)?, plugins.join("plugin"))?;
        let mut worker = connect_worker("ConnectStandalone")?;
        worker.arg(self.write("worker.properties", include_str!("../config/standalone.properties"), group)?);
        worker.arg(self.write("connector.properties", connector, group)?);
        Ok(worker)
    }

    fn write(&self, name: &str, template: &str, group: &str) -> Result<PathBuf> {
        let file = self.session.folder.join(name);
        folders::write(&file, self.fill_in(template, group)).map(|()| file)
    }

    fn fill_in(&self, template: &str, group: &str) -> String {
        let (work, Session { kafka, folder, .. }) = (self.work, self.session);
        let (broker, tls) = match work.tls {
            true => (kafka.tls_address, r#"tls: {ca: {file: "{pki}/ca.crt"}}"#),
            false => (kafka.address, ""),
        };
        template
            .replace("{source}", work.source)
            .replace("{sink}", work.sink)
            .replace("{spec}", work.spec)
            .replace("{tls}", tls)
            .replace("{kafka}", &broker.to_string())
            .replace("{topic}", self.topic)
            .replace("{group}", group)
            .replace("{url}", self.address)
            .replace("{copy}", self.address)
            .replace("{index}", INDEX)
            .replace("{pki}", &kafka.pki.to_string_lossy())
            .replace("{folder}", &folder.to_string_lossy())
            .replace("{config}", &folders::workspace().join("tests/bench/config").to_string_lossy())
    }
}

/// A worker of Kafka Connect, with the heap and collector of Kafka's own start script.
pub fn connect_worker(class: &str) -> Result<Command> {
    connect::worker(class, Tuning::Throughput)
}
