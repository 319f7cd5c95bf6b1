//! Reads a few records without joining the group, for `weirgate try`.

use std::time::{Duration, Instant};

use rdkafka::types::RDKafkaErrorCode as Code;
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{Batch, BatchBuilder, Claim, ClaimId};

use super::Shared;
use super::fetch_size::FetchSize;
use super::fetcher::Fetcher;
use crate::kafka::sys::{Inbox, Polled};

const PATIENCE: Duration = Duration::from_secs(20);

/// Each in a batch of its own, oldest first.
pub fn latest(shared: &Shared, count: usize) -> Result<Vec<Batch>, Stall> {
    let Shared { cluster, options, source, .. } = shared;
    let topics = cluster.topics()?;
    topics.fault.clone().map_or(Ok(()), Err)?;
    let partitions = topics.partitions();
    let ranges = cluster.starts(&partitions)?.into_iter().zip(cluster.ends(&partitions)?);
    let filled = partitions.iter().zip(ranges).filter(|(_, (start, end))| start < end);
    // Twice as far back, since each record may be followed by its transaction's marker.
    let from = filled.map(|(key, (start, end))| (key, start.max(end.saturating_sub(2 * count as i64))));
    let from: Vec<_> = from.take(count).collect();
    let mut size = FetchSize::new(options.memory.fetch / 8, options.memory.fetch);
    let fetcher = Fetcher::start(cluster, &from, &mut size, options.memory, false)?;
    let client = fetcher.client();
    let Some(inbox) = Inbox::of(client.native()) else { return Ok(Vec::new()) };

    let mut unfinished: Vec<_> = from.iter().map(|(key, _)| *key).collect();
    let (mut batches, mut builder) = (Vec::new(), BatchBuilder::default());
    let deadline = Instant::now() + PATIENCE;
    while let Some(left) = deadline.checked_duration_since(Instant::now()).filter(|_| !unfinished.is_empty()) {
        match inbox.poll(left) {
            Some(Polled::Message(message)) => {
                let key = (message.topic().into(), message.partition());
                let id = ClaimId(partitions.binary_search(&key).unwrap_or_default() as u64);
                builder.push(message.offset(), message.timestamp(), message.key(), message.value(), message.headers());
                let claim = Claim { id, topic: key.0, partition: key.1, redrive: source.redrive };
                let batch = builder.finish(claim, message.offset() + 1);
                let age = |batch: &Batch| batch.record(0).coordinates().timestamp;
                batches.insert(batches.partition_point(|other| age(other) <= age(&batch)), batch);
                batches.drain(..batches.len().saturating_sub(count));
            }
            Some(Polled::Fault(fault, Some((topic, partition, _)))) if fault.code == Code::PartitionEOF => {
                let ended = (topic.into(), partition);
                unfinished.retain(|key| **key != ended);
                fetcher.drop_partition(&ended);
            }
            Some(Polled::Fault(fault, Some(_))) => {
                return Err(cluster.connection.explain("read a sample", fault, client.context()));
            }
            _ => {}
        }
    }
    if batches.is_empty() && !unfinished.is_empty() {
        return Err(Stall::new(Reason::SourceStuck, format!("no record has come from Kafka in {PATIENCE:?}")));
    }
    Ok(batches)
}
