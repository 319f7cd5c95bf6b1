//! The envelope that Kafka Connect's `JsonConverter` writes: a schema and a payload.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use weirgate_engine::{Setback, json};

use super::plan::{check_size, parse_json};
use super::recent::Recent;
use super::typed_json::{Shape, ShapeId, Shapes};
use super::writer::Writer;
use super::{Decoder, Encoded};

#[derive(Default)]
pub struct ConnectJson {
    /// By the text of the schema, which every record repeats.
    known: Recent<String, (Shapes, ShapeId)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope<'a> {
    #[serde(borrow)]
    schema: &'a RawValue,
    #[serde(borrow)]
    payload: &'a RawValue,
}

impl Decoder for ConnectJson {
    fn decode(&mut self, input: Encoded<'_>, out: &mut Vec<u8>) -> Result<(), Setback> {
        // Neither serde's message nor the compiler's is shown, since both can quote the record.
        let envelope = serde_json::from_slice(input.bytes).ok().filter(|_| json::is_object(input.bytes));
        let Envelope { schema, payload } =
            envelope.ok_or_else(|| input.side.error("is not a JSON object of only `schema` and `payload`"))?;
        let schema = schema.get();
        let (shapes, root) = match self.known.get(schema) {
            Some(known) => known,
            None => {
                let compiled = compile(schema)
                    .ok_or_else(|| input.side.error("holds a schema that is not valid, or is too large"))?;
                self.known.insert(schema.to_owned(), compiled, schema.len())
            }
        };
        let written = shapes.write(*root, payload, &mut Writer::new(out, input.bytes.len(), input.dates));
        Ok(written.map_err(|fault| input.side.error(format_args!("cannot be read with its schema: {fault}")))?)
    }
}

fn compile(text: &str) -> Option<(Shapes, ShapeId)> {
    let schema = check_size(text.len(), [text]).and_then(|()| parse_json(text)).ok()?;
    let mut shapes = Shapes::default();
    let root = shape(&schema, &mut shapes).ok().filter(|_| schema.is_null() || schema["type"].is_string())?;
    Some((shapes, root))
}

fn shape(schema: &Value, shapes: &mut Shapes) -> Result<ShapeId, String> {
    if let named @ Some(_) = Shape::named(&schema["name"], &schema["parameters"])? {
        return Ok(shapes.add(named));
    }
    let mut named = HashMap::new();
    let others = match schema["type"].as_str() {
        Some("struct") => {
            for field in schema["fields"].as_array().into_iter().flatten() {
                named.insert(field["field"].as_str().unwrap_or_default().to_owned(), shape(field, shapes)?);
            }
            None
        }
        Some("array") => shape(&schema["items"], shapes)?,
        Some("map") if schema["keys"]["type"] == "string" => shape(&schema["values"], shapes)?,
        // With other keys, a map is an array of pairs.
        Some("map") => {
            let pair = [
                ("0".to_owned(), shape(&schema["keys"], shapes)?),
                ("1".to_owned(), shape(&schema["values"], shapes)?),
            ];
            shapes.add(Shape::parts(pair.into(), None))
        }
        _ => None,
    };
    Ok(shapes.add(Shape::parts(named, others)))
}
