//! XLS.

use crate::archive::compound;

/// One sheet, with a text and a number in each row. The numbers have the format `code`.
pub fn xls(rows: &[(String, f64)], code: &str, header: &str) -> Vec<u8> {
    let begin = |kind: u16| record(0x809, &[&words(&[0x600, kind, 0, 0, 0, 0, 0, 0])]);
    let end = record(0x0a, &[]);
    let style = |format: u16| record(0xe0, &[&words(&[0, format, 0, 0, 0, 0, 0, 0, 0, 0])]);
    let format = record(0x41e, &[&words(&[164]), &text(code)]);
    let mut shared = [begin(5), format, style(0), style(164), shared_strings(rows)].concat();
    let sheet_name = |position: usize| record(0x85, &[&(position as u32).to_le_bytes(), b"\0\0\x06\0Prices"]);
    shared.extend(sheet_name(shared.len() + sheet_name(0).len() + end.len()));
    let mut workbook = [shared, end.clone(), begin(0x10), record(0x14, &[&text(header)])].concat();
    for (row, (_, number)) in (0..).zip(rows) {
        workbook.extend(record(0xfd, &[&words(&[row, 0, 0, row, 0])]));
        workbook.extend(record(0x203, &[&words(&[row, 1, 1]), &number.to_le_bytes()]));
    }
    workbook.extend(end);
    compound(&[("Workbook", &workbook)])
}

/// Each string is cut after its first character and goes on in another piece, as a long table's may be.
fn shared_strings(rows: &[(String, f64)]) -> Vec<u8> {
    let (mut table, mut kind, mut piece) = (Vec::new(), 0xfc, words(&[rows.len() as u16, 0, rows.len() as u16, 0]));
    for (string, _) in rows {
        let encoded = text(string);
        table.extend(record(std::mem::replace(&mut kind, 0x3c), &[&piece, &encoded[..5]]));
        piece = [&[1], &encoded[5..]].concat();
    }
    [table, record(kind, &[&piece])].concat()
}

fn record(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [words(&[kind, body.len() as u16]), body].concat()
}

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn text(text: &str) -> Vec<u8> {
    let units: Vec<_> = text.encode_utf16().collect();
    [words(&[units.len() as u16]), vec![1], words(&units)].concat()
}
