use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Format {
    #[default]
    Json,
    String,
    Bytes,
}

impl Format {
    pub(super) fn of_keys() -> Self {
        Self::String
    }
}
