use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::HttpServer;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpSink {
    #[serde(flatten)]
    pub server: HttpServer,
    /// The requests' method.
    #[serde(default)]
    pub method: HttpMethod,
    /// What a request holds: `jsonLines` is one document a line, `jsonArray` a list of documents,
    /// and `single` one document.
    #[serde(default)]
    pub format: BodyFormat,
    /// How many requests a pod has in flight. With 1, each partition's records arrive in order.
    #[serde(default = "four")]
    #[schemars(range(min = 1, max = 64))]
    pub concurrency: i32,
    /// The statuses with which the endpoint refuses a document for good. Any other failure is
    /// retried without limit.
    #[serde(default = "bad_content")]
    #[schemars(length(max = 16))]
    pub bad_record_statuses: Vec<i32>,
}

fn four() -> i32 {
    4
}

fn bad_content() -> Vec<i32> {
    vec![400, 413, 422]
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum HttpMethod {
    #[default]
    Post,
    Put,
    Patch,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum BodyFormat {
    #[default]
    JsonLines,
    JsonArray,
    Single,
}
