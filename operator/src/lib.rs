//! Runs each `KafkaConnector` as its own Deployment or Job, and reports where its data stands.
//!
//! ```text
//! cache ──▶ reconcile:  collect ─▶ validate ─▶ render ─▶ apply ─▶ status ─▶ publish
//!                          ▲                                         │
//!                   runners' reports                           fleet ─▶ metrics
//! ```
//!
//! `validate`, `render` and `status` do no I/O. The operator reads no Secret, and connects only to
//! the API server and to the pods that it made.

mod apply;
mod cache;
pub mod cause;
pub mod collect;
pub mod connector;
pub mod controller;
pub mod fleet;
pub mod leader;
pub mod metrics;
pub mod names;
mod publish;
mod reconcile;
mod render;
pub mod settings;
pub mod status;
mod upgrades;
mod validate;

#[cfg(test)]
mod fixtures;
