//! Sends documents to any HTTP endpoint.

use reqwest::{Method, StatusCode};
use weirgate_crds::report::Stall;
use weirgate_crds::spec::{BodyFormat, HttpMethod, HttpSink};
use weirgate_engine::{Attempt, BoxFuture, Document, Outcome, RecordError, Request, Sink, Stage};

use super::{Call, HttpClient, Reply};

pub struct Endpoint {
    spec: HttpSink,
    client: HttpClient,
}

impl Endpoint {
    pub fn new(spec: &HttpSink) -> Self {
        Self { spec: spec.clone(), client: HttpClient::new(&spec.server) }
    }

    /// Many endpoints know only their one method, so only a status that holds for any method counts.
    async fn probe(&self) -> Result<(), Stall> {
        let reply = self.client.send(Call { method: Method::HEAD, path: &[], query: &[], body: None }).await?;
        if matches!(reply.status.as_u16(), 401 | 407 | 502..=504) {
            self.client.distrust(&reply);
            return Err(reply.stall(""));
        }
        Ok(())
    }

    fn body(&self, request: &Request) -> (&'static str, Vec<u8>) {
        let (content_type, open, between, close) = match self.spec.format {
            BodyFormat::JsonLines => ("application/x-ndjson", None, b'\n', Some(b'\n')),
            BodyFormat::JsonArray => ("application/json", Some(b'['), b',', Some(b']')),
            BodyFormat::Single => ("application/json", None, b'\n', None),
        };
        let mut body = Vec::with_capacity(request.size());
        body.extend(open);
        for document in request.documents().filter_map(|document| document.body) {
            body.extend_from_slice(document);
            body.push(between);
        }
        body.pop_if(|last| *last == between);
        body.extend(close);
        (content_type, body)
    }

    async fn attempt(&self, request: &Request) -> Result<Attempt, Stall> {
        if request.documents().any(|document| document.body.is_none()) {
            return Ok(Attempt::Refused(RecordError::new(Stage::Sink, "it is a delete, and the http sink has none")));
        }
        let method = match self.spec.method {
            HttpMethod::Post => Method::POST,
            HttpMethod::Put => Method::PUT,
            HttpMethod::Patch => Method::PATCH,
        };
        let reply = self.client.send(Call { method, path: &[], query: &[], body: Some(self.body(request)) }).await?;
        Ok(match reply.status {
            StatusCode::MULTI_STATUS => reply.failure(reply.stall("which may hide a failure")),
            status if status.is_success() => Attempt::Answered(vec![Outcome::Written; request.count()]),
            status if self.blames_record(&reply) => Attempt::Refused(RecordError {
                stage: Stage::Sink,
                summary: format!("the endpoint refuses it with {status}"),
                detail: Some(super::excerpt(&String::from_utf8_lossy(&reply.body))),
            }),
            _ => {
                self.client.distrust(&reply);
                reply.failure(reply.stall(""))
            }
        })
    }

    /// A server that names a time to come back does not think the request hopeless.
    fn blames_record(&self, reply: &Reply) -> bool {
        reply.retry_after.is_none() && self.spec.bad_record_statuses.contains(&reply.status.as_u16().into())
    }
}

impl Sink for Endpoint {
    fn concurrency(&self) -> usize {
        self.spec.concurrency.max(1) as usize
    }

    fn takes_batches(&self) -> bool {
        self.spec.format != BodyFormat::Single
    }

    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.client.on_any_node(|| self.probe()))
    }

    fn destination(&self, _: Document<'_>) -> Result<String, String> {
        // Its path and query may hold a token.
        Ok(self.spec.server.url.0.first().map(|url| url.origin().ascii_serialization()).unwrap_or_default())
    }

    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt> {
        Box::pin(async { self.attempt(request).await.unwrap_or_else(Attempt::Failed) })
    }
}
