//! A producer's properties: ours, and what a sink's spec makes of them.

use std::collections::BTreeMap;

use weirgate_crds::spec::KafkaSink;

const DEFAULTS: &[(&str, &str)] = &[
    ("enable.idempotence", "true"),
    ("acks", "all"),
    ("compression.type", "lz4"),
    // Where Java's client puts a key.
    ("partitioner", "murmur2_random"),
    // The topic's own limit decides. This is above any record that a runner has the memory for.
    ("message.max.bytes", "67108864"),
    ("delivery.timeout.ms", "120000"),
    // Delivery has gathered the records, and a flush sends them. This only has to outlast the queueing.
    ("linger.ms", "100"),
    // The memory budget bounds the queue.
    ("queue.buffering.max.messages", "0"),
    ("queue.buffering.max.kbytes", "2147483647"),
];

/// Twice the time that the group waits for a dead runner, whose open transaction holds up readers.
const TRANSACTION_TIMEOUT_MS: u64 = 30_000;
const BATCH_BYTES: usize = 1_000_000;

#[derive(Clone)]
pub struct Settings(BTreeMap<String, String>);

impl Default for Settings {
    fn default() -> Self {
        Self(DEFAULTS.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect())
    }
}

impl Settings {
    /// `group` is given if the producer is to use transactions.
    pub fn of_sink(sink: &KafkaSink, group: Option<&str>) -> Self {
        let Self(mut all) = Self::default();
        let mut set = |name: &str, value: String| all.insert(name.to_owned(), value);
        if !sink.is_idempotent() {
            // Without sequence numbers, a retry could overtake.
            set("max.in.flight.requests.per.connection", "1".to_owned());
        }
        // Delivery does the lingering, the sink limits the size of records, and the others are set below.
        let batch_bytes = sink.number("batch.size").unwrap_or(BATCH_BYTES as u64);
        set("batch.size", batch_bytes.min(sink.number("message.max.bytes").unwrap_or(u64::MAX)).to_string());
        let is_plain = |name: &&String| {
            !matches!(
                name.as_str(),
                "batch.size" | "linger.ms" | "message.max.bytes" | "transactional.id" | "transaction.timeout.ms"
            )
        };
        for name in sink.properties.keys().filter(is_plain) {
            set(name, sink.property(name).unwrap_or_default());
        }
        if let Some(group) = group {
            let prefix = sink.property("transactional.id").unwrap_or_else(|| format!("weirgate-{group}"));
            set("transactional.id", format!("{prefix}-{:016x}", fastrand::u64(..)));
            let timeout = sink.number("transaction.timeout.ms").unwrap_or(TRANSACTION_TIMEOUT_MS);
            set("transaction.timeout.ms", timeout.to_string());
            // No record outlives its transaction.
            set(
                "delivery.timeout.ms",
                sink.number("delivery.timeout.ms").map_or(timeout, |own| own.min(timeout)).to_string(),
            );
        }
        Self(all)
    }

    pub fn is_transactional(&self) -> bool {
        self.0.contains_key("transactional.id")
    }

    pub fn batch_bytes(&self) -> usize {
        self.0.get("batch.size").and_then(|bytes| bytes.parse().ok()).unwrap_or(BATCH_BYTES)
    }

    pub fn pairs(&self) -> Vec<(&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }
}
