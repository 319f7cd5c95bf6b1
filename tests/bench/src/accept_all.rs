//! An endpoint that counts documents, stores none, and answers as Elasticsearch or Solr does.
//!
//! It shares the cores with the program measured, so it only counts lines. That is right for
//! every action but `delete`, which has no second line.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::{RawQuery, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use futures::TryStreamExt;
use serde_json::{Map, Value, json};

use crate::destination::{Destination, INDEX};
use crate::tls;

pub struct AcceptAll {
    url: String,
    endpoint: Arc<Endpoint>,
}

#[derive(Default)]
pub struct Settings<'a> {
    /// How long each reply is held back.
    pub latency: Duration,
    /// A folder of certificates, for HTTPS.
    pub pki: Option<&'a Path>,
    /// Is given each request's body as it arrives.
    pub witness: Option<Witness>,
}

type Witness = Box<dyn Fn(Vec<u8>) + Send + Sync>;

struct Endpoint {
    documents: AtomicU64,
    latency: Duration,
    witness: Option<Witness>,
}

impl AcceptAll {
    /// Serves on a thread of its own until the process ends.
    pub fn start(Settings { latency, pki, witness }: Settings) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let acceptor = pki.map(tls::acceptor).transpose()?;
        let url = format!("{}://{}", if pki.is_some() { "https" } else { "http" }, listener.local_addr()?);
        let endpoint = Arc::new(Endpoint { documents: AtomicU64::new(0), latency, witness });
        let routes = Router::new()
            .route("/_bulk", post(bulk))
            .route("/{index}/_bulk", post(bulk))
            .route("/solr/{collection}/update", post(solr_update))
            .route("/solr/{collection}/schema/uniquekey", get(async || r#"{"uniqueKey":"id"}"#))
            .route("/lines", post(json_lines))
            .fallback(about)
            .with_state(Arc::clone(&endpoint));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                let tcp = tokio::net::TcpListener::from_std(listener)?.tap_io(|socket| _ = socket.set_nodelay(true));
                match acceptor {
                    Some(acceptor) => axum::serve(tls::Secured { tcp, acceptor }, routes).await,
                    None => axum::serve(tcp, routes).await,
                }
            })
        });
        Ok(Self { url, endpoint })
    }
}

impl Destination for AcceptAll {
    fn address(&self) -> &str {
        &self.url
    }

    fn reset(&self) -> Result<()> {
        self.endpoint.documents.store(0, Ordering::Relaxed);
        Ok(())
    }

    fn written(&self) -> Result<u64> {
        Ok(self.endpoint.documents.load(Ordering::Relaxed))
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(5)
    }
}

/// What Elastic's own clients insist on before they write.
async fn about() -> impl IntoResponse {
    let version = json!({
        "number": "8.19.0", "build_flavor": "default", "build_type": "zip", "build_hash": "0", "build_date": "",
        "build_snapshot": false, "lucene_version": "9.12.0",
        "minimum_wire_compatibility_version": "7.17.0", "minimum_index_compatibility_version": "7.0.0",
    });
    let about = json!({
        "name": "bench", "cluster_name": "bench", "cluster_uuid": "0", "version": version,
        "tagline": "You Know, for Search",
    });
    ([("x-elastic-product", "Elasticsearch")], axum::Json(about))
}

async fn bulk(
    State(endpoint): State<Arc<Endpoint>>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, StatusCode> {
    if headers.contains_key(CONTENT_ENCODING) {
        return Err(StatusCode::UNSUPPORTED_MEDIA_TYPE);
    }
    let keep = if endpoint.witness.is_some() { usize::MAX } else { 32 };
    let mut chunks = body.into_data_stream();
    let (mut lines, mut kept) = (0, Vec::new());
    while let Some(chunk) = chunks.try_next().await.map_err(|_| StatusCode::BAD_REQUEST)? {
        lines += memchr::memchr_iter(b'\n', &chunk).count();
        kept.extend_from_slice(&chunk[..chunk.len().min(keep - kept.len())]);
    }
    let action = kept.split(|byte| *byte == b'"').nth(1).and_then(|action| str::from_utf8(action).ok());
    let count = lines / 2;
    let action = action.filter(|_| count > 0).ok_or(StatusCode::BAD_REQUEST)?;
    let query = query.unwrap_or_default();
    let filter_path = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "filter_path");
    let reply = reply(action, count, filter_path.as_ref().map(|(_, paths)| &**paths));
    if let Some(witness) = &endpoint.witness {
        witness(kept);
    }
    if !endpoint.latency.is_zero() {
        tokio::time::sleep(endpoint.latency).await;
    }
    endpoint.documents.fetch_add(count as u64, Ordering::Relaxed);
    Ok(([(CONTENT_TYPE, "application/json")], reply))
}

