//! Writes the body of a bulk request.

use std::collections::BTreeSet;
use std::io::Write;

use weirgate_crds::syntax::index_name_fault;
use weirgate_engine::{Document, Outcome, RecordError, Request, Stage, json, template};

use super::{Elasticsearch, Mode};

/// One longer id would fail the whole request.
const MAX_ID_BYTES: usize = 512;

#[derive(Default)]
pub struct Bulk {
    pub body: Vec<u8>,
    /// One for each document: `None` for those in the body, which the reply decides.
    pub outcomes: Vec<Option<Outcome>>,
    /// The names that routes and the index template gave.
    pub targets: BTreeSet<String>,
}

struct Encoder<'a> {
    sink: &'a Elasticsearch,
    bulk: Bulk,
    /// The same for every action of a request.
    version: Vec<u8>,
    rendered: String,
    /// The last name rendered, before and after it was put in lower case and checked.
    last_target: Option<(String, String)>,
    timestamp_key: [String; 1],
}

impl Bulk {
    pub fn encode(sink: &Elasticsearch, request: &Request) -> Self {
        let version = request.version.filter(|_| sink.mode == Mode::Index);
        let version = version.map(|version| format!(r#""version":{version},"version_type":"external_gte","#));
        let mut encoder = Encoder::new(sink, version.unwrap_or_default());
        encoder.bulk.body.reserve_exact(request.size() + request.count() * 32);
        encoder.bulk.outcomes.reserve_exact(request.count());
        for document in request.documents() {
            let start = encoder.bulk.body.len();
            let fault = encoder.action(document).and_then(|()| encoder.source(document)).err();
            if fault.is_some() {
                encoder.bulk.body.truncate(start);
            }
            encoder.bulk.outcomes.push(fault.map(|fault| Outcome::Bad(RecordError::new(Stage::Sink, fault).into())));
        }
        encoder.bulk
    }

    /// The index that a document would go to.
    pub fn target_of(sink: &Elasticsearch, document: Document<'_>) -> Result<String, String> {
        let mut encoder = Encoder::new(sink, String::new());
        encoder.action(document).and_then(|()| encoder.source(document))?;
        Ok(encoder.bulk.targets.pop_first().unwrap_or_else(|| sink.fixed_target().unwrap_or_default().to_owned()))
    }
}

impl<'a> Encoder<'a> {
    fn new(sink: &'a Elasticsearch, version: String) -> Self {
        Self {
            sink,
            bulk: Bulk::default(),
            version: version.into_bytes(),
            rendered: String::new(),
            last_target: None,
            timestamp_key: ["@timestamp".to_owned()],
        }
    }

    fn action(&mut self, document: Document<'_>) -> Result<(), String> {
        self.bulk.body.extend_from_slice(match (document.body, self.sink.mode) {
            (None, _) => br#"{"delete":{"#,
            (_, Mode::Index) => br#"{"index":{"#,
            (_, Mode::Create { .. }) => br#"{"create":{"#,
            (_, Mode::Upsert) => br#"{"update":{"retry_on_conflict":5,"#,
        });
        self.target(document)?;
        let body = &mut self.bulk.body;
        if let Some(id) = document.id {
            if id.len() > MAX_ID_BYTES {
                return Err(format!("its id has {} bytes, and the most allowed is {MAX_ID_BYTES}", id.len()));
            }
            push_member(body, br#""_id":"#, id);
        }
        if let Some(routing) = &self.sink.spec.routing {
            template::render(routing, document, &mut self.rendered).map_err(|fault| format!("no routing: {fault}"))?;
            push_member(body, br#""routing":"#, &self.rendered);
        }
        body.extend_from_slice(&self.version);
        body.pop_if(|last| *last == b',');
        body.extend_from_slice(b"}}\n");
        Ok(())
    }

    /// A fixed name goes in the URL instead, once.
    fn target(&mut self, document: Document<'_>) -> Result<(), String> {
        match (document.route(), self.sink.target().filter(|target| target.as_fixed().is_none())) {
            (Some(route), _) => route.clone_into(&mut self.rendered),
            (None, Some(target)) => template::render(target, document, &mut self.rendered)
                .map_err(|fault| format!("no index name: {fault}"))?,
            (None, None) => return Ok(()),
        }
        let name = match &mut self.last_target {
            Some((rendered, name)) if *rendered == self.rendered => name,
            last => {
                let name = self.rendered.to_lowercase();
                if let Some(fault) = index_name_fault(&name) {
                    return Err(format!("the template or route gives no valid index name: {fault}"));
                }
                self.bulk.targets.insert(name.clone());
                &last.insert((self.rendered.clone(), name)).1
            }
        };
        push_member(&mut self.bulk.body, br#""_index":"#, name);
        Ok(())
    }

    fn source(&mut self, document: Document<'_>) -> Result<(), String> {
        let Some(source) = document.body else { return Ok(()) };
        if !json::is_object(source) {
            return Err("a document must be a JSON object; for plain text, set source.kafka.valueFormat: string".into());
        }
        let body = &mut self.bulk.body;
        match self.sink.mode {
            Mode::Upsert => {
                body.extend_from_slice(br#"{"doc_as_upsert":true,"doc":"#);
                body.extend_from_slice(source);
                body.push(b'}');
            }
            Mode::Create { .. } if json::field(source, &self.timestamp_key).is_ok_and(|found| found.is_none()) => {
                let members = &source.trim_ascii_start()[1..];
                let comma = if members.trim_ascii_start().starts_with(b"}") { "" } else { "," };
                let timestamp = template::timestamp(document)?;
                write!(body, r#"{{"@timestamp":"{timestamp:.3}"{comma}"#).expect("a Vec takes any write");
                body.extend_from_slice(members);
            }
            Mode::Index | Mode::Create { .. } => body.extend_from_slice(source),
        }
        body.push(b'\n');
        Ok(())
    }
}

fn push_member(body: &mut Vec<u8>, key: &[u8], text: &str) {
    body.extend_from_slice(key);
    json::push_string(body, text);
    body.push(b',');
}
