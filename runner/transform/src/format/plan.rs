//! What the formats with a schema have in common.

use std::fmt::Display;

use weirgate_engine::{RecordError, Schema};

use super::Encoded;
use super::frame::Frame;
use super::wire::Fault;
use super::writer::Writer;

/// Full names repeat their namespace, so a long one would multiply.
const MAX_NAME_BYTES: usize = 1024;
/// Of brackets, commas and semicolons. A parser spends hundreds of bytes on what follows each.
const MAX_PARTS: usize = 40_000;

/// A schema, compiled once into what it takes to write each record as JSON.
pub trait Plan: Sized + Send + 'static {
    /// The registry's `schemaType`.
    const KIND: &'static str;

    /// `message` picks one where a schema holds several.
    fn compile(schema: &Schema, message: Option<&str>) -> Result<Self, String>;

    fn write(&self, frame: Frame<'_>, out: &mut Writer<'_>) -> Result<(), Fault>;
}

pub fn compile<P: Plan>(schema: &Schema, message: Option<&str>) -> Result<P, String> {
    if schema.kind != P::KIND {
        return Err(format!("it is of the type {:.20}, and not {}", schema.kind, P::KIND));
    }
    check_size(schema.size(), schema.texts())?;
    P::compile(schema, message).map_err(|cause| format!("{cause:.300}"))
}

pub fn check_size<'a>(bytes: usize, texts: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
    if bytes > Schema::MAX_BYTES {
        return Err(format!("with its references, it has over {} bytes", Schema::MAX_BYTES));
    }
    if texts.into_iter().flat_map(str::bytes).filter(|byte| b"{[,;".contains(byte)).count() > MAX_PARTS {
        return Err(format!("with its references, it has over {MAX_PARTS} parts"));
    }
    Ok(())
}

/// `schema` is what an error calls it.
#[inline]
pub fn decode(
    plan: &impl Plan,
    schema: impl Display,
    frame: Frame<'_>,
    input: Encoded<'_>,
    json: &mut Vec<u8>,
) -> Result<(), RecordError> {
    let written = plan.write(frame, &mut Writer::new(json, frame.data.len(), input.dates));
    written.map_err(|fault| input.side.error(format_args!("cannot be read with {schema}: {fault}")))
}

pub fn full_name(scope: &str, name: &str) -> Result<String, String> {
    match scope {
        _ if scope.len() + name.len() > MAX_NAME_BYTES => Err(format!("a name has over {MAX_NAME_BYTES} bytes")),
        "" => Ok(name.to_owned()),
        _ => Ok(format!("{scope}.{name}")),
    }
}

pub fn parse_json(text: &str) -> Result<serde_json::Value, String> {
    serde_json::from_str(text).map_err(|error| format!("it is not valid JSON ({error})"))
}
