//! One parser for each type of file.

mod cells;
mod gzip;
mod html;
mod mail;
mod metafile;
mod odf;
mod ole;
mod ooxml;
mod pdf;
mod rtf;
mod tar;
mod text;
mod xls;
mod xml;
mod zip;

use crate::detect::Kind;
use crate::extraction::{Extraction, Parsed};
use crate::fields;

/// Each parser first names the document's type, so that a damaged one still has it.
pub(crate) fn read(kind: Kind, bytes: &[u8], charset: Option<&str>, out: &mut Extraction) -> Parsed {
    match kind {
        Kind::Pdf => pdf::read(bytes, out),
        Kind::Zip => zip::read(bytes, out),
        Kind::Ole => ole::read(bytes, out),
        Kind::Gzip => gzip::read(bytes, out),
        Kind::Tar => tar::read(bytes, out),
        Kind::Rtf => rtf::read(bytes, out),
        Kind::Emf => metafile::read_emf(bytes, out),
        Kind::Wmf => metafile::read_wmf(bytes, out),
        Kind::Html => html::read(bytes, charset, out),
        Kind::Xml => xml::read(bytes, charset, out),
        Kind::Mail => mail::read(bytes, out),
        Kind::Mailbox => mail::read_mailbox(bytes, out),
        Kind::Text => text::read(bytes, charset, out),
        Kind::Other(format) => unparsed(format.media_type(), out),
    }
}

fn unparsed(media_type: &str, out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, media_type);
    out.mark_unparsed();
    Ok(())
}
