use std::io::{self, Write};

use ring::hmac;
use serde_json::{Map, Value, json};
use weirgate::prelude::*;

fn main() -> std::process::ExitCode {
    weirgate::register_format::<JsonDocument>("json-document");
    weirgate::register_step::<Sign>("sign");
    weirgate::register_sink::<Print>("print");
    weirgate::main()
}

/// Reads a JSON object, and fills in the fields that it lacks.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonDocument {
    defaults: Map<String, Value>,
}

impl Decoder for JsonDocument {
    fn decode(&mut self, input: Encoded<'_>, json: &mut Vec<u8>) -> Result<(), Setback> {
        let fields: Map<_, _> = serde_json::from_slice(input.bytes).map_err(|_| input.side.error("is no object"))?;
        json.extend(self.defaults.clone().into_iter().chain(fields).collect::<Value>().to_string().bytes());
        Ok(())
    }
}

/// Adds an HMAC of the document.
#[derive(serde::Deserialize)]
struct Sign {
    key: Secret,
}

impl Step for Sign {
    fn apply(&mut self, draft: &mut Draft, record: Record<'_>) -> Result<Flow, Setback> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.key.read()?.as_bytes());
        let signature = hex::encode(hmac::sign(&key, draft.json()?.as_bytes()));
        let signature = draft.tree.add_string(&signature)?;
        draft.set(&Place::Value(vec!["signature".to_owned()]), signature, record)?;
        Ok(Flow::Keep)
    }
}

/// Prints each id with its document, which is null for a delete.
#[derive(serde::Deserialize)]
struct Print {}

impl Sink for Print {
    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt> {
        let print = |it: Document| writeln!(io::stdout(), "{} {}", json!(it.id), it.text().unwrap_or("null"));
        let attempt = match request.documents().try_for_each(print) {
            Ok(()) => Attempt::Answered(vec![Outcome::Written; request.count()]),
            Err(error) => Attempt::Failed(Stall::new(Reason::SinkError, error.to_string())),
        };
        Box::pin(async { attempt })
    }
}