/// A Solr document is flat and the events' text holds no brace, so each brace but the first opens one.
async fn solr_update(State(endpoint): State<Arc<Endpoint>>, body: Body) -> Result<&'static str, StatusCode> {
    endpoint.documents.fetch_add(occurrences(b'{', body).await?.saturating_sub(1), Ordering::Relaxed);
    Ok(r#"{"responseHeader":{"status":0}}"#)
}

async fn json_lines(State(endpoint): State<Arc<Endpoint>>, body: Body) -> Result<(), StatusCode> {
    endpoint.documents.fetch_add(occurrences(b'\n', body).await?, Ordering::Relaxed);
    Ok(())
}

async fn occurrences(byte: u8, body: Body) -> Result<u64, StatusCode> {
    let counts = body.into_data_stream().map_ok(|chunk| memchr::memchr_iter(byte, &chunk).count() as u64);
    counts.try_fold(0, async |sum, count| Ok(sum + count)).await.map_err(|_| StatusCode::BAD_REQUEST)
}

/// The reply to `count` actions, made by repeating the text of one item.
fn reply(action: &str, count: usize, filter_path: Option<&str>) -> String {
    let whole = json!({"errors": false, "took": 1, "items": [{action: {
        "_index": INDEX,
        "_type": "_doc",
        "_id": "be-K1aIBla9VfHI8572v",
        "_version": 1,
        "result": "created",
        "_shards": {"total": 2, "successful": 1, "failed": 0},
        "_seq_no": 0,
        "_primary_term": 1,
        "status": 201,
    }}]});
    let paths: Vec<Vec<_>> = filter_path.unwrap_or("*").split(',').map(|path| path.split('.').collect()).collect();
    let paths: Vec<_> = paths.iter().map(Vec::as_slice).collect();
    let reply = filter(&whole, &paths).unwrap_or_else(|| json!({}));
    match reply.pointer("/items/0").map(Value::to_string) {
        Some(item) => {
            let items = format!("{item},").repeat(count - 1) + &item;
            reply.to_string().replacen(&item, &items, 1)
        }
        None => reply.to_string(),
    }
}

/// The parts of `value` that `paths` select, where `*` is any one name and arrays have no names.
fn filter(value: &Value, paths: &[&[&str]]) -> Option<Value> {
    match value {
        _ if paths.iter().any(|path| path.is_empty()) => Some(value.clone()),
        Value::Array(items) => {
            let kept: Vec<_> = items.iter().filter_map(|item| filter(item, paths)).collect();
            (!kept.is_empty()).then(|| kept.into())
        }
        Value::Object(fields) => {
            let kept = fields.iter().filter_map(|(name, field)| {
                let matching = paths.iter().filter(|path| path[0] == "*" || path[0] == name);
                let rests: Vec<_> = matching.map(|path| &path[1..]).collect();
                Some((name.clone(), filter(field, &rests)?))
            });
            let kept: Map<_, _> = kept.collect();
            (!kept.is_empty()).then(|| kept.into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed_reply(filter_path: Option<&str>) -> Value {
        serde_json::from_str(&reply("create", 2, filter_path)).unwrap()
    }

    #[test]
    fn a_reply_holds_what_the_filter_selects_for_each_action() {
        let item = json!({"create": {"status": 201}});
        assert_eq!(
            parsed_reply(Some("errors,items.*.status,items.*.error.type")),
            json!({"errors": false, "items": [item, item]})
        );
        assert_eq!(parsed_reply(Some("errors,items.*.error")), json!({"errors": false}));
    }

    #[test]
    fn a_reply_without_a_filter_is_whole() {
        assert_eq!(parsed_reply(None)["items"][1]["create"]["_shards"]["failed"], 0);
    }
}
