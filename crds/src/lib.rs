//! The `KafkaConnector` resource, and the report that a runner gives the operator.
//!
//! The types in [`spec`] are the one source of the CRD's schema, the runner's configuration, the
//! checks of `weirgate check` and the reference page.

pub mod crd;
pub mod manifest;
#[cfg(test)]
mod reference;
pub mod report;
pub mod rules;
pub mod spec;
pub mod status;
pub mod syntax;

pub use spec::{KafkaConnector, KafkaConnectorSpec};
