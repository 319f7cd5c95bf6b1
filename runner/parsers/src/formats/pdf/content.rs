//! Runs a page's drawing instructions, as far as they place text.

use std::rc::Rc;

use hayro_font::kurbo::{Affine, Point, Vec2};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro_syntax::page::{Page, Resources};

use super::fonts::{Font, Fonts};
use super::info::text_of;
use super::lines::{Lines, Placement};
use crate::extraction::Extraction;

/// Forms draw other forms, and may do so in a circle.
const DEEPEST_FORM: usize = 16;

#[derive(Default)]
pub(super) struct Drawn {
    pub text: bool,
    /// A picture, or a glyph whose font does not say what it means.
    pub unread: bool,
}

#[derive(Clone, Default)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    character_spacing: f64,
    word_spacing: f64,
    /// `None` is 100%.
    stretch: Option<f64>,
    leading: f64,
}

#[derive(Default)]
pub(super) struct Interpreter<'a> {
    fonts: Fonts<'a>,
    state: State<'a>,
    line_start: Affine,
    cursor: Affine,
    lines: Lines,
    drawn: Drawn,
    forms: Vec<*const u8>,
    /// For each open span of marked content, what stands in for its glyphs and is not yet written.
    spans: Vec<Option<String>>,
}

impl<'a> Interpreter<'a> {
    pub fn write_page(&mut self, page: &Page<'a>, out: &mut Extraction) -> Drawn {
        self.state = State::default();
        self.spans.clear();
        self.run(page.page_stream().unwrap_or_default(), page.resources(), out);
        self.lines.end(out);
        std::mem::take(&mut self.drawn)
    }

