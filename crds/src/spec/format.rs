use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Credential;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Format {
    #[default]
    Json,
    String,
    Bytes,
    ConnectJson,
    Avro,
    Protobuf,
    JsonSchema,
    Custom,
}

impl Format {
    pub(super) fn of_keys() -> Self {
        Self::String
    }

    pub fn takes_schema(self) -> bool {
        matches!(self, Self::Avro | Self::Protobuf | Self::JsonSchema)
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct GivenSchema {
    /// The text of the `.avsc`, `.proto` or JSON Schema file that every record was written with.
    pub definition: Credential,
    /// The files whose types it uses, each before those that use it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 100))]
    pub references: Vec<Credential>,
    /// With `none`, a record is the data alone. With `confluent`, it starts with a schema id, which
    /// is passed over.
    #[serde(default)]
    pub framing: Framing,
    /// The name of the Protobuf message that unframed records are. The file's first unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Framing {
    #[default]
    None,
    Confluent,
}

impl GivenSchema {
    pub(super) fn credentials_mut(&mut self) -> impl Iterator<Item = &mut Credential> {
        self.references.iter_mut().chain([&mut self.definition])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Dates {
    #[default]
    Iso8601,
    Numbers,
}
