//! Which parts of a record a step reads and writes. Rules and the runner both go by it.

use super::{Action, Conversion, Step};
use crate::syntax::{Parsed, Place, Template};

#[derive(Default)]
pub struct Reach {
    pub reads: Vec<Place>,
    pub writes: Vec<Place>,
    pub removes: Vec<Place>,
}

const WHOLE_VALUE: Place = Place::Value(Vec::new());

impl Step {
    /// With what its condition reads.
    pub fn reach(&self) -> Reach {
        let mut reach = self.action.reach();
        reach.reads.extend(self.when.iter().flat_map(|when| when.tests()).filter_map(|test| test.place()));
        reach
    }
}

impl Reach {
    /// Whether `place`, or anything within it, is read, written or removed.
    pub fn touches(&self, place: &Place) -> bool {
        self.reads.iter().chain(&self.writes).chain(&self.removes).any(|touched| touched.overlaps(place))
    }

    fn new(reads: Vec<Place>, writes: Vec<Place>) -> Self {
        Self { reads, writes, removes: Vec::new() }
    }

    fn in_place(places: Vec<Place>) -> Self {
        Self::new(places.clone(), places)
    }

    fn of_conversion(at: &Conversion) -> Self {
        Self::new(places([&at.field]), places([at.to.as_ref().unwrap_or(&at.field)]))
    }
}

impl Action {
    pub fn reach(&self) -> Reach {
        match self {
            Self::Rename(moves) => {
                Reach { removes: places(moves.keys()), ..Reach::new(places(moves.keys()), places(moves.values())) }
            }
            Self::Copy(moves) => Reach::new(places(moves.keys()), places(moves.values())),
            Self::Set(constants) => Reach::new(Vec::new(), places(constants.keys())),
            Self::Compose(texts) => Reach::new(texts.values().flat_map(placeholders).collect(), places(texts.keys())),
            Self::Route(text) => Reach::new(placeholders(text).collect(), vec![Place::Route]),
            Self::Remove(paths) => Reach { removes: places(paths), ..Reach::default() },
            Self::Drop(_) | Self::Delete(_) => Reach::default(),
            Self::Cast(kinds) => Reach::in_place(places(kinds.keys())),
            Self::Mask(mask) => Reach::in_place(places(&mask.fields)),
            Self::Trim(paths) => Reach::in_place(places(paths)),
            Self::Split(split) => Reach::of_conversion(&split.at),
            Self::Replace(replace) => Reach::of_conversion(&replace.at),
            Self::ParseJson(at) => Reach::of_conversion(at),
            Self::Date(date) => Reach::of_conversion(&date.at),
            Self::Extract(extract) => {
                Reach::new(places([&extract.field]), vec![extract.to.as_deref().cloned().unwrap_or(WHOLE_VALUE)])
            }
            Self::Jq(filter) => Reach::new([vec![WHOLE_VALUE], filter.variables()].concat(), vec![WHOLE_VALUE]),
            Self::Fetch(fetch) => Reach::new(vec![fetch.name()], vec![WHOLE_VALUE]),
            Self::Parse(_) => Reach::in_place(vec![WHOLE_VALUE]),
            Self::Custom(_) => Reach::new(vec![WHOLE_VALUE, Place::Key(Vec::new()), Place::Headers], vec![WHOLE_VALUE]),
            Self::Keep(_) | Self::Flatten(_) | Self::Debezium(_) | Self::Chunk(_) => Reach::in_place(vec![WHOLE_VALUE]),
        }
    }

    /// Its key in the spec.
    pub fn name(&self) -> String {
        let json = serde_json::to_value(self).unwrap_or_default();
        json.as_object().and_then(|members| members.keys().next().cloned()).unwrap_or_default()
    }
}

fn places<'a>(paths: impl IntoIterator<Item = &'a Parsed<Place>>) -> Vec<Place> {
    paths.into_iter().map(|path| Place::clone(path)).collect()
}

fn placeholders(template: &Parsed<Template>) -> impl Iterator<Item = Place> {
    template.pieces().iter().filter_map(Place::of_piece)
}
