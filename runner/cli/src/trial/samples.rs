//! Makes records of what the user gives.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::spec::{Action, Format};
use weirgate_engine::{Batch, BatchBuilder, Claim, ClaimId};

use crate::Failure;

const MOST_BYTES: u64 = 256 * 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sample<'a> {
    #[serde(borrow)]
    key: Option<&'a RawValue>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    #[serde(default)]
    headers: BTreeMap<String, Option<String>>,
    topic: Option<String>,
    partition: Option<u16>,
    offset: Option<i64>,
    timestamp: Option<i64>,
}

struct Batches<'a> {
    spec: &'a KafkaConnectorSpec,
    builder: BatchBuilder,
    done: Vec<Batch>,
}

pub fn of_file(spec: &KafkaConnectorSpec, path: &Path) -> Result<Option<Vec<Batch>>, Failure> {
    let value =
        spec.fetch().is_none().then(|| read(std::fs::File::open(path), &path.display().to_string())).transpose()?;
    let mut batches = Batches::new(spec);
    batches.push(&Sample::default(), path.file_name().map(|name| name.as_encoded_bytes()), value.as_deref());
    Ok(Some(batches.done))
}

/// Points a fetch step at the folder of `path`, and at the key that [`of_file`] gives its record.
pub fn fetch_instead(spec: &mut KafkaConnectorSpec, path: &Path) -> Result<(), Failure> {
    for step in &mut spec.steps {
        let Action::Fetch(fetch) = &mut step.action else { continue };
        let path = std::path::absolute(path)
            .and_then(|path| path.metadata().map(|_| path))
            .map_err(|error| Failure::BadInput(vec![format!("{}: {error}", path.display())]))?;
        (fetch.base_path, fetch.s3, fetch.field) = (path.parent().map(Path::to_owned), None, None);
    }
    Ok(())
}

/// `None` if it holds no sample.
pub fn of_standard_input(spec: &KafkaConnectorSpec, are_records: bool) -> Result<Option<Vec<Batch>>, Failure> {
    let input = read(Ok(std::io::stdin()), "standard input")?;
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input);
    let (key_format, value_format) = (spec.source.key_format(), spec.source.value_format());
    let mut batches = Batches::new(spec);
    for (number, text) in (1..).zip(texts(input, are_records || !is_text(&value_format))) {
        if !are_records {
            batches.push(&Sample::default(), None, Some(text));
            continue;
        }
        let sample: Sample<'_> = serde_json::from_slice(text)
            .map_err(|error| Failure::BadInput(vec![format!("standard input: record {number}: {error}")]))?;
        let (key, value) = (bytes(sample.key, &key_format), bytes(sample.value, &value_format));
        batches.push(&sample, key.as_deref(), value.as_deref());
    }
    Ok(Some(batches.done).filter(|batches| !batches.is_empty()))
}

fn read(input: std::io::Result<impl Read>, name: &str) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let fault = match input.and_then(|input| input.take(MOST_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(count) if count as u64 <= MOST_BYTES => return Ok(bytes),
        Ok(_) => "larger than 256 MiB; give fewer samples".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Failure::BadInput(vec![format!("{name}: {fault}")]))
}

/// Its lines or, if it is all JSON, its values, which may then span lines.
fn texts(input: &[u8], may_be_json: bool) -> Vec<&[u8]> {
    let values = serde_json::Deserializer::from_slice(input).into_iter::<&RawValue>();
    let values = may_be_json.then(|| values.map(|value| Some(value.ok()?.get().as_bytes())).collect());
    let lines = input.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    values.flatten().unwrap_or_else(|| lines.filter(|line| !line.is_empty()).collect())
}

fn is_text(format: &Format) -> bool {
    matches!(format, Format::String | Format::Bytes)
}

/// Where the format is not JSON, a string stands for its contents.
fn bytes(json: Option<&RawValue>, format: &Format) -> Option<Vec<u8>> {
    let json = json?.get();
    let contents = serde_json::from_str::<String>(json).ok().filter(|_| is_text(format));
    Some(contents.unwrap_or_else(|| json.to_owned()).into_bytes())
}

impl<'a> Batches<'a> {
    fn new(spec: &'a KafkaConnectorSpec) -> Self {
        Self { spec, builder: BatchBuilder::default(), done: Vec::new() }
    }

    fn push(&mut self, sample: &Sample<'_>, key: Option<&[u8]>, value: Option<&[u8]>) {
        let number = self.done.len();
        let source = self.spec.source.kafka();
        let first_topic = source.and_then(|source| source.topics.first()).map_or("sample", |topic| &topic.0);
        let claim = Claim {
            id: ClaimId(number as u64),
            topic: sample.topic.as_deref().unwrap_or(first_topic).into(),
            partition: sample.partition.unwrap_or(0).into(),
            redrive: source.is_some_and(|source| source.redrive),
        };
        let offset = sample.offset.unwrap_or(number as i64);
        let timestamp = sample.timestamp.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond());
        let headers = sample.headers.iter().map(|(name, value)| (name.as_bytes(), value.as_deref().map(str::as_bytes)));
        self.builder.push(offset, timestamp, key, value, headers);
        self.done.push(self.builder.finish(claim, offset.saturating_add(1)));
    }
}
