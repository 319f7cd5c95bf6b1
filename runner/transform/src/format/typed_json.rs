//! JSON in which a schema says that some numbers are dates, and some strings are decimals.
//!
//! Those are rewritten. All else keeps its text, whether it fits the schema or not.

use std::collections::HashMap;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use weirgate_engine::json;

use super::logical::{CONNECT_DECIMAL, Temporal, VARIABLE_DECIMAL, connect_scale};
use super::wire::Fault;
use super::writer::Writer;

pub const NOT_JSON: Fault = "it is not valid JSON";

/// A place in [`Shapes`], or `None` for a value that stays as it is.
pub type ShapeId = Option<usize>;

#[derive(Default)]
pub struct Shapes(pub Vec<Shape>);

pub enum Shape {
    Temporal(Temporal),
    /// In Base64.
    Decimal {
        scale: i32,
    },
    VariableDecimal,
    /// An object or an array. Items go by the names `0`, `1` and so on.
    Parts {
        named: HashMap<String, ShapeId>,
        others: ShapeId,
    },
}

impl Shape {
    pub fn named(name: &Value, parameters: &Value) -> Result<Option<Self>, String> {
        Ok(match name.as_str() {
            Some(CONNECT_DECIMAL) => Some(Self::Decimal { scale: connect_scale(parameters)? }),
            Some(VARIABLE_DECIMAL) => Some(Self::VariableDecimal),
            name => name.and_then(Temporal::named).map(Self::Temporal),
        })
    }

    /// `None` if no part needs rewriting.
    pub fn parts(named: HashMap<String, ShapeId>, others: ShapeId) -> Option<Self> {
        (others.is_some() || named.values().any(Option::is_some)).then_some(Self::Parts { named, others })
    }
}

impl Shapes {
    pub fn add(&mut self, shape: Option<Shape>) -> ShapeId {
        self.0.push(shape?);
        Some(self.0.len() - 1)
    }

    pub fn write(&self, shape: ShapeId, value: &RawValue, out: &mut Writer<'_>) -> Result<(), Fault> {
        let text = value.get();
        match shape.map(|id| &self.0[id]) {
            Some(Shape::Temporal(temporal)) if let Ok(number) = text.parse() => temporal.write(number, out),
            Some(Shape::Decimal { scale }) if text.starts_with('"') => decimal(value, *scale, out),
            Some(Shape::VariableDecimal) if text.starts_with('{') => {
                #[derive(Deserialize)]
                struct Parts<'a> {
                    scale: i32,
                    #[serde(borrow)]
                    value: &'a RawValue,
                }
                let parts: Parts<'_> = serde_json::from_str(text).map_err(|_| "a decimal lacks its scale or value")?;
                decimal(parts.value, parts.scale, out)
            }
            Some(Shape::Parts { named, others }) if text.starts_with(['{', '[']) => {
                let is_object = text.starts_with('{');
                out.open(if is_object { b'{' } else { b'[' })?;
                each_part(text, |name, key, part| {
                    key.iter().for_each(|key| [key.get(), ":"].iter().for_each(|text| out.raw(text.as_bytes())));
                    self.write(*named.get(name).unwrap_or(others), part, out)?;
                    out.comma()
                })?;
                out.close(if is_object { b'}' } else { b']' });
                Ok(())
            }
            _ => {
                // In valid JSON a line break is only ever white space.
                let mut start = 0;
                for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]) {
                    out.raw(&text.as_bytes()[start..end]);
                    start = end + 1;
                }
                Ok(())
            }
        }
    }
}

fn decimal(base64: &RawValue, scale: i32, out: &mut Writer<'_>) -> Result<(), Fault> {
    let text = json::scalar(base64.get()).filter(|_| base64.get().starts_with('"'));
    let unscaled = text.and_then(|text| BASE64_STANDARD.decode(&*text).ok());
    out.decimal(&unscaled.ok_or("a decimal in it is not Base64")?, scale)
}

/// Gives `visit` the name, the key as it was written if there is one, and the value of each part.
fn each_part(
    json: &str,
    mut visit: impl FnMut(&str, Option<&RawValue>, &RawValue) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut fault = NOT_JSON;
    let parts = EachPart(|name: &str, key: Option<&RawValue>, value: &RawValue| {
        visit(name, key, value).inspect_err(|found| fault = found)
    });
    serde_json::Deserializer::from_str(json).deserialize_any(parts).map_err(|_| fault)
}

struct EachPart<F>(F);

impl<'de, F: FnMut(&str, Option<&RawValue>, &RawValue) -> Result<(), Fault>> Visitor<'de> for EachPart<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((key, value)) = members.next_entry::<&RawValue, &RawValue>()? {
            self.0(&json::scalar(key.get()).unwrap_or_default(), Some(key), value).map_err(Error::custom)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        for index in 0_usize.. {
            let Some(item) = items.next_element()? else { break };
            self.0(itoa::Buffer::new().format(index), None, item).map_err(Error::custom)?;
        }
        Ok(())
    }
}
