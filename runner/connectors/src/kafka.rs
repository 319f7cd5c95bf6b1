//! Kafka: the source, the measurement of its lag, and dead letters.

mod checkpoint;
mod client;
mod cluster;
mod dead_letters;
mod observer;
mod source;
#[allow(unsafe_code)]
mod sys;
mod tokens;

pub use client::Connection;
pub use dead_letters::KafkaDeadLetters;
pub use source::KafkaSource;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A topic and the number of one of its partitions.
type PartitionKey = (Arc<str>, i32);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
