//! Sizes fetches by what they decompress to.
//!
//! Kafka's limits count compressed bytes, and librdkafka inflates a whole reply at once, so a
//! megabyte of repetitive data can become a gigabyte. Fetches therefore start at one batch each, and
//! grow only while there is a backlog and their measured size leaves room.

use std::collections::HashMap;

use serde::Deserialize;

pub struct FetchSize {
    bytes: usize,
    ceiling: usize,
    /// What the replies of all brokers together may decompress to.
    allowance: usize,
    /// What a record takes beside its key and value, and the most that was seen since the last review.
    overhead: usize,
    overhead_seen: Option<usize>,
    last: Totals,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    fetches: usize,
    memory: usize,
    wire_bytes: usize,
}

/// The few that we need of librdkafka's statistics.
#[derive(Deserialize)]
struct Statistics {
    rx_bytes: usize,
    rxmsgs: usize,
    rxmsg_bytes: usize,
    brokers: HashMap<String, BrokerStatistics>,
}

#[derive(Deserialize)]
struct BrokerStatistics {
    req: Requests,
}

#[derive(Deserialize)]
struct Requests {
    #[serde(rename = "Fetch", default)]
    fetch: usize,
}

impl FetchSize {
    /// The least that librdkafka takes. A broker always sends at least one whole batch.
    pub const SMALLEST: usize = 1000;
    /// What librdkafka allocates for each record, beside its bytes.
    const BYTES_PER_RECORD: usize = 400;
    /// More than a reply spends on a partition that has no records in it.
    const WIRE_BYTES_PER_PARTITION: usize = 200;
    const LARGEST_STEP: usize = 32;
    const FETCHES_TO_JUDGE_BY: usize = 4;

    pub fn new(ceiling: usize, allowance: usize) -> Self {
        Self {
            bytes: Self::SMALLEST,
            ceiling: ceiling.max(Self::SMALLEST),
            allowance,
            overhead: Self::BYTES_PER_RECORD,
            overhead_seen: None,
            last: Totals::default(),
        }
    }

    /// The size for a new fetcher, whose statistics start from zero.
    pub fn for_new_fetcher(&mut self) -> usize {
        self.last = Totals::default();
        self.bytes
    }

    /// How many records may wait in the fetcher's queue, apart from their keys and values.
    pub fn records_in(&self, bytes: usize) -> usize {
        (bytes / self.overhead).max(1)
    }

    /// librdkafka leaves headers out of its limits and statistics. Returns whether a record with so
    /// many bytes of them calls for a new fetcher.
    pub fn note_headers(&mut self, bytes: usize) -> bool {
        let overhead = Self::BYTES_PER_RECORD + bytes;
        self.overhead_seen = self.overhead_seen.max(Some(overhead));
        let is_outgrown = overhead > 2 * self.overhead;
        if is_outgrown {
            self.overhead = overhead;
            self.start_over();
        }
        is_outgrown
    }

    /// For when the data may be unlike what was measured.
    pub fn start_over(&mut self) {
        self.bytes = Self::SMALLEST;
    }

    /// `backlogs` has the bytes lately read from each partition that is behind. Returns whether the
    /// size changed.
    pub fn review(&mut self, statistics: &str, partitions: usize, backlogs: &[usize]) -> bool {
        if let Some(seen) = self.overhead_seen.take().filter(|seen| seen * 16 < self.overhead) {
            self.overhead = seen;
            return true;
        }
        let Ok(statistics) = serde_json::from_str::<Statistics>(statistics) else { return false };
        let per_broker = || statistics.brokers.values().map(|broker| broker.req.fetch);
        let memory = statistics.rxmsg_bytes + statistics.rxmsgs * self.overhead;
        let totals = Totals { fetches: per_broker().sum(), memory, wire_bytes: statistics.rx_bytes };
        let fetches = totals.fetches.saturating_sub(self.last.fetches);
        let memory = totals.memory.saturating_sub(self.last.memory);
        if fetches < Self::FETCHES_TO_JUDGE_BY && memory < self.allowance {
            return false;
        }
        let wire_bytes = totals.wire_bytes.saturating_sub(self.last.wire_bytes) / fetches.max(1);
        self.last = totals;
        let allowance = self.allowance / per_broker().filter(|fetches| *fetches > 0).count().max(1);
        let per_fetch = (memory / fetches.max(1)).max(1);
        let before = self.bytes;
        if per_fetch > allowance {
            self.bytes = (before / (2 * per_fetch / allowance.max(1))).max(Self::SMALLEST);
        } else if let Some(most) = backlogs.iter().max().filter(|_| memory > 0) {
            // Partitions take turns, so one that yielded more than the others inflates that much more.
            let served = || backlogs.iter().filter(|bytes| **bytes > 0);
            let skew = (most * served().count() / served().sum::<usize>().max(1)).max(1);
            let step = (allowance / 2 / per_fetch / skew).clamp(1, Self::LARGEST_STEP);
            // A reply holds a whole batch, which can be far more than was asked for.
            let received = before.max(wire_bytes.saturating_sub(partitions * Self::WIRE_BYTES_PER_PARTITION));
            self.bytes = if step > 1 { (received * step).min(self.ceiling) } else { before };
        }
        self.bytes != before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// The largest that a reply gets, and the size that it ends at.
    fn settle(batch_bytes: usize, ratio: usize, has_backlog: bool) -> (usize, usize) {
        let mut size = FetchSize::new(MIB, 8 * MIB);
        let mut largest = 0;
        for _ in 0..20 {
            let reply = (size.for_new_fetcher() / batch_bytes).max(1) * batch_bytes * ratio;
            largest = largest.max(reply);
            let wire = reply / ratio * 10;
            let statistics = format!(
                r#"{{"rx_bytes":{wire},"rxmsgs":0,"rxmsg_bytes":{},"brokers":{{"a":{{"req":{{"Fetch":10}}}}}}}}"#,
                reply * 10
            );
            size.review(&statistics, 1, if has_backlog { &[1] } else { &[] });
        }
        (largest, size.bytes)
    }

    #[test]
    fn no_reply_outgrows_the_allowance_however_well_it_compresses() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let ratio = 1 << random.usize(..12);
            assert!(settle((random.usize(1..MIB) / ratio).max(100), ratio, true).0 <= 8 * MIB);
        }
    }

    #[test]
    fn one_partition_that_inflates_a_lot_keeps_the_fetches_of_all_small() {
        let mut size = FetchSize::new(MIB, 8 * MIB);
        let backlogs = [vec![4000; 499], vec![3 * MIB]].concat();
        let statistics = r#"{"rx_bytes":0,"rxmsgs":0,"rxmsg_bytes":5141728,"brokers":{"a":{"req":{"Fetch":500}}}}"#;
        assert!(!size.review(statistics, 500, &backlogs));
    }

    #[test]
    fn ordinary_data_gets_large_fetches_but_only_under_a_backlog() {
        assert!(settle(4000, 4, true).1 > MIB / 2);
        assert_eq!(settle(4000, 4, false).1, FetchSize::SMALLEST);
    }
}
