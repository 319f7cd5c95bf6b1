//! `cargo xtask bench`: Weirgate and its peers do the same work in turn, on servers on loopback.

mod accept_all;
mod backlog;
mod cases;
mod destination;
mod fleet;
mod measure;
mod program;
mod report;

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use xtask::prerequisites::{self, BENCH, BUILD, SERVERS};
use xtask::process::{self, announce};
use xtask::{folders, image, node};

use crate::cases::{CASES, Case};
use crate::program::{Job, Program};

/// Measures Weirgate beside its peers, and prints a Markdown table.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// The cases to run [default: all but `fleet`, which needs root]
    #[arg(value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.name).chain([fleet::NAME])))]
    cases: Vec<String>,
    /// Records in the topic [default: each case's own number]
    #[arg(long)]
    records: Option<NonZeroU64>,
    /// Runs of each program; the table shows the medians
    #[arg(long, default_value = "1")]
    rounds: NonZeroU32,
    /// Measure only this program
    #[arg(long)]
    only: Option<Program>,
    /// Measure this `weirgate` program, instead of building one
    #[arg(long, value_name = "PATH")]
    weirgate: Option<PathBuf>,
}

impl Options {
    fn includes(&self, program: Program) -> bool {
        self.only.is_none_or(|only| only == program)
    }
}

fn main() -> ExitCode {
    process::main(|| node::continue_start().unwrap_or_else(|| bench(&Options::parse())))
}

fn bench(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads /proc, so it needs Linux");
    prerequisites::ensure(&[BUILD, SERVERS, BENCH])?;
    if options.weirgate.is_none() && options.includes(Program::Weirgate) {
        image::build_programs()?;
    }
    let folder = folders::cache()?.join("bench");
    let _alone = folders::lock(&folder.join("lock"))?;
    let mut rows = vec![report::HEADER.to_owned()];
    for case in CASES {
        if options.cases.is_empty() || options.cases.iter().any(|name| name == case.name) {
            rows.extend(run_case(case, options, &folder)?);
        }
    }
    if rows.len() > 1 {
        println!("{}", rows.join("\n"));
    }
    if options.cases.iter().any(|name| name == fleet::NAME) {
        println!("\n{}", fleet::run(&folder, options.only.is_none())?.join("\n"));
    }
    Ok(())
}

fn run_case(case: &Case, options: &Options, folder: &Path) -> Result<Vec<String>> {
    let records = options.records.map_or(case.records, NonZeroU64::get);
    announce(&format!("Starting the servers for {}", case.name));
    let broker = backlog::serve(folder, records, case.record_bytes)?;
    let destination = case.destination.start(folder)?;
    let built = folders::release_program("weirgate");
    let job = Job {
        kafka: broker.address,
        url: destination.url(),
        folder,
        weirgate: options.weirgate.as_ref().unwrap_or(&built),
        spec: case.spec,
    };

    let programs = case.programs.iter().filter(|it| options.includes(**it));
    let mut results: Vec<_> = programs.map(|program| (*program, Vec::new())).collect();
    // The programs take turns, so that a slow spell of the machine does not fall on one alone.
    for round in 1..=options.rounds.get() {
        for (program, rounds) in &mut results {
            let run = format!("{}, round {round}: {}", case.name, program.label());
            let log = folder.join("program.log");
            let figures = measure::run(program.prepare(&job)?, &log, &*destination, records).context(run.clone())?;
            announce(&format!("{run}: {} records/s", report::rounded(figures.records_per_second)));
            rounds.push(figures);
        }
    }
    Ok(report::rows(case.name, records, &results))
}
