//! Joins the host's output to the runner's log.

use std::io::{BufRead, BufReader, Read};

use serde::Deserialize;

use crate::secrets::Secrets;

/// A longer line is left out whole, since a cut could fall inside a secret.
const LONGEST_LINE: u64 = 256 * 1024;

#[derive(Deserialize)]
struct Entry {
    level: String,
    logger: String,
    message: String,
}

/// Runs until the output ends. Returns its last line that was not a log entry.
pub fn forward(output: impl Read, secrets: &Secrets) -> String {
    let (mut output, mut line, mut last_words) = (BufReader::new(output), Vec::new(), String::new());
    while (&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
        if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            let _ = output.skip_until(b'\n');
            tracing::warn!("the plugin has printed a line that is too long for the log");
        } else if let Ok(Entry { level, logger, message }) = serde_json::from_slice(&line) {
            let message = secrets.hide(&message);
            match level.as_str() {
                "SEVERE" => tracing::error!(logger, "{message}"),
                "WARNING" => tracing::warn!(logger, "{message}"),
                _ => tracing::info!(logger, "{message}"),
            }
        } else if !line.trim_ascii().is_empty() && !is_echo_of_options(&line) {
            last_words = secrets.hide(String::from_utf8_lossy(&line).trim_end());
            tracing::info!(logger = "output", "{last_words}");
        }
        line.clear();
    }
    last_words
}

/// The JVM prints `JAVA_TOOL_OPTIONS` and its like, which is where a key store's password goes.
fn is_echo_of_options(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"NOTE: ").unwrap_or(line);
    ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"]
        .iter()
        .any(|name| line.starts_with(format!("Picked up {name}:").as_bytes()))
}
