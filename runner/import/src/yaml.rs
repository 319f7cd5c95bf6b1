//! Prints YAML as a person would write it: in the order that data flows, with short mappings on one line.

use serde_json::Value;

/// Other names follow in the alphabet's order, and then `when`.
const FIRST: &str = "apiVersion kind metadata name spec state replicas bootstrapServers kafka schemaRegistry source \
                     replay steps id sink class url topics topicPattern mechanism username field from pattern";
const WIDTH: usize = 60;

pub fn document(value: &Value) -> String {
    let mut text = String::new();
    block(value, 0, &mut text);
    text
}

/// Null stands for a field that is not set.
fn fields(value: &Value) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = crate::settings::members(value).filter(|(_, value)| !value.is_null()).collect();
    fields
        .sort_by_key(|(name, _)| (*name == "when", FIRST.split(' ').position(|it| it == *name).unwrap_or(usize::MAX)));
    fields
}

fn block(value: &Value, indent: usize, out: &mut String) {
    for (position, (name, value)) in fields(value).into_iter().enumerate() {
        if position > 0 || !out.ends_with("- ") {
            out.push_str(&" ".repeat(indent));
        }
        out.push_str(&scalar(name));
        let line = flow(value);
        let is_short = line.len() <= WIDTH && indent > 2 || line == "{}";
        match value {
            Value::Object(_) if !is_short => {
                out.push_str(":\n");
                block(value, indent + 2, out);
            }
            Value::Array(items) if !is_short && items.iter().all(|item| !fields(item).is_empty()) => {
                out.push_str(":\n");
                for item in items {
                    out.push_str(&format!("{}- ", " ".repeat(indent + 2)));
                    block(item, indent + 4, out);
                }
            }
            _ => out.push_str(&format!(": {line}\n")),
        }
    }
}

fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(_) => {
            let fields = fields(value).into_iter().map(|(name, value)| format!("{}: {}", scalar(name), flow(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Quotes all that some YAML reader could take for anything but this text.
fn scalar(text: &str) -> String {
    const WORDS: [&str; 12] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    let is_plain = text.starts_with(|it: char| it.is_ascii_alphabetic() || "$/_".contains(it))
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "$/_.-".contains(it))
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.to_owned();
    }
    let is_unprintable = |it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}' | '\u{feff}');
    let escape = |it: char| if is_unprintable(it) { format!("\\u{:04x}", u32::from(it)) } else { it.to_string() };
    Value::from(text).to_string().chars().map(escape).collect()
}
