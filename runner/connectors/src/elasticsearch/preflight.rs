//! Tries the server without writing, with no `GET /` and no cluster privilege.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use weirgate_crds::report::{Reason, Stall};

use super::{Elasticsearch, Mode, reply, streams};
use crate::http::Call;

impl Elasticsearch {
    pub(super) async fn preflight(&self) -> Result<(), Stall> {
        let mut probed = self.probe().await;
        for _ in 1..self.client.node_count() {
            if probed.is_err() {
                probed = self.probe().await;
            }
        }
        probed?;
        let Some(name) = self.fixed_target() else { return Ok(()) };
        if self.mode == Mode::Create {
            streams::look_up(&self.client, name).await?;
        }
        if self.spec.server.auth.is_some() { self.check_privilege(name).await } else { Ok(()) }
    }

    /// A bulk request with no action gets past TLS and sign-in, and is then refused as empty.
    pub(super) async fn probe(&self) -> Result<(), Stall> {
        let reply = self.post_bulk(b"\n".to_vec(), None).await?;
        let verdict = match reply.status {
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

    /// Any Elasticsearch user may ask this about itself. Other servers do not know the question, so
    /// only a plain no counts.
    async fn check_privilege(&self, index: &str) -> Result<(), Stall> {
        let privilege = match self.mode {
            Mode::Upsert => "index",
            Mode::Index => "create",
            Mode::Create => "create_doc",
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
