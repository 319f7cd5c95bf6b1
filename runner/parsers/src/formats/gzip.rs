//! A gzip file, which embeds the one file that it compresses.

use flate2::bufread::MultiGzDecoder;

use crate::extraction::{Entry, Extraction, Parsed};
use crate::fields;

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/gzip");
    // Tape tools pad with zeros, which would read as a damaged second member.
    let padding = bytes.iter().rev().take_while(|byte| **byte == 0).count();
    let decoder = MultiGzDecoder::new(bytes);
    let name = decoder.header().and_then(|header| header.filename()).unwrap_or_default();
    let name = String::from_utf8_lossy(name).into_owned();
    let contents = if padding > 12 { out.unpack(flate2::bufread::GzDecoder::new(bytes)) } else { out.unpack(decoder) }?;
    out.write_line(&name);
    out.embed(Entry::named(&name), Ok(contents))
}
