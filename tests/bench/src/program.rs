//! The programs that are measured, and how each is told to do the work.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask::folders;
use xtask::process::{command, words};

use crate::backlog::TOPIC;
use crate::destination::INDEX;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Program {
    Weirgate,
    Rsyslog,
}

/// One run's work: read all of the topic from `kafka` and write it to `url`.
pub struct Job<'a> {
    pub kafka: SocketAddr,
    pub url: &'a str,
    pub folder: &'a Path,
    pub weirgate: &'a Path,
    pub spec: &'a str,
}

impl Program {
    pub fn label(self) -> &'static str {
        match self {
            Self::Weirgate => "Weirgate, defaults",
            Self::Rsyslog => "rsyslog, tuned",
        }
    }

    /// Writes the program's settings and returns the command that runs it in the foreground.
    pub fn prepare(self, job: &Job) -> Result<Command> {
        let (mut command, file, template) = match self {
            Self::Weirgate => {
                let mut weirgate = command(job.weirgate);
                weirgate.arg("run");
                let template = format!("{}  {}\n", include_str!("../config/weirgate.yaml"), job.spec);
                (weirgate, "weirgate.yaml", template)
            }
            Self::Rsyslog => {
                let template = include_str!("../config/rsyslog.conf").to_owned();
                (words("rsyslogd -n -iNONE -f"), "rsyslog.conf", template)
            }
        };
        let settings = template
            .replace("{kafka}", &job.kafka.to_string())
            .replace("{topic}", TOPIC)
            .replace("{group}", &format!("bench-{:x}", fastrand::u64(..)))
            .replace("{url}", job.url)
            .replace("{index}", INDEX);
        let file = job.folder.join(file);
        folders::write(&file, settings)?;
        command.arg(file);
        Ok(command)
    }
}
