//! HTML and XHTML.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::text;
use crate::extraction::{Extraction, Parsed};
use crate::{charset, fields};

pub(super) fn read(bytes: &[u8], declared: Option<&str>, out: &mut Extraction) -> Parsed {
    let head = &bytes[..bytes.len().min(8192)];
    let is_xhtml = head.starts_with(b"<?xml") || memchr::memmem::find(head, b"<html xmlns=").is_some();
    let media_type = if is_xhtml { "application/xhtml+xml" } else { "text/html" };
    let in_meta = head.split(|byte| *byte == b'<').find_map(|tag| match tag.get(..4) {
        Some(b"?xml") => charset::declared_after("encoding", tag),
        Some(name) if name.eq_ignore_ascii_case(b"meta") => charset::declared_after("charset", tag),
        _ => None,
    });
    let html = text::decode(media_type, bytes, declared.or(in_meta), out);
    walk(&html, Page { describes_document: true, ..Page::default() }, out);
    Ok(())
}

/// Writes the text of HTML that is only a part of the document, as a mail's body is.
pub(super) fn write_text(html: &str, out: &mut Extraction) {
    walk(html, Page::default(), out);
}

fn walk(html: &str, mut page: Page, out: &mut Extraction) {
    let mut rest = html;
    // The tokenizer is stopped at each element whose content is not markup, and started again after it.
    loop {
        let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| {
            page.follow(event, out).then_some(span.end)
        });
        let Some(Ok(end_of_tag)) = Tokenizer::new_with_emitter(rest, emitter).next() else { return };
        rest = rest.get(end_of_tag..).unwrap_or_default();
        rest = &rest[end_tag_position(rest, &page.element).unwrap_or(rest.len())..];
    }
}

fn end_tag_position(html: &str, element: &[u8]) -> Option<usize> {
    memchr::memmem::find_iter(html.as_bytes(), "</").find(|at| {
        html.as_bytes().get(at + 2..at + 2 + element.len()).is_some_and(|name| name.eq_ignore_ascii_case(element))
    })
}

#[derive(Default)]
struct Page {
    describes_document: bool,
    /// The element that opened last, until any closes.
    element: Vec<u8>,
    attribute: Vec<u8>,
    meta_name: String,
    meta_content: String,
    preformatted: usize,
}

impl Page {
    /// Returns whether a script or a style sheet begins.
    fn follow(&mut self, event: CallbackEvent<'_>, out: &mut Extraction) -> bool {
        match event {
            CallbackEvent::OpenStartTag { name } => {
                name.clone_into(&mut self.element);
                self.preformatted += usize::from(name == b"pre");
                separate(name, out);
            }
            CallbackEvent::AttributeName { name } => name.clone_into(&mut self.attribute),
            CallbackEvent::AttributeValue { value } if self.describes_document => self.note_attribute(value, out),
            CallbackEvent::CloseStartTag { self_closing } => {
                describe(&std::mem::take(&mut self.meta_name), &std::mem::take(&mut self.meta_content), out);
                return !self_closing && matches!(&self.element[..], b"script" | b"style");
            }
            CallbackEvent::EndTag { name } => {
                self.element.clear();
                self.preformatted = self.preformatted.saturating_sub(usize::from(name == b"pre"));
                separate(name, out);
            }
            CallbackEvent::String { value } => self.write(str::from_utf8(value).unwrap_or_default(), out),
            _ => {}
        }
        false
    }

    fn note_attribute(&mut self, value: &[u8], out: &mut Extraction) {
        let value = || String::from_utf8_lossy(value).into_owned();
        match (&self.element[..], &self.attribute[..]) {
            (b"meta", b"name" | b"http-equiv" | b"property") => self.meta_name = value(),
            (b"meta", b"content") => self.meta_content = value(),
            (b"html", b"lang") => out.fields().add(fields::LANGUAGE, value()),
            _ => {}
        }
    }

    fn write(&self, text: &str, out: &mut Extraction) {
        if self.element == b"title" && self.describes_document && out.fields().first(fields::TITLE).is_none() {
            out.fields().add(fields::TITLE, text);
        }
        if self.preformatted > 0 {
            return out.write(text);
        }
        for (position, word) in text.split(|letter: char| letter.is_ascii_whitespace()).enumerate() {
            if position > 0 {
                out.end_word();
            }
            out.write(word);
        }
    }
}

fn separate(element: &[u8], out: &mut Extraction) {
    match element {
        b"a" | b"abbr" | b"acronym" | b"b" | b"bdi" | b"bdo" | b"big" | b"cite" | b"code" | b"data" | b"del"
        | b"dfn" | b"em" | b"font" | b"i" | b"ins" | b"kbd" | b"mark" | b"nobr" | b"q" | b"s" | b"samp" | b"small"
        | b"span" | b"strike" | b"strong" | b"sub" | b"sup" | b"time" | b"tt" | b"u" | b"var" | b"wbr" | b"script" => {}
        b"td" | b"th" => out.end_cell(),
        b"img" | b"input" | b"label" | b"button" => out.end_word(),
        _ => out.end_line(),
    }
}

/// A page's own names go under `html:`, so that it cannot pose as the parser.
fn describe(name: &str, content: &str, out: &mut Extraction) {
    if name.is_empty() {
        return;
    }
    let known = out.fields();
    known.add(&format!("html:{name}"), content);
    match (name.to_ascii_lowercase().as_str(), content.split_once([',', ';'])) {
        ("author" | "dc.creator", _) => known.add(fields::CREATOR, content),
        ("description", _) => known.add(fields::DESCRIPTION, content),
        ("keywords" | "subject", _) => known.add(fields::SUBJECT, content),
        ("icbm" | "geo.position", Some((latitude, longitude))) => {
            known.add("geo:lat", latitude);
            known.add("geo:long", longitude);
        }
        _ => {}
    }
}
