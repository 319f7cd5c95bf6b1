use std::cell::RefCell;

use serde_json::{Value, json};

use super::Destination;
use crate::support::*;

pub struct OutputTopic {
    topic: Topic,
    exactly_once: bool,
    /// What the topic held before it was deleted.
    set_aside: RefCell<Vec<String>>,
    obstacle: RefCell<Option<Topic>>,
}

impl OutputTopic {
    pub fn new() -> Self {
        let topic = Kafka::shared().topic(&format!("{}.out", unique("topic")));
        topic.create(3, &[]);
        Self { topic, exactly_once: false, set_aside: RefCell::default(), obstacle: RefCell::default() }
    }

    pub fn exactly_once() -> Self {
        Self { exactly_once: true, ..Self::new() }
    }
}

impl Destination for OutputTopic {
    fn sink(&self) -> Value {
        self.topic.sink_with(if self.exactly_once { exactly_once() } else { json!({}) })
    }

    /// Kafka makes no topic whose name differs from another's only in dots and underscores.
    fn break_down(&self) {
        self.set_aside.replace(self.arrived());
        self.topic.delete();
        let obstacle = Kafka::shared().topic(&self.topic.name.replace('.', "_"));
        obstacle.create(1, &[]);
        self.obstacle.replace(Some(obstacle));
    }

    fn repair(&self) {
        self.obstacle.take();
    }

    fn arrived(&self) -> Vec<String> {
        self.topic.wait_for_open_transactions();
        sorted(self.topic.values().into_iter().chain(self.set_aside.borrow().clone()))
    }
}
