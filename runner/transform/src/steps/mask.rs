//! `mask`

use weirgate_crds::spec;
use weirgate_engine::RecordError;

use super::convert::Convert;

pub struct Mask(Option<String>);

impl Mask {
    pub fn new(spec: &spec::Mask) -> Self {
        Self(spec.with.as_ref().map(|constant| constant.0.to_string()))
    }
}

impl Convert for Mask {
    const TAKES_LISTS: bool = true;

    fn convert(&mut self, json: &str, out: &mut Vec<u8>) -> Result<(), RecordError> {
        let blank = match json.as_bytes().first() {
            Some(b'"') => "\"\"",
            Some(b'{') => "{}",
            Some(b'[') => "[]",
            Some(b't' | b'f') => "false",
            _ => "0",
        };
        out.extend_from_slice(self.0.as_deref().unwrap_or(blank).as_bytes());
        Ok(())
    }
}
