//! A PDF's metadata, from its XMP and its information dictionary.

use encoding_rs::Encoding;
use hayro_syntax::Pdf;
use hayro_syntax::object::{DateTime, Dict, Stream};
use jiff::Timestamp;
use jiff::tz::Offset;
use memchr::memmem;

use crate::fields::{self, Fields};
use crate::markup::{self, Leaves, Node};

pub(super) fn describe(pdf: &Pdf, bytes: &[u8], catalog: &Dict<'_>, known: &mut Fields) {
    known.set(fields::PAGES, pdf.pages().len());
    known.set("pdf:encrypted", is_encrypted(bytes));
    let version = bytes.strip_prefix(b"%PDF-").and_then(|rest| rest.get(..3));
    known.add("pdf:PDFVersion", String::from_utf8_lossy(version.unwrap_or_default()));
    if let Some(language) = catalog.get::<hayro_syntax::object::String>("Lang") {
        known.add(fields::LANGUAGE, text_of(&language));
    }
    if let Some(xmp) = catalog.get::<Stream>("Metadata").and_then(|stream| stream.decoded().ok()) {
        read_xmp(&xmp, known);
    }
    let info = pdf.metadata();
    let text = |value: &Option<Box<[u8]>>| value.as_deref().map(text_of).unwrap_or_default();
    for (name, value) in [(fields::TITLE, &info.title), (fields::CREATOR, &info.author)] {
        if known.first(name).is_none() {
            known.add(name, text(value));
        }
    }
    known.add(fields::SUBJECT, text(&info.subject));
    known.add(fields::SUBJECT, text(&info.keywords));
    known.add(fields::KEYWORD, text(&info.keywords));
    known.add("xmp:CreatorTool", text(&info.creator));
    known.add("pdf:producer", text(&info.producer));
    for (name, date) in [(fields::CREATED, &info.creation_date), (fields::MODIFIED, &info.modification_date)] {
        if let Some(time) = date.as_ref().and_then(timestamp) {
            known.set(name, time);
        }
    }
}

/// A trailer, which is never compressed, refers to the encryption dictionary or holds it.
fn is_encrypted(bytes: &[u8]) -> bool {
    const KEY: &str = "/Encrypt";
    memmem::find_iter(bytes, KEY)
        .any(|at| matches!(bytes[at + KEY.len()..].trim_ascii_start(), [b'0'..=b'9' | b'<', ..]))
}

/// XMP holds the values of a repeated field apart, which the information dictionary cannot.
fn read_xmp(xmp: &[u8], known: &mut Fields) {
    let (mut leaves, mut field) = (Leaves::default(), None);
    // What comes before a fault in it is still good.
    let _ = markup::walk(xmp, |node| {
        if let Node::Open(name, tag) = node
            && tag.prefix() != "rdf"
        {
            field = fields::dublin_core(name).filter(|_| tag.prefix() == "dc" && name != "format");
        }
        if let (Some(field), Some((_, value))) = (field, leaves.follow(node)) {
            known.add(field, value);
        }
    });
}

fn timestamp(date: &DateTime) -> Option<Timestamp> {
    let [month, day, hour, minute, second] =
        [date.month, date.day, date.hour, date.minute, date.second].map(u8::cast_signed);
    let local = jiff::civil::DateTime::new(date.year.cast_signed(), month, day, hour, minute, second, 0).ok()?;
    let minutes = i32::from(date.utc_offset_minute) * if date.utc_offset_hour < 0 { -1 } else { 1 };
    Offset::from_seconds(i32::from(date.utc_offset_hour) * 3600 + minutes * 60).ok()?.to_timestamp(local).ok()
}

/// Decodes a string that is not drawn: Unicode after a byte order mark, and PDF's own encoding otherwise.
pub(super) fn text_of(bytes: &[u8]) -> String {
    const FROM_0X80: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding.decode(bytes).0.into_owned();
    }
    let special = |byte: u8| FROM_0X80.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|byte| special(*byte).unwrap_or(char::from(*byte))).collect()
}
