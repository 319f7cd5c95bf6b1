//! Fills in a spec's template from a document.

use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use weirgate_crds::syntax::{FieldPath, Piece, Template};

use crate::{Document, json};

/// Replaces the contents of `out`. An error says what the record lacks, and quotes none of it.
pub fn render(template: &Template, document: Document<'_>, out: &mut String) -> Result<(), String> {
    out.clear();
    let record = document.record;
    for piece in template.pieces() {
        match (piece, document.body) {
            (Piece::Text(text), _) => out.push_str(text),
            (Piece::Topic, _) => out.push_str(record.origin().topic),
            (Piece::Key, _) => {
                let key = document.key().and_then(|key| str::from_utf8(key).ok());
                out.push_str(key.ok_or("the key is missing or is not UTF-8 text")?);
            }
            (Piece::Date(_) | Piece::Field(_), None) => {
                return Err("a tombstone has neither its document's date nor its fields, so it cannot find it; \
                            remove the placeholder, or set onTombstone: ignore"
                    .to_owned());
            }
            (Piece::Date(format), Some(_)) => {
                let date = BrokenDownTime::from(timestamp(document)?);
                date.format(format, &mut *out).map_err(|_| "the record's timestamp does not fit the date format")?;
            }
            (Piece::Field(path), Some(body)) => {
                let found = json::field(body, path.keys()).map_err(|error| error.to_string())?;
                out.push_str(&field_text(found, path)?);
            }
        }
    }
    Ok(())
}

pub fn timestamp(document: Document<'_>) -> Result<Timestamp, &'static str> {
    let milliseconds = document.timestamp();
    Timestamp::from_millisecond(milliseconds)
        .ok()
        .filter(|_| milliseconds >= 0)
        .ok_or("the record has no timestamp, or one past the year 9999")
}

/// The text of a field that was looked up to name something.
pub fn field_text<'a>(found: Option<&'a str>, path: &FieldPath) -> Result<std::borrow::Cow<'a, str>, String> {
    let found = found.ok_or_else(|| format!("the field `{path}` is missing"))?;
    json::scalar(found).filter(|text| !text.is_empty()).ok_or_else(|| {
        format!("the field `{path}` is empty, null, a list or an object; it must be a string or a number")
    })
}
