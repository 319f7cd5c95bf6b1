//! `kubectl weirgate status`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::ResourceExt;
use kube::api::ListParams;
use weirgate_operator::connector::Connector;
use weirgate_operator::status::columns::{age, rate};
use weirgate_operator::status::pods;

use crate::cluster::{Cluster, Runner, newest_lag, plainly};
use crate::table::{or_dash, table};

const LAST_ERRORS: usize = 10;
const WATCH_INTERVAL: Duration = Duration::from_secs(2);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

pub async fn show(cluster: &Cluster, name: &str, watch: bool) -> Result<()> {
    let mut output = std::io::stdout();
    let clear = if watch && output.is_terminal() { CLEAR_SCREEN } else { "" };
    let mut shown = String::new();
    loop {
        let connector = cluster.connector(name).await?;
        let runners = cluster.runners(&connector).await?;
        let errors = last_errors(cluster, &connector).await?;
        let page =
            [summary(&connector), conditions(&connector), pods(&runners), partitions(&connector, &runners), errors]
                .concat();
        if page != shown {
            write!(output, "{clear}{page}")?;
            shown = page;
        }
        if !watch {
            return Ok(());
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
}

fn summary(connector: &Connector) -> String {
    let columns = connector.status.columns.clone().unwrap_or_default();
    let (name, state) = (connector.name().to_owned(), format!("{:?}", connector.state()));
    let row = [name, state, connector.group_id(), columns.pods, columns.lag, columns.behind, columns.rate];
    table("NAME STATE GROUP PODS LAG BEHIND RATE", [row])
}

fn conditions(connector: &Connector) -> String {
    let rows = connector.status.conditions.iter().map(|it| {
        [&it.type_, &it.status, &it.reason, &it.last_transition_time.0.to_string(), &it.message].map(String::clone)
    });
    table("CONDITION STATUS REASON SINCE MESSAGE", rows)
}

fn pods(runners: &[Runner]) -> String {
    let row = |Runner { pod, report }: &Runner| {
        let of_pod = pods::fault(pod, Timestamp::now()).or(pods::scheduling_fault(pod)).or(pods::failure_of_run(pod));
        let problem = match (of_pod, report) {
            (Some(cause), _) => format!("{}: {}", cause.reason, cause.message),
            (None, Ok(report)) => report.stalls.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
            (None, Err(error)) => format!("{error:#}"),
        };
        let report = report.as_ref().ok();
        [
            pod.name_any(),
            pods::is_ready(pod).to_string(),
            or_dash(pods::container(pod).map(|container| container.restart_count)),
            or_dash(report.map(|report| format!("{:?}", report.phase))),
            or_dash(report.map(|report| report.assigned)),
            or_dash(report.map(|report| rate(report.rate))),
            or_dash(report.map(|report| report.counts.written)),
            problem,
        ]
    };
    table("POD READY RESTARTS PHASE PARTITIONS RATE WRITTEN PROBLEM", runners.iter().map(row))
}

/// All of them from a pod, or else those that the status lists.
fn partitions(connector: &Connector, runners: &[Runner]) -> String {
    const HEADER: &str = "TOPIC PARTITION COMMITTED END LAG BEHIND";
    let row = |topic: &str, partition: i32, committed: Option<i64>, end: i64, lag: i64, seconds: Option<f64>| {
        [
            topic.to_owned(),
            partition.to_string(),
            or_dash(committed),
            end.to_string(),
            lag.to_string(),
            or_dash(seconds.map(age)),
        ]
    };
    if let Some(plugin) = &connector.status.plugin {
        return table(
            "SOURCE-PARTITION OFFSET",
            plugin.offsets.iter().map(|it| [it.partition.clone(), it.offset.clone()]),
        );
    }
    let known = connector.status.lag.as_ref();
    match (newest_lag(connector, runners), known) {
        (Some((_, lag)), _) if known.is_none_or(|known| !known.stale) => table(
            HEADER,
            lag.partitions.iter().map(|it| row(&it.topic, it.partition, it.committed, it.end, it.lag, it.seconds)),
        ),
        (_, Some(known)) => {
            let listed = &connector.status.partitions;
            let rows = listed.iter().map(|it| row(&it.topic, it.partition, it.committed, it.end, it.lag, None));
            let (some, all, time) = (listed.len(), known.partitions, known.observed_at);
            format!(
                "No pod gave current figures. {some} of {all} partitions, as of {time:.0}:\n{}",
                table(HEADER, rows)
            )
        }
        _ => "The lag has not been measured.\n\n".to_owned(),
    }
}

async fn last_errors(cluster: &Cluster, connector: &Connector) -> Result<String> {
    let about = format!("type=Warning,involvedObject.uid={}", connector.metadata.uid.as_deref().unwrap_or_default());
    let mut events = cluster.api::<Event>().list(&ListParams::default().fields(&about)).await.map_err(plainly)?.items;
    events.sort_by_key(|event| event.event_time.as_ref().map(|time| time.0));
    let rows = events.split_off(events.len().saturating_sub(LAST_ERRORS)).into_iter().map(|event| {
        [or_dash(event.event_time.map(|time| format!("{:.0}", time.0))), or_dash(event.reason), or_dash(event.message)]
    });
    Ok(table("TIME ERROR MESSAGE", rows))
}
