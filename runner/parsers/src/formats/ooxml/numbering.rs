//! The labels of numbered paragraphs, which a Word document does not store.

use std::collections::HashMap;

use crate::extraction::{Extraction, Parsed};
use crate::formats::zip::Archive;
use crate::markup::Node;

const LEVELS: usize = 9;

#[derive(Default)]
pub(super) struct Numbering {
    lists: HashMap<u32, List>,
    /// A paragraph names an instance of a list.
    instances: HashMap<u32, Instance>,
    paragraph: (u32, usize),
}

#[derive(Default)]
struct List {
    levels: [Level; LEVELS],
    counts: [Option<u32>; LEVELS],
}

#[derive(Default)]
struct Level {
    start: u32,
    style: String,
    /// Such as `%1.%2)`.
    pattern: String,
}

#[derive(Default)]
struct Instance {
    list: u32,
    restarts: [Option<u32>; LEVELS],
}

impl Numbering {
    pub fn read(archive: &Archive<'_>, part: &str, out: &mut Extraction) -> Parsed<Self> {
        let mut this = Self::default();
        let (mut list, mut instance, mut depth) = (None, 0, 0);
        archive.walk(part, out, |node, _| {
            let Node::Open(name, tag) = node else { return };
            let text = || tag.get("val").unwrap_or_default().into_owned();
            match (name, list) {
                ("abstractNum", _) => list = tag.number("abstractNumId"),
                ("num", _) => (list, instance) = (None, tag.number("numId").unwrap_or_default()),
                ("lvl" | "lvlOverride", _) => depth = tag.number("ilvl").unwrap_or(0).min(LEVELS - 1),
                ("start", Some(list)) => this.level(list, depth).start = tag.number("val").unwrap_or(1),
                ("numFmt", Some(list)) => this.level(list, depth).style = text(),
                ("lvlText", Some(list)) => this.level(list, depth).pattern = text(),
                ("abstractNumId", _) => {
                    this.instances.entry(instance).or_default().list = tag.number("val").unwrap_or(0)
                }
                ("startOverride", _) => this.instances.entry(instance).or_default().restarts[depth] = tag.number("val"),
                _ => {}
            }
        })?;
        Ok(this)
    }

    fn level(&mut self, list: u32, depth: usize) -> &mut Level {
        &mut self.lists.entry(list).or_default().levels[depth]
    }

    /// Follows a walk through the document, and gives each label where it belongs.
    pub fn follow(&mut self, node: Node<'_>) -> Option<String> {
        match node {
            Node::Open("numId", tag) => self.paragraph.0 = tag.number("val")?,
            Node::Open("ilvl", tag) => self.paragraph.1 = tag.number::<usize>("val")?.min(LEVELS - 1),
            Node::Close("numPr") => return self.next_label(),
            _ => {}
        }
        None
    }

    fn next_label(&mut self) -> Option<String> {
        let (instance, depth) = std::mem::take(&mut self.paragraph);
        let instance = self.instances.get_mut(&instance)?;
        let List { levels, counts } = self.lists.get_mut(&instance.list)?;
        let next = counts[depth].map_or(levels[depth].start, |count| count.saturating_add(1));
        counts[depth] = instance.restarts[depth].take().or(Some(next));
        counts[depth + 1..].fill(None);
        let mut label = Some(&levels[depth]).filter(|level| level.style != "bullet")?.pattern.clone();
        for (at, level) in levels.iter().enumerate().take(depth + 1) {
            label = label.replace(&format!("%{}", at + 1), &numeral(counts[at].unwrap_or(level.start), &level.style));
        }
        Some(label)
    }
}

fn numeral(number: u32, style: &str) -> String {
    const ROMAN: [(u32, &str); 9] =
        [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")];
    let lower = match (style, number) {
        ("none", _) => String::new(),
        ("lowerLetter" | "upperLetter", 1..400) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26) as usize)
        }
        ("lowerRoman" | "upperRoman", 1..400) => {
            let mut left = number;
            let digits = ROMAN.map(|(value, digit)| {
                let times = left / value;
                left %= value;
                digit.repeat(times as usize)
            });
            digits.concat()
        }
        _ => number.to_string(),
    };
    if style.starts_with("upper") { lower.to_uppercase() } else { lower }
}
