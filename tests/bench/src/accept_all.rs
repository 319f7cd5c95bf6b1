//! A bulk endpoint that counts documents, stores none, and answers as Elasticsearch does.
//!
//! It shares the cores with the program measured, so it only counts lines. That is right for
//! every action but `delete`, which has no second line.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::serve::ListenerExt;
use futures::TryStreamExt;
use serde_json::{Map, Value, json};

use crate::destination::{Destination, INDEX};

pub struct AcceptAll {
    url: String,
    documents: Arc<AtomicU64>,
}

impl AcceptAll {
    /// Serves on a thread of its own until the process ends.
    pub fn start() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let documents = Arc::default();
        let routes = Router::new()
            .route("/_bulk", post(bulk))
            .route("/{index}/_bulk", post(bulk))
            .fallback(async || axum::Json(json!({})))
            .with_state(Arc::clone(&documents));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                axum::serve(listener.tap_io(|socket| _ = socket.set_nodelay(true)), routes).await
            })
        });
        Ok(Self { url, documents })
    }
}

impl Destination for AcceptAll {
    fn url(&self) -> &str {
        &self.url
    }

    fn reset(&self) -> Result<()> {
        self.documents.store(0, Ordering::Relaxed);
        Ok(())
    }

    fn written(&self) -> Result<u64> {
        Ok(self.documents.load(Ordering::Relaxed))
    }

    fn poll_interval(&self) -> Duration {
        Duration::from_millis(5)
    }
}

async fn bulk(
    State(documents): State<Arc<AtomicU64>>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, StatusCode> {
    if headers.contains_key(CONTENT_ENCODING) {
        return Err(StatusCode::UNSUPPORTED_MEDIA_TYPE);
    }
    let mut chunks = body.into_data_stream();
    let (mut lines, mut first_chunk) = (0, None);
    while let Some(chunk) = chunks.try_next().await.map_err(|_| StatusCode::BAD_REQUEST)? {
        lines += memchr::memchr_iter(b'\n', &chunk).count();
        first_chunk.get_or_insert_with(|| chunk.iter().copied().take(32).collect::<Vec<_>>());
    }
    let start = String::from_utf8(first_chunk.unwrap_or_default()).unwrap_or_default();
    let action = start.split('"').nth(1).unwrap_or("index");
    let count = lines / 2;
    if count == 0 {
        return Err(StatusCode::BAD_REQUEST);
    }
    documents.fetch_add(count as u64, Ordering::Relaxed);
    let reply = reply(action, count, query.get("filter_path").map(String::as_str));
    Ok(([(CONTENT_TYPE, "application/json")], reply))
}

/// The reply to `count` actions, made by repeating the text of one item.
fn reply(action: &str, count: usize, filter_path: Option<&str>) -> String {
    let whole = json!({"errors": false, "took": 1, "items": [{action: {
        "_index": INDEX,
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
