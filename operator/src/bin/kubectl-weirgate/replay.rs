//! `kubectl weirgate replay`.

use std::io::Write;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::Timestamp;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use weirgate_crds::report::{GroupLag, PartitionLag};
use weirgate_crds::spec::Coordinates;
use weirgate_operator::connector::Connector;

use crate::cluster::{Cluster, Runner, newest_lag, plainly};
use crate::table::{or_dash, table};

#[derive(Clone, Copy)]
pub enum Target {
    Earliest,
    Time(Timestamp),
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "earliest" => Ok(Self::Earliest),
            _ => text
                .parse()
                .map(Self::Time)
                .map_err(|_| "write a time with its zone, such as 2027-01-01T14:05:00Z, or `earliest`"),
        }
    }
}

pub async fn run(cluster: &Cluster, name: &str, target: Target, dry_run: bool) -> Result<()> {
    let connector = cluster.connector(name).await?;
    ensure!(
        connector.plugin().is_none(),
        "a plugin's replay cannot be previewed; set spec.replay with position or sourceOffsets"
    );
    let runners = cluster.runners(&connector).await?;
    let (pod, lag) = newest_lag(&connector, &runners).ok_or_else(|| why_no_lag(&runners))?;
    let offsets: Vec<Coordinates> = match target {
        Target::Earliest => Vec::new(),
        Target::Time(time) => {
            let path = format!("/offsets/{}", time.as_millisecond().max(0));
            cluster.ask(pod, &path).await.context("cannot find the offsets at that time")?
        }
    };
    let offset_in = |it: &PartitionLag| {
        offsets
            .iter()
            .find(|at| at.topic.0 == it.topic && at.partition == it.partition)
            .map_or(it.start, |at| at.offset)
    };
    let mut output = std::io::stdout();
    write!(output, "{}", preview(lag, offset_in, target))?;

    let revision = last_revision(&connector, lag) + 1;
    let (field, value) = match target {
        Target::Earliest => ("position", "earliest".to_owned()),
        Target::Time(time) => ("timestamp", time.to_string()),
    };
    if dry_run {
        let patch = format!("spec:\n  replay:\n    revision: {revision}\n    {field}: \"{value}\"");
        return Ok(writeln!(
            output,
            "Nothing was changed. To replay, commit this in place of any spec.replay:\n\n{patch}"
        )?);
    }
    let mut replay =
        json!({"revision": revision, "timestamp": Value::Null, "position": Value::Null, "offsets": Value::Null});
    replay[field] = json!(value);
    let patch = Patch::Merge(json!({"spec": {"replay": replay}}));
    cluster.api::<Connector>().patch(name, &PatchParams::default(), &patch).await.map_err(plainly)?;
    Ok(writeln!(output, "Set spec.replay to revision {revision}.")?)
}

fn why_no_lag(runners: &[Runner]) -> anyhow::Error {
    match runners.first().map(|runner| &runner.report) {
        None => anyhow!("no pod runs that could ask Kafka; set state: Paused first"),
        Some(Err(error)) => anyhow!("cannot ask the connector's pod: {error:#}"),
        Some(Ok(_)) => anyhow!("the connector has not reached Kafka; see `kubectl weirgate status`"),
    }
}

/// Commits remember a revision after it has left the spec, and the next must be above both.
fn last_revision(connector: &Connector, lag: &GroupLag) -> i64 {
    let applied = lag.partitions.iter().filter_map(|it| Some(it.replay?.revision));
    applied.chain(connector.spec["replay"]["revision"].as_i64()).max().unwrap_or_default()
}

fn preview(lag: &GroupLag, offset_in: impl Fn(&PartitionLag) -> i64, target: Target) -> String {
    let distance = |it: &PartitionLag| it.committed.unwrap_or(it.start).max(it.start) - offset_in(it);
    let again = |it: &PartitionLag| distance(it).max(0);
    let passed_over = |it: &PartitionLag| (-distance(it)).max(0);
    let rows = lag.partitions.iter().map(|it| {
        let figures =
            [Some(it.partition.into()), it.committed, Some(offset_in(it)), Some(again(it)), Some(passed_over(it))];
        let [partition, committed, to, again, passed_over] = figures.map(or_dash);
        [it.topic.clone(), partition, committed, to, again, passed_over]
    });
    let mut text = table("TOPIC PARTITION COMMITTED TARGET AGAIN SKIPPED", rows);
    text += &format!("{} records would be read again.\n", lag.partitions.iter().map(again).sum::<i64>());
    let skipped: i64 = lag.partitions.iter().map(passed_over).sum();
    if skipped > 0 {
        text += &format!("Warning: {skipped} undelivered records would never be read.\n");
    }
    if matches!(target, Target::Time(_)) && lag.partitions.iter().any(|it| it.start > 0 && offset_in(it) == it.start) {
        text += "Warning: Kafka may already have deleted records from that time.\n";
    }
    text
}
