//! Completes a file's documents with what a Tika server reads of those that our parsers cannot.

use std::collections::BTreeMap;

use serde_json::Value;
use weirgate_connectors::tika::{TikaServer, Verdict};
use weirgate_engine::Setback;
use weirgate_parsers::fields::{self, Fields};
use weirgate_parsers::{Document, within_limit};
use weirgate_transform::steps::fault;

use crate::blocking::Waiter;
use crate::worker::Worker;

pub fn complete(
    documents: Vec<Document>,
    server: &TikaServer,
    worker: &Worker,
    waiter: &mut Waiter,
) -> Result<Vec<Document>, Setback> {
    let (options, mut room) = (worker.options(), worker.largest_result().0);
    let written = |documents: &[Document]| documents.iter().map(|it| it.text.chars().count() as u64).sum::<u64>();
    let mut characters_left = options.write_limit.map(|limit| limit.saturating_sub(written(&documents)));
    let mut last_id = documents.len() as u64 - 1;
    let mut done: Vec<Document> = Vec::new();
    for mut document in documents {
        let bytes = std::mem::take(&mut document.unparsed);
        let has_stopped = options.stop_at_write_limit && characters_left == Some(0) && !done.is_empty();
        let mut embedded = Vec::new();
        match (!bytes.is_empty() && !has_stopped).then(|| waiter.wait(server.parse(bytes))).transpose()? {
            Some(Verdict::Parsed(found)) => {
                let mut found = found.into_iter().map(in_our_terms);
                if let Some(own) = found.next().filter(|own| !was_not_understood(own)) {
                    characters_left.iter_mut().for_each(|left| *left += written(std::slice::from_ref(&document)));
                    adopt(&mut document, own);
                    embedded.extend(found.map(|inner| placed_in(&document.fields, inner, last_id)));
                    last_id += embedded.len() as u64;
                    let found = std::iter::once(&mut document).chain(&mut embedded);
                    let truncated =
                        found.map(|document| usize::from(cut(document, &mut characters_left))).sum::<usize>();
                    if truncated > 0 {
                        done.first_mut().unwrap_or(&mut document).fields.set(fields::WRITE_LIMIT_REACHED, true);
                    }
                }
            }
            Some(Verdict::Unreadable) => note_exception(&mut document, "the Tika server cannot read it"),
            Some(Verdict::Failed(reason)) => {
                return Err(fault(format!("the Tika server failed on the file: {reason}")).into());
            }
            None => {}
        }
        // Each reply is limited, but a file may take thousands.
        let size = embedded.iter().chain([&document]).map(|it| it.text.len() as u64).sum();
        room = room.checked_sub(size).ok_or_else(|| fault(worker.too_large()))?;
        if done.is_empty() && !embedded.is_empty() {
            // The server has read the whole file, with all that we found in it.
            return Ok(std::iter::once(document).chain(embedded).collect());
        }
        if !embedded.is_empty() {
            let inside = format!("{}/", document.fields.first(fields::EMBEDDED_ID_PATH).unwrap_or_default());
            done.retain(|ours| {
                !ours.fields.first(fields::EMBEDDED_ID_PATH).is_some_and(|path| path.starts_with(&inside))
            });
        }
        done.extend(embedded);
        done.push(document);
    }
    Ok(done)
}

/// Returns whether the write limit cost it any text.
fn cut(document: &mut Document, characters_left: &mut Option<u64>) -> bool {
    let kept = characters_left.as_mut().map_or(document.text.len(), |left| within_limit(&document.text, left).len());
    let is_cut = kept < document.text.len();
    if is_cut {
        document.text.truncate(kept);
        document.fields.set(fields::WRITE_LIMIT_REACHED, true);
    }
    is_cut
}

fn was_not_understood(theirs: &Document) -> bool {
    theirs.fields.all("tk:parsed-by").iter().any(|parser| parser.ends_with(".EmptyParser"))
}

/// The document keeps its name and its place, and takes the rest from the server.
fn adopt(ours: &mut Document, mut theirs: Document) {
    for outdated in [fields::UNPARSED, fields::CONTAINER_EXCEPTION, fields::EMBEDDED_EXCEPTION] {
        ours.fields.remove(outdated);
    }
    theirs.fields.remove(fields::CONTAINER_EXCEPTION).iter().for_each(|reason| note_exception(ours, reason));
    for (name, values) in theirs.fields.iter() {
        if name == fields::CONTENT_TYPE || ours.fields.first(name).is_none() {
            ours.fields.remove(name);
            values.iter().for_each(|value| ours.fields.add(name, value));
        }
    }
    ours.text = theirs.text;
}

fn note_exception(document: &mut Document, reason: &str) {
    let is_embedded = document.fields.first(fields::EMBEDDED_ID).is_some();
    document.fields.set(if is_embedded { fields::EMBEDDED_EXCEPTION } else { fields::CONTAINER_EXCEPTION }, reason);
}

/// Moves a document that the server found to its place in the whole file.
fn placed_in(container: &Fields, mut inner: Document, last_id: u64) -> Document {
    let number = |text: &str| text.parse::<u64>().unwrap_or_default();
    let [outer_depth, outer_ids, outer_path] =
        [fields::EMBEDDED_DEPTH, fields::EMBEDDED_ID_PATH, fields::EMBEDDED_PATH]
            .map(|name| container.first(name).unwrap_or_default());
    let [depth, id, ids, path] =
        [fields::EMBEDDED_DEPTH, fields::EMBEDDED_ID, fields::EMBEDDED_ID_PATH, fields::EMBEDDED_PATH]
            .map(|name| inner.fields.remove(name).concat());
    let ids: String = ids.split('/').skip(1).map(|id| format!("/{}", number(id).saturating_add(last_id))).collect();
    inner.fields.set(fields::EMBEDDED_DEPTH, number(outer_depth).saturating_add(number(&depth)));
    inner.fields.set(fields::EMBEDDED_ID, number(&id).saturating_add(last_id));
    inner.fields.set(fields::EMBEDDED_ID_PATH, format!("{outer_ids}{ids}"));
    inner.fields.set(fields::EMBEDDED_PATH, format!("{outer_path}{path}"));
    inner
}

fn in_our_terms(theirs: BTreeMap<String, Value>) -> Document {
    let mut document = Document::default();
    for (name, value) in &theirs {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let name = name_in_tika_4(name);
        values.iter().filter_map(Value::as_str).for_each(|value| document.fields.add(&name, value));
    }
    document.text = document.fields.remove(fields::CONTENT).concat();
    // It would make every delivery of a file differ.
    document.fields.remove("tk:parse-time-millis");
    document
}

fn name_in_tika_4(name: &str) -> String {
    match (name, name.strip_prefix("X-TIKA:")) {
        ("resourceName", _) => fields::RESOURCE_NAME.to_owned(),
        (_, Some("internalPath")) => fields::INTERNAL_PATH.to_owned(),
        (_, Some(rest)) => format!("tk:{}", rest.to_ascii_lowercase().replace('_', "-")),
        (_, None) => name.to_owned(),
    }
}
