//! The operator and its pods, on a real Kubernetes node.
//!
//! Every test has a namespace of its own, which enforces the `restricted` Pod Security level.

mod chart;
mod children;
mod connect_plugins;
mod delivery;
mod extension;
mod files;
mod formats;
mod health;
mod lag;
mod monitoring;
mod operations;
mod plugin;
mod schema;
mod support;
