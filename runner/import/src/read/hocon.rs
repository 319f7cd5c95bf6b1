//! HOCON, and so also JSON with comments. It reads no other file and no environment variable.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 64;
/// Each substitution can double a value.
const MAX_SUBSTITUTED_BYTES: usize = 1 << 20;

type Parsed<T> = Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a str,
    /// What has been read so far, for substitutions.
    root: Value,
    substituted_bytes: usize,
    unset: BTreeSet<String>,
}

/// `${?NAME}` of an unknown name counts as unset, and those names come with the value. `${NAME}` becomes `${env:NAME}`.
/// A fault comes with its line.
pub fn parse(text: &str) -> Result<(Value, BTreeSet<String>), (usize, &'static str)> {
    let mut parser = Parser { rest: text, root: Value::Null, substituted_bytes: 0, unset: BTreeSet::new() };
    match parser.document() {
        Ok(value) => Ok((value, parser.unset)),
        Err(fault) => Err((text[..text.len() - parser.rest.len()].matches('\n').count() + 1, fault)),
    }
}

impl Parser<'_> {
    fn document(&mut self) -> Parsed<Value> {
        self.skip(true);
        if !self.rest.starts_with(['{', '[']) {
            return self.object(None, Some(&[]), 0);
        }
        let value = self.value(Some(&[]), 0)?.unwrap_or_default();
        self.skip(true);
        if self.rest.is_empty() { Ok(value) } else { Err("text follows the last bracket; remove it") }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn skip(&mut self, also_separators: bool) {
        loop {
            let is_blank = |it: char| if it == '\n' || it == ',' { also_separators } else { it.is_whitespace() };
            self.rest = self.rest.trim_start_matches(is_blank);
            if !self.rest.starts_with('#') && !self.rest.starts_with("//") {
                return;
            }
            self.rest = self.rest.trim_start_matches(|it| it != '\n');
        }
    }

    /// `path` leads here from the root, unless a list is on the way.
    fn object(&mut self, closer: Option<&str>, path: Option<&[String]>, depth: usize) -> Parsed<Value> {
        let mut object = Value::Object(Map::new());
        loop {
            self.skip(true);
            if closer.map_or(self.rest.is_empty(), |closer| self.eat(closer)) {
                return Ok(object);
            }
            let keys = self.keys()?;
            self.skip(true);
            let appends = self.eat("+=");
            if !(appends || self.eat(":") || self.eat("=") || self.rest.starts_with('{')) {
                return Err("a key needs a : or = after it");
            }
            self.skip(true);
            let full = path.map(|path| [path, &keys].concat());
            let Some(mut value) = self.value(full.as_deref(), depth + keys.len())? else { continue };
            if appends {
                let earlier = keys.iter().fold(&object, |value, key| &value[key]);
                value = crate::settings::items(earlier).iter().cloned().chain([value]).collect();
            }
            if let Some(full) = full {
                merge(&mut self.root, nested(&full, value.clone()));
            }
            merge(&mut object, nested(&keys, value));
        }
    }

    fn keys(&mut self) -> Parsed<Vec<String>> {
        let mut keys = Vec::new();
        loop {
            keys.push(match self.quoted()? {
                Some(key) => key,
                None => match self.word(".")? {
                    word if word == "include" => return Err("include is not read; paste that file's text here"),
                    word => word,
                },
            });
            if !self.eat(".") {
                return Ok(keys);
            }
        }
    }

    fn word(&mut self, also_ends: &str) -> Parsed<String> {
        let ends = |it: char| it.is_whitespace() || "$\"{}[]:=,+#\\".contains(it) || also_ends.contains(it);
        let word = self.rest.split(ends).next().and_then(|word| word.split("//").next()).unwrap_or_default();
        self.rest = &self.rest[word.len()..];
        match word.is_empty() {
            true if self.rest.is_empty() => Err("the file ends early; close its brackets"),
            true => Err("this character cannot stand here; quote the text, or check the brackets"),
            false => Ok(word.to_owned()),
        }
    }

    fn quoted(&mut self) -> Parsed<Option<String>> {
        if self.eat("\"\"\"") {
            let (text, rest) = self.rest.split_once("\"\"\"").ok_or("a \"\"\" is never closed")?;
            self.rest = rest;
            return Ok(Some(text.to_owned()));
        }
        if !self.rest.starts_with('"') {
            return Ok(None);
        }
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let text = strings.next().and_then(Result::ok).ok_or("a string is not closed, or has a bad escape")?;
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(Some(text))
    }

    /// Joins the parts on one line.
    fn value(&mut self, path: Option<&[String]>, depth: usize) -> Parsed<Option<Value>> {
        if depth > MAX_DEPTH {
            return Err("it is nested too deeply");
        }
        let mut joined = None;
        loop {
            let before = self.rest;
            self.skip(false);
            if self.rest.is_empty() || self.rest.starts_with(['\n', ',', '}', ']']) {
                return Ok(joined);
            }
            let gap = &before[..before.len() - self.rest.len()];
            joined = match (joined, self.part(path, depth)?) {
                (None, only) | (only, None) => only,
                (Some(Value::Array(first)), Some(Value::Array(second))) => Some([first, second].concat().into()),
                (Some(mut first @ Value::Object(_)), Some(second @ Value::Object(_))) => {
                    merge(&mut first, second);
                    Some(first)
                }
                (Some(first), Some(second)) if [&first, &second].iter().any(|it| it.is_array() || it.is_object()) => {
                    return Err("a comma or a line break is missing");
                }
                (Some(first), Some(second)) => {
                    Some([crate::settings::text(&first), crate::settings::text(&second)].join(gap).into())
                }
            };
        }
    }

    fn part(&mut self, path: Option<&[String]>, depth: usize) -> Parsed<Option<Value>> {
        if self.eat("{") {
            return self.object(Some("}"), path, depth + 1).map(Some);
        }
        if self.eat("[") {
            let mut items = Vec::new();
            loop {
                self.skip(true);
                if self.eat("]") {
                    return Ok(Some(items.into()));
                } else if self.rest.is_empty() || self.rest.starts_with('}') {
                    return Err("a list is never closed; add its ]");
                }
                items.extend(self.value(None, depth + 1)?);
            }
        }
        if self.eat("${") {
            return self.substitution();
        }
        Ok(Some(match self.quoted()? {
            Some(text) => text.into(),
            None => self.word("").map(|word| serde_json::from_str(&word).unwrap_or(Value::String(word)))?,
        }))
    }

    fn substitution(&mut self) -> Parsed<Option<Value>> {
        let is_optional = self.eat("?");
        let keys = self.keys()?;
        if !self.eat("}") {
            return Err("a ${ is never closed");
        }
        let found = keys.iter().try_fold(&self.root, |value, key| value.get(key)).cloned();
        self.substituted_bytes += found.as_ref().map_or(0, |found| found.to_string().len());
        if self.substituted_bytes > MAX_SUBSTITUTED_BYTES {
            return Err("its substitutions are too large");
        }
        if is_optional && found.is_none() {
            self.unset.insert(keys.join("."));
        }
        Ok(found.or_else(|| (!is_optional).then(|| format!("${{env:{}}}", keys.join(".")).into())))
    }
}

fn nested(keys: &[String], value: Value) -> Value {
    keys.iter().rev().fold(value, |value, key| Value::Object(Map::from_iter([(key.clone(), value)])))
}

fn merge(target: &mut Value, value: Value) {
    match (target, value) {
        (Value::Object(target), Value::Object(fields)) => {
            fields.into_iter().for_each(|(name, value)| merge(target.entry(name).or_insert(Value::Null), value));
        }
        (target, value) => *target = value,
    }
}
