//! One memory limit, shared out among everything that holds records.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MIB: usize = 1024 * 1024;

/// Sizes in bytes. They add up to well under the limit, since each can be overshot by one batch
/// and the allocator holds on to some of what is freed.
#[derive(Clone, Copy, Debug)]
pub struct MemoryPlan {
    /// What they are shares of.
    pub limit: usize,
    /// Records that are read and not yet settled.
    pub records: usize,
    /// Records that the source's client has fetched ahead.
    pub prefetch: usize,
    /// What the replies to one round of fetches may decompress to.
    pub fetch: usize,
    /// The most that one request to the sink holds.
    pub request: usize,
    /// What a jq filter may use, in a process of its own.
    pub worker: usize,
}

impl MemoryPlan {
    pub fn for_limit(limit: usize) -> Self {
        // Past 512 MiB more buffering gains nothing, and the rest is room for large records.
        let used = limit.clamp(32 * MIB, 512 * MIB);
        Self { limit, records: used / 16, prefetch: used / 32, fetch: used / 16, request: used / 64, worker: used / 4 }
    }
}

/// Counts the bytes of unsettled records. The source waits while it is spent.
#[derive(Clone)]
pub struct Budget(Arc<Shared>);

struct Shared {
    limit: usize,
    used: Mutex<usize>,
    freed: Condvar,
}

pub(crate) struct Reservation {
    budget: Budget,
    pub bytes: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self(Arc::new(Shared { limit, used: Mutex::new(0), freed: Condvar::new() }))
    }

    pub fn limit(&self) -> usize {
        self.0.limit
    }

    pub fn used(&self) -> usize {
        *self.lock()
    }

    /// Whether there is room, after waiting up to `patience` for some.
    pub fn wait_for_room(&self, patience: Duration) -> bool {
        let waited = self.0.freed.wait_timeout_while(self.lock(), patience, |used| *used >= self.0.limit);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// Never refuses: a record larger than the whole budget must still get through.
    pub(crate) fn reserve(&self, bytes: usize) -> Reservation {
        *self.lock() += bytes;
        Reservation { budget: self.clone(), bytes }
    }

    fn lock(&self) -> MutexGuard<'_, usize> {
        self.0.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut used = self.budget.lock();
        let was_spent = *used >= self.budget.limit();
        *used -= self.bytes;
        if was_spent {
            self.budget.0.freed.notify_one();
        }
    }
}
