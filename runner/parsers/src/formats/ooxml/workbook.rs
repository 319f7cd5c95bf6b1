//! XLSX. Sheets are read as they are unpacked, so their size costs no memory.

use super::{Package, target_of, targets};
use crate::extraction::{Extraction, Parsed};
use crate::formats::cells::{self, Styles};
use crate::formats::zip::Archive;
use crate::markup::{Node, Skipper};

pub(super) fn read(package: &mut Package<'_, '_>, main: &str, out: &mut Extraction) -> Parsed {
    let archive = package.archive;
    let links = package.links(main, out)?;
    let part = |kind| targets(&links, kind).next().unwrap_or_default();
    let mut styles = read_styles(archive, part("styles"), out)?;
    let strings = Strings::read(archive, part("sharedStrings"), out)?;
    let mut sheets = Vec::new();
    archive.walk(main, out, |node, _| match node {
        Node::Open("workbookPr", tag) if tag.is_set("date1904") => styles.count_days_from_1904(),
        Node::Open("sheet", tag) => {
            let part = tag.get_prefixed("id").and_then(|id| target_of(&links, &id));
            sheets.extend(part.map(|part| (tag.get("name").unwrap_or_default().into_owned(), part)));
        }
        _ => {}
    })?;
    for (name, part) in sheets {
        out.write_line(&name);
        write_sheet(archive, part, &strings, &mut styles, out)?;
        let links = package.links(part, out)?;
        targets(&links, "hyperlink").for_each(|url| out.write_line(url));
        package.read_attached(links, out)?;
    }
    Ok(())
}

fn read_styles(archive: &Archive<'_>, part: &str, out: &mut Extraction) -> Parsed<Styles> {
    let (mut styles, mut skipper) = (Styles::default(), Skipper::default());
    archive.walk(part, out, |node, _| match node {
        _ if skipper.skips(node, |name, _| matches!(name, "cellStyleXfs" | "dxfs")) => {}
        Node::Open("numFmt", tag) => {
            if let (Some(id), Some(code)) = (tag.number("numFmtId"), tag.get("formatCode")) {
                styles.define_format(id, code.into_owned());
            }
        }
        Node::Open("xf", tag) => styles.add_style(tag.number("numFmtId").unwrap_or(0)),
        _ => {}
    })?;
    Ok(styles)
}

/// The strings that cells share, end to end.
#[derive(Default)]
struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    fn read(archive: &Archive<'_>, part: &str, out: &mut Extraction) -> Parsed<Self> {
        let (mut this, mut in_text) = (Self::default(), false);
        archive.walk(part, out, |node, _| match node {
            Node::Open("t", _) => in_text = true,
            Node::Close("t") => in_text = false,
            Node::Text(text) if in_text => this.text.push_str(text),
            // How the string is pronounced.
            Node::Open("rPh", _) => this.text.push(' '),
            Node::Close("si") => this.ends.push(this.text.len()),
            _ => {}
        })?;
        Ok(this)
    }

    fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}

#[derive(Clone, Copy)]
enum Cell {
    Number { style: usize },
    Shared,
    Boolean,
    Text,
}

fn write_sheet(
    archive: &Archive<'_>,
    part: &str,
    strings: &Strings,
    styles: &mut Styles,
    out: &mut Extraction,
) -> Parsed {
    let (mut cell, mut value, mut in_value) = (Cell::Text, String::new(), false);
    let is_header = |name: &str| name.ends_with("Header") || name.ends_with("Footer") && name != "headerFooter";
    archive.walk(part, out, |node, out| match node {
        Node::Open("c", tag) => {
            cell = Cell::Number { style: 0 };
            for (name, given) in tag.attributes() {
                cell = match (name, &*given, cell) {
                    ("s", style, Cell::Number { .. }) => Cell::Number { style: style.parse().unwrap_or(0) },
                    ("t", "s", _) => Cell::Shared,
                    ("t", "b", _) => Cell::Boolean,
                    ("t", "str" | "inlineStr" | "e" | "d", _) => Cell::Text,
                    _ => cell,
                };
            }
        }
        Node::Open("v" | "t", _) => in_value = true,
        Node::Close("v" | "t") => in_value = false,
        Node::Text(text) if in_value => value.push_str(text),
        Node::Close("c") if !value.is_empty() => {
            match cell {
                Cell::Number { style } => styles.write_stored(&value, style, out),
                Cell::Shared => {
                    write_escaped(value.trim().parse().ok().and_then(|at| strings.get(at)).unwrap_or_default(), out);
                }
                Cell::Boolean => out.write(if value == "0" { "FALSE" } else { "TRUE" }),
                Cell::Text => write_escaped(&value, out),
            }
            out.end_cell();
            value.clear();
        }
        Node::Close("row") => out.end_line(),
        Node::Open(name, _) if is_header(name) => in_value = true,
        Node::Close(name) if is_header(name) => {
            in_value = false;
            cells::write_header(&std::mem::take(&mut value), out);
        }
        _ => {}
    })
}

/// Excel writes a character that XML cannot hold as `_x000D_`.
fn write_escaped(mut text: &str, out: &mut Extraction) {
    while let Some((before, after)) = text.split_once('_') {
        let digits = after.strip_prefix('x').and_then(|rest| rest.get(..5)?.strip_suffix('_'));
        let letter = digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        out.write(before);
        out.write_char(letter.unwrap_or('_'));
        text = if letter.is_some() { &after[6..] } else { after };
    }
    out.write(text);
}
