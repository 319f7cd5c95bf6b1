//! `kubectl weirgate`: looks at one connector, with the caller's own permissions.

mod cluster;
mod replay;
mod status;
mod table;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use cluster::{Access, Cluster};

/// Shows and moves the position of a KafkaConnector.
#[derive(Parser)]
#[command(bin_name = "kubectl weirgate", version)]
struct Options {
    #[command(flatten)]
    access: Access,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Shows a connector's conditions, pods, partitions and last errors
    Status {
        name: String,
        /// Shows them again whenever they change
        #[arg(short, long)]
        watch: bool,
    },
    /// Shows what a replay would read again, and asks for it
    Replay {
        name: String,
        /// A time with its zone, such as 2027-01-01T14:05:00Z, or `earliest`
        #[arg(long)]
        to: replay::Target,
        /// Prints the patch to commit, and changes nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match run(Options::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has seen enough.
        Err(error)
            if error.downcast_ref().is_some_and(|it: &std::io::Error| it.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(options: Options) -> Result<()> {
    let cluster = Cluster::connect(options.access).await?;
    match options.command {
        Command::Status { name, watch } => status::show(&cluster, &name, watch).await,
        Command::Replay { name, to, dry_run } => replay::run(&cluster, &name, to, dry_run).await,
    }
}
