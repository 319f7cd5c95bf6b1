//! A step's `when`.

use weirgate_crds::spec::{Action, Clause, Constant, Step, Test, When};
use weirgate_crds::syntax::{Parsed, Pattern, Piece, Place, TopicPattern};
use weirgate_engine::{Record, RecordError, json};

use crate::Draft;
use crate::decimal::Decimal;
use crate::steps::fault;
use crate::tree::{NodeId, Tree, Visited};

/// Decides which drafts a step is applied to.
pub struct Gate {
    when: Option<Condition>,
    /// The step sets a key or a route.
    addresses: bool,
    /// It takes that from what a tombstone lacks.
    misleads_tombstones: bool,
}

impl Gate {
    pub fn new(step: &Step) -> Self {
        let reach = step.action.reach();
        let is_date = |piece: &Piece| matches!(piece, Piece::Date(_));
        let is_dated = matches!(&step.action, Action::Route(text) if text.pieces().iter().any(is_date));
        let addresses = reach.writes.iter().any(|place| matches!(place, Place::Key(_) | Place::Route));
        let misleads_tombstones = is_dated || (addresses && reach.reads.iter().any(Place::is_in_value));
        Self { when: step.when.as_deref().map(Condition::new), addresses, misleads_tombstones }
    }

    #[inline]
    pub fn admits(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<bool, RecordError> {
        let holds = self.when.as_mut().map_or(Ok(Some(true)), |when| when.holds(draft, record))?;
        if draft.is_tombstone() && holds.map_or(self.addresses, |holds| holds && self.misleads_tombstones) {
            return Err(fault(
                "a tombstone has neither its document's fields nor its date, so it cannot find it; \
                 drop tombstones first, or add `tombstone: false` to the step's when",
            ));
        }
        Ok(holds == Some(true))
    }
}

enum Condition {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Tombstone,
    /// With its answer for the last topic, since a batch has only one.
    Topic(Parsed<TopicPattern>, Option<(String, bool)>),
    Field(Place, Comparison),
}

enum Comparison {
    Exists,
    OneOf(Vec<String>),
    Matches(Pattern),
}

impl Condition {
    fn new(when: &When) -> Self {
        Self::of_clause(&when.clause, when.all.iter().map(|clause| Self::of_clause(clause, Vec::new())).collect())
    }

    fn of_clause(clause: &Clause, mut parts: Vec<Self>) -> Self {
        if !clause.any.is_empty() {
            parts.push(Self::Any(clause.any.iter().map(|test| Self::of_test(test, Vec::new())).collect()));
        }
        Self::of_test(&clause.test, parts)
    }

    fn of_test(test: &Test, mut parts: Vec<Self>) -> Self {
        let text = |Constant(value): &Constant| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let comparison = match &test.matches {
            _ if test.exists.is_some() => Comparison::Exists,
            Some(pattern) => Comparison::Matches(Pattern::clone(pattern)),
            None => Comparison::OneOf(test.equals.iter().chain(&test.one_of).map(text).collect()),
        };
        parts.extend(test.place().map(|place| Self::Field(place, comparison).expecting(test.exists.unwrap_or(true))));
        parts.extend(test.topic.clone().map(|pattern| Self::Topic(pattern, None)));
        parts.extend(test.tombstone.map(|expected| Self::Tombstone.expecting(expected)));
        Self::All(parts).expecting(!test.not)
    }

    fn expecting(self, answer: bool) -> Self {
        if answer { self } else { Self::Not(Box::new(self)) }
    }

    /// `None` if it turns on the fields of a tombstone. As with SQL's null, neither that nor its
    /// opposite holds, so that a filter on fields never swallows a delete.
    fn holds(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Option<bool>, RecordError> {
        Ok(match self {
            Self::All(parts) => Self::settled_by(false, parts, draft, record)?,
            Self::Any(parts) => Self::settled_by(true, parts, draft, record)?,
            Self::Not(inner) => inner.holds(draft, record)?.map(|holds| !holds),
            Self::Tombstone => Some(draft.is_tombstone()),
            Self::Topic(pattern, last) => {
                let topic = record.origin().topic;
                last.take_if(|(known, _)| known != topic);
                Some(last.get_or_insert_with(|| (topic.to_owned(), pattern.matches_any(topic))).1)
            }
            Self::Field(place, _) if place.is_in_value() && draft.is_tombstone() => None,
            Self::Field(place, comparison) => {
                let mut holds = false;
                draft.visit(place, record, &mut |tree, node| {
                    holds = holds || comparison.holds(tree, node)?;
                    Ok(Visited::Same)
                })?;
                Some(holds)
            }
        })
    }

    /// `decisive` if any part gives that answer.
    fn settled_by(
        decisive: bool,
        parts: &mut [Self],
        draft: &mut Draft,
        record: Record<'_>,
    ) -> Result<Option<bool>, RecordError> {
        let mut answer = Some(!decisive);
        for part in parts {
            match part.holds(draft, record)? {
                Some(holds) if holds == decisive => return Ok(Some(decisive)),
                Some(_) => {}
                None => answer = None,
            }
        }
        Ok(answer)
    }
}

impl Comparison {
    fn holds(&self, tree: &mut Tree, node: NodeId) -> Result<bool, RecordError> {
        if matches!(self, Self::Exists) || !tree.is_list(node) {
            return self.holds_for_item(tree, node);
        }
        let mut holds = false;
        tree.visit_children(node, |tree, item| {
            holds = holds || self.holds_for_item(tree, item)?;
            Ok(Visited::Same)
        })?;
        Ok(holds)
    }

    fn holds_for_item(&self, tree: &mut Tree, node: NodeId) -> Result<bool, RecordError> {
        if tree.is_object(node) || tree.is_list(node) || tree.is_null(node) {
            return Ok(matches!(self, Self::Exists));
        }
        let span = tree.span(node)?;
        let json = tree.text(span);
        Ok(match self {
            Self::Exists => true,
            Self::Matches(pattern) => json::scalar(json).is_some_and(|text| pattern.0.is_match(&text)),
            Self::OneOf(texts) => match Decimal::parse(json) {
                Some(number) => texts.iter().filter_map(|text| Decimal::parse(text)).any(|it| it.equals(&number)),
                None => json::scalar(json).is_some_and(|found| texts.iter().any(|text| *text == found)),
            },
        })
    }
}
