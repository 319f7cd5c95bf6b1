//! Reads `KafkaConnector`s from YAML text, and refuses what the API server would refuse, with the
//! line and the fix.

mod schema;
mod tree;

use std::fmt;

use serde_json::Value;

use crate::spec::ALLOWED_PROPERTIES;
use crate::{KafkaConnector, KafkaConnectorSpec, rules};
use tree::Tree;

const KIND: &str = "KafkaConnector";
const API_VERSION: &str = "weirgate.dev/v1alpha1";

#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: u64,
    /// The keys and list positions that lead to the fault.
    pub path: Vec<String>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(formatter, "{}: ", self.path.join("."))?;
        }
        formatter.write_str(&self.message)
    }
}

/// Holds the schema, which takes milliseconds to build and over a megabyte to keep.
pub struct Reader {
    schema: Value,
    further: Option<Box<FurtherCheck>>,
}

/// Gives the field to blame, below `spec`, and what is wrong there.
type FurtherCheck = dyn Fn(&KafkaConnectorSpec) -> Result<(), (String, String)> + Send + Sync;

impl Default for Reader {
    fn default() -> Self {
        Self { schema: schema::of_resource(), further: None }
    }
}

impl Reader {
    /// Adds a check that needs more than this crate has, for specs that pass all the others.
    pub fn with(self, check: Box<FurtherCheck>) -> Self {
        Self { further: Some(check), ..self }
    }

    fn check_further(&self, connector: KafkaConnector) -> Result<KafkaConnector, Vec<Fault>> {
        let verdict = self.further.as_ref().map_or(Ok(()), |check| check(&connector.spec));
        verdict.map(|()| connector).map_err(|(field, message)| vec![fault(&format!("spec.{field}"), message)])
    }

    /// The connectors among the documents of `text`. Documents of other kinds are passed over.
    pub fn parse(&self, text: &str) -> Result<Vec<KafkaConnector>, Vec<Problem>> {
        let mut connectors = Vec::new();
        let mut problems = Vec::new();
        for document in Tree::parse_all(text).map_err(|problem| vec![problem])? {
            for resource in document.resources().into_iter().filter(|resource| is_meant_for_us(&resource.to_json())) {
                match connector(resource.to_json(), &self.schema).and_then(|it| self.check_further(it)) {
                    Ok(connector) => connectors.push(connector),
                    Err(faults) => problems.extend(faults.into_iter().map(|(path, message)| Problem {
                        line: resource.line_of(&path),
                        path,
                        message,
                    })),
                }
            }
        }
        problems.sort_by_key(|problem| problem.line);
        if problems.is_empty() { Ok(connectors) } else { Err(problems) }
    }
}

/// [`Reader::parse`], for a single text.
pub fn parse(text: &str) -> Result<Vec<KafkaConnector>, Vec<Problem>> {
    Reader::default().parse(text)
}

/// A path and what is wrong there.
type Fault = (Vec<String>, String);

fn fault(path: &str, message: impl Into<String>) -> Fault {
    (path.split('.').map(str::to_owned).collect(), message.into())
}

/// A misspelt `kind` or `apiVersion` must be reported, not taken for another tool's resource.
fn is_meant_for_us(resource: &Value) -> bool {
    let text = |key: &str| resource[key].as_str().unwrap_or_default().to_lowercase();
    text("apiVersion").contains("weirgate")
        || text("kind") == KIND.to_lowercase()
        || resource["spec"].get("sink").is_some() && (text("kind").is_empty() || text("apiVersion").is_empty())
}

fn connector(resource: Value, schema: &Value) -> Result<KafkaConnector, Vec<Fault>> {
    if resource["apiVersion"].as_str().is_some_and(|version| version.contains("strimzi")) {
        return Err(vec![fault(
            "apiVersion",
            format!("this is Strimzi's KafkaConnector; Weirgate's is {API_VERSION}"),
        )]);
    }
    let mut faults = wrong_properties(&resource);
    if faults.is_empty() {
        faults = schema::check(&resource, schema);
    }
    if !faults.is_empty() {
        return Err(faults);
    }
    let spec: KafkaConnectorSpec = serde_path_to_error::deserialize(&resource["spec"])
        .map_err(|error| vec![fault(&blamed_path(&resource, &error), error.inner().to_string())])?;
    let broken = rules::broken_by(&spec);
    if !broken.is_empty() {
        return Err(broken.into_iter().map(|rule| fault(&format!("spec.{}", rule.field), rule.message)).collect());
    }
    let mut connector = KafkaConnector::new(resource["metadata"]["name"].as_str().unwrap_or_default(), spec);
    connector.metadata.namespace = resource["metadata"]["namespace"].as_str().map(str::to_owned);
    Ok(connector)
}

/// serde loses the path inside a flattened struct. The field at fault is then the one whose
/// removal changes the error.
fn blamed_path(resource: &Value, error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    let path = format!("spec.{}", error.path()).replace('[', ".").replace(']', "");
    let pointer = format!("/{}", path.replace('.', "/"));
    let is_at_fault = |key: &&String| {
        let mut trial = resource.clone();
        trial.pointer_mut(&pointer).and_then(Value::as_object_mut).and_then(|fields| fields.remove(*key));
        serde_json::from_value::<KafkaConnectorSpec>(trial["spec"].take())
            .err()
            .is_none_or(|other| other.to_string() != error.inner().to_string())
    };
    match resource.pointer(&pointer).and_then(Value::as_object).and_then(|fields| fields.keys().find(is_at_fault)) {
        Some(key) => format!("{path}.{key}"),
        None => path,
    }
}

/// Each at its own line, and before the schema objects to the value of one that may not be set.
fn wrong_properties(resource: &Value) -> Vec<Fault> {
    let check = |(name, value): (&String, &Value)| {
        let is_number = value.is_i64() || value.as_str().is_some_and(|text| text.parse::<i64>().is_ok());
        let message = if !ALLOWED_PROPERTIES.contains(&name.as_str()) {
            format!("this property may not be set; {}", schema::advice(name, ALLOWED_PROPERTIES))
        } else if !is_number && (name.ends_with(".ms") || name.ends_with(".bytes")) {
            "expected a whole number, with no unit".to_owned()
        } else {
            return None;
        };
        Some((["spec", "kafka", "properties", name].map(str::to_owned).into(), message))
    };
    resource["spec"]["kafka"]["properties"].as_object().into_iter().flatten().filter_map(check).collect()
}

#[cfg(test)]
mod tests;
