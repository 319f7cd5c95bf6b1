//! Rules that span several fields, in a file for each area. Each stands once, with both of its
//! tests: CEL for the API server, and Rust for files that never reach one.

mod credential;
mod delivery;
mod elasticsearch;
mod endpoint;
mod files;
mod format;
mod http;
mod id;
mod kafka;
mod kafka_sink;
mod plugin;
mod solr;
mod source;
mod steps;

use crate::spec::KafkaConnectorSpec as Spec;

pub struct Rule {
    /// The field to blame, below `spec`.
    pub field: String,
    pub message: String,
    /// With `spec` as `self`. `None` where CEL cannot say it; the operator then reports it.
    pub cel: Option<String>,
    holds: Box<dyn Fn(&Spec) -> bool>,
}

pub fn broken_by(spec: &Spec) -> Vec<Rule> {
    all().into_iter().filter(|rule| !(rule.holds)(spec)).chain(steps::broken_by(spec)).collect()
}

pub fn all() -> Vec<Rule> {
    let mut all = kafka::rules();
    all.extend(source::rules());
    all.extend(format::rules());
    all.extend(plugin::rules());
    all.extend(id::rules());
    all.extend(http::rules());
    all.extend(elasticsearch::rules());
    all.extend(solr::rules());
    all.extend(endpoint::rules());
    all.extend(kafka_sink::rules());
    all.extend(delivery::rules());
    all
}

fn rule(field: &str, message: &str, cel: &str, holds: impl Fn(&Spec) -> bool + 'static) -> Rule {
    Rule { cel: Some(cel.to_owned()), ..rule_beyond_cel(field, message, holds) }
}

fn rule_beyond_cel(field: &str, message: &str, holds: impl Fn(&Spec) -> bool + 'static) -> Rule {
    Rule { field: field.to_owned(), message: message.to_owned(), cel: None, holds: Box::new(holds) }
}
