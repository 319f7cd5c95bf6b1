use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::{Value, json};

use super::*;

fn written(source: &str) -> Result<String, Fault> {
    let mut out = Vec::new();
    Fields::new("id").write("7", source.as_bytes(), &mut out)?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

#[test]
fn nested_fields_get_dotted_names_and_values_keep_their_text() {
    assert_eq!(
        written(r#"{"a":1.10,"b":"{\"","n":{"inc":1e3},"l":[1,"]"],"o":[{"x":1},{"x":[2]},[3],4],"e":{},"z":null}"#),
        Ok(r#"{"id":"7","a":1.10,"b":"{\"","n.inc":1e3,"l":[1,"]"],"o.x":1,"o.x":[2],"o":[3],"o":4,"z":null}"#.into())
    );
}

#[test]
fn a_record_cannot_set_the_id_or_solrs_own_fields_however_it_spells_them() {
    assert_eq!(written(r#"{"id":7,"_version_":-1,"\u005froot_":"x","_a":1}"#), Ok(r#"{"id":"7","_a":1}"#.into()));
    assert_eq!(written(r#"{"\u0069d":"8"}"#), Ok(r#"{"id":"7","\u0069d_s":"8"}"#.into()));
    assert_eq!(written(r#"{"_childDocuments_":[{"id":"8"}]}"#), Ok(r#"{"id":"7","_childDocuments_.id":"8"}"#.into()));
    assert!(written(r#"{"_childDocuments_":1}"#).is_err() && written("[]").is_err());
}

#[test]
fn depth_and_growth_are_bounded() {
    assert!(written(&format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000))).is_err());
    assert!(written(&format!(r#"{{"{}":[{}[]]}}"#, "a".repeat(10_000), "1,".repeat(10_000))).is_err());
}

fn any_value(random: &mut fastrand::Rng, depth: u8) -> Value {
    const TEXTS: [&str; 12] = ["a", "b", "c, d", "e:", "set", "", "[", "\"", "\\", "},{", "é\n", "_b"];
    let text = |random: &mut fastrand::Rng| TEXTS[random.usize(..TEXTS.len())];
    match if depth == 0 { 0 } else { random.u8(if depth < 4 { 0..6 } else { 2..6 }) } {
        0 => (0..random.u8(..4)).map(|_| (text(random), any_value(random, depth + 1))).collect(),
        1 => (0..random.u8(..4)).map(|_| any_value(random, depth + 1)).collect(),
        2 => json!(random.i32(..)),
        3 => Value::Null,
        _ => json!(text(random)),
    }
}

fn leaves(name: Option<&str>, value: &Value) -> Vec<(String, Value)> {
    let below = |key: &str| name.map_or_else(|| key.to_owned(), |name| format!("{name}.{key}"));
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| leaves(Some(&below(key)), value)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| leaves(name, item)).collect(),
        scalar => vec![(name.unwrap().to_owned(), scalar.clone())],
    }
}

/// Reads a document as Solr does, and fails on anything but scalars and lists of them.
struct FlatValues;

impl<'de> Visitor<'de> for FlatValues {
    type Value = Vec<(String, Value)>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a document")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let mut found = Vec::new();
        while let Some((name, value)) = fields.next_entry::<String, Value>()? {
            let values = value.as_array().cloned().unwrap_or_else(|| vec![value]);
            assert!(!values.iter().any(|value| value.is_object() || value.is_array()));
            found.extend(values.into_iter().map(|value| (name.clone(), value)));
        }
        Ok(found)
    }
}

#[test]
fn any_object_becomes_one_flat_document_with_all_its_values_and_no_cut_text_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..20_000 {
        let value = any_value(&mut random, 0);
        let source = if round % 2 == 0 { value.to_string() } else { format!(" {value:#}") };
        let document = written(&source).unwrap();
        let mut reader = serde_json::Deserializer::from_str(&document);
        let found = reader.deserialize_map(FlatValues).unwrap();
        reader.end().unwrap();
        assert_eq!(found[1..], leaves(None, &value), "{source}");
        let _ = written(&source[..source.floor_char_boundary(random.usize(..source.len()))]);
    }
}
