//! `cargo xtask bench`: Weirgate and its peers do the same work in turn, on servers on loopback.

mod accept_all;
mod backlog;
mod cases;
mod chart;
mod destination;
mod encoded;
mod files;
mod fleet;
mod kafka;
mod latency;
mod measure;
mod program;
mod replay;
mod report;
mod session;
mod snapshot;
mod tls;
mod values;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use xtask::prerequisites::{self, BENCH, SERVERS};
use xtask::{folders, node, process};

use crate::cases::{Case, TABLES, Table};
use crate::kafka::Kafka;
use crate::program::Program;
use crate::session::Session;

/// Measures Weirgate beside its peers, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// The tables or single cases to run [default: all but `fleet`, which needs root]
    #[arg(value_parser = PossibleValuesParser::new(names()))]
    names: Vec<String>,
    /// Runs of each program; the tables show the medians
    #[arg(long, default_value = "1")]
    rounds: NonZeroU32,
    /// Measure no other program than Weirgate
    #[arg(long)]
    no_peers: bool,
    /// A folder with the JARs of Confluent's Elasticsearch sink. Without it, `connect` is left out
    #[arg(long, value_name = "FOLDER")]
    connect_sink: Option<PathBuf>,
    /// For `files`: parse the files in this folder, instead of those that the benchmark writes
    #[arg(long, value_name = "FOLDER")]
    files: Option<PathBuf>,
    /// Draw Weirgate and the other programs in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Measure this `weirgate` program, instead of the one that was built
    #[arg(long, value_name = "PATH")]
    weirgate: Option<PathBuf>,
    /// The folder of bodies and the URL, when this program is itself the peer
    #[arg(long, hide = true, num_args = 2)]
    replay: Vec<String>,
}

fn names() -> Vec<&'static str> {
    let of_table = |table: &Table| [table.name].into_iter().chain(table.cases.iter().map(|case| case.name));
    TABLES.iter().flat_map(of_table).chain([latency::NAME, files::NAME, fleet::NAME]).collect()
}

impl Options {
    fn includes(&self, name: &str) -> bool {
        self.names.iter().any(|given| given == name) || (self.names.is_empty() && name != fleet::NAME)
    }

    fn cases_of(&self, table: &Table) -> Vec<&'static Case> {
        let lacks_plugin = |case: &Case| {
            self.connect_sink.is_none() && case.peer.is_some_and(|peer| peer.program == Program::ConnectSink)
        };
        let is_named = |case: &Case| self.includes(table.name) || self.includes(case.name);
        table.cases.iter().filter(|case| is_named(case) && !lacks_plugin(case)).collect()
    }
}

fn main() -> ExitCode {
    process::main(|| node::continue_start().unwrap_or_else(|| bench(&Options::parse())))
}

fn bench(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the benchmark reads /proc, so it needs Linux");
    #[expect(deprecated, reason = "the other provider is a large C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    if let [bodies, url] = &options.replay[..] {
        return replay::post(Path::new(bodies), url);
    }
    ensure!(
        options.connect_sink.is_some() || options.names.iter().all(|name| name != "connect"),
        "the case `connect` needs --connect-sink"
    );
    prerequisites::ensure(&[SERVERS, BENCH])?;
    let folder = folders::cache()?.join("bench");
    let _alone = folders::lock(&folder.join("lock"))?;
    let tables: Vec<_> = TABLES.iter().map(|table| options.cases_of(table)).filter(|it| !it.is_empty()).collect();
    if !tables.is_empty() || options.includes(latency::NAME) || options.includes(files::NAME) {
        run_on_loopback(&tables, options, &folder)?;
    }
    if options.includes(fleet::NAME) {
        print(&fleet::run(&folder, !options.no_peers)?);
    }
    Ok(())
}

fn run_on_loopback(tables: &[Vec<&Case>], options: &Options, folder: &Path) -> Result<()> {
    let session = Session {
        kafka: Kafka::start(folder)?,
        folder: folder.join("run"),
        weirgate: options.weirgate.clone().unwrap_or_else(|| folders::release_program("weirgate")),
        connect_sink: options.connect_sink.clone(),
    };
    folders::recreate(&session.folder)?;
    let cases = tables.concat();
    let results = session.measure(&cases, options.rounds.get(), !options.no_peers)?;
    tables.iter().for_each(|cases| print(&report::table(cases, &results)));
    if let Some(file) = &options.chart {
        folders::write(file, chart::draw(&cases, &results).context("the chart needs a case of `peers`")?)?;
    }
    if options.includes(latency::NAME) {
        print(&latency::run(&session)?);
    }
    if options.includes(files::NAME) {
        print(&files::run(&session, options.files.as_deref(), !options.no_peers)?);
    }
    ensure!(results.failures() == 0, "{} runs failed, and their cases are left out; see above", results.failures());
    Ok(())
}

fn print(table: &[String]) {
    println!("{}\n", table.join("\n"));
}
