//! `cast`

use weirgate_crds::spec::Kind;
use weirgate_engine::{RecordError, json};

use super::convert::{Convert, text};
use super::fault;
use crate::decimal::Decimal;

impl Convert for Kind {
    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        if *self == Self::String {
            match json.starts_with('"') {
                true => out.extend_from_slice(json.as_bytes()),
                false => json::push_string(out, json),
            }
            return Ok(());
        }
        let text = text(json)?;
        let number = match text.trim() {
            word if word.eq_ignore_ascii_case("true") => Decimal::parse("1"),
            word if word.eq_ignore_ascii_case("false") => Decimal::parse("0"),
            digits => Decimal::parse(digits),
        };
        let number = number.ok_or_else(|| fault("it is neither a number nor true or false"))?;
        match self {
            Self::Boolean => out.extend_from_slice(if number.is_zero() { b"false" } else { b"true" }),
            Self::Integer => {
                let integer = number.truncated(0).ok_or_else(|| fault("it is too large for an integer"))?;
                out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
            }
            _ => number.push_json(out),
        }
        Ok(())
    }
}
