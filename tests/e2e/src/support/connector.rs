use serde_json::{Value, json};

use super::{Exit, Group, Runner, Topic, unique};

/// A `KafkaConnector`, as a user writes it.
#[derive(Clone)]
pub struct Connector {
    /// Also the group's name, outside Kubernetes.
    pub name: String,
    pub spec: Value,
}

impl Connector {
    /// The smallest connector from `topic` to `sink`.
    pub fn new(topic: &Topic, sink: Value) -> Self {
        let spec = json!({
            "kafka": {"bootstrapServers": topic.kafka.address},
            "source": {"kafka": {"topics": [topic.name]}},
            "sink": sink,
        });
        Self { name: unique("connector"), spec }
    }

    /// A connector whose documents [`Exit::documents`] returns.
    pub fn to_stdout(topic: &Topic) -> Self {
        Self::new(topic, json!({"file": {"path": "-"}}))
    }

    /// The same connector with a JSON merge patch applied to its spec: null removes a field.
    pub fn with(&self, patch: Value) -> Self {
        let mut changed = self.clone();
        merge(&mut changed.spec, patch);
        changed
    }

    pub fn with_source(&self, patch: Value) -> Self {
        self.with(json!({"source": {"kafka": patch}}))
    }

    pub fn with_elasticsearch(&self, patch: Value) -> Self {
        self.with(json!({"sink": {"elasticsearch": patch}}))
    }

    pub fn with_id_from(&self, from: &str) -> Self {
        self.with(json!({"id": {"from": from}}))
    }

    pub fn with_dead_letters(&self, topic: &Topic) -> Self {
        self.with(json!({"onRecordError": {"action": "deadLetter", "topic": topic.name}}))
    }

    /// For tests that wait until the group gives up on a killed or frozen runner.
    pub fn with_short_session(&self) -> Self {
        self.with(json!({"kafka": {"properties": {"session.timeout.ms": SHORT_SESSION.as_millis() as u64}}}))
    }

    pub fn until_caught_up(&self) -> Self {
        self.with(json!({"until": {"caughtUp": true}}))
    }

    pub fn manifest(&self) -> Value {
        json!({
            "apiVersion": "weirgate.dev/v1alpha1",
            "kind": "KafkaConnector",
            "metadata": {"name": self.name},
            "spec": self.spec,
        })
    }

    pub fn group<'a>(&self, topic: &'a Topic) -> Group<'a> {
        Group::new(&self.name, topic)
    }

    pub fn start(&self) -> Runner {
        self.start_with(&[])
    }

    /// Starts `weirgate run` with further flags.
    pub fn start_with(&self, flags: &[&str]) -> Runner {
        let arguments = [&["run", "--listen", "127.0.0.1:0", "--outcome-file", super::OUTCOME_FILE], flags].concat();
        Runner::spawn(&self.manifest().to_string(), &arguments, &[])
    }

    /// Runs until the runner ends by itself, which must be a success.
    #[track_caller]
    pub fn run(&self) -> Exit {
        self.start().wait().expect_code(0)
    }

    /// Delivers what is in the topic now.
    #[track_caller]
    pub fn catch_up(&self) -> Exit {
        self.until_caught_up().run()
    }

    pub fn check_offline(&self) -> Exit {
        Runner::spawn(&self.manifest().to_string(), &["check"], &[]).wait()
    }

    /// `weirgate check --connect`.
    pub fn check_connection(&self) -> Exit {
        Runner::spawn(&self.manifest().to_string(), &["check", "--connect"], &[]).wait()
    }
}

pub const SHORT_SESSION: std::time::Duration = std::time::Duration::from_secs(6);

/// A patch for a Kafka sink, under which a dead runner's transaction does not hold up readers for long.
pub fn exactly_once() -> Value {
    json!({"exactlyOnce": true, "properties": {"transaction.timeout.ms": 10_000}})
}

pub fn merge(target: &mut Value, patch: Value) {
    let Value::Object(fields) = patch else { return *target = patch };
    if !target.is_object() {
        *target = json!({});
    }
    for (name, value) in fields {
        if value.is_null() {
            target.as_object_mut().unwrap().remove(&name);
        } else {
            merge(&mut target[name], value);
        }
    }
}

/// The YAML examples of a Markdown page.
pub fn yaml_blocks(page: &str) -> Vec<Value> {
    let blocks = page.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    blocks.map(|block| serde_saphyr::from_str(block).unwrap()).collect()
}
