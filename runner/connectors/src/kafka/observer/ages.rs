//! Lag in seconds: the age of each partition's first uncommitted record, read from the record.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rdkafka::Offset;
use rdkafka::consumer::Consumer;
use rdkafka::types::RDKafkaErrorCode;
use weirgate_crds::report::PartitionLag;

use crate::kafka::PartitionKey;
use crate::kafka::client::Client;
use crate::kafka::cluster::{Topics, partition_list};
use crate::kafka::sys::{Fault, Inbox, Polled};

/// Each look costs the fetch of one batch, so a round takes only so many: of the partitions that
/// stand still, which are remembered, and of the furthest behind among those that move.
const STANDING_PER_ROUND: usize = 64;
const MOVING_PER_ROUND: usize = 8;
/// A record this large ends a round, since the next look would need its memory a second time.
const LARGE_RECORD_BYTES: usize = 1024 * 1024;
const TIME_PER_ROUND: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Ages(HashMap<Place, Option<First>>);

/// A topic's id, a partition and an offset.
type Place = (String, PartitionKey, i64);

#[derive(Clone, Copy)]
enum First {
    Record {
        unix_ms: i64,
    },
    /// Only transaction markers remain.
    Nothing,
}

impl Ages {
    pub fn fill_in(&mut self, client: &Client, topics: &Topics, partitions: &mut [PartitionLag], now: Timestamp) {
        let place = |lag: &PartitionLag| -> Place {
            let id = topics.id_of(&lag.topic).unwrap_or_default().to_owned();
            (id, (lag.topic.as_str().into(), lag.partition), lag.end - lag.lag)
        };
        let mut lagging: Vec<_> = partitions.iter().filter(|partition| partition.lag > 0).collect();
        lagging.sort_by_key(|partition| -partition.lag);
        let before = std::mem::take(&mut self.0);
        let (mut standing, mut moving) = (Vec::new(), Vec::new());
        for place in lagging.into_iter().map(place) {
            let known = before.get(&place).map(|first| first.filter(|first| matches!(first, First::Record { .. })));
            match known {
                Some(Some(_)) => {}
                Some(None) => standing.push(place.clone()),
                None => moving.push(place.clone()),
            }
            self.0.insert(place, known.flatten());
        }
        let wanted = standing.into_iter().take(STANDING_PER_ROUND).chain(moving.into_iter().take(MOVING_PER_ROUND));
        if let Err(fault) = self.look_at(client, wanted.map(|place| (place.1.clone(), place)).collect()) {
            tracing::debug!("cannot read the age of the lag: {}", fault.text);
        }
        for partition in partitions {
            partition.seconds = match self.0.get(&place(partition)) {
                None | Some(Some(First::Nothing)) => Some(0.0),
                Some(Some(First::Record { unix_ms })) if *unix_ms >= 0 => {
                    Some((now.as_millisecond() - unix_ms).max(0) as f64 / 1000.0)
                }
                Some(_) => None,
            };
        }
    }

    fn look_at(&mut self, client: &Client, wanted: HashMap<PartitionKey, Place>) -> Result<(), Fault> {
        client.serve_events();
        let Some(inbox) = Inbox::of(client.native()).filter(|_| !wanted.is_empty()) else { return Ok(()) };
        client.assign(&partition_list(wanted.iter().map(|(key, place)| (key, Offset::Offset(place.2))))?)?;
        let mut seen = HashSet::new();
        let deadline = Instant::now() + TIME_PER_ROUND;
        let mut met_large_record = false;
        while seen.len() < wanted.len()
            && !met_large_record
            && let Some(polled) = deadline.checked_duration_since(Instant::now()).and_then(|left| inbox.poll(left))
        {
            let (key, first): (PartitionKey, _) = match polled {
                Polled::Message(message) => {
                    met_large_record = message.size() > LARGE_RECORD_BYTES;
                    ((message.topic().into(), message.partition()), First::Record { unix_ms: message.timestamp() })
                }
                Polled::Fault(fault, Some((topic, partition, _))) if fault.code == RDKafkaErrorCode::PartitionEOF => {
                    ((topic.into(), partition), First::Nothing)
                }
                _ => continue,
            };
            if let Some(place) = wanted.get(&key).filter(|_| seen.insert(key.clone())) {
                self.0.insert(place.clone(), Some(first));
                // Should this fail, the partition's further records are passed over above.
                let _ = client.incremental_unassign(&partition_list([(&key, Offset::Invalid)])?);
            }
        }
        Ok(client.unassign()?)
    }
}
