use std::fmt;
use std::str::FromStr;

use super::{FieldPath, Piece};

/// What a step reads or writes: a field of the value or, with a `$`, another part of the record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The keys that lead to a field. With none, the whole value.
    Value(Vec<String>),
    Key(Vec<String>),
    Headers,
    Header(String),
    Topic,
    Partition,
    Offset,
    Timestamp,
    Route,
}

impl Place {
    /// Whether the two are the same, or one lies within the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Value(one), Self::Value(other)) | (Self::Key(one), Self::Key(other)) => {
                one.starts_with(other) || other.starts_with(one)
            }
            (Self::Headers, Self::Header(_)) | (Self::Header(_), Self::Headers) => true,
            _ => self == other,
        }
    }

    pub fn is_in_value(&self) -> bool {
        matches!(self, Self::Value(_))
    }

    /// What a placeholder in a step's template reads.
    pub fn of_piece(piece: &Piece) -> Option<Self> {
        match piece {
            Piece::Text(_) => None,
            Piece::Topic => Some(Self::Topic),
            Piece::Key => Some(Self::Key(Vec::new())),
            Piece::Date(_) => Some(Self::Timestamp),
            Piece::Field(path) => Some(Self::named(path.keys()).unwrap_or_else(|| Self::Value(path.keys().to_vec()))),
        }
    }

    fn named(keys: &[String]) -> Option<Self> {
        let (first, rest) = keys.split_first()?;
        Some(match (first.as_str(), rest) {
            ("$value", _) => Self::Value(rest.to_vec()),
            ("$key", _) => Self::Key(rest.to_vec()),
            ("$headers", []) => Self::Headers,
            ("$headers", _) => Self::Header(rest.join(".")),
            ("$topic", []) => Self::Topic,
            ("$partition", []) => Self::Partition,
            ("$offset", []) => Self::Offset,
            ("$timestamp", []) => Self::Timestamp,
            ("$route", []) => Self::Route,
            _ => return None,
        })
    }
}

impl FromStr for Place {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let path: FieldPath = text.parse()?;
        if !text.starts_with('$') {
            return Ok(Self::Value(path.keys().to_vec()));
        }
        Self::named(path.keys()).ok_or_else(|| {
            format!(
                "`{text}` is unknown; use $key, $headers.NAME, $topic, $partition, $offset, $timestamp or $route, \
                 or $value.{text} for a field of that name"
            )
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(keys) if keys.is_empty() => formatter.write_str("$value"),
            Self::Value(keys) => FieldPath(keys.clone()).fmt(formatter),
            Self::Key(keys) if keys.is_empty() => formatter.write_str("$key"),
            Self::Key(keys) => write!(formatter, "$key.{}", FieldPath(keys.clone())),
            Self::Headers => formatter.write_str("$headers"),
            Self::Header(name) => write!(formatter, "$headers.{name}"),
            Self::Topic => formatter.write_str("$topic"),
            Self::Partition => formatter.write_str("$partition"),
            Self::Offset => formatter.write_str("$offset"),
            Self::Timestamp => formatter.write_str("$timestamp"),
            Self::Route => formatter.write_str("$route"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dollar_names_a_part_of_the_record_unless_it_is_quoted() {
        let place = |text: &str| text.parse::<Place>();
        assert_eq!(place("$headers.app.io"), Ok(Place::Header("app.io".into())));
        assert_eq!(place("$key.id"), Ok(Place::Key(vec!["id".into()])));
        assert_eq!(place("\"$key\""), Ok(Place::Value(vec!["$key".into()])));
        assert_eq!(place("$value.$oid"), Ok(Place::Value(vec!["$oid".into()])));
        assert!(place("$oid").is_err() && place("$topic.name").is_err());
    }
}
