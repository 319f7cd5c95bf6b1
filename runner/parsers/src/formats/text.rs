//! Plain text.

use std::borrow::Cow;

use crate::extraction::{Extraction, Parsed};
use crate::{charset, fields};

pub(super) fn read(bytes: &[u8], declared: Option<&str>, out: &mut Extraction) -> Parsed {
    let text = decode("text/plain", bytes, declared, out);
    out.write(text.trim_end_matches('\0'));
    Ok(())
}

/// Decodes a document of a textual type, and notes its encoding.
pub(super) fn decode<'a>(
    media_type: &str,
    bytes: &'a [u8],
    declared: Option<&str>,
    out: &mut Extraction,
) -> Cow<'a, str> {
    let (text, encoding) = charset::decode(bytes, declared);
    out.fields().set(fields::CONTENT_TYPE, format!("{media_type}; charset={encoding}"));
    out.fields().set(fields::CONTENT_ENCODING, encoding);
    text
}
