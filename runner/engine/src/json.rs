//! Reads and writes JSON text without building a tree, so that numbers stay exactly as written.

pub mod ends;
mod scan;

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Checks that `json` is one JSON value. It does not check for UTF-8.
pub fn validate(json: &[u8]) -> serde_json::Result<()> {
    scan::scan(json, None).map_or_else(|| serde_json::from_slice::<IgnoredAny>(json).map(drop), |_| Ok(()))
}

/// Does what [`validate`] does, and finds the text of the field that `keys` lead to.
pub fn field<'a>(json: &'a [u8], keys: &[String]) -> serde_json::Result<Option<&'a str>> {
    let Some((key, deeper)) = keys.split_first() else { return validate(json).map(|()| None) };
    let found =
        match scan::scan(json, Some(key.as_bytes())).map(|place| place.map(|place| str::from_utf8(&json[place]))) {
            Some(Some(Ok(text))) => Some(text),
            Some(None) => None,
            _ => member_by_serde(json, key)?,
        };
    match found {
        Some(inner) if !deeper.is_empty() => field(inner.as_bytes(), deeper),
        found => Ok(found),
    }
}

fn member_by_serde<'a>(json: &'a [u8], key: &str) -> serde_json::Result<Option<&'a str>> {
    if !is_object(json) {
        return serde_json::from_slice::<IgnoredAny>(json).map(|_| None);
    }
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let found = de::Deserializer::deserialize_map(&mut deserializer, FindKey(key))?;
    deserializer.end().map(|()| found)
}

#[inline]
pub fn is_object(json: &[u8]) -> bool {
    json.trim_ascii_start().starts_with(b"{")
}

/// The contents of a JSON string, or the text of a number or boolean. `None` for anything else.
pub fn scalar(json: &str) -> Option<Cow<'_, str>> {
    #[derive(Deserialize)]
    struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

    match json.as_bytes().first()? {
        b'"' => serde_json::from_str::<Text<'_>>(json).ok().map(|text| text.0),
        b'{' | b'[' | b'n' => None,
        _ => Some(json.into()),
    }
}

/// Appends `text` as a JSON string.
pub fn push_string(out: &mut Vec<u8>, text: &str) {
    // No early exit, so that the compiler checks many bytes at once. Ids rarely need escapes.
    let needs_escapes =
        text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\'));
    if needs_escapes {
        serde_json::to_writer(out, text).expect("a Vec takes any write");
    } else {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    }
}

struct FindKey<'a>(&'a str);

impl<'de> Visitor<'de> for FindKey<'_> {
    type Value = Option<&'de str>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(matches) = entries.next_key_seed(IsKey(self.0))? {
            if !matches {
                entries.next_value::<IgnoredAny>()?;
            } else if found.replace(entries.next_value::<&RawValue>()?.get()).is_some() {
                return Err(de::Error::custom(format_args!("the key `{}` occurs twice", self.0)));
            }
        }
        Ok(found)
    }
}

struct IsKey<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for IsKey<'_> {
    type Value = bool;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for IsKey<'_> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<bool, E> {
        Ok(key == self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find<'a>(json: &'a str, path: &[&str]) -> serde_json::Result<Option<&'a str>> {
        field(json.as_bytes(), &path.iter().map(|key| key.to_string()).collect::<Vec<_>>())
    }

    #[test]
    fn a_field_keeps_its_exact_text() {
        let json = r#" {"x":{"n":1},"a":{"\u006e": 12345678901234567890123e+2}}"#;
        assert_eq!(find(json, &["a", "n"]).unwrap(), Some("12345678901234567890123e+2"));
        assert_eq!(find(json, &["n"]).unwrap(), None);
        assert_eq!(find(json, &["x", "n", "deeper"]).unwrap(), None);
    }

    #[test]
    fn a_key_that_occurs_twice_is_an_error() {
        assert!(find(r#"{"id":1,"id":2}"#, &["id"]).is_err());
    }

    #[test]
    fn finding_a_field_agrees_with_a_full_parse_on_damaged_text() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let mut json = br#"{"a":[1,{"b":null}],"id":"x\n","c":-1.5}"#.to_vec();
            let at = random.usize(..json.len());
            json[at] = *random.choice(b"{}[]\",:\\ \n1x").unwrap();
            let whole = serde_json::from_slice::<serde_json::Value>(&json).ok();
            let found = field(&json, &["id".to_owned()]).ok();
            let found = found.map(|text| text.map(|text| serde_json::from_str(text).unwrap()));
            assert_eq!(found, whole.map(|whole| whole.get("id").cloned()));
        }
    }

    #[test]
    fn any_text_stays_text_in_a_json_string() {
        for text in ["plain é", "\"}}\n{\"delete\":{", "\\", "\u{1f}"] {
            let mut out = Vec::new();
            push_string(&mut out, text);
            assert_eq!(scalar(str::from_utf8(&out).unwrap()).unwrap(), text);
        }
    }
}
