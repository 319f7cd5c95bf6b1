//! A module for each system that records come from or go to.

mod aws;
mod credential;
mod elasticsearch;
mod file;
mod http;
pub mod kafka;
mod schemas;
mod solr;

use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::Sink as SinkSpec;
use weirgate_engine::Sink;

pub use schemas::SchemaSources;

/// Makes no connection yet, so it cannot fail.
pub fn sink(spec: &KafkaConnectorSpec) -> Box<dyn Sink> {
    match &spec.sink {
        SinkSpec::Elasticsearch(sink) => Box::new(elasticsearch::Elasticsearch::new(sink, spec.id.from)),
        SinkSpec::Solr(sink) => Box::new(solr::Solr::new(sink)),
        SinkSpec::Http(sink) => Box::new(http::Endpoint::new(sink)),
        SinkSpec::File(sink) => Box::new(file::FileSink::new(sink)),
    }
}
