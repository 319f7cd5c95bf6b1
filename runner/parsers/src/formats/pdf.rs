//! PDF: the text of pages in the order in which it is drawn, then notes, forms and attachments.

mod content;
mod fonts;
mod info;
mod lines;

use std::collections::HashSet;

use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro_syntax::{LoadPdfError, Pdf};

use self::content::Interpreter;
use self::info::text_of;
use crate::extraction::{Entry, Extraction, Parsed, Stop};
use crate::fields;

pub(super) fn read(bytes: &[u8], out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/pdf");
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Stop::encrypted(),
        LoadPdfError::Invalid => Stop::malformed("the PDF has no readable structure"),
    })?;
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id()).unwrap_or_default();
    info::describe(&pdf, bytes, &catalog, out.fields());
    out.write_title();

    let mut interpreter = Interpreter::default();
    let (mut files, mut pages_with_text, mut unread_pages) = (Vec::new(), 0, 0);
    for page in pdf.pages().iter() {
        out.proceed()?;
        let drawn = interpreter.write_page(page, out);
        pages_with_text += usize::from(drawn.text);
        unread_pages += usize::from(drawn.unread && !drawn.text);
        for annotation in dictionaries(page.raw(), "Annots") {
            write_annotation(&annotation, out);
            files.extend(annotation.get::<Dict>("FS"));
        }
    }
    if unread_pages > pages_with_text {
        out.mark_unparsed();
    }

    walk_tree(Vec::from_iter(catalog.get("Outlines")), |item| write_entries(item, &["Title"], out));
    let form = catalog.get::<Dict>("AcroForm").unwrap_or_default();
    walk_tree(dictionaries(&form, "Fields").collect(), |field| write_entries(field, &["TU", "T", "V"], out));
    let attached = catalog.get::<Dict>("Names").and_then(|names| names.get("EmbeddedFiles"));
    walk_tree(Vec::from_iter(attached), |node| files.extend(dictionaries(node, "Names")));
    embed_files(&files, out)
}

fn dictionaries<'a>(parent: &Dict<'a>, key: &str) -> impl Iterator<Item = Dict<'a>> + use<'a> {
    parent.get::<Array>(key).into_iter().flat_map(|array| array.iter::<Object>()).filter_map(Object::into_dict)
}

/// Visits bookmarks, form fields or a tree of names in order, and survives a cycle.
fn walk_tree<'a>(mut pending: Vec<Dict<'a>>, mut visit: impl FnMut(&Dict<'a>)) {
    let mut seen = HashSet::new();
    pending.reverse();
    while let Some(node) = pending.pop() {
        if seen.insert(node.data().as_ptr()) {
            visit(&node);
            let siblings = pending.len();
            pending.extend(dictionaries(&node, "Kids").chain(node.get("First")).chain(node.get("Next")));
            pending[siblings..].reverse();
        }
    }
}

fn write_entries(dictionary: &Dict<'_>, keys: &[&str], out: &mut Extraction) {
    for key in keys {
        match dictionary.get::<Object>(key) {
            Some(Object::String(text)) => out.write(&text_of(&text)),
            Some(Object::Name(name)) => out.write(name.as_str()),
            _ => {}
        }
        out.end_word();
    }
    out.end_line();
}

fn write_annotation(annotation: &Dict<'_>, out: &mut Extraction) {
    match annotation.get::<Name>("Subtype").as_deref() {
        Some(b"Link") => write_entries(&annotation.get("A").unwrap_or_default(), &["URI"], out),
        // A form's fields are written together, and a popup repeats its parent.
        Some(b"Widget" | b"Popup") => {}
        _ => write_entries(annotation, &["T", "Subj", "Contents"], out),
    }
}

fn embed_files(files: &[Dict<'_>], out: &mut Extraction) -> Parsed {
    let mut seen = HashSet::new();
    for file in files {
        let streams = file.get::<Dict>("EF").unwrap_or_default();
        let stream = streams.get::<Stream>("UF").or_else(|| streams.get("F"));
        let Some(stream) = stream.filter(|stream| seen.insert(stream.obj_id())) else { continue };
        let name = ["UF", "F"].iter().find_map(|key| file.get::<hayro_syntax::object::String>(key));
        let name = name.map(|name| text_of(&name)).unwrap_or_default();
        let contents = stream.decoded().map_err(|_| Stop::malformed("the attachment cannot be decoded"));
        out.expand(contents.as_ref().map_or(0, |bytes| bytes.len() as u64))?;
        out.write_line(&name);
        out.embed(Entry::named(&name), contents)?;
    }
    Ok(())
}
