//! Finds words and lines in glyphs, which a PDF only places.

use hayro_font::kurbo::{Point, Vec2};
use icu_normalizer::ComposingNormalizerBorrowed;

use crate::extraction::Extraction;

/// Distances, as shares of the font's size. Kerning stays below the first, and superscripts below the second.
const WORD_GAP: f64 = 0.135;
const LINE_GAP: f64 = 0.6;
const JUMP_BACK: f64 = 1.5;

#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub start: Point,
    pub end: Point,
    /// The direction of writing, with a length of 1.
    pub heading: Vec2,
    /// The font's size on the page.
    pub em: f64,
}

#[derive(Default)]
pub(super) struct Lines {
    line: String,
    last: Option<Placement>,
    /// Where the last glyph's text begins in the line.
    last_start: usize,
}

impl Lines {
    pub fn add(&mut self, text: &str, glyph: Placement, out: &mut Extraction) {
        if let Some(last) = self.last {
            let (step, em) = (glyph.start - last.end, glyph.em.max(last.em));
            let gap = step.dot(last.heading);
            if step.cross(last.heading).abs() > LINE_GAP * em || glyph.heading.dot(last.heading) < 0.5 {
                self.end(out);
            } else if gap > WORD_GAP * glyph.em.min(last.em) || gap < -JUMP_BACK * em {
                self.push(" ");
            } else if gap < -WORD_GAP * em && self.overprint(text, glyph, last) {
                return;
            }
        }
        (self.last, self.last_start) = (Some(glyph), self.line.len());
        self.push(text);
    }

    /// Takes in a glyph that is drawn over the last: an accent and its letter, or a letter made bold.
    fn overprint(&mut self, text: &str, glyph: Placement, last: Placement) -> bool {
        let previous = &self.line[self.last_start..];
        let (letter, accent, base) = match (combining(previous), combining(text)) {
            (Some(accent), None) => (text, accent, glyph),
            (None, Some(accent)) => (previous, accent, last),
            _ => return previous == text && (glyph.start - last.start).length() < 0.05 * glyph.em,
        };
        let apart = format!("{}{accent}", letter.replace('ı', "i"));
        self.line.replace_range(self.last_start.., &ComposingNormalizerBorrowed::new_nfc().normalize(&apart));
        self.last = Some(base);
        true
    }

    fn push(&mut self, text: &str) {
        if text != " " || !self.line.is_empty() && !self.line.ends_with(' ') {
            self.line.push_str(text);
        }
    }

    pub fn end(&mut self, out: &mut Extraction) {
        if !self.line.is_ascii() && self.line.contains(is_right_to_left) {
            self.line = in_reading_order(&self.line);
        }
        out.write_line(&self.line);
        self.line.clear();
        self.last = None;
    }
}

fn combining(accent: &str) -> Option<char> {
    Some(match accent {
        "`" => '\u{300}',
        "´" => '\u{301}',
        "ˆ" | "^" => '\u{302}',
        "˜" | "~" => '\u{303}',
        "¯" => '\u{304}',
        "˘" => '\u{306}',
        "˙" => '\u{307}',
        "¨" => '\u{308}',
        "˚" => '\u{30a}',
        "˝" => '\u{30b}',
        "ˇ" => '\u{30c}',
        "¸" => '\u{327}',
        "˛" => '\u{328}',
        _ => return None,
    })
}

/// Hebrew and Arabic letters, without the Arabic digits, which run from the left.
fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}') && !letter.is_numeric()
}

/// Glyphs are drawn from the left, so each run of the other direction is turned round.
fn in_reading_order(drawn: &str) -> String {
    let mut letters: Vec<char> = drawn.chars().collect();
    let is_left_to_right = |letter: char| letter.is_alphanumeric() && !is_right_to_left(letter);
    let count = |wanted: &dyn Fn(char) -> bool| drawn.chars().filter(|letter| wanted(*letter)).count();
    let (main, other): (&dyn Fn(char) -> bool, &dyn Fn(char) -> bool) =
        if count(&is_right_to_left) > count(&is_left_to_right) {
            letters.reverse();
            (&is_right_to_left, &is_left_to_right)
        } else {
            (&is_left_to_right, &is_right_to_left)
        };
    for run in letters.split_mut(|letter| main(*letter)) {
        let first = run.iter().position(|letter| other(*letter));
        if let Some((first, last)) = first.zip(run.iter().rposition(|letter| other(*letter))) {
            run[first..=last].reverse();
        }
    }
    letters.into_iter().collect()
}
