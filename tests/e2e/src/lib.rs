//! End-to-end tests. They need the stack of real servers and a release build:
//!
//! ```sh
//! cargo xtask up
//! cargo xtask exec -- cargo test -p weirgate-e2e -- --test-threads 6
//! ```
//!
//! Every test makes its own topics, groups and indexes, so all of them run side by side.

#![cfg(test)]

mod bad_records;
mod chaos;
mod check;
mod cluster;
mod conformance;
mod destination_faults;
mod documents;
mod elasticsearch;
mod files;
mod formats;
mod http_sink;
mod import;
mod kafka_sink;
mod log_shapes;
mod manual;
mod membership;
mod memory;
mod order;
mod plugins;
mod recreated_topic;
mod replay;
mod reporting;
mod security;
mod solr;
mod source;
mod steps;
mod support;
mod until;
