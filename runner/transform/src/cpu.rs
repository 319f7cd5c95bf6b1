//! Limits count CPU time, so that a busy node or a throttled pod does not turn good records into bad ones.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

pub fn allowed_for(bytes: usize) -> Duration {
    Duration::from_secs(1 + (bytes as u64 >> 20))
}

pub fn of_process() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

pub fn of_thread() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
