//! `compose` and `route`

use jiff::Timestamp;
use jiff::fmt::strtime::BrokenDownTime;
use weirgate_crds::syntax::{Piece, Place, Template};
use weirgate_engine::{Record, RecordError, Setback, json};

use super::{Flow, Step, fault};
use crate::Draft;
use crate::tree::{MOST_GROWTH, Span, too_large};

pub struct Compose {
    texts: Vec<(Place, Vec<Part>)>,
    rendered: String,
    results: Vec<Span>,
}

enum Part {
    Text(String),
    Place(Place),
    Date(String),
}

impl Compose {
    pub fn new<'a>(texts: impl IntoIterator<Item = (&'a Place, &'a Template)>) -> Self {
        let part = |piece: &Piece| match piece {
            Piece::Text(text) => Some(Part::Text(text.clone())),
            Piece::Date(format) => Some(Part::Date(format.clone())),
            _ => Place::of_piece(piece).map(Part::Place),
        };
        let texts = texts.into_iter().map(|(to, text)| (to.clone(), text.pieces().iter().filter_map(part).collect()));
        Self { texts: texts.collect(), rendered: String::new(), results: Vec::new() }
    }
}

impl Step for Compose {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        let is_tombstone = draft.is_tombstone();
        let texts = self.texts.iter().filter(|(to, _)| !(is_tombstone && to.is_in_value()));
        self.results.clear();
        for (_, parts) in texts.clone() {
            self.rendered.clear();
            parts.iter().try_for_each(|part| part.render(draft, record, &mut self.rendered))?;
            self.results.push(draft.tree.add_string(&self.rendered)?);
        }
        texts.zip(&self.results).try_for_each(|((to, _), text)| draft.set(to, *text, record))?;
        Ok(Flow::Keep)
    }
}

impl Part {
    fn render(&self, draft: &mut Draft, record: Record<'_>, out: &mut String) -> Result<(), RecordError> {
        match self {
            Self::Text(text) => out.push_str(text),
            Self::Place(place) => {
                let text = draft.get(place, record)?.and_then(|span| json::scalar(draft.tree.text(span)));
                let advice = "is missing, null, a list or an object; give it a value first, or add a when";
                out.push_str(&text.ok_or_else(|| fault(format!("`{place}` {advice}")))?);
            }
            Self::Date(format) => {
                let milliseconds =
                    draft.get(&Place::Timestamp, record)?.and_then(|it| draft.tree.text(it).parse().ok());
                let moment = milliseconds.and_then(|count| Timestamp::from_millisecond(count).ok());
                let written = moment.and_then(|moment| BrokenDownTime::from(moment).format(format, &mut *out).ok());
                written
                    .ok_or_else(|| fault("the record has no timestamp, or one that does not fit the date format"))?;
            }
        }
        if out.len() > MOST_GROWTH { Err(too_large()) } else { Ok(()) }
    }
}
