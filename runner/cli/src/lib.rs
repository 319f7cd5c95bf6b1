//! The `weirgate` command: wires a source, a transform and a sink to the engine.
//!
//! A program of your own can register formats, steps and sinks, and then call [`main`].

mod check;
mod extensions;
mod files;
mod import;
mod logs;
mod metrics;
mod parts;
mod progress;
mod run;
mod serve;
mod trial;

use std::fmt;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use weirgate_crds::report::Stall;

pub use extensions::{register_format, register_sink, register_step};

/// What a custom format, step or sink is written with.
pub mod prelude {
    pub use weirgate_crds::report::{Reason, Stall};
    pub use weirgate_crds::syntax::Place;
    pub use weirgate_engine::{
        Attempt, BoxFuture, Document, Outcome, Record, RecordError, Request, Setback, Sink, Stage,
    };
    pub use weirgate_transform::Draft;
    pub use weirgate_transform::format::{Decoder, Encoded, Side};
    pub use weirgate_transform::steps::{Flow, Step};

    pub use crate::extensions::Secret;
}

/// Unprefixed, so that it serves librdkafka too, which allocates for every record. It is here so that
/// a program with extensions keeps to the same memory plan.
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// Moves Kafka topics into search indexes, without losing a record.
#[derive(Parser)]
#[command(name = "weirgate", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs one KafkaConnector, with or without Kubernetes
    #[command(after_help = "Example:\n  weirgate run examples/logs-to-elasticsearch.yaml")]
    Run(run::Arguments),
    /// Validates KafkaConnectors offline or, with --connect, against their servers too
    #[command(after_help = "Example:\n  weirgate check connectors/*.yaml")]
    Check(check::Arguments),
    /// Shows what sample records become. Writes and commits nothing
    #[command(
        after_help = "Example:\n  echo '{\"level\":\"info\"}' | weirgate try examples/logs-to-elasticsearch.yaml"
    )]
    Try(trial::Arguments),
    /// Prints the KafkaConnector for a config of Kafka Connect, Strimzi, Hazelcast, Lucille or Tika
    #[command(after_help = "Example:\n  weirgate import worker.properties sink.properties > sink.yaml")]
    Import(import::Arguments),
    #[command(name = weirgate_transform::JQ_WORKER_COMMAND, hide = true)]
    JqWorker { memory: usize },
    /// Builds the Java host for Kafka Connect plugins ahead of time, to be named in WEIRGATE_PLUGIN_HOST
    InstallHost {
        /// The folder to fill. Building takes a JDK, and Maven unless the jars are at hand
        folder: std::path::PathBuf,
    },
}

enum Failure {
    /// A line for each problem in the files.
    BadInput(Vec<String>),
    Stalled(Stall),
    Other(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadInput(lines) => formatter.write_str(&lines.join("\n")),
            Self::Stalled(stall) => stall.fmt(formatter),
            Self::Other(message) => formatter.write_str(message),
        }
    }
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    // One thread is enough for I/O: records are read and transformed on the source's own.
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return report(&Failure::Other(format!("cannot start: {error}"))),
    };
    let result = runtime.block_on(async {
        match command {
            Command::Run(arguments) => run::run(arguments).await,
            Command::Try(arguments) => trial::try_out(arguments).await,
            Command::JqWorker { memory } => {
                weirgate_transform::serve_jq(memory).map_err(|error| Failure::Other(error.to_string()))
            }
            Command::Import(arguments) => import::import(arguments).await,
            Command::Check(arguments) => check::check(arguments).await,
            Command::InstallHost { folder } => weirgate_plugins::install(&folder)
                .map_err(|error| Failure::Other(format!("cannot build the host: {error}"))),
        }
    });
    // A call to a broker that is away must not hold up the exit.
    runtime.shutdown_background();
    result.map_or_else(|failure| report(&failure), |()| ExitCode::SUCCESS)
}

fn report(failure: &Failure) -> ExitCode {
    logs::last_words(&failure.to_string());
    ExitCode::from(if matches!(failure, Failure::BadInput(_)) { 2 } else { 1 })
}
