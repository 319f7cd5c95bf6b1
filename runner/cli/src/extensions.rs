//! The formats, steps and sinks that a user's program adds to the runner.
//!
//! Each is a type that is deserialized from the `config` and `secretConfig` of a spec's `custom`.
//! It may be made more than once, and by `weirgate check`, so making it needs no server or secret.

mod secret;

use serde::de::DeserializeOwned;
use serde_path_to_error::deserialize;
use weirgate_connectors::{CUSTOM_SINKS, credential};
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::{Action, Sink as SinkSpec};
use weirgate_engine::Sink;
use weirgate_engine::custom::BadCustom;
use weirgate_transform::format::{CUSTOM_FORMATS, Decoder};
use weirgate_transform::steps::{CUSTOM_STEPS, Step};

pub use secret::Secret;

/// Call it before [`main`](crate::main). Of two formats with one name, the later stands.
pub fn register_format<T: Decoder + DeserializeOwned + 'static>(name: &'static str) {
    CUSTOM_FORMATS.register(name, |settings| Ok(Box::new(deserialize::<_, T>(settings)?)));
}

/// Call it before [`main`](crate::main). Of two steps with one name, the later stands.
pub fn register_step<T: Step + DeserializeOwned + 'static>(name: &'static str) {
    CUSTOM_STEPS.register(name, |settings| Ok(Box::new(deserialize::<_, T>(settings)?)));
}

/// Call it before [`main`](crate::main). Of two sinks with one name, the later stands.
pub fn register_sink<T: Sink + DeserializeOwned + 'static>(name: &'static str) {
    CUSTOM_SINKS.register(name, |settings| Ok(Box::new(deserialize::<_, T>(settings)?)));
}

/// Makes each extension once. An error is a field below `spec`, and what is wrong there.
pub(crate) fn check_settings(spec: &KafkaConnectorSpec) -> Result<(), (String, String)> {
    let blame = |place: &str, bad: BadCustom| (format!("{place}.custom.{}", bad.field), bad.message);
    if let Some(custom) = spec.source.kafka().and_then(|source| source.custom.as_ref()) {
        CUSTOM_FORMATS.make(custom).map_err(|bad| blame("source.kafka", bad))?;
    }
    for (position, step) in spec.steps.iter().enumerate() {
        if let Action::Custom(custom) = &step.action {
            CUSTOM_STEPS.make(custom).map_err(|bad| blame(&format!("steps.{position}"), bad))?;
        }
    }
    if let SinkSpec::Custom(custom) = &spec.sink {
        CUSTOM_SINKS.make(custom).map_err(|bad| blame("sink", bad))?;
    }
    Ok(())
}

pub(crate) fn missing_secrets(spec: &KafkaConnectorSpec) -> impl Iterator<Item = Stall> {
    spec.customs().flat_map(|custom| custom.secret_config.values()).filter_map(|secret| credential::read(secret).err())
}
