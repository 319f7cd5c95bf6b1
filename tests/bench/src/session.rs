//! The servers and programs that the cases of one benchmark share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xtask::process::announce;
use xtask::servers::search::Search;

use crate::accept_all::{AcceptAll, Settings};
use crate::cases::{Case, Work};
use crate::destination::{Destination, Kind, Topic, start_elasticsearch};
use crate::kafka::Kafka;
use crate::measure::{self, Figures};
use crate::program::{Job, Program};
use crate::report::{Results, rounded};
use crate::snapshot;

pub struct Session {
    pub kafka: Kafka,
    pub folder: PathBuf,
    pub weirgate: PathBuf,
    pub connect_sink: Option<PathBuf>,
}

impl Session {
    /// Measures each work of `cases` once a round, however many cases have it. The works take turns,
    /// so that a slow spell of the machine does not fall on one alone. One that fails is left out.
    pub fn measure(&self, cases: &[&Case], rounds: u32, with_peers: bool) -> Result<Results> {
        let mut works: Vec<(&str, Work)> = Vec::new();
        for case in cases {
            for work in case.peer.into_iter().chain([case.work]) {
                let is_wanted = with_peers || work.program == Program::Weirgate;
                if is_wanted && !works.iter().any(|(_, known)| *known == work) {
                    works.push((case.name, work));
                }
            }
        }
        for (position, (_, work)) in works.iter().enumerate() {
            let is_new = !works[..position].iter().any(|(_, earlier)| earlier.backlog == work.backlog);
            if is_new && work.backlog != snapshot::TABLE {
                work.backlog.prepare(&self.kafka)?;
            }
        }
        let mut results = Results::default();
        let mut take_turns = |works: &[(&str, Work)], search| -> Result<()> {
            for (round, (name, work)) in (1..=rounds).flat_map(|round| works.iter().map(move |work| (round, work))) {
                let run = format!("Round {round}, {name}, {}", work.program.label());
                let figures = self.run(work, search);
                xtask::process::ensure_not_interrupted()?;
                announce(&match &figures {
                    Ok(it) => {
                        let (rate, efficiency) = (rounded(it.records_per_second), rounded(it.records_per_cpu_second));
                        format!("{run}: {rate} records/s, {efficiency} per CPU-second, {:.0} MiB", it.peak_mebibytes)
                    }
                    Err(error) => format!("{run} failed: {error:#}"),
                });
                results.add(*work, figures.ok());
            }
            Ok(())
        };
        // Elasticsearch is never quite idle, so it runs only for its own cases.
        let (real, others): (Vec<_>, Vec<_>) =
            works.iter().partition(|(_, work)| work.destination == Kind::Elasticsearch);
        take_turns(&others, None)?;
        let search = real.first().map(|(_, work)| self.warm_elasticsearch(work)).transpose()?;
        take_turns(&real, search.as_ref())?;
        Ok(results)
    }

    fn warm_elasticsearch(&self, work: &Work) -> Result<Search> {
        let search = start_elasticsearch(&self.folder)?;
        self.run(&Work { program: Program::Weirgate, ..*work }, Some(&search))?;
        Ok(search)
    }

    fn run(&self, work: &Work, search: Option<&Search>) -> Result<Figures> {
        if work.backlog == snapshot::TABLE {
            return snapshot::run(self, work);
        }
        let topic = work.backlog.topic();
        let destination: &dyn Destination = match work.destination {
            Kind::AcceptAll { latency } => {
                &AcceptAll::start(Settings { latency, pki: work.tls.then_some(&self.kafka.pki), witness: None })?
            }
            Kind::Elasticsearch => search.context("Elasticsearch is not running")?,
            Kind::Kafka => &Topic::new(&self.kafka, format!("copy.{topic}"), work.backlog.partitions)?,
        };
        let replicas = Job { session: self, work, topic: &topic, address: destination.address() }.prepare()?;
        measure::run(replicas, &self.folder, destination, work.backlog.records)
    }
}
