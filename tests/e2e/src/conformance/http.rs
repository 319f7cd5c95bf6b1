use std::time::Duration;

use serde_json::Value;

use super::Destination;
use crate::support::Endpoint;

pub struct Service {
    endpoint: Endpoint,
    format: &'static str,
}

impl Service {
    pub fn taking(format: &'static str) -> Self {
        let service = Self { endpoint: Endpoint::start(), format };
        service.repair();
        service
    }
}

impl Destination for Service {
    fn sink(&self) -> Value {
        self.endpoint.sink(self.format)
    }

    fn break_down(&self) {
        self.endpoint.answer(|_| (500, ""));
    }

    /// Slow enough that every stop and rebalance finds requests in flight.
    fn repair(&self) {
        let delay = Duration::from_millis(if self.format == "single" { 4 } else { 200 });
        self.endpoint.answer(move |_| {
            std::thread::sleep(delay);
            (200, "")
        });
    }

    fn arrived(&self) -> Vec<String> {
        self.endpoint.bodies()
    }
}
