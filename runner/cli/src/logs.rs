//! Logs go to standard error: JSON lines for a collector, or readable text for a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::progress;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

static STARTED: OnceLock<()> = OnceLock::new();

/// Returns whether a person is watching, for whom a progress line makes sense.
pub fn start(format: Option<LogFormat>, level: Level) -> bool {
    let is_terminal = io::stderr().is_terminal();
    let format = format.unwrap_or(if is_terminal { LogFormat::Text } else { LogFormat::Json });
    let is_watched = is_terminal && format == LogFormat::Text;
    let writer = move || {
        let mut output = io::stderr().lock();
        if is_watched {
            let _ = output.write_all(progress::CLEAR_LINE.as_bytes());
        }
        output
    };
    // Below warnings, libraries may log requests, and so credentials.
    let ours = Targets::new().with_target("weirgate", level).with_default(level.min(Level::WARN));
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).with_ansi(is_watched);
    let lines = match format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    STARTED.get_or_init(|| tracing_subscriber::registry().with(ours).with(lines).init());
    is_watched
}

/// The cause of a failing exit: a log line if there is a log, else plain text.
pub fn last_words(cause: &str) {
    if STARTED.get().is_some() {
        tracing::error!("{cause}");
    } else {
        let _ = writeln!(io::stderr(), "{cause}");
    }
}
