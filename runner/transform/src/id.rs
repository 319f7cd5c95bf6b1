//! Names documents.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use weirgate_crds::spec::{Id, IdFrom, KeyFormat};
use weirgate_engine::{Record, RecordError, Stage, json, template};

pub struct Ids {
    spec: Id,
    key_format: KeyFormat,
    /// The prefix, then the last id made.
    text: String,
    prefix_length: usize,
}

impl Ids {
    pub fn new(spec: &Id, key_format: KeyFormat) -> Self {
        let text = spec.prefix.clone().unwrap_or_default();
        Self { spec: spec.clone(), key_format, prefix_length: text.len(), text }
    }

    /// The path of the field that `make` wants. Empty if it wants none.
    pub fn field_keys(&self) -> &[String] {
        self.spec.field.as_ref().map_or(&[], |path| path.keys())
    }

    pub fn make(&mut self, record: Record<'_>, field: Option<&str>) -> Result<Option<&str>, RecordError> {
        self.text.truncate(self.prefix_length);
        let fail = |summary: String| RecordError::new(Stage::Id, format!("no id can be made: {summary}"));
        match (self.spec.from, &self.spec.field) {
            (IdFrom::Key, _) => self.push_key(record.key()).map_err(|summary| fail(summary.to_owned()))?,
            (IdFrom::Field, Some(path)) => self.text.push_str(&template::field_text(field, path).map_err(fail)?),
            (IdFrom::Coordinates | IdFrom::ConnectCoordinates, _) => self.push_coordinates(record),
            (IdFrom::None | IdFrom::Field, _) => return Ok(None),
        }
        Ok(Some(&self.text))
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

    fn push_key(&mut self, key: Option<&[u8]>) -> Result<(), &'static str> {
        let key = key.filter(|key| !key.is_empty()).ok_or("the record has no key")?;
        let text = || str::from_utf8(key).map_err(|_| "the key is not UTF-8 text; set source.kafka.keyFormat: bytes");
        match self.key_format {
            KeyFormat::String => self.text.push_str(text()?),
            KeyFormat::Bytes => BASE64_URL_SAFE_NO_PAD.encode_string(key, &mut self.text),
            KeyFormat::Json => {
                let scalar = json::validate(key).ok().and(json::scalar(text()?.trim()));
                let scalar = scalar.filter(|text| !text.is_empty());
                self.text
                    .push_str(&scalar.ok_or("the key is not a JSON string or number; check source.kafka.keyFormat")?);
            }
        }
        Ok(())
    }
}
