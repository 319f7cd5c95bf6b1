//! XLS, from Excel 5 to 2003: a stream of records, with the sheets after what they share.

mod pictures;
mod record;

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_16LE, WINDOWS_1252};

use self::record::{Record, Records};
use super::cells::{self, Styles};
use crate::extraction::{Extraction, Parsed, Stop};
use crate::{charset, fields};

const FORMULA: u16 = 0x06;
const HEADER: u16 = 0x14;
const FOOTER: u16 = 0x15;
const NOTE: u16 = 0x1c;
const DATE_1904: u16 = 0x22;
const PASSWORD: u16 = 0x2f;
const CODEPAGE: u16 = 0x42;
const SHEET: u16 = 0x85;
const COMPACT_NUMBERS: u16 = 0xbd;
const RICH_LABEL: u16 = 0xd6;
const STYLE: u16 = 0xe0;
const DRAWINGS: u16 = 0xeb;
const SHARED_STRINGS: u16 = 0xfc;
const SHARED_LABEL: u16 = 0xfd;
const TEXT_BOX: u16 = 0x1b6;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const BOOLEAN: u16 = 0x205;
const FORMULA_TEXT: u16 = 0x207;
const COMPACT_NUMBER: u16 = 0x27e;
const FORMAT: u16 = 0x41e;
const BEGIN: u16 = 0x809;
const CHART_TEXT: u16 = 0x100d;

pub(super) fn read(stream: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/vnd.ms-excel");
    out.write_title();
    let mut workbook = Workbook::default();
    for record in Records::new(stream) {
        out.proceed()?;
        let mut record = record?;
        if record.kind == PASSWORD {
            // Many of these open with Excel's default password, which a Tika server tries.
            out.mark_unparsed();
            return Err(Stop::encrypted());
        }
        // A record that is too short for its kind costs only itself.
        workbook.read(&mut record, out);
    }
    pictures::embed(&workbook.drawings, out)
}

#[derive(Default)]
struct Workbook {
    /// Before Excel 97, strings are in a code page.
    legacy: Option<&'static Encoding>,
    styles: Styles,
    strings: Vec<String>,
    /// The name of the sheet that begins at each position.
    sheets: HashMap<usize, String>,
    row: u16,
    drawings: Vec<u8>,
}

impl Workbook {
    fn read(&mut self, record: &mut Record<'_>, out: &mut Extraction) -> Option<()> {
        match record.kind {
            BEGIN if record.position == 0 => self.legacy = (record.u16()? < 0x600).then_some(WINDOWS_1252),
            BEGIN => out.write_line(self.sheets.get(&record.position)?),
            CODEPAGE if self.legacy.is_some() => {
                self.legacy =
                    Some(charset::of_codepage(record.u16()?)).filter(|page| *page != UTF_16LE).or(self.legacy);
            }
            DATE_1904 if record.rest_of_piece().starts_with(&[1]) => self.styles.count_days_from_1904(),
            FORMAT => {
                let id = record.u16()?;
                let code = self.header_text(record)?;
                self.styles.define_format(id.into(), code);
            }
            STYLE => self.styles.add_style(record.skip(2)?.u16()?.into()),
            SHEET => {
                let position = record.u32()? as usize;
                let name = self.short_text(record.skip(2)?)?;
                self.sheets.insert(position, name);
            }
            SHARED_STRINGS => {
                for _ in 0..record.skip(4)?.u32()? {
                    self.strings.push(self.text(record)?);
                }
            }
            DRAWINGS => loop {
                self.drawings.extend_from_slice(record.rest_of_piece());
                record.next_piece()?;
            },
            HEADER | FOOTER => cells::write_header(&self.header_text(record)?, out),
            NOTE => out.write_line(&self.text(record.skip(if self.legacy.is_some() { 4 } else { 8 })?)?),
            TEXT_BOX => {
                let length = record.skip(10)?.u16()?;
                out.write_line(&record.next_piece()?.string(length.into())?);
            }
            CHART_TEXT => out.write_line(&self.short_text(record.skip(2)?)?),
            FORMULA_TEXT => {
                out.write(&self.text(record)?);
                out.end_cell();
            }
            FORMULA | NUMBER | COMPACT_NUMBER | COMPACT_NUMBERS | LABEL | RICH_LABEL | SHARED_LABEL | BOOLEAN => {
                let row = record.u16()?;
                if std::mem::replace(&mut self.row, row) != row {
                    out.end_line();
                }
                self.write_cell(record.skip(2)?, out)?;
                while record.kind == COMPACT_NUMBERS {
                    self.write_cell(record, out)?;
                }
            }
            _ => {}
        }
        Some(())
    }

    fn write_cell(&mut self, record: &mut Record<'_>, out: &mut Extraction) -> Option<()> {
        let style = record.u16()?.into();
        let truth = |value: u8| if value == 0 { "FALSE" } else { "TRUE" };
        match record.kind {
            SHARED_LABEL => out.write(self.strings.get(record.u32()? as usize)?),
            LABEL | RICH_LABEL => out.write(&self.text(record)?),
            COMPACT_NUMBER | COMPACT_NUMBERS => self.styles.write(compact_number(record.u32()?), style, out),
            BOOLEAN => match record.array()? {
                [value, 0] => out.write(truth(value)),
                [code, _] => out.write(error_text(code)),
            },
            _ => match record.array()? {
                [1, _, value, _, _, _, 0xff, 0xff] => out.write(truth(value)),
                [2, _, code, _, _, _, 0xff, 0xff] => out.write(error_text(code)),
                // A formula's text follows in a record of its own.
                [.., 0xff, 0xff] => {}
                number => self.styles.write(f64::from_le_bytes(number), style, out),
            },
        }
        out.end_cell();
        Some(())
    }

    fn text(&self, record: &mut Record<'_>) -> Option<String> {
        let length = record.u16()?;
        self.string(record, length.into())
    }

    fn short_text(&self, record: &mut Record<'_>) -> Option<String> {
        let [length] = record.array()?;
        self.string(record, length.into())
    }

    /// A string whose length took one byte before Excel 97, and takes two since.
    fn header_text(&self, record: &mut Record<'_>) -> Option<String> {
        if self.legacy.is_some() { self.short_text(record) } else { self.text(record) }
    }

    fn string(&self, record: &mut Record<'_>, length: usize) -> Option<String> {
        match self.legacy {
            Some(encoding) => Some(encoding.decode(record.take(length)?).0.into_owned()),
            None => record.string(length),
        }
    }
}

/// Thirty bits of an integer or a float, which may be a hundred times too large.
fn compact_number(bits: u32) -> f64 {
    let number = match bits & 2 {
        0 => f64::from_bits(u64::from(bits & !3) << 32),
        _ => f64::from(bits.cast_signed() >> 2),
    };
    if bits & 1 == 0 { number } else { number / 100.0 }
}

fn error_text(code: u8) -> &'static str {
    match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0f => "#VALUE!",
        0x17 => "#REF!",
        0x1d => "#NAME?",
        0x24 => "#NUM!",
        _ => "#N/A",
    }
}
