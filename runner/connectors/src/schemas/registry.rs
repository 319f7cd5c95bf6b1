//! A client of Confluent's schema registry API.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::HttpServer;
use weirgate_engine::{Schema, SchemaAnswer, SchemaId};

use crate::http::{Call, HttpClient, Reply};

/// The registry's own code for a schema that it does not have. Any server can say 404.
const SCHEMA_NOT_FOUND: i64 = 40403;
/// A replica may not yet know a schema that was registered a moment ago, so it is asked again.
const REPLICA_LAG: Duration = Duration::from_secs(2);
/// After that, its word is taken for this long, or a run of garbage would cost seconds a record.
const TRUST_FOR: Duration = Duration::from_secs(10);
const CHECK_PATIENCE: Duration = Duration::from_secs(12);
const MAX_REFERENCES: usize = 1000;

pub struct Registry {
    client: HttpClient,
    lag_ruled_out_at: Mutex<Option<Instant>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    schema: String,
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
struct Reference {
    name: String,
    subject: String,
    version: i64,
}

impl Registry {
    pub fn new(server: &HttpServer) -> Self {
        Self { client: HttpClient::new(server).named("schemaRegistry"), lag_ruled_out_at: Mutex::new(None) }
    }

    pub async fn check(&self) -> Result<(), Stall> {
        let probe = || async { self.parse::<Vec<String>>(&self.get(&["schemas", "types"], &[]).await?).map(drop) };
        timeout(CHECK_PATIENCE, self.client.on_any_node(probe)).await.unwrap_or_else(|_| {
            Err(unavailable(format!(
                "the schema registry has not answered in {CHECK_PATIENCE:?}; check schemaRegistry.url"
            )))
        })
    }

    pub async fn fetch(&self, id: SchemaId) -> SchemaAnswer {
        let lag_ruled_out_at = || self.lag_ruled_out_at.lock().unwrap_or_else(PoisonError::into_inner);
        let mut stored = self.find(id).await?;
        if stored.is_none() && lag_ruled_out_at().is_none_or(|at| at.elapsed() > TRUST_FOR) {
            sleep(REPLICA_LAG).await;
            stored = self.find(id).await?;
            *lag_ruled_out_at() = stored.is_none().then(Instant::now);
        }
        match stored {
            Some(stored) => self.with_references(stored).await.map(Some),
            None => Ok(None),
        }
    }

    async fn find(&self, id: SchemaId) -> Result<Option<Stored>, Stall> {
        let is_guid = matches!(id, SchemaId::Guid(_));
        let reply = self.get(&["schemas", if is_guid { "guids" } else { "ids" }, &id.to_string()], &[]).await?;
        match error_code(&reply).filter(|_| reply.status == StatusCode::NOT_FOUND) {
            Some(SCHEMA_NOT_FOUND) => Ok(None),
            // A registry from before GUIDs gave out none. Garbage can look like one, and must not stall.
            Some(_) if is_guid => self.check().await.map(|()| None),
            _ => self.parse(&reply).map(Some),
        }
    }

    /// Goes depth first, so that each reference is listed after all that it needs.
    async fn with_references(&self, root: Stored) -> Result<Schema, Stall> {
        enum Step {
            Fetch(Reference),
            List(String, String),
        }
        let steps_for = |references: Option<Vec<Reference>>| references.into_iter().flatten().rev().map(Step::Fetch);
        let kind = root.schema_type.unwrap_or_else(|| "AVRO".to_owned());
        let mut schema = Schema { kind, text: root.schema, references: Vec::new() };
        let mut steps: Vec<_> = steps_for(root.references).collect();
        let (mut seen, mut bytes) = (HashSet::new(), schema.size());
        while let Some(step) = steps.pop() {
            match step {
                Step::List(name, text) => schema.references.push((name, text)),
                Step::Fetch(reference) if bytes > Schema::MAX_BYTES || !seen.insert(reference.clone()) => {}
                Step::Fetch(_) if seen.len() > MAX_REFERENCES => {
                    return Err(unavailable(format!("a schema in the registry has over {MAX_REFERENCES} references")));
                }
                Step::Fetch(Reference { name, subject, version }) => {
                    // Records outlive the subjects of their schemas.
                    let path = ["subjects", &subject, "versions", &version.to_string()];
                    let stored: Stored = self.parse(&self.get(&path, &[("deleted", "true")]).await?)?;
                    bytes += name.len() + stored.schema.len();
                    steps.push(Step::List(name, stored.schema));
                    steps.extend(steps_for(stored.references));
                }
            }
        }
        Ok(schema)
    }

    async fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Reply, Stall> {
        self.client.send(Call { method: Method::GET, path, query, body: None }).await.map_err(|stall| {
            let reason = match stall.reason {
                kept @ (Reason::CredentialMissing | Reason::CredentialInvalid) => kept,
                Reason::SinkTlsFailed => Reason::SchemaRegistryTlsFailed,
                Reason::SinkAuthenticationFailed => Reason::SchemaRegistryAccessDenied,
                _ => Reason::SchemaRegistryUnavailable,
            };
            Stall { reason, ..stall }
        })
    }

    fn parse<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, Stall> {
        if let Some(parsed) = reply.status.is_success().then(|| serde_json::from_slice(&reply.body).ok()).flatten() {
            return Ok(parsed);
        }
        self.client.distrust(reply);
        let (denied, unavailable) = (Reason::SchemaRegistryAccessDenied, Reason::SchemaRegistryUnavailable);
        let (reason, advice) = match (reply.status.as_u16(), error_code(reply)) {
            (401, _) => (denied, "check schemaRegistry.auth"),
            (403, _) => (denied, "let this user read the schemas"),
            (407, _) => (denied, "check schemaRegistry.proxy.basic"),
            (404, Some(40401 | 40402)) => (unavailable, "a schema refers to a version that is gone; restore it"),
            (429 | 500.., _) => (unavailable, "check the schema registry"),
            _ => (unavailable, "that is no schema registry's reply; check schemaRegistry.url, and its path"),
        };
        Err(Stall::new(reason, format!("{} answered {}; {advice}", reply.node, reply.status)))
    }
}

fn error_code(reply: &Reply) -> Option<i64> {
    #[derive(Deserialize)]
    struct Failure {
        error_code: i64,
    }
    serde_json::from_slice::<Failure>(&reply.body).ok().map(|failure| failure.error_code)
}

fn unavailable(message: String) -> Stall {
    Stall::new(Reason::SchemaRegistryUnavailable, message)
}
