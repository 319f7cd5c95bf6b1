//! A client that fetches a fixed list of partitions from given offsets.

use std::sync::Arc;

use rdkafka::Offset;
use rdkafka::consumer::Consumer;
use weirgate_crds::report::Stall;
use weirgate_engine::MemoryPlan;

use super::fetch_size::FetchSize;
use crate::kafka::PartitionKey;
use crate::kafka::client::Client;
use crate::kafka::cluster::{Cluster, partition_list};

pub struct Fetcher(Arc<Client>);

impl Fetcher {
    pub fn start(
        cluster: &Cluster,
        from: &[(&PartitionKey, i64)],
        size: &mut FetchSize,
        memory: MemoryPlan,
        is_read_slowly: bool,
    ) -> Result<Self, Stall> {
        let fetch_bytes = size.for_new_fetcher();
        let per_partition = cluster.connection.number("max.partition.fetch.bytes").unwrap_or(fetch_bytes);
        // Each report lists every partition, so more of them means fewer reports.
        let report_every_ms = 150 + 4 * from.len();
        let client: Client = cluster.connection.open(&[
            // librdkafka wants one for `assign`. This client neither joins nor commits.
            ("group.id", &cluster.group),
            ("enable.auto.commit", "false"),
            ("enable.auto.offset.store", "false"),
            ("isolation.level", "read_committed"),
            ("check.crcs", "true"),
            ("auto.offset.reset", "error"),
            ("enable.partition.eof", "true"),
            // It may not be more than a fetch, and it caps the first guess at what a batch inflates to.
            ("message.max.bytes", &fetch_bytes.min(memory.fetch).to_string()),
            ("fetch.max.bytes", &fetch_bytes.to_string()),
            ("max.partition.fetch.bytes", &per_partition.min(fetch_bytes).to_string()),
            ("queued.max.messages.kbytes", &(memory.prefetch / 1024).to_string()),
            ("queued.min.messages", &size.records_in(memory.prefetch).to_string()),
            // The default of a second would idle a reader that has just emptied a full queue. For
            // one that parses files the queue stays full, and waking often would cost a third of its CPU.
            ("fetch.queue.backoff.ms", if is_read_slowly { "100" } else { "2" }),
            ("statistics.interval.ms", &report_every_ms.to_string()),
        ])?;
        partition_list(from.iter().map(|(key, offset)| (*key, Offset::Offset(*offset))))
            .and_then(|list| Ok(client.assign(&list)?))
            .map_err(|fault| cluster.connection.explain("start fetching", fault, client.context()))?;
        Ok(Self(Arc::new(client)))
    }

    pub fn client(&self) -> Arc<Client> {
        self.0.clone()
    }

    /// Saves traffic. Records that still come are passed over by the reader, so it may fail.
    pub fn drop_partition(&self, key: &PartitionKey) {
        if let Ok(list) = partition_list([(key, Offset::Invalid)]) {
            let _ = self.0.incremental_unassign(&list);
        }
    }
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        // Stops the fetching now, rather than whenever the close gets to it.
        let _ = self.0.unassign();
        self.client().close();
    }
}
