//! The developer tasks, and the real servers that tests and benchmarks run against.
//!
//! [`prerequisites`] and [`packages`] install things, [`servers`] starts them, [`node`] puts them
//! beside a one-node Kubernetes in namespaces of their own, and [`stack`] drives that from outside.
//! [`checks`] and [`demo`] are tasks built on them.

pub mod checks;
pub mod demo;
pub mod events;
pub mod folders;
pub mod image;
pub mod java;
pub mod node;
pub mod packages;
pub mod prerequisites;
pub mod process;
pub mod servers;
pub mod stack;
pub mod tools;
