//! A document's metadata, under the names that Tika 4 uses.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const CONTENT: &str = "tk:content";
pub const CONTENT_TYPE: &str = "Content-Type";
pub const CONTENT_LENGTH: &str = "Content-Length";
pub const CONTENT_ENCODING: &str = "Content-Encoding";
pub const RESOURCE_NAME: &str = "tk:resource-name";
pub const SOURCE_PATH: &str = "tk:source-path";
pub const INTERNAL_PATH: &str = "tk:internal-path";
pub const EMBEDDED_DEPTH: &str = "tk:embedded-depth";
pub const EMBEDDED_ID: &str = "tk:embedded-id";
pub const EMBEDDED_ID_PATH: &str = "tk:embedded-id-path";
pub const EMBEDDED_PATH: &str = "tk:embedded-resource-path";
pub const CONTAINER_EXCEPTION: &str = "tk:exception:container-exception";
pub const EMBEDDED_EXCEPTION: &str = "tk:exception:embedded-exception";
pub const WRITE_LIMIT_REACHED: &str = "tk:exception:write-limit-reached";
/// Ours, not Tika's: no parser here reads this document's text.
pub const UNPARSED: &str = "weirgate:unparsed";

pub const TITLE: &str = "dc:title";
pub const CREATOR: &str = "dc:creator";
pub const SUBJECT: &str = "dc:subject";
pub const DESCRIPTION: &str = "dc:description";
pub const LANGUAGE: &str = "dc:language";
pub const CREATED: &str = "dcterms:created";
pub const MODIFIED: &str = "dcterms:modified";
pub const KEYWORD: &str = "meta:keyword";
pub const LAST_AUTHOR: &str = "meta:last-author";
pub const PAGES: &str = "xmpTPg:NPages";
pub const PAGE_COUNT: &str = "meta:page-count";
pub const WORD_COUNT: &str = "meta:word-count";
pub const CHARACTER_COUNT: &str = "meta:character-count";
pub const APPLICATION: &str = "extended-properties:Application";
pub const COMPANY: &str = "extended-properties:Company";

/// Every field may repeat.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields(BTreeMap<String, Vec<String>>);

impl Fields {
    /// Adds a value, unless it is blank or already there.
    pub fn add(&mut self, name: &str, value: impl AsRef<str>) {
        let value = value.as_ref().trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
        if !value.is_empty() && !self.all(name).iter().any(|known| known == value) {
            self.0.entry(name.to_owned()).or_default().push(value.to_owned());
        }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_owned(), vec![value.to_string()]);
    }

    pub fn remove(&mut self, name: &str) -> Vec<String> {
        self.0.remove(name).unwrap_or_default()
    }

    pub fn first(&self, name: &str) -> Option<&str> {
        self.all(name).first().map(String::as_str)
    }

    pub fn all(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }
}

/// The field for an element of Dublin Core, given its local name.
pub(crate) fn dublin_core(element: &str) -> Option<&'static str> {
    Some(match element {
        "title" => TITLE,
        "creator" => CREATOR,
        "subject" => SUBJECT,
        "description" => DESCRIPTION,
        "language" => LANGUAGE,
        "date" | "created" => CREATED,
        "modified" => MODIFIED,
        "publisher" => "dc:publisher",
        "contributor" => "dc:contributor",
        "type" => "dc:type",
        "format" => "dc:format",
        "identifier" => "dc:identifier",
        "rights" => "dc:rights",
        _ => return None,
    })
}
