use std::collections::BTreeMap;

use reqwest::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{HTTP, side_by_side, sorted, stack_variable, unique};

#[derive(Clone)]
pub struct Search {
    pub url: String,
}

impl Search {
    pub fn elasticsearch() -> Self {
        Self { url: stack_variable("ELASTICSEARCH") }
    }

    pub fn opensearch() -> Self {
        Self { url: stack_variable("SEARCH") }
    }

    pub fn on_both(test: impl Fn(&Self) + Sync) {
        side_by_side([("Elasticsearch", &Self::elasticsearch()), ("OpenSearch", &Self::opensearch())], test);
    }

    /// A request that must succeed. A null `body` is not sent.
    #[track_caller]
    pub fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: Value) -> T {
        let request = HTTP.request(method, format!("{}{path}", self.url));
        let reply = if body.is_null() { request } else { request.json(&body) }.send().unwrap();
        let (status, text) = (reply.status(), reply.text().unwrap());
        assert!(status.is_success(), "{path}: {status} {text}");
        serde_json::from_str(&text).unwrap()
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: Value) {
        self.call::<Value>(Method::PUT, path, body);
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) {
        self.call::<Value>(Method::POST, path, body);
    }

    /// Removes something if it is there.
    pub fn remove(&self, path: &str) {
        let _ = HTTP.delete(format!("{}{path}", self.url)).send();
    }

    /// A handle on an index that need not exist yet.
    pub fn index(&self, name: &str) -> Index {
        Index { name: name.to_owned(), search: self.clone() }
    }

    /// A new index that keeps documents and maps none of their fields, which is cheap.
    pub fn new_index(&self) -> Index {
        self.new_index_with(json!({"mappings": {"dynamic": false}}))
    }

    pub fn new_index_with(&self, definition: Value) -> Index {
        let index = self.index(&unique("index"));
        let mut whole = json!({"settings": {"number_of_replicas": 0, "translog.durability": "async"}});
        super::merge(&mut whole, definition);
        self.put(&index.path(""), whole);
        index
    }
}

pub struct Index {
    pub name: String,
    pub search: Search,
}

#[derive(Debug, Deserialize)]
pub struct Document {
    #[serde(rename = "_id")]
    pub id: String,
    #[serde(rename = "_routing")]
    pub routing: Option<String>,
    #[serde(rename = "_version")]
    pub version: u64,
    /// The bytes that were sent.
    #[serde(rename = "_source")]
    pub source: Box<RawValue>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "_scroll_id")]
    scroll_id: Option<String>,
    hits: Hits,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Document>,
}

impl Index {
    pub fn path(&self, rest: &str) -> String {
        format!("/{}{rest}", self.name)
    }

    /// The `sink` of a spec that writes here directly.
    pub fn sink(&self) -> Value {
        self.sink_at(&self.search.url)
    }

    /// The `sink` of a spec that writes here by way of `url`.
    pub fn sink_at(&self, url: &str) -> Value {
        json!({"elasticsearch": {"url": url, "index": self.name}})
    }

    pub fn exists(&self) -> bool {
        HTTP.head(format!("{}{}", self.search.url, self.path(""))).send().unwrap().status().is_success()
    }

    fn refresh(&self) {
        self.search.post(&self.path("/_refresh?ignore_unavailable=true"), Value::Null);
    }

    /// 0 while the index is missing or has no shard yet.
    pub fn count(&self) -> u64 {
        self.refresh();
        let reply = HTTP.get(format!("{}{}", self.search.url, self.path("/_count"))).send().unwrap();
        reply.json::<Value>().unwrap()["count"].as_u64().unwrap_or(0)
    }

    pub fn documents(&self) -> Vec<Document> {
        const PAGE: usize = 10_000;
        self.refresh();
        let query = json!({"size": PAGE, "sort": ["_doc"], "version": true});
        let first = self.path("/_search?scroll=2m&ignore_unavailable=true");
        let mut page: Page = self.search.call(Method::POST, &first, query);
        let mut documents = Vec::new();
        while page.hits.hits.len() == PAGE {
            documents.append(&mut page.hits.hits);
            let next = json!({"scroll": "2m", "scroll_id": page.scroll_id});
            page = self.search.call(Method::POST, "/_search/scroll", next);
        }
        documents.append(&mut page.hits.hits);
        page.scroll_id.inspect(|id| self.search.remove(&format!("/_search/scroll/{id}")));
        documents
    }

    /// Every document's text, sorted.
    pub fn bodies(&self) -> Vec<String> {
        sorted(self.documents().iter().map(|document| document.source.get().to_owned()))
    }

    pub fn by_id(&self) -> BTreeMap<String, String> {
        self.documents().into_iter().map(|document| (document.id, document.source.get().to_owned())).collect()
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.search.remove(&self.path(""));
    }
}

/// Like `assert_eq!` on two sorted lists, but shows only the first difference.
#[track_caller]
pub fn assert_same(found: &[String], expected: &[String]) {
    let Some(at) = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at)) else { return };
    let show =
        |list: &[String]| format!("{} documents, with {:.200}", list.len(), list.get(at).map_or("none", |it| it));
    panic!("at place {at}: found {}; expected {}", show(found), show(expected));
}
