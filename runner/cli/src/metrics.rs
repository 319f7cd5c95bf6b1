//! The report as Prometheus metrics. It is built at each scrape, so no series outlives its subject.

use std::time::Duration;

use prometheus::core::Collector;
use prometheus::{CounterVec, GaugeVec, Opts, Registry, Result, TextEncoder};
use weirgate_crds::report::{GroupLag, PartitionLag, PluginReport};
use weirgate_engine::Monitor;

/// A lag that could not be measured for this long is left out, rather than repeated.
const STALE_AFTER: Duration = Duration::from_secs(30);
/// Series per partition are kept for this many, those furthest behind.
const MAX_PARTITIONS: usize = 1000;

pub fn render(monitor: &Monitor) -> String {
    collect(monitor)
        .and_then(|scrape| TextEncoder.encode_to_string(&scrape.0.gather()))
        .expect("the metrics' names are fixed and valid")
}

struct Scrape(Registry);

impl Scrape {
    fn add<T: Collector + Clone + 'static>(&self, metric: T) -> Result<T> {
        self.0.register(Box::new(metric.clone())).map(|()| metric)
    }

    fn gauges(&self, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
        self.add(GaugeVec::new(Opts::new(name, help), labels)?)
    }

    fn gauge(&self, name: &str, help: &str, value: f64) -> Result<()> {
        self.add(prometheus::Gauge::new(name, help)?).map(|gauge| gauge.set(value))
    }
}

fn collect(monitor: &Monitor) -> Result<Scrape> {
    let scrape = Scrape(Registry::new_custom(Some("weirgate_runner".to_owned()), None)?);
    scrape.add(monitor.request_seconds.clone())?;
    scrape.add(monitor.sink_errors.clone())?;
    scrape.add(monitor.record_errors.clone())?;
    scrape.add(monitor.records_lost.clone())?;

    let report = monitor.report();
    let counts = report.counts;
    scrape
        .add(prometheus::IntCounter::new("records_read_total", "Records read from the source.")?)?
        .inc_by(counts.read);
    let outcomes = scrape
        .add(CounterVec::new(Opts::new("records_total", "Records read, by what became of them."), &["outcome"])?)?;
    for (outcome, count) in [
        ("written", counts.written),
        ("dead_lettered", counts.dead_lettered),
        ("skipped", counts.skipped),
        ("dropped", counts.dropped),
        ("given_up", counts.given_up),
    ] {
        outcomes.with_label_values(&[outcome]).inc_by(count as f64);
    }
    scrape.gauge("records_in_flight", "Records read and not yet settled.", counts.in_flight as f64)?;
    scrape.gauge("memory_budget_bytes", "What unsettled records may take up.", monitor.budget.limit() as f64)?;
    scrape.gauge("memory_used_bytes", "What unsettled records take up.", monitor.budget.used() as f64)?;
    scrape.gauge("assigned_partitions", "Partitions that this runner holds.", report.assigned as f64)?;
    let stalled = scrape.gauges("stalled", "1 for each reason that keeps data from moving.", &["reason"])?;
    for stall in &report.stalls {
        stalled.with_label_values(&[stall.reason.to_string()]).set(1.0);
    }
    let is_fresh = |lag: &GroupLag| jiff::Timestamp::now().duration_since(lag.observed_at).unsigned_abs() < STALE_AFTER;
    if let Some(lag) = report.lag.filter(is_fresh) {
        add_lag(&scrape, lag)?;
    }
    report.plugin.iter().try_for_each(|plugin| add_plugin(&scrape, plugin))?;
    Ok(scrape)
}

fn add_plugin(scrape: &Scrape, plugin: &PluginReport) -> Result<()> {
    if let Some(time) = plugin.last_record_at {
        let age = jiff::Timestamp::now().duration_since(time).as_secs_f64();
        scrape.gauge("last_record_age_seconds", "The time since a task of this runner gave a record.", age)?;
    }
    let gauges = scrape.gauges("plugin_metric", "A metric that the plugin has registered.", &["name", "tags"])?;
    plugin.metrics.iter().for_each(|it| gauges.with_label_values(&[&it.name, &it.tags]).set(it.value));
    Ok(())
}

fn add_lag(scrape: &Scrape, mut lag: GroupLag) -> Result<()> {
    scrape.gauge("lag_records", "Uncommitted records of the whole group.", lag.records as f64)?;
    if let Some(seconds) = lag.seconds {
        scrape.gauge("lag_seconds", "The age of the group's oldest uncommitted record.", seconds)?;
    }
    lag.partitions.sort_by_key(|partition| -partition.lag);
    let per_partition = |name, help, value: fn(&PartitionLag) -> Option<i64>| {
        let gauges = scrape.gauges(name, help, &["topic", "partition"])?;
        for partition in lag.partitions.iter().take(MAX_PARTITIONS) {
            if let Some(value) = value(partition) {
                gauges.with_label_values(&[&partition.topic, &partition.partition.to_string()]).set(value as f64);
            }
        }
        Ok(())
    };
    per_partition("partition_committed_offset", "The group's committed offset.", |partition| partition.committed)
        .and(per_partition("partition_end_offset", "The partition's end.", |partition| Some(partition.end)))
        .and(per_partition("partition_lag_records", "The partition's uncommitted records.", |partition| {
            Some(partition.lag)
        }))
}
