//! The text of a part that holds paragraphs. Word, slides, drawings and charts mark them up alike.

use super::numbering::Numbering;
use crate::extraction::{Extraction, Parsed};
use crate::formats::zip::Archive;
use crate::markup::{Node, Skipper};

#[derive(Default)]
pub(super) struct Prose {
    pub numbering: Numbering,
    /// The part is a slide's layout or master, whose placeholders only prompt the author.
    pub is_template: bool,
}

pub(super) fn write(archive: &Archive<'_>, part: &str, mut prose: Prose, out: &mut Extraction) -> Parsed {
    let mut skipper = Skipper::default();
    let (mut in_text, mut in_run, mut in_placeholder, mut cells) = (false, false, false, 0_usize);
    archive.walk(part, out, |node, out| {
        // A fallback repeats its choice for older programs.
        if skipper.skips(node, |name, _| matches!(name, "Fallback" | "del" | "moveFrom" | "pPrChange" | "rPh")) {
            return;
        }
        if let Some(label) = prose.numbering.follow(node) {
            out.write(&label);
            out.end_word();
        }
        match node {
            Node::Text(text) if in_text && !in_placeholder => out.write(text),
            Node::Open("t" | "v" | "text" | "author", _) => in_text = true,
            Node::Close("t") => in_text = false,
            Node::Close("v" | "text" | "author") => {
                in_text = false;
                out.end_cell();
            }
            Node::Open("r", _) => in_run = true,
            Node::Close("r") => in_run = false,
            // Outside a run, a tab is a tab stop.
            Node::Open("tab" | "ptab", _) if in_run => out.write("\t"),
            Node::Open("noBreakHyphen", _) => out.write("\u{2011}"),
            Node::Open("br" | "cr" | "txbxContent", _) | Node::Close("tr" | "comment" | "cm") => out.end_line(),
            Node::Open("footnoteReference" | "endnoteReference" | "rt" | "rubyBase", _) => out.end_word(),
            Node::Open("cmAuthor", tag) => {
                ["name", "initials"].iter().flat_map(|name| tag.get(name)).for_each(|name| out.write_line(&name))
            }
            Node::Open("textpath", tag) => out.write_line(&tag.get("string").unwrap_or_default()),
            Node::Open("tc", _) => cells += 1,
            Node::Close("tc") => {
                cells = cells.saturating_sub(1);
                out.end_cell();
            }
            Node::Close("p") if cells > 0 => out.end_cell(),
            Node::Close("p") => out.end_line(),
            Node::Open("ph", tag) => {
                in_placeholder = prose.is_template && tag.get("type").is_none_or(|kind| kind != "ftr")
            }
            Node::Close("sp" | "pic" | "graphicFrame") => in_placeholder = false,
            _ => {}
        }
    })
}
