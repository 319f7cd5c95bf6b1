//! The programs that are measured, and how each is told to do the work.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use xtask::process::{command, words};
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
    MirrorMaker,
    /// Posts the bodies that Weirgate made for the same work, and does nothing else.
    Replay,
}

impl Program {
    pub fn label(self) -> &'static str {
        match self {
            Self::Weirgate => "Weirgate",
            Self::Rsyslog => "rsyslog, tuned",
            Self::ConnectSink => "Kafka Connect",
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
        let Session { folder, weirgate, connect_sink, .. } = self.session;
        let write = |name: &str, template: &str| {
            let file = folder.join(name);
            folders::write(&file, self.fill_in(template, group)).map(|()| file)
        };
        let connect = |plugin: &Path, connector: &str| {
            folders::recreate(&folder.join("plugins"))?;
            std::os::unix::fs::symlink(std::path::absolute(plugin)?, folder.join("plugins/plugin"))?;
            let mut worker = connect_worker("ConnectStandalone")?;
            worker.arg(write("worker.properties", include_str!("../config/standalone.properties"))?);
            anyhow::Ok((worker, write("connector.properties", connector)?))
        };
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
                connect(plugin, include_str!("../config/connect-sink.properties"))?
            }
            Program::MirrorMaker => {
                connect(&packages::mirror_maker()?, include_str!("../config/mirror-maker.properties"))?
            }
            Program::Replay => return replay::prepare(self),
        };
        command.arg(settings);
        Ok(command)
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
    let mut java = words("java -Xms256M -Xmx2G -XX:+UseG1GC -cp");
    java.arg(packages::kafka_classpath()?).arg(format!("org.apache.kafka.connect.cli.{class}"));
    Ok(java)
}
