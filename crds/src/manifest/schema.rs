//! Holds a resource against the CRD's schema. Messages never quote a value, except a wrong choice
//! from a fixed list: any other could be a password in the wrong place.

use serde_json::{Map, Value, json};

use super::{API_VERSION, Fault, KIND};

pub fn of_resource() -> Value {
    let definition = serde_json::to_value(crate::crd::definition()).expect("a CRD has only string keys");
    let spec = &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    let name = json!({"type": "string", "maxLength": 253, "description": "Lower-case letters, digits, dashes and dots.", "pattern": "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"});
    json!({
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "properties": {
            "apiVersion": {"type": "string", "enum": [API_VERSION]},
            "kind": {"type": "string", "enum": [KIND]},
            "metadata": {"type": "object", "required": ["name"], "properties": {"name": name}, "additionalProperties": {}},
            "spec": spec,
            "status": {},
        },
    })
}

pub fn check(resource: &Value, schema: &Value) -> Vec<Fault> {
    let mut walk = Walk::default();
    walk.value(resource, schema);
    walk.faults
}

/// The name that `wrong` most likely stands for.
fn nearest<'a>(wrong: &str, names: &[&'a str]) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&wrong.to_lowercase(), &name.to_lowercase());
    names.iter().copied().filter(|name| likeness(name) > 0.75).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

pub fn advice(wrong: &str, names: &[&str]) -> String {
    match nearest(wrong, names) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of {}", names.join(", ")),
    }
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn field_names(schema: &Value) -> Vec<&str> {
    schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect()
}

#[derive(Default)]
struct Walk {
    path: Vec<String>,
    /// The description of the field being looked at, to go after a message.
    meaning: String,
    faults: Vec<Fault>,
}

impl Walk {
    fn fault(&mut self, message: String) {
        self.faults.push((self.path.clone(), message));
    }

    fn below(&mut self, step: String, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn value(&mut self, value: &Value, schema: &Value) {
        match (schema["type"].as_str(), value) {
            (Some("object"), Value::Object(_)) if schema["x-kubernetes-preserve-unknown-fields"] == true => {}
            (Some("object"), Value::Object(fields)) => self.object(fields, schema),
            (Some("array"), Value::Array(items)) => {
                self.bounds(items.len() as f64, &schema["minItems"], &schema["maxItems"], " items");
                for (position, item) in items.iter().enumerate() {
                    self.below(position.to_string(), |walk| walk.value(item, &schema["items"]));
                }
            }
            (Some("string"), Value::String(text)) => self.string(text, schema),
            (Some("integer"), Value::Number(number)) if number.is_i64() => {
                self.bounds(number.as_f64().unwrap_or_default(), &schema["minimum"], &schema["maximum"], "");
            }
            (Some("boolean"), Value::Bool(_)) | (Some("number"), Value::Number(_)) => {}
            (None, _) if schema["x-kubernetes-int-or-string"] != true || value.is_string() || value.is_i64() => {}
            (Some("string"), Value::Object(_)) => {
                self.fault("expected text; put text that starts with `{` in quotes".into())
            }
            (Some("string"), Value::Number(_)) => {
                self.fault(
                    "expected text; give a duration its unit, as in 30s, and put any other number in quotes".into(),
                );
            }
            (kind, _) => self.fault(format!("expected {}", expectation(kind, schema))),
        }
    }

    fn object(&mut self, fields: &Map<String, Value>, schema: &Value) {
        let names = field_names(schema);
        let mut misspelt = Vec::new();
        for (name, value) in fields {
            match schema["properties"].get(name).or_else(|| schema.get("additionalProperties")) {
                Some(schema) => {
                    let meaning = schema["description"].as_str().map(|text| format!(". {}", text.replace('\n', " ")));
                    self.meaning = meaning.unwrap_or_default();
                    self.below(name.clone(), |walk| walk.value(value, schema));
                }
                None => {
                    misspelt.push(nearest(name, &names));
                    self.below(name.clone(), |walk| walk.fault(format!("unknown field; {}", advice(name, &names))));
                }
            }
        }
        for name in strings(&schema["required"]) {
            if !fields.contains_key(name) && !misspelt.contains(&Some(name)) {
                self.fault(format!("`{name}` is missing; add it"));
            }
        }
        let mut choices: Vec<_> =
            schema["oneOf"].as_array().into_iter().flatten().flat_map(|choice| strings(&choice["required"])).collect();
        choices.sort_unstable();
        let chosen = choices.iter().filter(|choice| fields.contains_key(**choice)).count();
        if !choices.is_empty() && misspelt.is_empty() && chosen != 1 {
            self.fault(format!("set exactly one of {}", choices.join(", ")));
        }
    }

    fn string(&mut self, text: &str, schema: &Value) {
        let choices = strings(&schema["enum"]);
        if !choices.is_empty() && !choices.contains(&text) {
            self.fault(format!("`{text}` is not a choice here; {}", advice(text, &choices)));
        }
        self.bounds(text.chars().count() as f64, &schema["minLength"], &schema["maxLength"], " characters");
        if let Some(pattern) = schema["pattern"].as_str()
            && regex_lite::Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(text))
        {
            self.fault(format!("must match {pattern}{}", self.meaning));
        }
        if schema["format"] == "date-time" && text.parse::<jiff::Timestamp>().is_err() {
            self.fault("expected a time with its zone, such as 2027-01-01T14:05:00Z".to_owned());
        }
    }

    fn bounds(&mut self, size: f64, least: &Value, most: &Value, unit: &str) {
        if let Some(least) = least.as_f64().filter(|least| size < *least) {
            self.fault(format!("expected at least {least}{unit}"));
        }
        if let Some(most) = most.as_f64().filter(|most| size > *most) {
            self.fault(format!("expected at most {most}{unit}"));
        }
    }
}

fn expectation(kind: Option<&str>, schema: &Value) -> String {
    let names = field_names(schema).join(", ");
    match kind {
        Some("object") if schema.get("oneOf").is_some() => format!("a mapping with one of {names}"),
        Some("object") if !names.is_empty() => format!("a mapping, which may hold {names}"),
        Some("object") => "a mapping".to_owned(),
        Some("array") => "a list, such as [a, b]".to_owned(),
        Some("string") => "text; put a number or `true` in quotes".to_owned(),
        Some("integer" | "number") => "a whole number, without quotes".to_owned(),
        Some("boolean") => "true or false, without quotes".to_owned(),
        _ => "a whole number, or text in quotes".to_owned(),
    }
}
