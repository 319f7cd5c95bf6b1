//! `weirgate check`

use std::io::Write;
use std::path::PathBuf;

use weirgate_crds::report::Reason;

use crate::parts::{Parts, source_options};
use crate::{Failure, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// YAML or JSON files, or - for standard input. Resources of other kinds are passed over
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also tries the servers, credentials and permissions. Writes and commits nothing
    #[arg(long)]
    connect: bool,
}

pub async fn check(arguments: Arguments) -> Result<(), Failure> {
    let mut faults = Vec::new();
    for (file, connector) in files::load(&arguments.files)? {
        let parts = Parts::new(file, &connector, source_options(&connector, None, None))?;
        // Offline, a schema that only the pod can read is no fault.
        let invalid = parts.formats().check().into_iter().filter(|stall| stall.reason == Reason::SchemaInvalid);
        let invalid: Vec<_> = invalid.map(|stall| format!("{}: spec.{}", file.display(), stall.message)).collect();
        if !invalid.is_empty() {
            return Err(Failure::BadInput(invalid));
        }
        let stalls = if arguments.connect { parts.preflight().await } else { Vec::new() };
        let label = format!("{}: {}", file.display(), connector.metadata.name.unwrap_or_default());
        if stalls.is_empty() {
            let verdict = if arguments.connect { "valid, and its servers answer" } else { "valid" };
            // The exit code carries the verdict even if nobody reads this.
            let _ = writeln!(std::io::stdout(), "{label}: {verdict}");
        }
        faults.extend(stalls.iter().map(|stall| format!("{label}: {stall}")));
    }
    if faults.is_empty() { Ok(()) } else { Err(Failure::Other(faults.join("\n"))) }
}
