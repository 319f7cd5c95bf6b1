//! `rename`, `copy`, `set`, `remove`, `drop` and `delete`

use weirgate_crds::spec::{ByPlace, Constant};
use weirgate_crds::syntax::{Parsed, Place};
use weirgate_engine::{Record, Setback};

use super::{Flow, Step};
use crate::draft::{Draft, Taken};

/// Reads every source before it writes a target, so that the order of the pairs does not matter.
pub struct Move {
    pairs: Vec<(Place, Place)>,
    removes_sources: bool,
    values: Vec<Option<Taken>>,
}

impl Move {
    pub fn copy(moves: &ByPlace<Parsed<Place>>) -> Self {
        let pairs = moves.iter().map(|(from, to)| (Place::clone(from), Place::clone(to))).collect();
        Self { pairs, removes_sources: false, values: Vec::new() }
    }

    pub fn rename(moves: &ByPlace<Parsed<Place>>) -> Self {
        let mut rename = Self { removes_sources: true, ..Self::copy(moves) };
        // A field is taken before the object that holds it.
        rename.pairs.sort_by_key(|(from, _)| match from {
            Place::Value(path) | Place::Key(path) => std::cmp::Reverse(path.len()),
            Place::Header(_) => std::cmp::Reverse(1),
            _ => std::cmp::Reverse(0),
        });
        rename
    }
}

impl Step for Move {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        self.values.clear();
        for (from, _) in &self.pairs {
            self.values.push(match self.removes_sources {
                true => draft.take(from, record)?,
                false => draft.get(from, record)?.map(Taken::from),
            });
        }
        for ((_, to), value) in self.pairs.iter().zip(self.values.drain(..)) {
            if let Some(value) = value {
                draft.set(to, value, record)?;
            }
        }
        Ok(Flow::Keep)
    }
}

pub struct Set(Vec<(Place, String)>);

impl Set {
    pub fn new(constants: &ByPlace<Constant>) -> Self {
        Self(constants.iter().map(|(place, constant)| (Place::clone(place), constant.0.to_string())).collect())
    }
}

impl Step for Set {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        for (place, json) in &self.0 {
            let span = draft.tree.add(json)?;
            draft.set(place, span, record)?;
        }
        Ok(Flow::Keep)
    }
}

pub struct Remove(pub Vec<Parsed<Place>>);

impl Step for Remove {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        self.0.iter().try_for_each(|place| draft.remove(place, record))?;
        Ok(Flow::Keep)
    }
}

pub struct Drop;

impl Step for Drop {
    fn apply(&mut self, _: &mut Draft, _: Record<'_>) -> Result<Flow, Setback> {
        Ok(Flow::Drop)
    }
}

pub struct Delete;

impl Step for Delete {
    fn apply(&mut self, draft: &mut Draft, _: Record<'_>) -> Result<Flow, Setback> {
        draft.is_delete = true;
        Ok(Flow::Keep)
    }
}
