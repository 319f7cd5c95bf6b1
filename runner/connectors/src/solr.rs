//! Solr, standalone or SolrCloud, through its JSON update handler.

mod fields;
mod reply;
mod update;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use reqwest::{Method, StatusCode};
use ring::rand::{SystemRandom, generate};
use serde_json::Value;
use url::Url;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{HttpServer, SolrSink};
use weirgate_engine::{Attempt, BoxFuture, Document, Outcome, RecordError, Request, Sink, Stage};

use crate::http::{Call, HttpClient, Reply};
use reply::Verdict;
use update::Update;

/// A collection's configuration can change both defaults.
const AS_JSON: [(&str, &str); 2] = [("wt", "json"), ("omitHeader", "false")];
const MAX_KNOWN_COLLECTIONS: usize = 1024;

pub struct Solr {
    spec: SolrSink,
    client: HttpClient,
    /// By collection. An entry goes when a write fails, since the collection may come back changed.
    unique_keys: Mutex<HashMap<String, Arc<str>>>,
    /// Starts the ids that this process makes up for documents that have none.
    nonce: String,
}

impl Solr {
    pub fn new(spec: &SolrSink) -> Self {
        let nonce = generate(&SystemRandom::new()).map_or_else(|_| fastrand::u128(..).to_be_bytes(), |it| it.expose());
        Self {
            spec: spec.clone(),
            client: HttpClient::new(&with_base_path(&spec.server)),
            unique_keys: Mutex::default(),
            nonce: hex::encode(nonce),
        }
    }

    async fn preflight(&self) -> Result<(), Stall> {
        let Some(collection) = self.spec.collection.0.as_fixed() else { return self.probe_node().await };
        self.probe(collection).await?;
        match (self.ask_unique_key(collection).await, &self.spec.unique_key) {
            (Ok(theirs), Some(ours)) if *theirs != **ours => Err(Stall::new(
                Reason::IndexUnavailable,
                format!("the unique key of {collection} is `{theirs}`; correct or remove sink.solr.uniqueKey"),
            )),
            (Err(stall), None) => Err(stall),
            _ => Ok(()),
        }
    }

    /// An update with no command passes sign-in and permissions, and changes nothing.
    async fn probe(&self, collection: &str) -> Result<(), Stall> {
        let reply = self.post(collection, b"{}".to_vec()).await?;
        match reply::verdict(&reply, collection) {
            Verdict::Accepted => Ok(()),
            _ => Err(self.fault_of(&reply, reply::stall(&reply, collection))),
        }
    }

    /// A user who may write need not be allowed to see this page.
    async fn probe_node(&self) -> Result<(), Stall> {
        let reply = self.get(&["admin", "info", "system"]).await?;
        let is_there = reply.status.is_success() || reply.status == StatusCode::FORBIDDEN;
        if is_there { Ok(()) } else { Err(self.fault_of(&reply, reply.stall(""))) }
    }

    async fn unique_key(&self, collection: &str) -> Result<Arc<str>, Stall> {
        let known = self.spec.unique_key.as_deref().map(Arc::from).or_else(|| self.known().get(collection).cloned());
        if let Some(key) = known {
            return Ok(key);
        }
        let key = self.ask_unique_key(collection).await?;
        let mut known = self.known();
        if known.len() >= MAX_KNOWN_COLLECTIONS {
            known.clear();
        }
        known.insert(collection.to_owned(), key.clone());
        Ok(key)
    }

    async fn ask_unique_key(&self, collection: &str) -> Result<Arc<str>, Stall> {
        let reply = self.get(&[collection, "schema", "uniquekey"]).await?;
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let stall = match (reply.status, answer["uniqueKey"].as_str()) {
            (StatusCode::OK, Some(key)) => return Ok(key.into()),
            (StatusCode::FORBIDDEN, _) => Stall::new(
                Reason::SinkAccessDenied,
                format!(
                    "the user may not read the schema of {collection}; grant schema-read, or set sink.solr.uniqueKey"
                ),
            ),
            (StatusCode::OK, None) if answer.get("responseHeader").is_some() => Stall::new(
                Reason::IndexUnavailable,
                format!("the schema of {collection} has no uniqueKey to take the ids; give it one"),
            ),
            _ => reply::stall(&reply, collection),
        };
        Err(self.fault_of(&reply, stall))
    }

