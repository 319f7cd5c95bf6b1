//! What no serializer would write. The end-to-end tests cover what they do write.

mod avro;
mod json;
mod protobuf;

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use weirgate_crds::spec::Credential;
use weirgate_engine::{BatchBuilder, BoxFuture, Claim, ClaimId, Header, Schema, SchemaAnswer, SchemaId};

use super::*;

/// Has one schema under every id but 0, and notes what it is asked for.
#[derive(Default)]
pub struct OneSchema {
    schema: Option<Schema>,
    asked: Mutex<Vec<SchemaId>>,
}

impl OneSchema {
    fn new(kind: &str, text: &str) -> Arc<Self> {
        let schema = Schema { kind: kind.to_owned(), text: text.to_owned(), references: Vec::new() };
        Arc::new(Self { schema: Some(schema), ..Self::default() })
    }
}

impl Schemas for OneSchema {
    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(async { Ok(()) })
    }

    fn request(&self, id: SchemaId) -> Receiver<SchemaAnswer> {
        self.asked.lock().unwrap().push(id);
        let (reply, answer) = channel();
        reply.send(Ok(self.schema.clone().filter(|_| id != SchemaId::Number(0)))).unwrap();
        answer
    }

    fn read(&self, _: &Credential) -> Result<String, Stall> {
        Ok(self.schema.clone().unwrap().text)
    }
}

struct Reader(Box<dyn Decoder>);

impl Reader {
    fn new(format: Format, schemas: Arc<OneSchema>) -> Self {
        Self(decoder(format, Side::Value, None, schemas))
    }

    /// The JSON, which must be valid and on one line, or the summary of the error.
    fn read_with(&mut self, bytes: &[u8], header: Option<Header<'_>>) -> Result<String, String> {
        let mut builder = BatchBuilder::default();
        builder.push(0, 0, None, Some(bytes), header.into_iter());
        let batch = builder.finish(Claim { id: ClaimId(1), topic: "t".into(), partition: 0, redrive: false }, 1);
        let mut json = Vec::new();
        match self
            .0
            .decode(Encoded { bytes, side: Side::Value, record: batch.record(0), dates: Default::default() }, &mut json)
        {
            Ok(()) => {
                let json = String::from_utf8(json).unwrap();
                assert!(weirgate_engine::json::validate(json.as_bytes()).is_ok() && !json.contains('\n'), "{json}");
                Ok(json)
            }
            Err(Setback::Bad(error)) => Err(error.summary),
            Err(Setback::Wait(stall)) => panic!("nothing is slow here: {stall:?}"),
        }
    }

    fn read(&mut self, data: &[u8]) -> Result<String, String> {
        self.read_with(&[&[0, 0, 0, 0, 1], data].concat(), None)
    }

    /// Some damaged copies of `data` must be read and some refused, and none may give broken JSON.
    fn survives_damage_to(&mut self, data: &[u8]) {
        self.read(data).unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        let read = (0..5000).filter(|_| self.read(&damaged(data, &mut random)).is_ok()).count();
        assert!((1..5000).contains(&read), "{read} were read");
    }
}

fn damaged(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let (at, near) = (random.usize(..bytes.len()), bytes[random.usize(..bytes.len())]);
        match random.u8(..4) {
            0 => _ = bytes.remove(at),
            1 => bytes.insert(at, near),
            2 => bytes[at] = near,
            _ => bytes[at] = random.u8(..),
        }
    }
    bytes
}

/// Some damaged copies of `schema` must still read `data`, and none may give broken JSON.
fn survives_damaged_schema(format: Format, kind: &str, schema: &str, data: &[u8]) {
    let mut random = fastrand::Rng::with_seed(4);
    let mut works = || {
        let schema = damaged(schema.as_bytes(), &mut random);
        Reader::new(format, OneSchema::new(kind, &String::from_utf8_lossy(&schema))).read(data).is_ok()
    };
    assert!((1..500).contains(&(0..500).filter(|_| works()).count()));
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

#[track_caller]
fn assert_refused(result: Result<String, String>, cause: &str) {
    let summary = result.unwrap_err();
    assert!(summary.contains(cause), "{summary}");
}

#[test]
fn the_registry_is_asked_once_for_each_id_known_or_not() {
    let schemas = OneSchema::new("AVRO", r#""long""#);
    let mut reader = Reader::new(Format::Avro, schemas.clone());
    for _ in 0..3 {
        assert_eq!(reader.read(&[2]).unwrap(), "1");
        assert_refused(reader.read_with(&[0, 0, 0, 0, 0, 2], None), "schema 0, which the registry");
    }
    assert_eq!(*schemas.asked.lock().unwrap(), [1, 0].map(SchemaId::Number));
}

#[test]
fn a_header_names_the_schema_in_place_of_a_prefix() {
    let schemas = OneSchema::new("AVRO", r#""long""#);
    let mut reader = Reader::new(Format::Avro, schemas.clone());
    assert_eq!(reader.read_with(&[2], Some((b"__value_schema_id", Some(&[1; 17])))).unwrap(), "1");
    assert_eq!(schemas.asked.lock().unwrap()[0].to_string(), "01010101-0101-0101-0101-010101010101");
    assert_refused(reader.read_with(&[2], Some((b"__value_schema_id", Some(&[1; 16])))), "holds no schema id");
    assert_refused(reader.read_with(&[2], Some((b"__key_schema_id", Some(&[1; 17])))), "does not start with");
}

#[test]
fn what_cannot_be_a_frame_is_refused_without_asking() {
    let schemas = OneSchema::new("AVRO", r#""long""#);
    for bytes in [&b""[..], b"\0\0\0\0", b"{\"a\":1}", b"\0\xff\0\0\0\x02"] {
        assert_refused(Reader::new(Format::Avro, schemas.clone()).read_with(bytes, None), "does not start with");
    }
    assert_eq!(*schemas.asked.lock().unwrap(), []);
}

#[test]
fn a_schema_of_another_format_is_named() {
    assert_refused(Reader::new(Format::Protobuf, OneSchema::new("AVRO", "\"long\"")).read(&[0]), "of the type AVRO");
}
