//! The small languages inside a spec's strings.

mod date_format;
mod field_path;
mod pattern;
mod place;
mod size;
mod template;

pub use date_format::{DateFormat, Zone};
pub use field_path::FieldPath;
pub use pattern::Pattern;
pub use place::Place;
pub use size::Size;
pub use template::{
    CollectionTemplate, IndexTemplate, Piece, Template, TopicTemplate, collection_name_fault, index_name_fault,
    topic_name_fault,
};

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

/// A string of the spec together with its meaning. It is written back exactly as it was read.
#[derive(Clone, Debug)]
pub struct Parsed<T> {
    text: String,
    meaning: T,
}

impl<T: FromStr<Err = String>> FromStr for Parsed<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { meaning: text.parse()?, text: text.to_owned() })
    }
}

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.meaning
    }
}

/// By its text, so that it can be the key of a mapping.
impl<T> Ord for Parsed<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl<T> PartialOrd for Parsed<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Parsed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl<T> Eq for Parsed<T> {}

impl<T> fmt::Display for Parsed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl<T> Serialize for Parsed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Parsed".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": "string", "minLength": 1, "maxLength": 4096})
    }
}

/// A length of time, such as `500ms`, `5s` or `1h30m`.
#[derive(Clone, Copy, Debug)]
pub struct Interval(pub Duration);

impl FromStr for Interval {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        text.parse::<jiff::SignedDuration>()
            .ok()
            .and_then(|signed| Duration::try_from(signed).ok())
            .filter(|duration| !duration.is_zero() && *duration <= YEAR)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not a duration above zero and up to a year; write 500ms, 5s, 2m or 1h"))
    }
}

/// One or more HTTP URLs, separated by commas.
#[derive(Clone, Debug)]
pub struct Urls(pub Vec<Url>);

impl FromStr for Urls {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The text is never quoted back: it may hold a password.
        let parse = |text: &str| {
            let url = Url::parse(text.trim())
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https"))
                .ok_or("not an HTTP URL; write http://host:port or https://host:port")?;
            if !url.username().is_empty() || url.password().is_some() {
                return Err("a URL may not hold a user or password; move them to auth.basic");
            }
            Ok(url)
        };
        text.split(',').map(parse).collect::<Result<_, _>>().map(Self).map_err(str::to_owned)
    }
}

/// A regular expression over whole topic names, as in Kafka's Java client.
#[derive(Clone, Debug)]
pub struct TopicPattern(regex_lite::Regex);

impl TopicPattern {
    pub fn matches(&self, topic: &str) -> bool {
        !topic.starts_with("__") && self.matches_any(topic)
    }

    /// Kafka's own topics too.
    pub fn matches_any(&self, topic: &str) -> bool {
        self.0.is_match(topic)
    }
}

impl FromStr for TopicPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        regex_lite::Regex::new(text)
            .and_then(|_| regex_lite::Regex::new(&format!("^(?:{text})$")))
            .map(Self)
            .map_err(|error| format!("not a regular expression ({error}); for example, logs-.*"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_and_never_kafkas_own_topics() {
        let pattern: TopicPattern = "logs|_.*".parse().unwrap();
        assert!(pattern.matches("logs") && pattern.matches("_mine"));
        assert!(!pattern.matches("logs-2") && !pattern.matches("__consumer_offsets"));
    }

    #[test]
    fn a_password_in_a_url_is_refused_and_not_repeated() {
        for url in ["https://app:hunter2@search:9200", "app:hunter2@search"] {
            assert!(!url.parse::<Urls>().unwrap_err().contains("hunter2"));
        }
    }

    #[test]
    fn a_duration_needs_a_unit_and_a_length() {
        assert_eq!("1m30s".parse::<Interval>().unwrap().0, Duration::from_secs(90));
        for bad in ["5", "0s", "-1s", "soon", "9999999h"] {
            assert!(bad.parse::<Interval>().is_err(), "{bad}");
        }
    }

    #[test]
    fn no_text_makes_a_parser_panic() {
        let parts = ["{", "}", "date:", "field:", "topic", "%", "%Y", "\"", ".", "é", "a", ":", "%99999"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..7)).map(|_| parts[random.usize(..parts.len())]).collect();
            accepted += usize::from(text.parse::<IndexTemplate>().is_ok());
            accepted += usize::from(text.parse::<FieldPath>().is_ok());
        }
        assert!(accepted > 100);
    }
}
