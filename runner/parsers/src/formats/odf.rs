//! OpenDocument text, spreadsheets and presentations. A cell holds its value as it is displayed.

use super::zip::Archive;
use crate::extraction::{Entry, Extraction, Parsed, Stop};
use crate::fields;
use crate::markup::{self, Leaves, Node, Skipper};

/// Holds headers, footers and master slides.
const STYLES: &str = "styles.xml";

pub(super) fn media_type(archive: &Archive<'_>, out: &mut Extraction) -> Parsed<Option<String>> {
    let Some(file) = archive.find("mimetype") else { return Ok(None) };
    let named = String::from_utf8_lossy(&archive.unpack(file, out)?).trim().to_owned();
    let is_ours =
        named.starts_with("application/vnd.oasis.opendocument.") || named.starts_with("application/vnd.sun.xml.");
    Ok(is_ours.then_some(named))
}

pub(super) fn read(archive: &Archive<'_>, media_type: &str, out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, media_type);
    let mut encrypted = false;
    archive
        .walk("META-INF/manifest.xml", out, |node, _| encrypted |= matches!(node, Node::Close("encryption-data")))?;
    if encrypted {
        return Err(Stop::encrypted());
    }
    describe(archive, out)?;
    out.write_title();
    write_text(archive, "content.xml", out)?;
    write_text(archive, STYLES, out)?;
    for file in &archive.files {
        let name = file.name.as_str();
        if name.ends_with("/content.xml") || name.ends_with("/styles.xml") {
            write_text(archive, name, out)?;
        } else if name.starts_with("Pictures/") || name.starts_with("Media/") || is_foreign_object(name) {
            let contents = archive.unpack(file, out);
            super::ole::embed(Entry::named(name), contents, out)?;
        }
    }
    Ok(())
}

/// An OpenDocument object is a folder. Any other is one file.
fn is_foreign_object(name: &str) -> bool {
    name.starts_with("Object ") && !name.contains('/')
}

fn write_text(archive: &Archive<'_>, part: &str, out: &mut Extraction) -> Parsed {
    let (mut skipper, mut paragraphs, mut cells) = (Skipper::default(), 0_usize, 0_usize);
    archive.walk(part, out, |node, out| {
        if skipper.skips(node, |name, tag| is_not_shown(name, tag) || part == STYLES && is_page_field(name)) {
            return;
        }
        match node {
            Node::Open("p" | "h" | "title" | "desc", _) => {
                paragraphs += 1;
                out.end_word();
            }
            Node::Close("p" | "h" | "title" | "desc") => {
                paragraphs = paragraphs.saturating_sub(1);
                if cells > 0 { out.end_cell() } else { out.end_line() }
            }
            Node::Open("table-cell", _) => cells += 1,
            Node::Close("table-cell") => {
                cells = cells.saturating_sub(1);
                out.end_cell();
            }
            Node::Open("s" | "note-citation" | "creator" | "ruby-text", _) => out.end_word(),
            Node::Open("tab" | "tab-stop", _) => out.write("\t"),
            Node::Open("line-break", _) | Node::Close("table-row") => out.end_line(),
            Node::Text(text) if paragraphs > 0 => out.write(text),
            _ => {}
        }
    })
}

fn is_not_shown(name: &str, tag: markup::Tag<'_>) -> bool {
    matches!(name, "tracked-changes" | "binary-data" | "scripts" | "automatic-styles" | "font-face-decls")
        || name == "date" && tag.prefix() == "dc"
}

/// These differ from page to page, so a header holds only a stand-in.
fn is_page_field(name: &str) -> bool {
    matches!(name, "page-number" | "page-count" | "sheet-name")
}

fn describe(archive: &Archive<'_>, out: &mut Extraction) -> Parsed {
    let (mut leaves, mut custom) = (Leaves::default(), String::new());
    archive.walk("meta.xml", out, |node, out| {
        let known = out.fields();
        match node {
            Node::Open("user-defined", tag) => custom = format!("custom:{}", tag.get("name").unwrap_or_default()),
            Node::Open("document-statistic", tag) => {
                tag.attributes().for_each(|(name, count)| known.add(&format!("meta:{}", markup::local(name)), count));
                known.add(fields::PAGES, tag.get("page-count").unwrap_or_default());
            }
            _ => {}
        }
        let Some((element, value)) = leaves.follow(node) else { return };
        let names: &[&str] = match element {
            "initial-creator" => &[fields::CREATOR],
            "creator" => &[fields::LAST_AUTHOR],
            "creation-date" => &[fields::CREATED],
            "date" => &[fields::MODIFIED],
            "keyword" => &[fields::KEYWORD, fields::SUBJECT],
            "generator" => &["odf:generator"],
            "user-defined" => &[&custom],
            other => &Vec::from_iter(fields::dublin_core(other)),
        };
        names.iter().for_each(|name| known.add(name, value));
    })?;
    let known = out.fields();
    if known.first(fields::CREATOR).is_none() {
        let last_author = known.first(fields::LAST_AUTHOR).unwrap_or_default().to_owned();
        known.add(fields::CREATOR, last_author);
    }
    Ok(())
}
