//! Lets a step's thread wait for a server, for as long as its record is wanted.

use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use weirgate_crds::report::{Reason, Stall};
use weirgate_engine::{Setback, Watch};

/// How often a wait asks whether it is still of use.
pub const GLANCE: Duration = Duration::from_millis(100);

/// The record's partition has moved on, so nobody will offer it again.
pub const UNWANTED: Setback = Setback::Wait(None);

pub fn stalled(stall: Stall) -> Setback {
    Setback::Wait(Some(stall))
}

/// It has a runtime of its own, since the runner's may end while it waits.
pub struct Waiter {
    pub watch: Watch,
    runtime: Option<Runtime>,
}

impl Waiter {
    pub fn new(watch: Watch) -> Self {
        Self { watch, runtime: None }
    }

    pub fn wait<T: Send>(&mut self, call: impl Future<Output = Result<T, Stall>> + Send) -> Result<T, Setback> {
        let runtime = match &self.runtime {
            Some(runtime) => runtime,
            None => self.runtime.insert(Builder::new_current_thread().enable_all().build().map_err(|error| {
                stalled(Stall::new(Reason::ParserUnavailable, format!("cannot open connections: {error}")))
            })?),
        };
        let unwanted = async {
            while self.watch.is_wanted() {
                tokio::time::sleep(GLANCE).await;
            }
        };
        let either = async {
            tokio::select! {
                biased;
                result = call => result.map_err(stalled),
                () = unwanted => Err(UNWANTED),
            }
        };
        if Handle::try_current().is_err() {
            return runtime.block_on(either);
        }
        // `weirgate try` calls steps from within a runtime, where another cannot run.
        let joined = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(either)).join());
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
