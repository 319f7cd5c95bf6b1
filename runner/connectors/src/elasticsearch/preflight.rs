//! Tries the server without writing, with no `GET /` and no cluster privilege.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use weirgate_crds::report::{Reason, Stall};

use super::reply::{self, ServerError};
use super::{Elasticsearch, Mode, streams};
use crate::http::Call;

impl Elasticsearch {
    pub(super) async fn preflight(&self) -> Result<(), Stall> {
        self.client.on_any_node(|| self.probe()).await?;
        self.check_pipeline().await?;
        let Some(name) = self.fixed_target() else { return Ok(()) };
        if self.spec.data_stream.is_some() {
            streams::check(&self.client, name).await?;
        }
        if self.spec.server.auth.is_some() { self.check_privilege(name).await } else { Ok(()) }
    }

    /// A bulk request with no action gets past TLS and sign-in, and is then refused as empty.
    pub(super) async fn probe(&self) -> Result<(), Stall> {
        let reply = self.post_bulk(b"\n".to_vec(), None).await?;
        let verdict = match reply.status {
            _ if ServerError::in_body(&reply.body).is_unknown_path() => Err(reply::stall(&reply)),
            // A web page is a proxy's complaint, such as about plain HTTP on a port for TLS.
            StatusCode::BAD_REQUEST if !reply.body.trim_ascii_start().starts_with(b"<") => Ok(()),
            status if !status.is_success() => Err(reply::stall(&reply)),
            _ if serde_json::from_slice::<Value>(&reply.body).is_ok() => Ok(()),
            _ => {
                Err(Stall::new(Reason::SinkBadReply, format!("{} does not answer in JSON; check the url", reply.node)))
            }
        };
        verdict.inspect_err(|_| self.client.distrust(&reply))
    }

    /// Looking takes a privilege that writing does not, so only a plain no counts.
    async fn check_pipeline(&self) -> Result<(), Stall> {
        let Some(pipeline) = self.spec.pipeline.as_deref().filter(|name| *name != "_none") else { return Ok(()) };
        let call = Call { method: Method::GET, path: &["_ingest", "pipeline", pipeline], query: &[], body: None };
        let reply = self.client.send(call).await?;
        if reply.status == StatusCode::NOT_FOUND && reply.body.trim_ascii() == b"{}" {
            return Err(Stall::new(
                Reason::IndexUnavailable,
                format!("the pipeline {pipeline} does not exist; create it"),
            ));
        }
        Ok(())
    }

    /// Any Elasticsearch user may ask this about itself. Other servers do not know the question, so
    /// only a plain no counts.
    async fn check_privilege(&self, index: &str) -> Result<(), Stall> {
        let privilege = match self.mode {
            Mode::Upsert => "index",
            Mode::Index => "create",
            Mode::Create { .. } => "create_doc",
        };
        let question = json!({"index": [{"names": [index], "privileges": [privilege]}]}).to_string();
        let body = Some(("application/json", question.into_bytes()));
        let call = Call { method: Method::POST, path: &["_security", "user", "_has_privileges"], query: &[], body };
        let answer: Value = serde_json::from_slice(&self.client.send(call).await?.body).unwrap_or_default();
        if answer["has_all_requested"] == false {
            let message =
                format!("the user may not write to {index}; grant it the index privilege `{privilege}` or `write`");
            return Err(Stall::new(Reason::SinkAccessDenied, message));
        }
        Ok(())
    }
}
