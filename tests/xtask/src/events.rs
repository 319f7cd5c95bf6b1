//! Made-up JSON log events, for the demo and the benchmark.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::process::{Run, ensure_not_interrupted};

/// The size of an event that stands for a typical log line.
pub const TYPICAL_BYTES: usize = 415;

const LEVELS: &[&str] = &["debug", "info", "info", "info", "info", "warn", "error"];
const SERVICES: &[&str] = &["cart", "checkout", "catalog", "search", "billing", "accounts"];
const METHODS: &[&str] = &["GET", "GET", "GET", "POST", "PUT", "DELETE"];
const STATUSES: &[&str] = &["200", "200", "200", "201", "204", "304", "404", "500"];
const WORDS: &str = "request completed failed retrying upstream cache miss hit user session order \
    payment timeout connection pool query slow rows token expired accepted queued worker shard \
    replica after before while reading writing limit reached";

/// An endless series of events. The same size gives the same series.
pub struct Events {
    bytes: usize,
    count: u64,
    random: Rng,
    words: Vec<&'static str>,
}

impl Events {
    /// Events of exactly `bytes` each, or of about 300 if that is more.
    pub fn of_size(bytes: usize) -> Self {
        Self { bytes, count: 0, random: Rng::with_seed(1), words: WORDS.split(' ').collect() }
    }

    /// Makes the messages of these words, which spaces separate.
    pub fn in_words(self, words: &'static str) -> Self {
        Self { words: words.split(' ').collect(), ..self }
    }

    /// Runs `producer` with `count` events on its standard input, one a line.
    pub fn feed(self, count: u64, producer: &mut Command) -> Result<()> {
        let mut producer = producer.stdin(Stdio::piped()).start()?;
        let mut input = BufWriter::new(producer.0.stdin.take().context("no standard input")?);
        for (_, event) in (0..count).zip(self) {
            ensure_not_interrupted()?;
            writeln!(input, "{event}").context("the producer stopped reading")?;
        }
        drop(input.into_inner()?);
        let status = producer.wait()?;
        ensure!(status.success(), "the producer failed ({status})");
        Ok(())
    }
}

impl Iterator for Events {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        const END: &str = r#""}"#;
        self.count += 1;
        let (random, milliseconds) = (&mut self.random, self.count);
        let mut event = format!(
            concat!(
                r#"{{"@timestamp":"2027-01-01T{:02}:{:02}:{:02}.{:03}Z","level":"{}","service":"{}","#,
                r#""host":"web-{}","trace_id":"{:032x}","user_id":{},"client_ip":"192.0.2.{}","#,
                r#""http":{{"method":"{}","path":"/api/items/{}","status":{}}},"duration_ms":{:.2},"#,
                r#""message":""#,
            ),
            milliseconds / 3_600_000 % 24,
            milliseconds / 60_000 % 60,
            milliseconds / 1000 % 60,
            milliseconds % 1000,
            random.choice(LEVELS)?,
            random.choice(SERVICES)?,
            random.u8(..50),
            random.u128(..),
            random.u32(..1_000_000),
            random.u8(..),
            random.choice(METHODS)?,
            random.u32(..100_000),
            random.choice(STATUSES)?,
            random.f32() * 500.0,
        );
        let message_end = self.bytes.saturating_sub(END.len()).max(event.len());
        while event.len() < message_end {
            event.push_str(random.choice(&self.words)?);
            event.push(' ');
        }
        event.truncate(event.floor_char_boundary(message_end));
        event.extend(std::iter::repeat_n(' ', message_end - event.len()));
        Some(event + END)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn events_are_distinct_json_objects_of_the_size_asked_for() {
        for bytes in [TYPICAL_BYTES, 10_000] {
            let events: HashSet<_> = Events::of_size(bytes).take(500).collect();
            assert_eq!(events.len(), 500);
            for event in events {
                assert_eq!(event.len(), bytes);
                assert!(serde_json::from_str::<serde_json::Value>(&event).unwrap().is_object());
            }
        }
    }
}
