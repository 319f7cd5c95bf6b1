//! Makes sure that a data stream is one. Without a template, a write would make a plain index.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::{Method, StatusCode};
use serde_json::Value;
use weirgate_crds::report::{Reason, Stall};

use super::reply::{self, ServerError};
use crate::http::{Call, HttpClient, Reply};

/// Has the server do the check. Only Elasticsearch 8.13 and later know it; others refuse the request.
const REQUIRE_DATA_STREAM: Guard = Some(("require_data_stream", "true"));

/// A query parameter that the bulk request must carry.
type Guard = Option<(&'static str, &'static str)>;

#[derive(Default)]
pub struct DataStreams {
    checked: Mutex<HashMap<String, (Instant, Guard)>>,
}

#[derive(PartialEq)]
enum Found {
    DataStream,
    Nothing,
    /// The user may write there, perhaps, but may not look.
    NotAllowed,
}

impl DataStreams {
    const TRUST_FOR: Duration = Duration::from_secs(60);

    /// Makes the stream if it is missing, which works only under a template for data streams.
    pub async fn ensure(&self, client: &HttpClient, name: &str) -> Result<Guard, Stall> {
        let checked = || self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        checked().retain(|_, (at, _)| at.elapsed() < Self::TRUST_FOR);
        if let Some((_, guard)) = checked().get(name) {
            return Ok(*guard);
        }
        let guard = match look_up(client, name).await? {
            Found::DataStream => None,
            Found::NotAllowed => REQUIRE_DATA_STREAM,
            Found::Nothing => create(client, name).await?,
        };
        checked().insert(name.to_owned(), (Instant::now(), guard));
        Ok(guard)
    }
}

/// Fails if the name cannot become a data stream, as far as this user may see. Makes nothing.
pub async fn check(client: &HttpClient, name: &str) -> Result<(), Stall> {
    if look_up(client, name).await? != Found::Nothing {
        return Ok(());
    }
    let reply = call(client, Method::POST, &["_index_template", "_simulate_index", name]).await?;
    let no_template_matches = reply.status == StatusCode::OK && reply.body.trim_ascii() == b"{}";
    if no_template_matches { Err(not_a_data_stream(name)) } else { Ok(()) }
}

/// Fails if the name is a plain index.
async fn look_up(client: &HttpClient, name: &str) -> Result<Found, Stall> {
    let reply = call(client, Method::GET, &["_resolve", "index", name]).await?;
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    match reply.status {
        StatusCode::OK if body["data_streams"].get(0).is_some() => Ok(Found::DataStream),
        StatusCode::OK if body["indices"].get(0).is_some() => Err(not_a_data_stream(name)),
        StatusCode::OK | StatusCode::NOT_FOUND => Ok(Found::Nothing),
        StatusCode::FORBIDDEN => Ok(Found::NotAllowed),
        _ => Err(reply::stall(&reply)),
    }
}

async fn create(client: &HttpClient, name: &str) -> Result<Guard, Stall> {
    let reply = call(client, Method::PUT, &["_data_stream", name]).await?;
    match reply.status {
        StatusCode::OK => Ok(None),
        StatusCode::FORBIDDEN | StatusCode::METHOD_NOT_ALLOWED => Ok(REQUIRE_DATA_STREAM),
        // Another request may have made it in the meantime.
        _ if look_up(client, name).await? == Found::DataStream => Ok(None),
        _ if ServerError::in_body(&reply.body).kind().starts_with("illegal_") => Err(not_a_data_stream(name)),
        _ => Err(reply::stall(&reply)),
    }
}

async fn call(client: &HttpClient, method: Method, path: &[&str]) -> Result<Reply, Stall> {
    client.send(Call { method, path, query: &[], body: None }).await
}

fn not_a_data_stream(name: &str) -> Stall {
    let message = format!(
        "{name} is not a data stream and cannot be made one; add an index template with `data_stream` that matches it, \
         and remove any plain index or alias of that name"
    );
    Stall::new(Reason::IndexUnavailable, message)
}