    fn run(&mut self, instructions: &[u8], resources: &Resources<'a>, out: &mut Extraction) {
        let (mut instructions, mut saved) = (UntypedIter::new(instructions), Vec::new());
        let mut named_fonts: Vec<(Vec<u8>, Option<Rc<Font<'a>>>)> = Vec::new();
        while let Some(instruction) = instructions.next() {
            let operand = |index| instruction.operands().nth(index);
            let number = |index| match operand(index) {
                Some(Object::Number(number)) => number.as_f64(),
                _ => 0.0,
            };
            match (&**instruction.operator, operand(0)) {
                (b"q", _) => saved.push(self.state.clone()),
                (b"Q", _) => self.state = saved.pop().unwrap_or_else(|| self.state.clone()),
                (b"cm", _) => self.state.transform *= Affine::new(std::array::from_fn(number)),
                (b"BT", _) => self.start_line(Affine::IDENTITY),
                (b"Tm", _) => self.start_line(Affine::new(std::array::from_fn(number))),
                (b"Td", _) => self.move_line(number(0), number(1)),
                (b"TD", _) => {
                    self.state.leading = -number(1);
                    self.move_line(number(0), number(1));
                }
                (b"T*", _) => self.move_line(0.0, -self.state.leading),
                (b"TL", _) => self.state.leading = number(0),
                (b"Tc", _) => self.state.character_spacing = number(0),
                (b"Tw", _) => self.state.word_spacing = number(0),
                (b"Tz", _) => self.state.stretch = Some(number(0) / 100.0),
                (b"Tf", Some(Object::Name(name))) => {
                    let known = named_fonts.iter().position(|(known, _)| **known == **name).unwrap_or_else(|| {
                        named_fonts
                            .push((name.to_vec(), self.fonts.get(&resources.get_font(name).unwrap_or_default())));
                        named_fonts.len() - 1
                    });
                    (self.state.font, self.state.size) = (named_fonts[known].1.clone(), number(1));
                }
                (b"Tj", Some(Object::String(string))) => self.show(string, out),
                (b"TJ", Some(Object::Array(pieces))) => self.show_spaced(pieces, out),
                (operator @ (b"'" | b"\""), _) => {
                    if operator == b"\"" {
                        (self.state.word_spacing, self.state.character_spacing) = (number(0), number(1));
                    }
                    self.move_line(0.0, -self.state.leading);
                    if let Some(Object::String(string)) = instruction.operands().last() {
                        self.show(string, out);
                    }
                }
                (b"BMC" | b"BDC", _) => self.spans.push(operand(1).and_then(actual_text)),
                (b"EMC", _) => drop(self.spans.pop()),
                (b"BI", _) => self.drawn.unread = true,
                (b"Do", Some(Object::Name(name))) => {
                    if let Some(object) = resources.get_x_object(name) {
                        self.draw(&object, resources, out);
                    }
                }
                _ => {}
            }
        }
    }

    fn draw(&mut self, object: &Stream<'a>, inherited: &Resources<'a>, out: &mut Extraction) {
        let form = object.dict();
        if form.get::<Name>("Subtype").as_deref() != Some(b"Form") {
            self.drawn.unread = true;
            return;
        }
        if self.forms.len() == DEEPEST_FORM || self.forms.contains(&form.data().as_ptr()) {
            return;
        }
        let Ok(instructions) = object.decoded() else { return };
        let outer = self.state.clone();
        self.state.transform *= form.get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
        self.forms.push(form.data().as_ptr());
        self.run(&instructions, form.get::<Dict>("Resources").map(Resources::new).as_ref().unwrap_or(inherited), out);
        self.forms.pop();
        self.state = outer;
    }

    fn start_line(&mut self, at: Affine) {
        (self.line_start, self.cursor) = (at, at);
    }

    fn move_line(&mut self, right: f64, up: f64) {
        self.start_line(self.line_start.pre_translate(Vec2::new(right, up)));
    }

    /// One unit in the direction of writing.
    fn direction(&self) -> Vec2 {
        match &self.state.font {
            Some(font) if !font.is_horizontal() => Vec2::new(0.0, 1.0),
            _ => Vec2::new(self.state.stretch.unwrap_or(1.0), 0.0),
        }
    }

    fn show_spaced(&mut self, pieces: &Array<'_>, out: &mut Extraction) {
        for piece in pieces.iter::<Object>() {
            match piece {
                Object::String(string) => self.show(&string, out),
                Object::Number(back) => {
                    let distance = -back.as_f64() / 1000.0 * self.state.size;
                    self.cursor = self.cursor.pre_translate(self.direction() * distance);
                }
                _ => {}
            }
        }
    }

    fn show(&mut self, string: &[u8], out: &mut Extraction) {
        let State { font: Some(font), size, character_spacing, word_spacing, .. } = &self.state else { return };
        let (direction, to_page) = (self.direction(), self.state.transform * self.cursor);
        let origin = to_page * Point::ZERO;
        let unit = to_page * direction.to_point() - origin;
        let forward = if font.is_horizontal() { *size } else { -*size };
        let length = unit.length();
        let (em, heading) = (length * size.abs(), unit * (forward.signum() / length));
        let mut stand_in = self.spans.iter_mut().flatten().next();
        let mut advanced = 0.0;
        font.for_each_glyph(string, |glyph| {
            let width = (glyph.advance.x + glyph.advance.y) * size;
            let start = origin + unit * advanced;
            let placement = Placement { start, end: start + unit * width, heading, em };
            match &mut stand_in {
                Some(text) => self.lines.add(&std::mem::take(*text), placement, out),
                None => self.lines.add(&glyph.text, placement, out),
            }
            self.drawn.text |= !glyph.text.is_empty();
            self.drawn.unread |= glyph.text.is_empty();
            advanced += width + character_spacing + if glyph.takes_word_spacing { *word_spacing } else { 0.0 };
        });
        self.cursor = self.cursor.pre_translate(direction * advanced);
    }
}

fn actual_text(properties: &Object<'_>) -> Option<String> {
    let Object::Dict(properties) = properties else { return None };
    Some(text_of(&properties.get::<hayro_syntax::object::String>("ActualText")?).replace('\u{ad}', ""))
}
