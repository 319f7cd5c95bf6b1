//! From the JSON of an Avro schema to its plan.
//!
//! The `apache-avro` crate drops the attributes of primitive types, which is where Kafka Connect and
//! Debezium say that a number is a date. It also refuses defaults that writers accept, and a reader
//! has no use for them.

use std::collections::HashMap;

use serde_json::Value;
use weirgate_engine::Schema;

use super::{Avro, Meaning, Node, NodeId};
use crate::format::logical::{CONNECT_DECIMAL, Temporal, VARIABLE_DECIMAL, connect_scale};
use crate::format::plan::{full_name, parse_json};
use crate::format::writer::{label, quoted};

pub fn compile(schema: &Schema) -> Result<Avro, String> {
    let mut compiler = Compiler::default();
    for (_, text) in &schema.references {
        compiler.node(&parse_json(text)?, "")?;
    }
    let root = compiler.node(&parse_json(&schema.text)?, "")?;
    Ok(Avro { nodes: compiler.nodes, root })
}

#[derive(Default)]
struct Compiler {
    nodes: Vec<Node>,
    named: HashMap<String, NodeId>,
}

impl Compiler {
    fn node(&mut self, schema: &Value, namespace: &str) -> Result<NodeId, String> {
        let kind = match (schema, &schema["type"]) {
            (Value::Array(branches), _) => return self.union(branches, namespace),
            (Value::String(kind), _) | (_, Value::String(kind)) => kind.as_str(),
            (_, inner @ (Value::Object(_) | Value::Array(_))) => return self.node(inner, namespace),
            _ => return Err("a type is missing, or is neither a name, a list nor an object".to_owned()),
        };
        let node = match kind {
            "null" => Node::Null,
            "boolean" => Node::Boolean,
            "int" | "long" => temporal(schema).map_or(Node::Integer, Node::Temporal),
            "float" => Node::Float,
            "double" => Node::Double,
            "string" => Node::String,
            "bytes" => binary(schema, None)?,
            "array" if schema.is_object() => Node::Array(self.node(&schema["items"], namespace)?),
            "map" if schema.is_object() => Node::Map(self.node(&schema["values"], namespace)?),
            "record" | "error" | "enum" | "fixed" if schema.is_object() => return self.define(kind, schema, namespace),
            name => return self.find(name, namespace),
        };
        Ok(self.add(node))
    }

    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn union(&mut self, branches: &[Value], namespace: &str) -> Result<NodeId, String> {
        let branches: Vec<_> = branches.iter().map(|branch| self.node(branch, namespace)).collect::<Result<_, _>>()?;
        // The limit on a record's depth does not count unions.
        if branches.iter().any(|branch| matches!(self.nodes[*branch], Node::Union(_))) {
            return Err("a union holds a union".to_owned());
        }
        Ok(self.add(Node::Union(branches)))
    }

    fn find(&self, name: &str, namespace: &str) -> Result<NodeId, String> {
        let nearby = self.named.get(&full_name(namespace, name)?).filter(|_| !name.contains('.'));
        let found = nearby.or_else(|| self.named.get(name.trim_start_matches('.')));
        found.copied().ok_or_else(|| format!("the type {name} is not defined before it is used"))
    }

    fn define(&mut self, kind: &str, schema: &Value, namespace: &str) -> Result<NodeId, String> {
        let name = schema["name"].as_str().ok_or_else(|| format!("a {kind} has no name"))?;
        let (namespace, name) =
            name.rsplit_once('.').unwrap_or((schema["namespace"].as_str().unwrap_or(namespace), name));
        let name = full_name(namespace, name)?;
        let lacks = |what| format!("the {kind} {name} lacks {what}");
        // It has its place before its fields do, since they may name it.
        let id = self.add(Node::Null);
        self.named.insert(name.clone(), id);
        self.nodes[id] = match kind {
            "fixed" => binary(schema, Some(schema["size"].as_u64().ok_or_else(|| lacks("a size"))?))?,
            "enum" => {
                let symbols = schema["symbols"].as_array();
                let symbols = symbols.and_then(|all| all.iter().map(|symbol| symbol.as_str().map(quoted)).collect());
                Node::Enum(symbols.ok_or_else(|| lacks("symbols"))?)
            }
            _ => {
                let mut fields = Vec::new();
                for field in schema["fields"].as_array().ok_or_else(|| lacks("fields"))? {
                    let name = field["name"].as_str().ok_or_else(|| lacks("a field's name"))?;
                    fields.push((label(name), self.node(&field["type"], namespace)?));
                }
                if name == VARIABLE_DECIMAL && self.is_scale_and_value(&fields) {
                    Node::VariableDecimal
                } else {
                    Node::Record(fields)
                }
            }
        };
        Ok(id)
    }

    fn is_scale_and_value(&self, fields: &[(Box<[u8]>, NodeId)]) -> bool {
        let [(_, scale), (_, value)] = fields else { return false };
        matches!((&self.nodes[*scale], &self.nodes[*value]), (Node::Integer, Node::Binary { size: None, .. }))
    }
}

fn temporal(schema: &Value) -> Option<Temporal> {
    let by_avro = schema["logicalType"].as_str().and_then(Temporal::of_avro);
    by_avro.or_else(|| Temporal::named(schema["connect.name"].as_str()?))
}

/// A logical type that is unknown, or does not suit its type, is ignored, as Avro asks.
fn binary(schema: &Value, size: Option<u64>) -> Result<Node, String> {
    let meaning = match (schema["logicalType"].as_str(), size) {
        (Some("decimal"), _) => {
            let scale = schema.get("scale").map_or(Some(0), |scale| scale.as_i64()?.try_into().ok());
            Meaning::Decimal { scale: scale.ok_or("a decimal's scale is not a whole number")? }
        }
        (Some("big-decimal"), None) => Meaning::BigDecimal,
        (Some("uuid"), Some(16)) => Meaning::Uuid,
        (Some("duration"), Some(12)) => Meaning::Duration,
        _ if schema["connect.name"] == CONNECT_DECIMAL => {
            Meaning::Decimal { scale: connect_scale(&schema["connect.parameters"])? }
        }
        _ => Meaning::Opaque,
    };
    Ok(Node::Binary { size, meaning })
}
