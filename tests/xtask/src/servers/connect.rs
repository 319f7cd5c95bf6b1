//! A real Kafka Connect worker.

use std::process::Command;

use anyhow::Result;

use super::Tuning;
use crate::packages;
use crate::process::words;

/// `class` is `ConnectStandalone` or `ConnectDistributed`. Its files of properties are still to be added.
pub fn worker(class: &str, tuning: Tuning) -> Result<Command> {
    let options = match tuning {
        Tuning::Frugal => tuning.java_options(),
        // Those of Kafka's own start script.
        Tuning::Throughput => "-Xms256M -Xmx2G -XX:+UseG1GC",
    };
    let mut java = words(&format!("java {options} -cp"));
    java.arg(packages::kafka_classpath()?).arg(format!("org.apache.kafka.connect.cli.{class}"));
    Ok(java)
}
