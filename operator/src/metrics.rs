//! The operator's Prometheus metrics. They are built anew for each scrape, so that a deleted
//! connector or a past reason leaves no series behind.

use std::collections::HashMap;

use prometheus::{GaugeVec, IntCounter, Opts, Registry, TextEncoder};
use weirgate_crds::status::ConditionType;

use crate::fleet::{Fleet, Member};

pub fn encode(fleet: &Fleet) -> String {
    gather(fleet).and_then(|registry| TextEncoder.encode_to_string(&registry.gather())).unwrap_or_else(|error| {
        tracing::error!(%error, "cannot encode the metrics");
        String::new()
    })
}

fn gather(fleet: &Fleet) -> prometheus::Result<Registry> {
    let fleet = fleet.lock();
    let mut gauges = Gauges::default();
    gauges.set("operator_leader", "1 on the replica that leads.", &[], f64::from(fleet.is_leading))?;
    for (key, member) in &fleet.members {
        let connector = [("namespace", key.namespace.as_deref().unwrap_or_default()), ("connector", &key.name)];
        let mut set = |name: &'static str, help: &str, labels: &[(&str, &str)], value: Option<f64>| {
            value.map_or(Ok(()), |value| gauges.set(name, help, &[&connector, labels].concat(), value))
        };
        health(member, &mut set)?;
        position(member, &mut set)?;
    }
    let failures =
        IntCounter::new("weirgate_operator_reconcile_errors_total", "Reconciles that the API server failed.")?;
    failures.inc_by(fleet.failures);
    gauges.registry.register(Box::new(failures))?;
    Ok(gauges.registry)
}

/// Sets one connector's gauge from its name, help, further labels and value, if that is known.
type Set<'a> = dyn FnMut(&'static str, &str, &[(&str, &str)], Option<f64>) -> prometheus::Result<()> + 'a;

fn health(member: &Member, set: &mut Set) -> prometheus::Result<()> {
    let status = &member.status;
    set("connector_state", "1 for the state in the spec.", &[("state", &format!("{:?}", member.state))], Some(1.0))?;
    let is_ready = status.is_true(ConditionType::Ready);
    set("connector_ready", "1 when the Ready condition is true.", &[], Some(is_ready.into()))?;
    for it in &status.conditions {
        let labels = [("type", it.type_.as_str()), ("status", &it.status), ("reason", &it.reason)];
        set("connector_condition", "1 for each condition in the status.", &labels, Some(1.0))?;
    }
    set("connector_replicas", "The replicas in the spec.", &[], Some(member.replicas.into()))?;
    set("connector_ready_replicas", "The runners that are ready.", &[], Some(status.ready_replicas.into()))?;
    set("connector_records_per_second", "Records settled per second.", &[], status.rate.map(|rate| rate as f64))
}

fn position(member: &Member, set: &mut Set) -> prometheus::Result<()> {
    let lag = member.status.lag.as_ref();
    let is_stale = lag.is_none_or(|lag| lag.stale);
    set("connector_lag_stale", "1 when the lag cannot be measured now.", &[], Some(is_stale.into()))?;
    set("connector_lag_records", "The last lag measured.", &[], lag.map(|lag| lag.records as f64))?;
    set("connector_lag_seconds", "The age of the oldest undelivered record.", &[], lag.and_then(|lag| lag.seconds))?;
    set("connector_partitions", "The source's partitions.", &[], lag.map(|lag| lag.partitions.into()))?;
    let lost = member.records_lost.map(|records| records as f64);
    set("connector_records_lost", "Records that Kafka deleted before they were read.", &[], lost)?;
    let left = member.retention_left_seconds;
    set("connector_retention_left_seconds", "Time until Kafka may delete an undelivered record.", &[], left)?;
    for it in &member.status.partitions {
        let labels = [("topic", it.topic.as_str()), ("partition", &it.partition.to_string())];
        let committed = it.committed.map(|offset| offset as f64);
        set("connector_partition_committed_offset", "The group's committed offset.", &labels, committed)?;
        set("connector_partition_end_offset", "The partition's end.", &labels, Some(it.end as f64))?;
        set("connector_partition_lag_records", "The partition's lag.", &labels, Some(it.lag as f64))?;
    }
    Ok(())
}

#[derive(Default)]
struct Gauges {
    registry: Registry,
    by_name: HashMap<&'static str, GaugeVec>,
}

impl Gauges {
    fn set(&mut self, name: &'static str, help: &str, labels: &[(&str, &str)], value: f64) -> prometheus::Result<()> {
        let (keys, values): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
        if !self.by_name.contains_key(name) {
            let gauge = GaugeVec::new(Opts::new(name, help).namespace("weirgate"), &keys)?;
            self.registry.register(Box::new(gauge.clone()))?;
            self.by_name.insert(name, gauge);
        }
        self.by_name[name].get_metric_with_label_values(&values)?.set(value);
        Ok(())
    }
}
