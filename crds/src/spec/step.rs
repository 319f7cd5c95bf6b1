use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::{Custom, When};
use crate::syntax::{DateFormat, Parsed, Pattern, Place, Template, Zone};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Step {
    #[serde(flatten)]
    pub action: Action,
    /// Runs the step only for records of which all that is set here holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Box<When>>,
}

/// Sorted, since Kubernetes does not keep the order of a mapping's keys.
pub type ByPlace<T> = BTreeMap<Parsed<Place>, T>;

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    /// Moves each path to another, all at once: `{from: to}`.
    Rename(ByPlace<Parsed<Place>>),
    /// Copies each path to another, all at once: `{from: to}`.
    Copy(ByPlace<Parsed<Place>>),
    /// Gives each path a constant.
    Set(ByPlace<Constant>),
    /// Gives each path a text, with `{field:path}`, `{key}`, `{topic}` and `{date:%Y}` filled in.
    Compose(ByPlace<Parsed<Template>>),
    /// Removes these paths.
    Remove(Vec<Parsed<Place>>),
    /// Removes every field but these.
    Keep(Vec<Parsed<Place>>),
    /// Drops the record.
    Drop(Empty),
    /// Lifts the fields of nested objects to the top, under joined names.
    Flatten(Flatten),
    /// Gives each path a type: `string`, `integer`, `number` or `boolean`.
    Cast(ByPlace<Kind>),
    /// Hides the contents of fields.
    Mask(Mask),
    /// Removes the white space around the text at these paths.
    Trim(Vec<Parsed<Place>>),
    /// Splits text into a list.
    Split(Split),
    /// Replaces each match of a regular expression.
    Replace(Replace),
    /// Makes a field of each named group in the first match of a regular expression.
    Extract(Extract),
    /// Turns text that holds JSON into that JSON.
    ParseJson(Conversion),
    /// Reads a date, and writes it in another format.
    Date(Date),
    /// Names the index, collection or topic, with the placeholders of `compose`.
    Route(Parsed<Template>),
    /// Deletes the document that has the record's id, in place of writing it.
    Delete(Empty),
    /// Turns a Debezium change event into its row, or into a delete.
    Debezium(Debezium),
    /// Makes a document of each piece of a long text.
    Chunk(Chunk),
    /// A jq filter. No output drops the record, and several make several documents. It sees `$key`,
    /// `$headers`, `$topic`, `$partition`, `$offset` and `$timestamp`.
    Jq(JqFilter),
    /// Reads the file that the record names, for the `parse` step that follows.
    Fetch(Box<super::Fetch>),
    /// Makes a record of the text and metadata of the fetched file, or else of the record's value.
    Parse(Box<super::Parse>),
    /// A step of the runner in `pod.image`.
    Custom(Custom),
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Empty {}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct JqFilter(#[schemars(length(min = 1, max = 16384))] pub String);

impl JqFilter {
    /// Those that its text names. The others are not worked out.
    pub fn variables(&self) -> Vec<Place> {
        let all =
            [Place::Key(Vec::new()), Place::Headers, Place::Topic, Place::Partition, Place::Offset, Place::Timestamp];
        all.into_iter().filter(|place| self.0.contains(&place.to_string())).collect()
    }
}

/// Any JSON value.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Constant(pub serde_json::Value);

impl JsonSchema for Constant {
    fn schema_name() -> Cow<'static, str> {
        "Constant".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"x-kubernetes-preserve-unknown-fields": true})
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Conversion {
    /// The path to read.
    pub field: Parsed<Place>,
    /// The path of the result. `field` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Parsed<Place>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Flatten {
    /// What joins the names. A dot unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16))]
    pub separator: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Mask {
    /// The paths to hide.
    pub fields: Vec<Parsed<Place>>,
    /// What takes their place. Unless set, `""`, `0`, `false`, `[]` or `{}`, by their type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with: Option<Constant>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Split {
    #[serde(flatten)]
    pub at: Conversion,
    /// The text between two items.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub separator: Option<String>,
    /// In place of `separator`: a regular expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Parsed<Pattern>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Replace {
    #[serde(flatten)]
    pub at: Conversion,
    /// The regular expression.
    pub pattern: Parsed<Pattern>,
    /// The new text. `${1}` and `${name}` are groups, and `$$` is a dollar.
    #[schemars(length(max = 4096))]
    pub with: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Extract {
    /// The path to read.
    pub field: Parsed<Place>,
    /// The regular expression, with groups such as `(?<status>\d+)`.
    pub pattern: Parsed<Pattern>,
    /// In place of named groups: the path that gets the first group, or else the whole match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Parsed<Place>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Date {
    #[serde(flatten)]
    pub at: Conversion,
    /// The formats to try, in order: `iso8601`, `unixDays`, `unixSeconds`, `unixMillis`,
    /// `unixMicros`, `unixNanos` or `strftime`'s. `iso8601` and `unixMillis` unless set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<Parsed<DateFormat>>,
    /// The format to write. `iso8601`, in UTC, unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<Parsed<DateFormat>>,
    /// The zone of a date that has no offset, and of a `strftime` result. UTC unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_zone: Option<Parsed<Zone>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Debezium {
    /// Drops the events of deleted rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignore_deletes: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Chunk {
    #[serde(flatten)]
    pub at: Conversion,
    /// The most characters in a chunk.
    #[schemars(range(min = 1))]
    pub size: i32,
    /// The most characters that a chunk repeats from the one before. Up to half of `size`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub overlap: Option<i32>,
    /// The largest unit that is kept whole if it fits. `paragraph` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<TextUnit>,
    /// Also writes the whole record, before its chunks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_parent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TextUnit {
    Character,
    Word,
    Sentence,
    Paragraph,
}
