//! Sorts a request's documents by collection, and writes the body of each update.

use std::collections::{HashMap, HashSet};

use weirgate_crds::syntax::collection_name_fault;
use weirgate_engine::{Document, Outcome, RecordError, Request, Stage, json, template};

use super::Solr;
use super::fields::Fields;

/// The documents of a request that go to one collection.
pub struct Update<'a> {
    pub collection: String,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    /// In the request.
    place: usize,
    document: Document<'a>,
}

impl<'a> Update<'a> {
    /// A document that names no valid collection gets its outcome here.
    pub fn split(sink: &Solr, request: &'a Request, outcomes: &mut [Outcome]) -> Vec<Self> {
        let template = &sink.spec.collection.0;
        let entries = request.documents().enumerate().map(|(place, document)| Entry { place, document });
        let mut usual = Vec::with_capacity(template.as_fixed().map_or(0, |_| request.count()));
        let mut others: HashMap<String, Vec<Entry<'a>>> = HashMap::new();
        let mut rendered = String::new();
        for entry in entries {
            let name = match (entry.document.route(), template.as_fixed()) {
                (route, Some(fixed)) if route.is_none_or(|route| route == fixed) => {
                    usual.push(entry);
                    continue;
                }
                (Some(route), _) => Ok(route),
                (None, _) => template::render(template, entry.document, &mut rendered).map(|()| rendered.as_str()),
            };
            if let Some(known) = name.as_ref().ok().and_then(|name| others.get_mut(*name)) {
                known.push(entry);
                continue;
            }
            match name.and_then(|name| collection_name_fault(name).map_or(Ok(name), |fault| Err(fault.to_owned()))) {
                Ok(name) => drop(others.insert(name.to_owned(), vec![entry])),
                Err(fault) => outcomes[entry.place] = bad(format!("it names no collection: {fault}")),
            }
        }
        let usual = template.as_fixed().filter(|_| !usual.is_empty()).map(|name| (name.to_owned(), usual));
        usual.into_iter().chain(others).map(|(collection, entries)| Self { collection, entries }).collect()
    }

    /// The collection that a document would go to, or why it could not be sent.
    pub fn collection_of(sink: &Solr, document: Document<'_>) -> Result<String, String> {
        if let Some(source) = document.body {
            let mut fields = Fields::new(sink.spec.unique_key.as_deref().unwrap_or("id"));
            fields.write(document.id.unwrap_or_default(), source, &mut Vec::new())?;
        }
        let mut name = document.route().unwrap_or_default().to_owned();
        if document.route().is_none() {
            template::render(&sink.spec.collection.0, document, &mut name)?;
        }
        collection_name_fault(&name).map_or(Ok(name), |fault| Err(format!("it names no collection: {fault}")))
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|entry| entry.place)
    }

    /// A document that cannot be written gets its outcome here. `None` if that leaves nothing to send.
    ///
    /// Of an id's documents only the last is sent. It replaces the others anyway, and a SolrCloud
    /// node that has to forward a command twice does so after the later ones.
    pub fn encode(
        &self,
        unique_key: &str,
        nonce: &str,
        request: &Request,
        outcomes: &mut [Outcome],
    ) -> Option<Vec<u8>> {
        let ids_repeat = request.version.is_some();
        let mut decided = HashSet::with_capacity(if ids_repeat { self.entries.len() } else { 0 });
        let mut fields = Fields::new(unique_key);
        let mut body = Vec::with_capacity(request.size() / request.count() * self.entries.len() * 9 / 8);
        body.extend_from_slice(br#"{"add":["#);
        let (empty, mut deletes) = (body.len(), Vec::new());
        let mut serials = None;
        let mut entries = self.entries.iter();
        // Memory is read faster forwards.
        while let Some(&Entry { place, document }) = if ids_repeat { entries.next_back() } else { entries.next() } {
            let made_up;
            let id = match document.id {
                Some(id) => id,
                None => {
                    let (batch, index) = serials.get_or_insert_with(|| request.serials().collect::<Vec<_>>())[place];
                    made_up = format!("{nonce}-{batch}-{index}");
                    &made_up
                }
            };
            let start = body.len();
            if let Some(Err(fault)) = document.body.map(|source| fields.write(id, source, &mut body)) {
                body.truncate(start);
                outcomes[place] = bad(fault);
            } else if ids_repeat && !decided.insert(document.id) {
                body.truncate(start);
            } else if document.body.is_some() {
                body.push(b',');
            } else {
                json::push_string(&mut deletes, id);
                deletes.push(b',');
            }
        }
        if body.len() == empty && deletes.is_empty() {
            return None;
        }
        body.pop_if(|last| *last == b',');
        deletes.pop();
        body.extend_from_slice(br#"],"delete":["#);
        body.append(&mut deletes);
        body.extend_from_slice(b"]}");
        Some(body)
    }
}

fn bad(summary: impl Into<String>) -> Outcome {
    Outcome::Bad(RecordError::new(Stage::Sink, summary).into())
}
