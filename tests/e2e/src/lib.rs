//! End-to-end tests. They need the stack of real servers and a release build:
//!
//! ```sh
//! cargo xtask up
//! cargo xtask exec -- cargo test -p weirgate-e2e -- --test-threads 6
//! ```
//!
//! Every test makes its own topics, groups and indexes, so all of them run side by side.

#![cfg(test)]

mod cluster;
mod support;
