//! The line that a terminal shows below the log.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use weirgate_crds::report::{Phase, Report};
use weirgate_engine::Monitor;

pub const CLEAR_LINE: &str = "\r\x1b[2K";

pub async fn show(monitor: Arc<Monitor>) {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let _ = write!(std::io::stderr().lock(), "{CLEAR_LINE}{}\r", line(&monitor.report()));
    }
}

/// Short enough for 80 columns, since a wrapped line cannot be redrawn.
fn line(report: &Report) -> String {
    let state = match (report.stalls.first(), report.phase) {
        (Some(stall), _) => stall.reason.to_string(),
        (None, Phase::Running) => format!("{:.0}/s", report.rate),
        (None, phase) => format!("{phase:?}"),
    };
    let lag = report.lag.as_ref().map_or_else(
        || "unknown".to_owned(),
        |lag| format!("{}{}", lag.records, lag.seconds.map(|seconds| format!(" ({seconds:.0}s)")).unwrap_or_default()),
    );
    format!("{} written, lag {lag}, {state}", report.counts.written)
}
