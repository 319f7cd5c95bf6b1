//! The id that a key stands for, whichever format it came in.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use weirgate_engine::json;

const MAX_DEPTH: usize = 8;
const UNREADABLE: &str = "the key is not valid JSON";

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// Appends the id of a key that is given as JSON text.
///
/// A string, number or boolean is its own text, and so is a struct that holds only one of those.
/// Any other key is its JSON with the names sorted and no spaces, so that the id outlives a change
/// of format or of the fields' order.
pub fn push_id(key: &str, id: &mut String) -> Result<(), &'static str> {
    let mut key = key.trim();
    if key.starts_with('{') {
        let members: Members<'_> = serde_json::from_str(key).map_err(|_| UNREADABLE)?;
        if members.values().all(|member| member.get() == "null") {
            return Err("no field of the key has a value");
        }
        let only = members.values().next().filter(|only| members.len() == 1 && !is_compound(only.get()));
        key = only.map_or(key, |only| only.get());
    }
    if is_compound(key) {
        let mut text = Vec::with_capacity(key.len());
        push_canonical(key, MAX_DEPTH, &mut text)?;
        id.push_str(&String::from_utf8_lossy(&text));
    } else {
        id.push_str(&json::scalar(key).filter(|text| !text.is_empty()).ok_or("the key is null or empty")?);
    }
    Ok(())
}

fn is_compound(json: &str) -> bool {
    json.starts_with(['{', '['])
}

fn push_canonical(json: &str, depth_left: usize, out: &mut Vec<u8>) -> Result<(), &'static str> {
    let deeper = || depth_left.checked_sub(1).ok_or("the key is nested too deeply");
    match json.as_bytes().first() {
        Some(b'{') => {
            out.push(b'{');
            let members: Members<'_> = serde_json::from_str(json).map_err(|_| UNREADABLE)?;
            for (index, (name, member)) in members.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                json::push_string(out, name);
                out.push(b':');
                push_canonical(member.get(), deeper()?, out)?;
            }
            out.push(b'}');
        }
        Some(b'[') => {
            out.push(b'[');
            let items: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| UNREADABLE)?;
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                push_canonical(item.get(), deeper()?, out)?;
            }
            out.push(b']');
        }
        Some(b'"') => json::push_string(out, &json::scalar(json).ok_or(UNREADABLE)?),
        _ => out.extend_from_slice(json.as_bytes()),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(key: &str) -> Option<String> {
        let mut id = String::new();
        push_id(key, &mut id).ok().map(|()| id)
    }

    #[test]
    fn a_struct_of_one_field_is_that_field() {
        assert_eq!(id(r#"{"id": 9007199254740993}"#).unwrap(), "9007199254740993");
        assert_eq!(id(r#"{"id":"a\u0062"}"#).unwrap(), "ab");
    }

    #[test]
    fn order_spaces_and_escapes_do_not_change_an_id() {
        let expected = r#"{"line":[1,{"a":null,"b":"é"}],"order":1.50}"#;
        assert_eq!(id(r#" { "order": 1.50, "line": [ 1, {"b":"\u00e9", "a":null} ] }"#).unwrap(), expected);
    }

    #[test]
    fn a_key_that_names_nothing_gives_no_id() {
        for key in ["null", "\"\"", "{}", r#"{"id":null}"#, r#"{"id":""}"#, r#"{"a":null,"b":null}"#] {
            assert_eq!(id(key), None, "{key}");
        }
        assert_eq!(id(&("[".repeat(100_000) + &"]".repeat(100_000))), None);
    }
}
