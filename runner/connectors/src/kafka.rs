//! Kafka: the source, the measurement of its lag, the sink, and dead letters.

mod checkpoint;
mod client;
mod cluster;
mod dead_letters;
mod observer;
mod producer;
mod seats;
mod sink;
mod source;
#[allow(unsafe_code)]
mod sys;
mod table;
mod tokens;

pub use client::Connection;
pub use dead_letters::KafkaDeadLetters;
pub use producer::Producer;
pub use seats::{KafkaSeats, Seating};
pub use sink::KafkaSink;
pub use source::KafkaSource;
pub use table::{KafkaTable, Row};

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::{KafkaConnector, spec};

/// A topic and the number of one of its partitions.
type PartitionKey = (Arc<str>, i32);

fn group_of(connector: &KafkaConnector, source: &spec::KafkaSource) -> String {
    source.group_id.clone().or(connector.metadata.name.clone()).unwrap_or_default()
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Stall> + Send + 'static) -> Result<T, Stall> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|_| Err(Stall::new(Reason::KafkaUnreachable, "the runner is shutting down")))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
