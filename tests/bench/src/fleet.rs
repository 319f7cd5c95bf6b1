//! The `fleet` case: what many connectors cost, under the operator and in Kafka Connect.

mod connect;
mod operator;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use xtask::events::{Events, TYPICAL_BYTES};
use xtask::prerequisites::{self, NODE};
use xtask::process::{Run, announce, ensure_not_interrupted, wait_until};
use xtask::servers::kafka;
use xtask::stack::Stack;
use xtask::{image, node};

use crate::measure::{cpu_seconds, mebibytes};
use crate::report::median;

pub const NAME: &str = "fleet";
const TOPIC: &str = "fleet";
const FIRST_DELIVERIES: usize = 5;
const RUNNING: usize = 50;
const DEFINED: usize = 500;
const SETTLING: Duration = Duration::from_secs(20);
const IDLING: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(600);

/// A way to run connectors that each read [`TOPIC`], which holds one record.
trait Platform {
    /// Creates a connector for each name. Unless `run`, they are accepted but move nothing.
    fn create(&self, names: &[String], run: bool) -> Result<()>;
    fn has_delivered(&self, name: &str) -> Result<bool>;
    /// How many connectors show a status.
    fn reconciled(&self) -> Result<usize>;
    /// The processes that move records.
    fn workers(&self) -> Result<Vec<u32>>;
    /// The process that manages connectors.
    fn manager(&self) -> Result<u32>;
}

/// Returns the lines of a Markdown table.
pub fn run(folder: &Path, with_peer: bool) -> Result<Vec<String>> {
    prerequisites::ensure(&[NODE])?;
    let image = image::build()?;
    let stack = Stack::at(folder.join("stack"));
    stack.stop()?;
    let _running = stack.borrow()?;
    stack.deploy(&image)?;
    stack.inside(&kafka::create_topic(node::KAFKA, TOPIC, 1)?)?.read()?;
    let mut producer = kafka::tool("org.apache.kafka.tools.ConsoleProducer")?;
    producer.args(["--bootstrap-server", &node::KAFKA.to_string(), "--topic", TOPIC]);
    Events::of_size(TYPICAL_BYTES).feed(1, &mut stack.inside(&producer)?)?;

    // The peer goes first, since it ends with its process, and fifty pods do not.
    let theirs = if with_peer { measure(&connect::Worker::start(&stack, folder)?)? } else { Default::default() };
    let ours = measure(&operator::Operator { stack: &stack, folder })?;
    let titles = [
        "From creating a connector to its first document, median and worst".to_owned(),
        format!("Resident memory for each of {RUNNING} idle connectors"),
        "The same, without mapped files, which processes share".to_owned(),
        format!("CPU for each of {RUNNING} idle connectors"),
        format!("Time until {DEFINED} more, which do not run, have a status"),
        "Peak memory of the process that manages them".to_owned(),
    ];
    let rows = (0..titles.len()).map(|row| format!("| {} | {} | {} |", titles[row], ours[row], theirs[row]));
    Ok(["| Figure | Weirgate | Kafka Connect |", "|---|--:|--:|"].map(String::from).into_iter().chain(rows).collect())
}

fn measure(platform: &dyn Platform) -> Result<[String; 6]> {
    let names: Vec<_> = (0..RUNNING + DEFINED).map(|number| format!("connector-{number}")).collect();
    announce("Timing first deliveries");
    let mut firsts = Vec::new();
    for name in names[..FIRST_DELIVERIES].chunks(1) {
        let start = Instant::now();
        platform.create(name, true)?;
        wait_until("a first document", PATIENCE, || platform.has_delivered(&name[0]))?;
        firsts.push(start.elapsed().as_secs_f64());
    }

    announce(&format!("Running {RUNNING} connectors"));
    platform.create(&names[FIRST_DELIVERIES..RUNNING], true)?;
    for name in &names[..RUNNING] {
        wait_until("every connector's document", PATIENCE, || platform.has_delivered(name))?;
    }
    pause(SETTLING)?;
    let workers = platform.workers()?;
    let total = |figure: &dyn Fn(u32) -> Result<f64>| workers.iter().map(|pid| figure(*pid)).sum::<Result<f64>>();
    let (start, cpu_before) = (Instant::now(), total(&cpu_seconds)?);
    pause(IDLING)?;
    let millicores = 1000.0 * (total(&cpu_seconds)? - cpu_before) / start.elapsed().as_secs_f64();
    let resident = total(&|pid| mebibytes(pid, "VmRSS"))?;
    let private = total(&|pid| mebibytes(pid, "RssAnon"))?;

    announce(&format!("Creating {DEFINED} more"));
    let start = Instant::now();
    platform.create(&names[RUNNING..], false)?;
    wait_until("every status", PATIENCE, || Ok(platform.reconciled()? == names.len()))?;
    let reconciled = start.elapsed().as_secs_f64();
    pause(IDLING)?;
    Ok([
        format!("{:.1} s, {:.1} s", median(firsts.clone()), firsts.into_iter().fold(0.0, f64::max)),
        format!("{:.1} MiB", resident / RUNNING as f64),
        format!("{:.1} MiB", private / RUNNING as f64),
        format!("{:.1} millicores", millicores / RUNNING as f64),
        format!("{reconciled:.1} s"),
        format!("{:.0} MiB", mebibytes(platform.manager()?, "VmHWM")?),
    ])
}

fn pause(length: Duration) -> Result<()> {
    for _ in 0..length.as_secs() {
        std::thread::sleep(Duration::from_secs(1));
        ensure_not_interrupted()?;
    }
    Ok(())
}

fn json_from(stack: &Stack, command: &Command) -> Result<serde_json::Value> {
    Ok(serde_json::from_str(&stack.inside(command)?.read()?)?)
}
