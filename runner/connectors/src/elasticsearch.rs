//! Elasticsearch 7 to 9 and OpenSearch 2 and 3, through the bulk API.

mod bulk;
mod preflight;
mod reply;
mod streams;

use reqwest::{Method, StatusCode};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{ElasticsearchSink, IdFrom, WriteMethod};
use weirgate_crds::syntax::Template;
use weirgate_engine::{Attempt, BoxFuture, Document, RecordError, Request, Sink, Stage};

use crate::http::{Call, HttpClient, Reply};
use bulk::Bulk;
use reply::ServerError;
use streams::DataStreams;

/// `status` keeps successful items in the reply, so that positions still match.
const ONLY_RESULTS: (&str, &str) = ("filter_path", "errors,items.*.status,items.*.error");

pub struct Elasticsearch {
    spec: ElasticsearchSink,
    mode: Mode,
    client: HttpClient,
    streams: DataStreams,
}

/// The bulk action for a document with a body.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Index,
    Upsert,
    /// To a data stream.
    Create {
        with_ids: bool,
    },
}

impl Elasticsearch {
    pub fn new(spec: &ElasticsearchSink, ids: IdFrom) -> Self {
        let mode = match spec.write_method {
            _ if spec.data_stream.is_some() => Mode::Create { with_ids: ids != IdFrom::None },
            WriteMethod::Index => Mode::Index,
            WriteMethod::Upsert => Mode::Upsert,
        };
        let client = HttpClient::new(&spec.server);
        Self { spec: spec.clone(), mode, client, streams: DataStreams::default() }
    }

    fn target(&self) -> Option<&Template> {
        self.spec.index.as_ref().or(self.spec.data_stream.as_ref()).map(|target| &target.0)
    }

    fn fixed_target(&self) -> Option<&str> {
        self.target()?.as_fixed()
    }

    async fn post_bulk(&self, body: Vec<u8>, guard: Option<(&str, &str)>) -> Result<Reply, Stall> {
        let path: Vec<_> = self.fixed_target().into_iter().chain(["_bulk"]).collect();
        let pipeline = self.spec.pipeline.as_deref().map(|pipeline| ("pipeline", pipeline));
        let query: Vec<_> = [ONLY_RESULTS].into_iter().chain(pipeline).chain(guard).collect();
        let body = Some(("application/x-ndjson", body));
        self.client.send(Call { method: Method::POST, path: &path, query: &query, body }).await
    }

    async fn attempt(&self, request: &Request) -> Result<Attempt, Stall> {
        let Bulk { body, mut outcomes, targets } = Bulk::encode(self, request);
        if body.is_empty() {
            return Ok(Attempt::Answered(outcomes.into_iter().flatten().collect()));
        }
        let mut guard = None;
        if self.spec.data_stream.is_some() {
            for name in targets.iter().map(String::as_str).chain(self.fixed_target()) {
                guard = self.streams.ensure(&self.client, name).await?.or(guard);
            }
        }
        let size = body.len();
        let reply = self.post_bulk(body, guard).await?;
        let error = || ServerError::in_body(&reply.body);
        let verdict = match reply.status {
            status if status.is_success() => reply::fill_in(&mut outcomes, &reply.body, self.mode)
                .map(|()| Attempt::Answered(outcomes.into_iter().flatten().collect()))
                .map_err(|fault| Stall::new(Reason::SinkBadReply, format!("{} {fault}", reply.node))),
            StatusCode::PAYLOAD_TOO_LARGE => {
                if request.count() == 1 {
                    // A server that refuses even an empty request says nothing about this record.
                    self.probe().await?;
                }
                let summary = format!("the server refuses its {size} bytes as too large (413)");
                Ok(Attempt::Refused(RecordError::new(Stage::Sink, summary)))
            }
            // The body of an update is parsed with the request, so one document can fail them all.
            StatusCode::BAD_REQUEST if self.mode == Mode::Upsert && error().is_parse_failure() => {
                Ok(Attempt::Refused(error().blame_record()))
            }
            _ => Err(reply::stall(&reply)),
        };
        Ok(verdict.inspect_err(|_| self.client.distrust(&reply)).unwrap_or_else(|stall| reply.failure(stall)))
    }
}

impl Sink for Elasticsearch {
    fn concurrency(&self) -> usize {
        4
    }

    fn check(&self) -> BoxFuture<'_, Result<(), Stall>> {
        Box::pin(self.preflight())
    }

    fn destination(&self, document: Document<'_>) -> Result<String, String> {
        Bulk::target_of(self, document)
    }

    fn write<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Attempt> {
        Box::pin(async { self.attempt(request).await.unwrap_or_else(Attempt::Failed) })
    }
}
