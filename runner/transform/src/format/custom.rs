//! A format from a user's crate.

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Custom;
use weirgate_engine::Setback;
use weirgate_engine::custom::Registry;

use super::{Decoder, Encoded, Json};

pub static CUSTOM_FORMATS: Registry<dyn Decoder> = Registry::new("format");

/// Checks what the user's decoder gives, since sinks put it in their requests as it is.
pub struct Checked {
    decoder: Result<Box<dyn Decoder>, Stall>,
    unchecked: Vec<u8>,
}

impl Checked {
    pub fn new(custom: Option<&Custom>) -> Self {
        let decoder = custom
            .ok_or_else(|| "name: it is missing".to_owned())
            .and_then(|it| CUSTOM_FORMATS.make(it).map_err(|bad| bad.to_string()));
        let refuse = |fault| Stall::new(Reason::SpecRefused, format!("source.kafka.custom.{fault}"));
        Self { decoder: decoder.map_err(refuse), unchecked: Vec::new() }
    }
}

impl Decoder for Checked {
    fn decode(&mut self, input: Encoded<'_>, json: &mut Vec<u8>) -> Result<(), Setback> {
        self.unchecked.clear();
        self.decoder.as_mut().map_err(|stall| stall.clone())?.decode(input, &mut self.unchecked)?;
        Json.decode(Encoded { bytes: &self.unchecked, ..input }, json)
    }

    fn check(&mut self) -> Result<(), Stall> {
        self.decoder.as_mut().map_err(|stall| stall.clone())?.check()
    }
}
