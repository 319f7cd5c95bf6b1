//! What each code of a font says, and how far it advances.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::kurbo::Vec2;
use hayro_font::{
    CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn, StandardFont, UNITS_PER_EM,
};
use hayro_syntax::object::{Dict, Name};
use icu_normalizer::ComposingNormalizerBorrowed;

pub(super) struct Fonts<'a> {
    programs: FontCache<'a>,
    /// By where the font's dictionary lies.
    known: HashMap<*const u8, Option<Rc<Font<'a>>>>,
    substitute: FontResolverFn,
    character_maps: CMapResolverFn,
}

impl Default for Fonts<'_> {
    fn default() -> Self {
        Self {
            programs: FontCache::new(),
            known: HashMap::new(),
            substitute: Arc::new(|query| {
                Some(match query {
                    FontQuery::Standard(font) => font.get_font_data(),
                    FontQuery::Fallback(wanted) => wanted.pick_standard_font().get_font_data(),
                })
            }),
            character_maps: Arc::new(hayro_cmap::load_embedded),
        }
    }
}

impl<'a> Fonts<'a> {
    /// A font that cannot be loaded is read as Helvetica, as viewers do.
    pub fn get(&mut self, dictionary: &Dict<'a>) -> Option<Rc<Font<'a>>> {
        let font = self.known.entry(dictionary.data().as_ptr()).or_insert_with(|| {
            let program = self.programs.font(dictionary, &self.substitute, &self.character_maps);
            let program = program.or_else(|| self.programs.standard_font(StandardFont::Helvetica, &self.substitute))?;
            let is_composite = dictionary.get::<Name>("Subtype").as_deref() == Some(b"Type0");
            let narrow = std::iter::repeat_with(OnceCell::new).take(if is_composite { 0 } else { 256 }).collect();
            Some(Rc::new(Font { program, narrow, wide: RefCell::default() }))
        });
        font.clone()
    }
}

pub(super) struct Font<'a> {
    program: hayro_font::Font<'a>,
    /// The glyphs of a font whose codes are one byte each.
    narrow: Vec<OnceCell<Glyph>>,
    wide: RefCell<HashMap<CharCode, Glyph>>,
}

pub(super) struct Glyph {
    /// Empty if the font does not say.
    pub text: String,
    /// For a font size of 1.
    pub advance: Vec2,
    pub takes_word_spacing: bool,
}

impl Font<'_> {
    pub fn is_horizontal(&self) -> bool {
        self.program.is_horizontal()
    }

    pub fn for_each_glyph(&self, string: &[u8], mut visit: impl FnMut(&Glyph)) {
        let mut position = 0;
        while position < string.len() {
            let code = self.program.read_code(string, position);
            position += usize::from(code.len.max(1));
            match self.narrow.get(code.value as usize) {
                Some(glyph) => visit(glyph.get_or_init(|| self.look_up(code))),
                None => visit(self.wide.borrow_mut().entry(code).or_insert_with(|| self.look_up(code))),
            }
        }
    }

    fn look_up(&self, code: CharCode) -> Glyph {
        let meaning = match self.program.glyph(self.program.map_code(code), code) {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let mut text = match meaning {
            Some(BfString::Char(letter)) => letter.to_string(),
            Some(BfString::String(letters)) => letters,
            // A simple font that does not say what it means most often means Latin-1.
            None => char::from_u32(code.value).filter(|_| code.len == 1).map(String::from).unwrap_or_default(),
        };
        text = text.replace(char::is_whitespace, " ").replace(char::is_control, "");
        // Ligatures and the joined forms of Arabic letters.
        if text.contains(|letter| matches!(letter, '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefe}')) {
            text = ComposingNormalizerBorrowed::new_nfkc().normalize(&text).into_owned();
        }
        let advance = self.program.code_advance(code) / f64::from(UNITS_PER_EM);
        Glyph { text, advance, takes_word_spacing: code == CharCode { value: 32, len: 1 } }
    }
}
