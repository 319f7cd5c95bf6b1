//! EMF and WMF: the pictures that office programs make of pasted tables, charts and objects.

use encoding_rs::{UTF_16LE, WINDOWS_1252};
use memchr::memmem;

use crate::bytes::Bytes;
use crate::extraction::{Entry, Extraction, Parsed};
use crate::fields;

/// What a WMF file may begin with, before its header.
const PLACEABLE: &[u8] = b"\xd7\xcd\xc6\x9a";

pub(super) fn read_emf(bytes: &[u8], out: &mut Extraction) -> Parsed {
    const COMMENT: u32 = 70;
    const TEXT: u32 = 84;
    out.fields().set(fields::CONTENT_TYPE, "image/emf");
    let (mut rest, mut pen) = (Bytes(bytes), (0, 0));
    while let Some(record) = Bytes::at(rest.0, 4).u32().and_then(|size| rest.take(size.max(8) as usize)) {
        match Bytes(record).u32() {
            Some(TEXT) => drop(write_emf_text(record, &mut pen, out)),
            // On a Mac, what was pasted is kept as a PDF beside its picture.
            Some(COMMENT) if let Some(start) = memmem::find(&record[..record.len().min(256)], b"%PDF-") => {
                out.embed(Entry::default(), Ok(&record[start..]))?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// `pen` is where the last text ended.
fn write_emf_text(record: &[u8], pen: &mut (i64, i64), out: &mut Extraction) -> Option<()> {
    const GLYPH_NUMBERS: u32 = 0x10;
    let mut header = Bytes::at(record, 36);
    let [x, y] = [header.u32()?, header.u32()?].map(|place| i64::from(place.cast_signed()));
    let (letters, start) = (header.u32()? as usize, header.u32()? as usize);
    header.u32().filter(|options| options & GLYPH_NUMBERS == 0 && letters > 0)?;
    let text = Bytes::at(record, start).take(letters * 2)?;
    let mut advances = Bytes::at(record, Bytes::at(record, 72).u32()? as usize);
    let width: i64 = std::iter::from_fn(|| advances.u32()).take(letters).map(i64::from).sum();
    if y != pen.1 {
        out.end_line();
    } else if (x - pen.0).abs() * 3 > width / letters as i64 {
        out.end_word();
    }
    *pen = (x + width, y);
    out.write(&UTF_16LE.decode_without_bom_handling(text).0);
    Some(())
}

pub(super) fn read_wmf(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "image/wmf");
    let mut rest = Bytes::at(bytes, if bytes.starts_with(PLACEABLE) { 40 } else { 18 });
    while let Some(record) = Bytes(rest.0).u32().and_then(|words| rest.take(words.max(3) as usize * 2)) {
        wmf_text(Bytes::at(record, 4)).into_iter().for_each(|text| out.write_line(&WINDOWS_1252.decode(text).0));
    }
    Ok(())
}

fn wmf_text(mut record: Bytes<'_>) -> Option<&[u8]> {
    const TEXT: u16 = 0x521;
    const EXTENDED_TEXT: u16 = 0xa32;
    const HAS_RECTANGLE: u16 = 6;
    let length = match record.u16()? {
        TEXT => record.u16()?,
        EXTENDED_TEXT => {
            let (_place, length, options) = (record.u32()?, record.u16()?, record.u16()?);
            record.take(if options & HAS_RECTANGLE == 0 { 0 } else { 8 }).map(|_| length)?
        }
        _ => return None,
    };
    record.take(length.into())
}
