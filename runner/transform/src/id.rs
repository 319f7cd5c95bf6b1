//! Names documents.

use weirgate_crds::spec::{Id, IdFrom};
use weirgate_engine::{Record, RecordError, Setback, Stage, template};

use crate::format::{Keys, push_id};

pub struct Ids {
    spec: Id,
    /// The prefix, then the last id made.
    text: String,
    prefix_length: usize,
}

impl Ids {
    pub fn new(spec: &Id) -> Self {
        let text = spec.prefix.clone().unwrap_or_default();
        Self { spec: spec.clone(), prefix_length: text.len(), text }
    }

    /// The path of the field that `make` wants. Empty if it wants none.
    pub fn field_keys(&self) -> &[String] {
        self.spec.field.as_ref().map_or(&[], |path| path.keys())
    }

    pub fn make(&mut self, record: Record<'_>, field: Option<&str>, keys: &mut Keys) -> Result<Option<&str>, Setback> {
        self.text.truncate(self.prefix_length);
        match (self.spec.from, &self.spec.field) {
            (IdFrom::Key, _) => keys.push_id(record, &mut self.text)?,
            (IdFrom::Field, Some(path)) => self.text.push_str(&template::field_text(field, path).map_err(fail)?),
            (IdFrom::Coordinates | IdFrom::ConnectCoordinates, _) => self.push_coordinates(record),
            (IdFrom::None | IdFrom::Field, _) => return Ok(None),
        }
        Ok(Some(&self.text))
    }

    /// The id for a key that steps made, given as JSON text.
    pub fn of_new_key(&mut self, key: &str) -> Result<&str, RecordError> {
        self.text.truncate(self.prefix_length);
        push_id(key, &mut self.text).map_err(fail)?;
        Ok(&self.text)
    }

    fn push_coordinates(&mut self, record: Record<'_>) {
        let origin = record.origin();
        // Offsets start over when a topic is made again. The timestamp tells its lives apart.
        let timestamp = (self.spec.from == IdFrom::Coordinates).then_some(origin.timestamp);
        self.text.push_str(origin.topic);
        for number in [i64::from(origin.partition), origin.offset].into_iter().chain(timestamp) {
            self.text.push('+');
            self.text.push_str(itoa::Buffer::new().format(number));
        }
    }
}

fn fail(summary: impl std::fmt::Display) -> RecordError {
    RecordError::new(Stage::Id, format!("no id can be made: {summary}"))
}
