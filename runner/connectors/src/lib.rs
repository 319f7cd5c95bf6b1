//! A module for each system that records come from or go to.

mod aws;
pub mod connect;
pub mod credential;
mod elasticsearch;
mod file;
mod http;
pub mod kafka;
pub mod s3;
mod schemas;
mod solr;
pub mod tika;

use std::sync::Arc;

use weirgate_crds::KafkaConnector;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Sink as SinkSpec;
use weirgate_engine::Sink;
use weirgate_engine::custom::Registry;

pub use schemas::SchemaSources;

pub static CUSTOM_SINKS: Registry<dyn Sink> = Registry::new("sink");

pub struct Destination {
    pub sink: Box<dyn Sink>,
    /// Set if offsets and dead letters belong in this producer's transactions.
    pub transactions: Option<Arc<kafka::Producer>>,
}

/// Makes no connection yet, so an error is about the spec.
pub fn destination(connector: &KafkaConnector, kafka: Option<&kafka::Connection>) -> Result<Destination, Stall> {
    let (spec, mut transactions) = (&connector.spec, None);
    let sink: Box<dyn Sink> = match &spec.sink {
        SinkSpec::Kafka(sink) => {
            let sink = kafka::KafkaSink::new(connector, sink, kafka)?;
            transactions = sink.transactions();
            Box::new(sink)
        }
        SinkSpec::Elasticsearch(sink) => Box::new(elasticsearch::Elasticsearch::new(sink, spec.id.from)),
        SinkSpec::Solr(sink) => Box::new(solr::Solr::new(sink)),
        SinkSpec::Http(sink) => Box::new(http::Endpoint::new(sink)),
        SinkSpec::Custom(sink) => {
            CUSTOM_SINKS.make(sink).map_err(|fault| Stall::new(Reason::SpecRefused, format!("sink.custom.{fault}")))?
        }
        SinkSpec::File(sink) => Box::new(file::FileSink::new(sink)),
    };
    Ok(Destination { sink, transactions })
}
