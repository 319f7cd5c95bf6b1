use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::{Destination, KeyedDestination};
use crate::support::{Fault, FaultProxy, Index, Search};

pub struct ProxiedIndex {
    index: Index,
    proxy: FaultProxy,
}

impl ProxiedIndex {
    pub fn on(search: &Search) -> Self {
        let destination = Self { index: search.new_index(), proxy: FaultProxy::before(search) };
        destination.repair();
        destination
    }
}

impl Destination for ProxiedIndex {
    fn sink(&self) -> Value {
        self.index.sink_at(&self.proxy.url)
    }

    /// The server answers, so that a runner starts, and takes no write.
    fn break_down(&self) {
        self.proxy.inject(Fault::overloaded_items(1));
    }

    /// Slow enough that every stop and rebalance finds requests in flight.
    fn repair(&self) {
        self.proxy.inject(Fault::Slow(Duration::from_millis(200)));
    }

    fn arrived(&self) -> Vec<String> {
        self.index.bodies()
    }
}

impl KeyedDestination for ProxiedIndex {
    fn by_id(&self) -> BTreeMap<String, String> {
        self.index.by_id()
    }
}
