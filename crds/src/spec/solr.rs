use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{HttpServer, OnTombstone};
use crate::syntax::{CollectionTemplate, Interval, Parsed};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SolrSink {
    #[serde(flatten)]
    pub server: HttpServer,
    /// The collection, alias or core. It may hold `{topic}`, `{date:%Y.%m.%d}` (the record's
    /// timestamp, in UTC) and `{field:path}`.
    pub collection: Parsed<CollectionTemplate>,
    /// The field that takes the document's id. Unless it is set, each collection's schema is
    /// asked, which takes the permission `schema-read`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128), pattern(r"^[A-Za-z_][-A-Za-z0-9_.]*$"))]
    pub unique_key: Option<String>,
    /// Asks Solr to show each write to searches within this time, such as `5s`. Unless it is set,
    /// the collection's own commit settings decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_within: Option<Parsed<Interval>>,
    /// What a record with no value does: `delete`, the default with ids from keys, or `ignore`,
    /// which counts it as dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_tombstone: Option<OnTombstone>,
}
