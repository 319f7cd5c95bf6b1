//! Keys and values as JSON text.
//!
//! A format is a file with a [`Decoder`], a member of [`Format`], and an arm in `decoder`.

mod avro;
mod connect_json;
mod custom;
mod frame;
mod given;
mod json_schema;
mod key_id;
mod logical;
mod plain;
mod plan;
mod protobuf;
mod recent;
mod registered;
mod typed_json;
mod wire;
mod writer;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::{Dates, Format, GivenSchema, KafkaSource};
use weirgate_engine::{Body, Record, RecordError, Schemas, Setback, Stage};

pub use custom::CUSTOM_FORMATS;
pub use key_id::push_id;
pub use plain::Json;

/// Reads one format. It runs on the source's thread, so it never waits for a server.
pub trait Decoder: Send {
    /// Appends one valid JSON value, on one line. A value that comes out as `null` is a tombstone.
    fn decode(&mut self, input: Encoded<'_>, json: &mut Vec<u8>) -> Result<(), Setback>;

    /// Tries whatever can be tried without a record or a server.
    fn check(&mut self) -> Result<(), Stall> {
        Ok(())
    }
}

/// A key or a value that is not null.
#[derive(Clone, Copy)]
pub struct Encoded<'a> {
    pub bytes: &'a [u8],
    pub side: Side,
    pub record: Record<'a>,
    pub dates: Dates,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Key,
    Value,
}

impl Side {
    /// `fault` goes on from "the key" or "the value", and quotes nothing from it.
    pub fn error(self, fault: impl std::fmt::Display) -> RecordError {
        let name = self.name();
        RecordError::new(Stage::Format, format!("the {name} {fault}; check source.kafka.{name}Format"))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Value => "value",
        }
    }
}

/// In two halves, so that a record's key and its value can be held at once.
pub struct Formats {
    pub keys: Keys,
    pub values: Values,
}

impl Formats {
    pub fn new(spec: &KafkaConnectorSpec, schemas: Arc<dyn Schemas>) -> Self {
        let (key, value, kafka) = (spec.source.key_format(), spec.source.value_format(), spec.source.kafka());
        let value = if spec.runs_converters() { Format::Bytes } else { value };
        let of_keys = decoder(key, Side::Key, kafka, schemas.clone());
        let of_values = decoder(value, Side::Value, kafka, schemas);
        let dates = kafka.and_then(|source| source.dates).unwrap_or_default();
        Self {
            keys: Keys { format: key, decoder: of_keys, json: Vec::new() },
            values: Values { format: value, dates, decoder: of_values, json: Vec::new() },
        }
    }

    /// Reads and compiles the schemas that the spec gives, and returns what is wrong.
    pub fn check(&mut self) -> Vec<Stall> {
        [self.keys.decoder.check(), self.values.decoder.check()].into_iter().filter_map(Result::err).collect()
    }
}

fn decoder(format: Format, side: Side, kafka: Option<&KafkaSource>, schemas: Arc<dyn Schemas>) -> Box<dyn Decoder> {
    let given =
        kafka.and_then(|source| if side == Side::Key { &source.key_schema } else { &source.value_schema }.as_ref());
    match format {
        Format::Custom => Box::new(custom::Checked::new(kafka.and_then(|source| source.custom.as_ref()))),
        Format::Json => Box::new(plain::Json),
        Format::String => Box::new(plain::Text),
        Format::Bytes => Box::new(plain::Bytes),
        Format::ConnectJson => Box::new(connect_json::ConnectJson::default()),
        Format::Avro => with_schema::<avro::Avro>(side, given, schemas),
        Format::Protobuf => with_schema::<protobuf::Protobuf>(side, given, schemas),
        Format::JsonSchema => with_schema::<json_schema::JsonSchema>(side, given, schemas),
    }
}

fn with_schema<P: plan::Plan>(side: Side, given: Option<&GivenSchema>, schemas: Arc<dyn Schemas>) -> Box<dyn Decoder> {
    match given {
        Some(given) => Box::new(given::Given::<P>::new(given, side, schemas)),
        None => Box::new(registered::Registered::<P>::new(schemas)),
    }
}

pub struct Values {
    format: Format,
    dates: Dates,
    decoder: Box<dyn Decoder>,
    json: Vec<u8>,
}

/// A value, and the text of the field that was asked for.
pub type Decoded<'a> = (Body<'a>, Option<&'a str>);

impl Values {
    /// `None` for a tombstone. Also finds the field that `path` leads to, since for plain JSON one
    /// pass over the text does both.
    #[inline]
    pub fn decode<'a>(&'a mut self, record: Record<'a>, path: &[String]) -> Result<Option<Decoded<'a>>, Setback> {
        let Some(bytes) = record.value() else {
            let summary = "this dead letter was too large to keep its value; replay the original record";
            return if record.is_truncated_letter() {
                Err(RecordError::new(Stage::Format, summary).into())
            } else {
                Ok(None)
            };
        };
        self.json.clear();
        if self.format == Format::Json {
            return Ok(Some(plain::read_json(bytes, Side::Value, path, &mut self.json)?));
        }
        self.decoder.decode(Encoded { bytes, side: Side::Value, record, dates: self.dates }, &mut self.json)?;
        if self.json == b"null" {
            return Ok(None);
        }
        let field = if path.is_empty() { None } else { plain::find(&self.json, Side::Value, path)? };
        Ok(Some((Body::Json(&self.json), field)))
    }

    /// For a sink that keeps bytes: a value in a plain format is checked, and goes on as it came.
    #[inline]
    pub fn pass<'a>(&'a mut self, record: Record<'a>) -> Result<Body<'a>, Setback> {
        let is_json = self.format == Format::Json;
        match (self.format, record.value()) {
            (Format::Bytes, Some(_)) => Ok(Body::Original),
            (Format::String, Some(bytes)) => Ok(plain::text(bytes, Side::Value).map(|_| Body::Original)?),
            _ => Ok(self
                .decode(record, &[])?
                .map_or(Body::Delete, |(body, _)| if is_json { Body::Original } else { body })),
        }
    }
}

/// A key is decoded only when something asks for it.
pub struct Keys {
    format: Format,
    decoder: Box<dyn Decoder>,
    json: Vec<u8>,
}

impl Keys {
    /// The key as JSON text, or `None` if the record has none.
    pub fn decode(&mut self, record: Record<'_>) -> Result<Option<&str>, Setback> {
        let Some(bytes) = record.key() else { return Ok(None) };
        self.json.clear();
        self.decoder.decode(Encoded { bytes, side: Side::Key, record, dates: Dates::Iso8601 }, &mut self.json)?;
        Ok(Some(plain::text(&self.json, Side::Key)?))
    }

    /// Appends the id that the record's key stands for.
    #[inline]
    pub fn push_id(&mut self, record: Record<'_>, id: &mut String) -> Result<(), Setback> {
        let fail = |fault: &str| RecordError::new(Stage::Id, format!("no id can be made: {fault}"));
        let key = record.key().filter(|key| !key.is_empty()).ok_or_else(|| fail("the record has no key"))?;
        match self.format {
            Format::String => {
                let fault = "the key is not UTF-8 text; check source.kafka.keyFormat";
                id.push_str(str::from_utf8(key).map_err(|_| fail(fault))?);
            }
            Format::Bytes => BASE64_URL_SAFE_NO_PAD.encode_string(key, id),
            _ => push_id(self.decode(record)?.unwrap_or_default(), id).map_err(fail)?,
        }
        Ok(())
    }
}

#[cfg(test)]
pub(crate) mod tests;
