//! A YAML document that remembers the line of each key and item.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::Problem;

pub enum Tree {
    Scalar(Value),
    List(Vec<Spanned<Tree>>),
    Map(Vec<(Spanned<String>, Tree)>),
}

impl Tree {
    pub fn parse_all(text: &str) -> Result<Vec<Self>, Problem> {
        // A snippet could show a password that stands on a nearby line.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        serde_saphyr::from_str_multiple_with_options(text, options).map_err(|error| Problem {
            line: error.location().map_or(1, |location| location.line()),
            path: Vec::new(),
            message: format!("not valid YAML: {}", error.render_with_formatter(&serde_saphyr::UserMessageFormatter)),
        })
    }

    /// The document itself, or the items of the `List` that `kubectl get -o yaml` prints.
    pub fn resources(&self) -> Vec<&Self> {
        match self.child("items") {
            Some((_, Self::List(items))) => items.iter().map(|item| &item.value).collect(),
            _ => vec![self],
        }
    }

    /// The line of the last step of `path` that exists.
    pub fn line_of(&self, path: &[String]) -> u64 {
        let mut line = match self {
            Self::Map(entries) => entries.first().map_or(1, |(key, _)| key.referenced.line()),
            _ => 1,
        };
        let mut node = self;
        for step in path {
            let Some(child) = node.child(step) else { break };
            (line, node) = child;
        }
        line
    }

    fn child(&self, step: &str) -> Option<(u64, &Self)> {
        match self {
            Self::Scalar(_) => None,
            Self::List(items) => {
                items.get(step.parse::<usize>().ok()?).map(|item| (item.referenced.line(), &item.value))
            }
            Self::Map(entries) => {
                entries.iter().find(|(key, _)| key.value == step).map(|(key, value)| (key.referenced.line(), value))
            }
        }
    }

    /// A key whose value is null counts as absent, as it does for the API server.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::List(items) => items.iter().map(|item| item.value.to_json()).collect(),
            Self::Map(entries) => entries
                .iter()
                .filter(|(_, value)| !matches!(value, Self::Scalar(Value::Null)))
                .map(|(key, value)| (key.value.clone(), value.to_json()))
                .collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Tree, E> {
            Ok(Tree::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Tree::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Tree::Map)
    }
}
