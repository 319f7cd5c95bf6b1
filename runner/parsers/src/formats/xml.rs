//! XML of any vocabulary: its text, and any Dublin Core in it.

use crate::extraction::{Extraction, Parsed};
use crate::markup::{self, Leaves, Node};
use crate::{charset, fields};

const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";

pub(super) fn read(bytes: &[u8], declared: Option<&str>, out: &mut Extraction) -> Parsed {
    out.fields().set(fields::CONTENT_TYPE, "application/xml");
    let declaration = bytes.split(|byte| *byte == b'>').next().filter(|start| start.starts_with(b"<?xml"));
    let declared = declared.or_else(|| charset::declared_after("encoding", declaration?));
    let (text, _) = charset::decode(bytes, declared);
    let (mut leaves, mut dublin_prefix, mut field, mut is_root) = (Leaves::default(), None, None, true);
    markup::walk(text.as_bytes(), |node| {
        if let (Some(field), Some((_, value))) = (field, leaves.follow(node)) {
            out.fields().add(field, value);
        }
        match node {
            Node::Open(name, tag) => {
                if std::mem::take(&mut is_root) {
                    out.fields().set(fields::CONTENT_TYPE, media_type_of_root(name));
                }
                out.end_word();
                if let Some((key, _)) =
                    tag.attributes().find(|(key, value)| key.starts_with("xmlns") && value == DUBLIN_CORE)
                {
                    dublin_prefix = Some(key.strip_prefix("xmlns:").unwrap_or_default().to_owned());
                }
                if dublin_prefix.as_deref() == Some(tag.prefix()) {
                    field = fields::dublin_core(name);
                }
            }
            Node::Close(name) => {
                field = field.filter(|_| fields::dublin_core(name).is_none());
                out.end_line();
            }
            Node::Text(text) if text.trim_ascii().is_empty() => out.end_word(),
            Node::Text(text) => out.write(text),
        }
    })
}

fn media_type_of_root(name: &str) -> &'static str {
    match name {
        "svg" => "image/svg+xml",
        "rss" => "application/rss+xml",
        "feed" => "application/atom+xml",
        "RDF" => "application/rdf+xml",
        _ => "application/xml",
    }
}
