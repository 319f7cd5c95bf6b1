//! The contract between a source and the command that runs it.

use tokio::task::JoinHandle;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Coordinates;

use crate::{Batch, BoxFuture, Intake, MemoryPlan, Source};

/// A source from its preflight to its stop.
pub trait Reader: Source + Send + Sync {
    /// Tries the servers, the credentials and the settings, and changes nothing.
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>>;

    /// Keeps the position in the report up to date from now on.
    fn start_observing(&self);

    /// Brings the position in the report up to date at once.
    fn observe(&self) -> BoxFuture<'_, Result<(), Stall>>;

    /// Where a replay to this time would put each partition.
    fn offsets_at(&self, unix_ms: i64) -> BoxFuture<'_, Result<Vec<Coordinates>, Stall>>;

    /// Up to `count` of the latest records, taken without changing anything.
    fn sample(&self, _count: usize) -> BoxFuture<'_, Result<Vec<Batch>, Stall>> {
        let message = "this source cannot be read without running it; give samples on standard input";
        Box::pin(std::future::ready(Err(Stall::new(Reason::Stalled, message))))
    }

    /// Reads until `stop` or the spec's `until`. It can be started once.
    fn start_reading(&self, intake: Intake) -> JoinHandle<Ending>;

    /// Has the reading drain, commit and end.
    fn stop(&self);
}

#[derive(Clone)]
pub struct SourceOptions {
    pub memory: MemoryPlan,
    /// The bytes that are left for a child process of the source.
    pub child_memory: usize,
    /// Names the run that `until.maxRecords` counts for, and keeps its count once it is complete.
    pub run_id: Option<String>,
}

/// How reading ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Stopped,
    /// `until` was met.
    Complete,
    /// A finite run met a record that it cannot get past.
    Halted(Stall),
}
