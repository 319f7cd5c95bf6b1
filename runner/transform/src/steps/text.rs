//! `trim`, `split`, `replace`, `extract` and `parseJson`

use weirgate_crds::spec::{self, Replace, Split};
use weirgate_crds::syntax::{Pattern, Place};
use weirgate_engine::{Record, RecordError, Setback, json};

use super::convert::{Convert, text};
use super::{Flow, Step, fault};
use crate::cpu;
use crate::draft::{Draft, push_checked};
use crate::tree::{MOST_GROWTH, too_large};

pub struct Trim;

impl Convert for Trim {
    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        match json::scalar(json).filter(|text| text.trim().len() < text.len()) {
            Some(text) => json::push_string(out, text.trim()),
            None => out.extend_from_slice(json.as_bytes()),
        }
        Ok(())
    }
}

impl Convert for Split {
    /// So that a field is a flat list afterwards, whether or not it was split already.
    const TAKES_LISTS: bool = true;

    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        if json.starts_with('[') {
            out.extend_from_slice(json.as_bytes());
            return Ok(());
        }
        let text = text(json)?;
        out.push(b'[');
        let mut push = |item| {
            json::push_string(out, item);
            out.push(b',');
        };
        match (&self.separator, &self.pattern) {
            _ if text.is_empty() => {}
            (_, Some(pattern)) => in_time(&text, pattern.0.split(&text)).try_for_each(|item| item.map(&mut push))?,
            (separator, None) => text.split(separator.as_deref().unwrap_or_default()).for_each(push),
        }
        out.pop_if(|last| *last == b',');
        out.push(b']');
        Ok(())
    }
}

/// One search takes time in step with the text, but each of many can read to its end, as with `x*y|x`.
fn in_time<T>(text: &str, matches: impl Iterator<Item = T>) -> impl Iterator<Item = Result<T, RecordError>> {
    const MATCHES_PER_LOOK: usize = 64;
    let (allowed, mut since) = (cpu::allowed_for(text.len()), None);
    (1_usize..).zip(matches).map(move |(count, found)| {
        if count.is_multiple_of(MATCHES_PER_LOOK) {
            let now = cpu::of_thread();
            if now - *since.get_or_insert(now) > allowed {
                return Err(fault("the pattern takes over a second of CPU time, and one more for each MiB"));
            }
        }
        Ok(found)
    })
}

impl Convert for Replace {
    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        let text = text(json)?;
        let (mut replaced, mut done) = (String::new(), None);
        let references = self.with.matches('$').count();
        for groups in in_time(&text, self.pattern.0.captures_iter(&text)) {
            let groups = groups?;
            let Some(found) = groups.get(0) else { continue };
            if replaced.len() + references * found.len() > text.len() + MOST_GROWTH {
                return Err(too_large());
            }
            replaced.push_str(&text[done.unwrap_or(0)..found.start()]);
            groups.expand(&self.with, &mut replaced);
            done = Some(found.end());
        }
        match done {
            Some(done) => json::push_string(out, &(replaced + &text[done..])),
            None => out.extend_from_slice(json.as_bytes()),
        }
        Ok(())
    }
}

pub struct ParseJson;

impl Convert for ParseJson {
    const TAKES_LISTS: bool = true;

    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        match json.starts_with('"') {
            true => push_checked(text(json)?.as_bytes(), out),
            false => push_checked(json.as_bytes(), out),
        }
    }
}

pub struct Extract {
    field: Place,
    pattern: Pattern,
    /// Each group's number, and where its text goes.
    targets: Vec<(usize, Place)>,
    text: String,
}

impl Extract {
    pub fn new(spec: &spec::Extract) -> Self {
        let named = spec.pattern.0.capture_names().enumerate();
        let named =
            named.filter_map(|(group, name)| Some((group, Place::Value(name?.split('.').map(Into::into).collect()))));
        let first = spec.to.as_deref().map(|to| (usize::from(spec.pattern.0.captures_len() > 1), to.clone()));
        let targets = named.chain(first).collect();
        Self { field: Place::clone(&spec.field), pattern: Pattern::clone(&spec.pattern), targets, text: String::new() }
    }
}

impl Step for Extract {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        let json = draft.get(&self.field, record)?.map(|span| draft.tree.text(span)).filter(|json| *json != "null");
        let Some(json) = json else { return Ok(Flow::Keep) };
        self.text.clear();
        self.text.push_str(&text(json).map_err(|_| fault(format!("`{}` is not text", self.field)))?);
        let Some(groups) = self.pattern.0.captures(&self.text) else { return Ok(Flow::Keep) };
        for (found, place) in self.targets.iter().filter_map(|(group, place)| Some((groups.get(*group)?, place))) {
            let span = draft.tree.add_string(found.as_str())?;
            draft.set(place, span, record)?;
        }
        Ok(Flow::Keep)
    }
}
