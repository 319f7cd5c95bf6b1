//! Keyed puts and deletes, and the checker that says what they should leave behind.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::{Record, Topic, body};

pub fn put(key: impl Into<Vec<u8>>, number: u64) -> Record {
    Record::new(body(number)).key(key)
}

pub fn numbers_by_id<'a>(pairs: impl IntoIterator<Item = (&'a str, u64)>) -> BTreeMap<String, String> {
    pairs.into_iter().map(|(id, number)| (id.to_owned(), body(number))).collect()
}

/// Endless puts, each with a document of its own, and one delete in five.
///
/// Keys come from a window that moves on. So every stretch of the log holds some keys' last
/// records, and no later record can hide that the stretch was lost or came late.
pub struct Changes {
    random: fastrand::Rng,
    sent: u64,
}

impl Changes {
    const RECORDS_PER_KEY: u64 = 10;
    const LIVE_KEYS: u64 = 50;

    pub fn seeded(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), sent: 0 }
    }
}

impl Iterator for Changes {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        self.sent += 1;
        let key = format!("k{}", self.sent / Self::RECORDS_PER_KEY + self.random.u64(..Self::LIVE_KEYS));
        Some(if self.random.u8(..5) == 0 { Record::tombstone(key) } else { put(key, self.sent) })
    }
}

/// How a destination differs from the last record of each key. It is worked out from the topic
/// and the destination alone, and asks neither the runner nor the producer.
#[derive(Default)]
pub struct Verdict {
    pub records: usize,
    pub ids: usize,
    /// Ids whose last record is a put, and that have no document.
    pub lost: Vec<String>,
    /// Ids with a document that is not their last record.
    pub stale: Vec<String>,
}

impl Verdict {
    pub fn of(topic: &Topic, mut documents: BTreeMap<String, String>) -> Self {
        let mut verdict = Self::default();
        let mut last = HashMap::new();
        topic.scan(|record| {
            verdict.records += 1;
            last.insert(record.key.unwrap(), record.value);
        });
        verdict.ids = last.len();
        for (key, value) in last {
            let id = String::from_utf8(key).unwrap();
            match documents.remove(&id).map(String::into_bytes) {
                found if found == value => {}
                None => verdict.lost.push(id),
                Some(_) => verdict.stale.push(id),
            }
        }
        verdict.stale.extend(documents.into_keys());
        verdict
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        let wrong: Vec<_> = self.lost.iter().chain(&self.stale).take(10).collect();
        assert!(self.records > 0 && wrong.is_empty(), "{self}, such as {wrong:?}");
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { records, ids, lost, stale } = self;
        write!(formatter, "{records} records of {ids} ids: {} lost, {} stale", lost.len(), stale.len())
    }
}
