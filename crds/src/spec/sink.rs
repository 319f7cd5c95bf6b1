use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Custom, HttpServer, HttpSink, KafkaSink, SolrSink};
use crate::syntax::{IndexTemplate, Parsed, Piece, Place, Template};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Sink {
    /// Indexes documents in Elasticsearch or OpenSearch, through the bulk API.
    Elasticsearch(Box<ElasticsearchSink>),
    /// Indexes documents in Solr. Nested fields get dotted names.
    Solr(Box<SolrSink>),
    /// Sends documents to an HTTP endpoint, whose `url` may have a path and a query.
    Http(Box<HttpSink>),
    /// Writes records to Kafka, with their keys, headers and timestamps, in order.
    Kafka(Box<KafkaSink>),
    /// Appends one JSON document per line.
    File(FileSink),
    /// A sink of the runner in `pod.image`.
    Custom(Custom),
}

impl Sink {
    pub fn kafka(&self) -> Option<&KafkaSink> {
        if let Self::Kafka(sink) = self { Some(sink) } else { None }
    }

    /// Whether it writes a value's bytes as they are, with its key and headers, and makes no ids.
    pub fn keeps_bytes(&self) -> bool {
        self.kafka().is_some()
    }

    /// Whether it takes notice when a step writes `place`.
    pub fn takes(&self, place: &Place) -> bool {
        match (self, place) {
            (_, Place::Value(_)) | (Self::Custom(_), _) | (Self::Elasticsearch(_) | Self::Solr(_), Place::Route) => {
                true
            }
            (Self::Elasticsearch(sink), _) => {
                let names = sink.index.iter().chain(&sink.data_stream).map(|name| &name.0);
                names.chain(sink.routing.as_deref()).any(|template| reads(template, place))
                    || (sink.data_stream.is_some() && *place == Place::Timestamp)
            }
            (Self::Solr(sink), _) => reads(&sink.collection.0, place),
            _ => self.keeps_bytes(),
        }
    }

    pub(super) fn http_server_mut(&mut self) -> Option<&mut HttpServer> {
        match self {
            Self::Elasticsearch(sink) => Some(&mut sink.server),
            Self::Solr(sink) => Some(&mut sink.server),
            Self::Http(sink) => Some(&mut sink.server),
            _ => None,
        }
    }
}

fn reads(template: &Template, place: &Place) -> bool {
    template.pieces().iter().any(|piece| match piece {
        Piece::Key => matches!(place, Place::Key(_)),
        Piece::Date(_) => *place == Place::Timestamp,
        _ => false,
    })
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElasticsearchSink {
    #[serde(flatten)]
    pub server: HttpServer,
    /// The index or alias. It may hold `{topic}`, `{date:%Y.%m.%d}` (the record's timestamp, in
    /// UTC) and `{field:path}`; their text is put in lower case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<Parsed<IndexTemplate>>,
    /// In place of `index`: a data stream, with the same placeholders. A document without
    /// `@timestamp` gets its record's timestamp.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_stream: Option<Parsed<IndexTemplate>>,
    /// `index` replaces the whole document. `upsert` merges the record's fields into it.
    #[serde(default)]
    pub write_method: WriteMethod,
    /// What a record with no value does: `delete`, the default with ids from keys, or `ignore`,
    /// which counts it as dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_tombstone: Option<OnTombstone>,
    /// The ingest pipeline that documents pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub pipeline: Option<String>,
    /// The value that picks a document's shard, such as `{field:tenant}` or `{key}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub routing: Option<Parsed<Template>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum WriteMethod {
    #[default]
    Index,
    Upsert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnTombstone {
    Delete,
    Ignore,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct FileSink {
    /// The file to append to, or `-` for standard output.
    #[schemars(length(min = 1))]
    pub path: PathBuf,
}
