//! What is wrong with single steps. CEL cannot read their paths, so the operator reports these.

use super::{Rule, Spec, rule_beyond_cel};
use crate::spec::{Action, Clause, Constant, IdFrom, Sink, Step, Test, When};
use crate::syntax::Place;

/// Only those that the spec breaks, each with the position of its step.
pub fn broken_by(spec: &Spec) -> Vec<Rule> {
    let mut broken = Vec::new();
    for (position, step) in spec.steps.iter().enumerate() {
        let action = settings(&step.action)
            .and_then(|()| places(&step.action))
            .and_then(|()| super::files::check(spec, position))
            .and_then(|()| honoured(spec, &step.action, &spec.steps[position + 1..]));
        let when = step.when.as_deref().map_or(Ok(()), condition);
        for (key, verdict) in [(step.action.name(), action), ("when".to_owned(), when)] {
            let field = format!("steps.{position}.{key}");
            broken.extend(verdict.err().map(|message| rule_beyond_cel(&field, &message, |_| false)));
        }
    }
    broken
}

pub(super) type Verdict = Result<(), String>;

pub(super) fn ensure(holds: bool, message: &str) -> Verdict {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

fn settings(action: &Action) -> Verdict {
    let is_field = |place: &Place| matches!(place, Place::Value(keys) if !keys.is_empty());
    match action {
        Action::Keep(paths) => ensure(
            !paths.is_empty() && paths.iter().all(|path| is_field(path)),
            "name at least one field, and only fields of the value",
        ),
        Action::Remove(paths) => ensure(
            paths.iter().all(|path| **path != Place::Value(Vec::new())),
            "the whole value cannot be removed; use the delete or drop step",
        ),
        Action::Split(split) => {
            ensure(split.separator.is_some() != split.pattern.is_some(), "set exactly one of separator and pattern")
        }
        Action::Replace(replace) => replace.pattern.missing_group(&replace.with).map_or(Ok(()), |group| {
            Err(format!("the pattern has no group `{group}`; write ${{1}} for a group, and $$ for a dollar"))
        }),
        Action::Extract(extract) => ensure(
            extract.to.is_some() != extract.pattern.0.capture_names().any(|name| name.is_some()),
            "either name the pattern's groups, as in (?<status>\\d+), or set to",
        ),
        Action::Chunk(chunk) => {
            let mut paths = chunk.at.to.iter().chain([&chunk.at.field]);
            ensure(paths.all(|path| is_field(path)), "field and to must be fields of the value")?;
            ensure(chunk.overlap.unwrap_or(0) <= chunk.size / 2, "overlap may be half of size at most")
        }
        _ => Ok(()),
    }
}

fn places(action: &Action) -> Verdict {
    let reach = action.reach();
    ensure(
        matches!(action, Action::Drop(_) | Action::Delete(_)) || !reach.writes.is_empty() || !reach.removes.is_empty(),
        "it names no path; Kubernetes drops a key whose value is null, so set a null with jq",
    )?;
    if let Some(place) =
        reach.writes.iter().find(|place| matches!(place, Place::Topic | Place::Offset | Place::Headers))
    {
        return Err(format!("{place} cannot be written; write to a field, $key, $headers.NAME or $route"));
    }
    let is_fixed = |place: &&Place| matches!(place, Place::Topic | Place::Offset | Place::Partition | Place::Timestamp);
    if let Some(place) = reach.removes.iter().find(is_fixed) {
        return Err(format!("{place} cannot be removed or renamed; use copy"));
    }
    for (position, place) in reach.writes.iter().enumerate() {
        if let Some(other) = reach.writes[..position].iter().find(|other| other.overlaps(place)) {
            return Err(format!("`{other}` and `{place}` overlap, and one step has no order; use two steps"));
        }
    }
    Ok(())
}

/// Whether the sink, the id or a later step takes notice of what the step does.
fn honoured(spec: &Spec, action: &Action, later: &[Step]) -> Verdict {
    let can_delete = spec.sink.keeps_bytes() || (spec.id.from.repeats() && !matches!(spec.sink, Sink::Http(_)));
    match action {
        Action::Delete(_) => ensure(can_delete, "a delete needs a sink that has ids, and id.from: key or field")?,
        Action::Debezium(debezium) => ensure(
            can_delete || debezium.ignore_deletes,
            "a delete needs a sink that has ids, and id.from: key or field; or set ignoreDeletes: true",
        )?,
        _ => {}
    }
    let is_read_later =
        |place: &Place| later.iter().any(|step| step.reach().reads.iter().any(|read| read.overlaps(place)));
    for place in action.reach().writes.iter().filter(|place| !is_read_later(place) && !spec.sink.takes(place)) {
        match place {
            Place::Key(_) => ensure(spec.id.from == IdFrom::Key, "nothing uses the new key; set id.from: key")?,
            _ => return Err(format!("this sink has no use for {place}; remove the step")),
        }
    }
    Ok(())
}

fn condition(when: &When) -> Verdict {
    let is_bare = |test: &Test| test.place().is_none() && test.topic.is_none() && test.tombstone.is_none();
    let is_empty = |clause: &Clause| is_bare(&clause.test) && clause.any.is_empty();
    let tests_nothing = (is_empty(&when.clause) && when.all.is_empty())
        || when.all.iter().any(is_empty)
        || when.clauses().flat_map(|clause| &clause.any).any(is_bare);
    ensure(!tests_nothing, "a condition needs field, header, topic or tombstone")?;
    for test in when.tests() {
        ensure(test.field.is_none() || test.header.is_none(), "set field or header; for both, use all")?;
        let comparisons =
            [test.equals.is_some(), !test.one_of.is_empty(), test.matches.is_some(), test.exists.is_some()];
        ensure(
            comparisons.into_iter().filter(|set| *set).count() == usize::from(test.place().is_some()),
            "field or header goes with exactly one of equals, in, matches and exists",
        )?;
        let is_scalar = |Constant(value): &Constant| value.is_string() || value.is_number() || value.is_boolean();
        ensure(test.equals.iter().chain(&test.one_of).all(is_scalar), "compare with text, a number or a boolean")?;
    }
    Ok(())
}
