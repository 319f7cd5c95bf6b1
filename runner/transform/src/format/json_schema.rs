//! JSON with a JSON Schema. The schema is read for Kafka Connect's named types, which stand in its
//! titles. Records are not validated against it.

use std::collections::HashMap;

use serde_json::Value;
use weirgate_engine::Schema;

use super::frame::Frame;
use super::plan::{Plan, parse_json};
use super::typed_json::{NOT_JSON, Shape, ShapeId, Shapes};
use super::wire::Fault;
use super::writer::Writer;

/// How many `$ref`s in a row are followed. They may form a circle.
const MAX_HOPS: usize = 16;

pub struct JsonSchema {
    shapes: Shapes,
    root: ShapeId,
}

impl Plan for JsonSchema {
    const KIND: &'static str = "JSON";

    fn compile(schema: &Schema, _: Option<&str>) -> Result<Self, String> {
        let main = parse_json(&schema.text)?;
        let mut documents = HashMap::new();
        for (name, text) in &schema.references {
            let document = parse_json(text)?;
            let name = Some(name.as_str()).filter(|name| !name.is_empty()).or(document["$id"].as_str());
            documents.insert(name.unwrap_or_default().to_owned(), document);
        }
        let mut compiler =
            Compiler { documents: &documents, shapes: Shapes::default(), seen: HashMap::new(), pending: Vec::new() };
        let root = compiler.shape(Place { schema: &main, document: &main })?;
        while let Some((id, place)) = compiler.pending.pop() {
            compiler.shapes.0[id] = compiler.parts(place)?;
        }
        let rewrites = compiler.shapes.0.iter().any(|shape| !matches!(shape, Shape::Parts { .. }));
        Ok(if rewrites {
            Self { shapes: compiler.shapes, root }
        } else {
            Self { shapes: Shapes::default(), root: None }
        })
    }

    fn write(&self, frame: Frame<'_>, out: &mut Writer<'_>) -> Result<(), Fault> {
        self.shapes.write(self.root, serde_json::from_slice(frame.data).map_err(|_| NOT_JSON)?, out)
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    schema: &'a Value,
    /// What a `$ref` that starts with `#` points into.
    document: &'a Value,
}

struct Compiler<'a> {
    documents: &'a HashMap<String, Value>,
    shapes: Shapes,
    seen: HashMap<*const Value, ShapeId>,
    /// Objects and arrays whose parts are still to come, since those may point back to them.
    pending: Vec<(usize, Place<'a>)>,
}

impl<'a> Compiler<'a> {
    fn shape(&mut self, place: Place<'a>) -> Result<ShapeId, String> {
        let place =
            std::iter::successors(Some(place), |place| self.follow(*place)).take(MAX_HOPS).last().unwrap_or(place);
        let Place { schema, .. } = place;
        if let Some(id) = self.seen.get(&std::ptr::from_ref(schema)) {
            return Ok(*id);
        }
        let id = match Shape::named(&schema["title"], &schema["connect.parameters"])? {
            None if ["properties", "additionalProperties", "items"].iter().any(|part| schema[part].is_object()) => {
                let id = self.shapes.add(Some(Shape::Parts { named: HashMap::new(), others: None }));
                self.pending.extend(id.map(|id| (id, place)));
                id
            }
            named => self.shapes.add(named),
        };
        self.seen.insert(schema, id);
        Ok(id)
    }

    /// Goes through a `$ref`, or a choice between null and one other type.
    fn follow(&self, Place { schema, document }: Place<'a>) -> Option<Place<'a>> {
        if let Some(target) = schema["$ref"].as_str() {
            let (name, pointer) = target.split_once('#').unwrap_or((target, ""));
            let document = if name.is_empty() { document } else { self.documents.get(name)? };
            return Some(Place { schema: document.pointer(pointer)?, document });
        }
        match &schema["oneOf"].as_array().or(schema["anyOf"].as_array())?[..] {
            [null, schema] | [schema, null] if null["type"] == "null" => Some(Place { schema, document }),
            _ => None,
        }
    }

    fn parts(&mut self, place: Place<'a>) -> Result<Shape, String> {
        let mut named = HashMap::new();
        for (name, schema) in place.schema["properties"].as_object().into_iter().flatten() {
            named.insert(name.clone(), self.shape(Place { schema, ..place })?);
        }
        let schema = place.schema.get("items").unwrap_or(&place.schema["additionalProperties"]);
        Ok(Shape::Parts { named, others: self.shape(Place { schema, ..place })? })
    }
}
