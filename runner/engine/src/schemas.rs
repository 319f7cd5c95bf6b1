//! The contract between the formats and the places where schemas are kept.

use std::fmt;
use std::sync::mpsc::Receiver;

use uuid::Uuid;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::Credential;

use crate::BoxFuture;

pub trait Schemas: Send + Sync {
    /// Tries the registry and its credentials, if there is one.
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>>;

    /// Starts one attempt to get a schema from the registry, and does not wait for it.
    fn request(&self, id: SchemaId) -> Receiver<SchemaAnswer>;

    /// The text of a schema that the spec gives.
    fn read(&self, source: &Credential) -> Result<String, Stall>;
}

/// `None` only if the registry itself has said that it has no such schema.
pub type SchemaAnswer = Result<Option<Schema>, Stall>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaId {
    Number(u32),
    Guid(Uuid),
}

impl SchemaId {
    pub const KEY_HEADER: &str = "__key_schema_id";
    pub const VALUE_HEADER: &str = "__value_schema_id";
}

impl fmt::Display for SchemaId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Guid(guid) => guid.fmt(formatter),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    /// `AVRO`, `PROTOBUF` or `JSON`.
    pub kind: String,
    pub text: String,
    /// The name and text of all that it refers to, each before those that use it.
    pub references: Vec<(String, String)>,
}

impl Schema {
    /// A larger one is not compiled, so there is no use in fetching the rest of it.
    pub const MAX_BYTES: usize = 2 << 20;

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.references.iter().map(|(_, text)| text).chain([&self.text]).map(String::as_str)
    }

    pub fn size(&self) -> usize {
        self.text.len() + self.references.iter().map(|(name, text)| name.len() + text.len()).sum::<usize>()
    }
}
