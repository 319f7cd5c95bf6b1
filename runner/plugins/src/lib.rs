//! Runs an unmodified Kafka Connect source plugin, in a Java child process: the host.
//!
//! ```text
//! plugin ─poll─▶ host ─frames─▶ session ─▶ delivery ─▶ sink
//!    ▲            │ ▲              │ ▲         │
//!    └─commit─────┘ └─acknowledge──┘ └─settled─┘
//!                     offsets ─────▶ store: a file or a topic
//! ```
//!
//! Each task is a claim, whose records the host numbers from 0. When the sink has acknowledged all
//! below a number, the host tells the plugin and answers with their source offsets, which the next
//! commit stores.

mod artifacts;
mod cache;
mod host;
mod secrets;
mod session;
mod source;
mod store;

pub use host::install;
pub use source::{PluginSource, memory_shares};

use std::sync::{Mutex, MutexGuard, PoisonError};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
