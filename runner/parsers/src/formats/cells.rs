//! What both of Excel's formats share: numbers as they are displayed, and page headers.

use std::collections::HashMap;

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use crate::extraction::Extraction;

#[derive(Default)]
pub(super) struct Styles {
    codes: HashMap<u32, String>,
    /// The id of each style's number format.
    styles: Vec<u32>,
    /// `None` for General.
    formats: HashMap<u32, Option<NumberFormat>>,
    options: FormatOptions,
}

impl Styles {
    pub fn define_format(&mut self, id: u32, code: String) {
        self.codes.insert(id, code);
    }

    pub fn add_style(&mut self, format: u32) {
        self.styles.push(format);
    }

    pub fn count_days_from_1904(&mut self) {
        self.options.date_system = DateSystem::Date1904;
    }

    /// The format of a style, unless it is General.
    fn format_of(&mut self, style: usize) -> Option<(&NumberFormat, &FormatOptions)> {
        let id = *self.styles.get(style).filter(|id| **id != 0)?;
        let format = self.formats.entry(id).or_insert_with(|| {
            let code = self.codes.get(&id).map(String::as_str).or_else(|| built_in(id))?;
            NumberFormat::parse(code).ok().filter(|_| !code.eq_ignore_ascii_case("general") && code != "@")
        });
        Some((format.as_ref()?, &self.options))
    }

    pub fn write(&mut self, number: f64, style: usize, out: &mut Extraction) {
        let formatted = self.format_of(style).and_then(|(format, options)| format.try_format(number, options).ok());
        out.write(formatted.unwrap_or_else(|| general(number)).trim());
    }

    /// Writes a number that is stored as text.
    pub fn write_stored(&mut self, stored: &str, style: usize, out: &mut Extraction) {
        let is_short_integer = stored.len() <= 11 && stored.bytes().all(|byte| byte.is_ascii_digit());
        if is_short_integer && self.format_of(style).is_none() {
            return out.write(stored);
        }
        match stored.trim().parse() {
            Ok(number) => self.write(number, style, out),
            Err(_) => out.write(stored),
        }
    }
}

/// The formats that a file uses without defining them, as they are in the United States.
fn built_in(id: u32) -> Option<&'static str> {
    match id {
        5 | 6 => Some("\"$\"#,##0_);(\"$\"#,##0)"),
        7 | 8 => Some("\"$\"#,##0.00_);(\"$\"#,##0.00)"),
        14 | 27..=31 | 34..=36 | 50..=58 => Some("m/d/yy"),
        41 => Some("#,##0_);(#,##0);\"-\""),
        42 => Some("\"$\"#,##0_);\"$\"(#,##0);\"$-\""),
        43 => Some("#,##0.00_);(#,##0.00);\"-\""),
        44 => Some("\"$\"#,##0.00_);\"$\"(#,##0.00);\"$-\""),
        _ => ssfmt::format_code_from_id(id),
    }
}

/// Whole numbers keep the 15 digits that Excel does, so that ids survive. Others are rounded to 10.
fn general(number: f64) -> String {
    let size = number.abs();
    if number.fract() == 0.0 && size < 1e15 {
        return (number as i64).to_string();
    }
    if (1e-9..1e15).contains(&size) {
        let short = number.to_string();
        let digits = if size < 1e10 { 9 } else { 14 };
        return if short.len() <= 11 {
            short
        } else {
            format!("{number:.digits$e}").parse().unwrap_or(number).to_string()
        };
    }
    let scientific = format!("{number:.14e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return scientific };
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    format!("{digits}E{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

/// Writes a page's header or footer without its codes for position, font and fields.
pub(super) fn write_header(coded: &str, out: &mut Extraction) {
    let mut letters = coded.chars().peekable();
    out.end_line();
    while let Some(letter) = letters.next() {
        if letter != '&' {
            out.write_char(letter);
            continue;
        }
        match letters.next() {
            Some('&') => out.write("&"),
            Some('"') => drop(letters.find(|letter| *letter == '"')),
            Some('K') => drop(letters.nth(5)),
            Some('0'..='9') => while letters.next_if(char::is_ascii_digit).is_some() {},
            Some('B' | 'I' | 'U' | 'E' | 'S' | 'X' | 'Y') => {}
            _ => out.end_word(),
        }
    }
    out.end_line();
}