    fn known(&self) -> MutexGuard<'_, HashMap<String, Arc<str>>> {
        self.unique_keys.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn get(&self, path: &[&str]) -> Result<Reply, Stall> {
        self.client.send(Call { method: Method::GET, path, query: &AS_JSON, body: None }).await
    }

    async fn post(&self, collection: &str, body: Vec<u8>) -> Result<Reply, Stall> {
        let within = self.spec.commit_within.as_ref().map(|it| it.0.as_millis().clamp(1, i32::MAX as u128).to_string());
        let query: Vec<_> = AS_JSON.into_iter().chain(within.as_deref().map(|it| ("commitWithin", it))).collect();
        let body = Some(("application/json", body));
        self.client.send(Call { method: Method::POST, path: &[collection, "update"], query: &query, body }).await
    }

    /// Sends the next request to another node.
    fn fault_of(&self, reply: &Reply, stall: Stall) -> Stall {
        self.client.distrust(reply);
        stall
    }

    /// Sends one update for each collection that the request's documents go to.
    async fn attempt(&self, request: &Request) -> Attempt {
        let mut outcomes = vec![Outcome::Written; request.count()];
        for update in Update::split(self, request, &mut outcomes) {
            match self.send(&update, request, &mut outcomes).await {
                Ok(None) => {}
                Ok(Some(whole)) => return whole,
                Err(stall) => {
                    self.known().remove(&update.collection);
                    let retry = Outcome::Retry(Arc::new(stall));
                    for place in update.places() {
                        if outcomes[place] == Outcome::Written {
                            outcomes[place] = retry.clone();
                        }
                    }
                }
            }
        }
        Attempt::Answered(outcomes)
    }

    /// `Some` is the result for the whole request. Sending a document again does no harm, since each has an id.
    async fn send(
        &self,
        update: &Update<'_>,
        request: &Request,
        outcomes: &mut [Outcome],
    ) -> Result<Option<Attempt>, Stall> {
        let collection = &update.collection;
        let unique_key = self.unique_key(collection).await?;
        let mut may_repeat = true;
        let reply = loop {
            let Some(body) = update.encode(&unique_key, &self.nonce, request, outcomes) else { return Ok(None) };
            match self.post(collection, body).await {
                Ok(reply) if may_repeat && reply::may_hide_a_loss(&reply) => may_repeat = false,
                Ok(reply) => break reply,
                Err(stall) => return Ok(Some(Attempt::Failed(stall))),
            }
        };
        match reply::verdict(&reply, collection) {
            Verdict::Accepted => Ok(None),
            Verdict::BadDocument(error) => {
                if request.count() == 1 {
                    // A server that refuses even an empty update says nothing about this record.
                    self.probe(collection).await?;
                }
                Ok(Some(Attempt::Refused(error)))
            }
            // Narrowing it down blames nobody, and lets the stall name the one record that is stuck.
            Verdict::Unexplained(stall) if request.count() > 1 => {
                self.probe(collection).await?;
                Ok(Some(Attempt::Refused(RecordError::new(Stage::Sink, stall.message))))
            }
            Verdict::Unexplained(stall) => Err(stall),
            Verdict::Failed(stall) if reply.retry_after.is_some() => Ok(Some(reply.failure(stall))),
            Verdict::Failed(stall) => Err(self.fault_of(&reply, stall)),
        }
    }
}

impl Sink for Solr {
    fn concurrency(&self) -> usize {
        4
    }

    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.client.on_any_node(|| self.preflight()))
    }

    fn destination(&self, document: Document<'_>) -> Result<String, String> {
        Update::collection_of(self, document)
    }

    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt> {
        Box::pin(self.attempt(request))
    }
}

/// A URL with no path stands for Solr's usual one.
fn with_base_path(server: &HttpServer) -> HttpServer {
    let complete = |url: &Url| if url.path() == "/" { format!("{url}solr") } else { url.to_string() };
    let urls = server.url.0.iter().map(complete).collect::<Vec<_>>().join(",");
    HttpServer { url: urls.parse().unwrap_or_else(|_| server.url.clone()), ..server.clone() }
}
