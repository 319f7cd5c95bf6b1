use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Constant;
use crate::syntax::{Parsed, Pattern, Place, TopicPattern};

/// A schema cannot refer to itself, so conditions nest only this far. That is enough for any formula.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct When {
    #[serde(flatten)]
    pub clause: Clause,
    /// Conditions that must all hold. Each has the fields of `when`, apart from `all`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 64))]
    pub all: Vec<Clause>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Clause {
    #[serde(flatten)]
    pub test: Test,
    /// Conditions of which one must hold. Each has the fields of `when`, apart from `all` and `any`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 64))]
    pub any: Vec<Test>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Test {
    /// The path that `equals`, `in`, `matches` or `exists` looks at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<Parsed<Place>>,
    /// In place of `field`: the name of a header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// Holds if the field, or an item of it, has this text, number or boolean.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equals: Option<Constant>,
    /// Holds if it equals one of these.
    #[serde(default, rename = "in", skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1))]
    pub one_of: Vec<Constant>,
    /// Holds if this regular expression is found in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matches: Option<Parsed<Pattern>>,
    /// Holds if it is there, even as null, or with `false` if it is not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exists: Option<bool>,
    /// Holds if this regular expression matches the whole name of the record's topic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Parsed<TopicPattern>>,
    /// Holds if the record has no value, or with `false` if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tombstone: Option<bool>,
    /// Turns the condition round.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub not: bool,
}

impl When {
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        std::iter::once(&self.clause).chain(&self.all)
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.clauses().flat_map(|clause| std::iter::once(&clause.test).chain(&clause.any))
    }
}

impl Test {
    pub fn place(&self) -> Option<Place> {
        self.field.as_deref().cloned().or_else(|| self.header.clone().map(Place::Header))
    }
}
