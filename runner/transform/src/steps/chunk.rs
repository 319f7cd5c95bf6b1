//! `chunk`

use std::ops::Range;

use weirgate_crds::spec::{self, TextUnit};
use weirgate_crds::syntax::Place;
use weirgate_engine::{Record, Setback, json};

use super::{Flow, Step, fault};
use crate::Draft;
use crate::tree::{MOST_GROWTH, too_large};

pub struct Chunk {
    field: Place,
    to: Place,
    cutter: Cutter,
    keeps_parent: bool,
    counters: [Place; 3],
}

impl Chunk {
    pub fn new(spec: &spec::Chunk) -> Self {
        Self {
            field: Place::clone(&spec.at.field),
            to: Place::clone(spec.at.to.as_ref().unwrap_or(&spec.at.field)),
            cutter: Cutter {
                size: spec.size as usize,
                overlap: spec.overlap.unwrap_or(0) as usize,
                unit: spec.by.unwrap_or(TextUnit::Paragraph),
            },
            keeps_parent: spec.keep_parent,
            counters: ["chunk_number", "total_chunks", "chunk_offset"].map(|name| Place::Value(vec![name.to_owned()])),
        }
    }
}

impl Step for Chunk {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        let json = draft.get(&self.field, record)?.map(|span| draft.tree.text(span)).filter(|json| *json != "null");
        let Some(json) = json else { return Ok(Flow::Keep) };
        let text = json::scalar(json).ok_or_else(|| fault(format!("`{}` is not text", self.field)))?.into_owned();
        let total = self.cutter.cut(&text).count();
        if total == 0 {
            return Ok(Flow::Keep);
        }
        let mut drafts = Vec::from_iter(self.keeps_parent.then(|| draft.clone()));
        draft.remove(&self.field, record)?;
        let shared = draft.json()?.to_owned();
        let (mut memory, mut offset, mut counted_to) = (0, 0, 0);
        for (position, piece) in self.cutter.cut(&text).enumerate() {
            offset += text[counted_to..piece.start].chars().count();
            counted_to = piece.start;
            let mut child = draft.sibling(&shared)?;
            let span = child.tree.add_string(&text[piece])?;
            child.set(&self.to, span, record)?;
            for (place, count) in self.counters.iter().zip([position + 1, total, offset]) {
                let span = child.tree.add(itoa::Buffer::new().format(count))?;
                child.set(place, span, record)?;
            }
            child.compact()?;
            memory += child.memory();
            if memory > text.len() + MOST_GROWTH {
                return Err(too_large().into());
            }
            drafts.push(child);
        }
        Ok(Flow::Split(drafts))
    }
}

struct Cutter {
    size: usize,
    overlap: usize,
    unit: TextUnit,
}

impl Cutter {
    /// The bytes of each chunk. Unless it cuts by character, a chunk has no white space around it.
    fn cut<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let trims = self.unit > TextUnit::Character;
        let text = if trims { text.trim_end() } else { text };
        let (mut start, mut covered) = (0, 0);
        std::iter::from_fn(move || {
            if covered == text.len() {
                return None;
            }
            let fresh = if trims { text.len() - text[covered..].trim_start().len() } else { covered };
            let limit =
                |start: usize| text[start..].char_indices().nth(self.size).map_or(text.len(), |it| start + it.0);
            // An overlap gives way if it would leave no room for anything new.
            if start == covered || limit(start) <= fresh {
                start = fresh;
            }
            let end = self.best_end(text, fresh, limit(start));
            let piece = start..if trims { text[..end].trim_end().len() } else { end };
            (start, covered) = (self.next_start(text, &piece), piece.end);
            Some(piece)
        })
    }

    /// The last of the strongest boundaries above `after` and up to `limit`.
    fn best_end(&self, text: &str, after: usize, limit: usize) -> usize {
        if limit == text.len() {
            return limit;
        }
        let ends = text[after..limit].char_indices().map(|(at, letter)| after + at + letter.len_utf8());
        ends.max_by_key(|end| boundary(text, *end).min(self.unit)).unwrap_or(limit)
    }

    /// The earliest start of a word within the overlap, and beyond the start of `piece`.
    fn next_start(&self, text: &str, piece: &Range<usize>) -> usize {
        let starts = text[piece.clone()].char_indices().rev().take(self.overlap).map(|(at, _)| piece.start + at);
        let starts_word =
            |at: usize| text[..at].ends_with(char::is_whitespace) && !text[at..].starts_with(char::is_whitespace);
        let fits = |at: &usize| *at > piece.start && (self.unit == TextUnit::Character || starts_word(*at));
        starts.filter(fits).min().unwrap_or(piece.end)
    }
}

/// The largest unit that ends at `at`.
fn boundary(text: &str, at: usize) -> TextUnit {
    let (before, after) = text.split_at(at);
    if before.ends_with(char::is_whitespace) {
        return TextUnit::Character;
    }
    let gap = &after[..after.len() - after.trim_start().len()];
    let ends_sentence =
        before.strip_suffix(['"', '\'', ')', '”', '’', '»']).unwrap_or(before).ends_with(['.', '!', '?']);
    match gap.matches('\n').take(2).count() {
        2 => TextUnit::Paragraph,
        1 => TextUnit::Sentence,
        _ if ends_sentence && !gap.is_empty() || before.ends_with(['。', '！', '？']) => TextUnit::Sentence,
        _ if !gap.is_empty() => TextUnit::Word,
        _ => TextUnit::Character,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str, size: usize, overlap: usize, unit: TextUnit) -> Vec<&str> {
        Cutter { size, overlap, unit }.cut(text).map(|piece| &text[piece]).collect()
    }

    #[test]
    fn a_chunk_ends_at_the_strongest_boundary_that_fits() {
        let text = "One two.\n\nThree four. Five six seven eight nine.";
        assert_eq!(cut(text, 22, 0, TextUnit::Paragraph), ["One two.", "Three four.", "Five six seven eight", "nine."]);
        assert_eq!(cut(text, 22, 0, TextUnit::Sentence)[0], "One two.\n\nThree four.");
        assert_eq!(cut("aa bb cc dd ee", 8, 3, TextUnit::Word), ["aa bb cc", "cc dd ee"]);
        assert_eq!(cut("abcdéf g", 4, 1, TextUnit::Character), ["abcd", "déf ", " g"]);
    }

    #[test]
    fn chunks_fit_their_size_and_lose_nothing_but_white_space() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let parts = ["a", "é", "word", " ", "      ", ". ", "\n\n", "。"];
            let text: String = (0..random.usize(..30)).map(|_| parts[random.usize(..parts.len())]).collect();
            let units = [TextUnit::Character, TextUnit::Word, TextUnit::Sentence, TextUnit::Paragraph];
            let size = random.usize(1..12);
            let cutter = Cutter { size, overlap: random.usize(..=size / 2), unit: units[random.usize(..4)] };
            let mut covered = 0..0;
            for piece in cutter.cut(&text) {
                assert!((1..=size).contains(&text[piece.clone()].chars().count()), "{text:?}");
                assert!(piece.end > covered.end && piece.start >= covered.start, "{text:?}");
                assert_eq!(text.get(covered.end..piece.start).unwrap_or_default().trim(), "", "{text:?}");
                covered = piece;
            }
            assert_eq!(text[covered.end..].trim(), "");
        }
    }
}
