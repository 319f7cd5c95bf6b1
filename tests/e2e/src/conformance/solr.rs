use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::{Destination, KeyedDestination};
use crate::support::{Collection, Fault, FaultProxy, sorted};

pub struct ProxiedCollection {
    collection: Collection,
    proxy: FaultProxy,
}

impl ProxiedCollection {
    pub fn new() -> Self {
        let proxy = Collection::proxy();
        // Slow enough that every stop and rebalance finds requests in flight.
        proxy.inject(Fault::Slow(Duration::from_millis(200)));
        Self { collection: Collection::new(), proxy }
    }
}

impl Destination for ProxiedCollection {
    fn sink(&self) -> Value {
        self.collection.sink_at(&self.proxy.url)
    }

    fn break_down(&self) {
        self.collection.set_read_only(true);
    }

    fn repair(&self) {
        self.collection.set_read_only(false);
    }

    fn arrived(&self) -> Vec<String> {
        sorted(self.by_id().into_values())
    }
}

impl KeyedDestination for ProxiedCollection {
    fn by_id(&self) -> BTreeMap<String, String> {
        self.collection.by_id()
    }
}
