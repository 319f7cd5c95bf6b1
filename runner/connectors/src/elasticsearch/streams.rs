//! Makes sure that a data stream is one. Without a template, a write would make a plain index.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::{Method, StatusCode};
use weirgate_crds::report::{Reason, Stall};

use super::reply::{self, ServerError};
use crate::http::{Call, HttpClient, Reply};

#[derive(Default)]
pub struct DataStreams {
    seen_at: Mutex<HashMap<String, Instant>>,
}

impl DataStreams {
    const TRUST_FOR: Duration = Duration::from_secs(60);

    /// Makes the stream if it is missing, which works only under a template for data streams.
    pub async fn ensure(&self, client: &HttpClient, name: &str) -> Result<(), Stall> {
        let seen_at = || self.seen_at.lock().unwrap_or_else(PoisonError::into_inner);
        seen_at().retain(|_, at| at.elapsed() < Self::TRUST_FOR);
        if seen_at().contains_key(name) {
            return Ok(());
        }
        if !exists(client, name).await? {
            let reply = call(client, Method::PUT, name).await?;
            // Another request may have made it in the meantime.
            if !reply.status.is_success() && !exists(client, name).await? {
                return Err(not_made(&reply, name));
            }
        }
        seen_at().insert(name.to_owned(), Instant::now());
        Ok(())
    }
}

pub async fn exists(client: &HttpClient, name: &str) -> Result<bool, Stall> {
    let reply = call(client, Method::GET, name).await?;
    match reply.status {
        StatusCode::OK => {
            let body: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            Ok(body["data_streams"].get(0).is_some())
        }
        StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST => Ok(false),
        _ => Err(reply::stall(&reply)),
    }
}

async fn call(client: &HttpClient, method: Method, name: &str) -> Result<Reply, Stall> {
    client.send(Call { method, path: &["_data_stream", name], query: &[], body: None }).await
}

fn not_made(reply: &Reply, name: &str) -> Stall {
    let error = ServerError::in_body(&reply.body);
    if !matches!(
        error.kind(),
        "illegal_argument_exception" | "illegal_state_exception" | "resource_already_exists_exception"
    ) {
        return reply::stall(reply);
    }
    let message = format!(
        "{name} is not a data stream and cannot be made one; add an index template with `data_stream` that matches it, \
         and remove any plain index of that name"
    );
    Stall::new(Reason::IndexUnavailable, message)
}
