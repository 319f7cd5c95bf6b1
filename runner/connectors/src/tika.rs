//! Has a Tika server parse a file.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::Value;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::HttpServer;

use crate::http::{Call, HttpClient, Reply};

pub struct TikaServer(HttpClient);

pub enum Verdict {
    /// The fields of the file, then those of what it embeds, under this server's own names.
    Parsed(Vec<BTreeMap<String, Value>>),
    /// The file is damaged or encrypted.
    Unreadable,
    /// The server works, and failed on this file for this reason.
    Failed(String),
}

impl TikaServer {
    pub fn new(spec: &HttpServer) -> Self {
        Self(HttpClient::new(spec).named("the Tika server"))
    }

    pub async fn check(&self) -> Result<(), Stall> {
        let ask = || async {
            let call = Call { method: Method::GET, path: &["version"], query: &[], body: None };
            let reply = self.0.send(call).await.map_err(as_ours)?;
            if reply.status.is_success() { Ok(()) } else { Err(unwelcome(&reply)) }
        };
        self.0.on_any_node(ask).await
    }

    pub async fn parse(&self, file: Vec<u8>) -> Result<Verdict, Stall> {
        let body = Some(("application/octet-stream", file));
        let failure = match self.0.send(Call { method: Method::PUT, path: &["rmeta", "text"], query: &[], body }).await
        {
            Ok(reply) => match reply.status.as_u16() {
                200 => return serde_json::from_slice(&reply.body).map(Verdict::Parsed).map_err(|_| unwelcome(&reply)),
                415 | 422 => return Ok(Verdict::Unreadable),
                503 if let Some(cause) = crash(&reply) => return Ok(Verdict::Failed(format!("it reports {cause}"))),
                413 | 500 => format!("it answered {}", reply.status),
                _ => return Err(unwelcome(&reply)),
            },
            Err(stall) if matches!(stall.reason, Reason::SinkTimeout | Reason::SinkBadReply) => stall.message,
            Err(stall) => return Err(as_ours(stall)),
        };
        // It is the file's fault only if the server is otherwise well.
        self.check().await.map(|()| Verdict::Failed(failure))
    }
}

/// Tika 4 says so when a file has ended the process that parsed it.
fn crash(reply: &Reply) -> Option<&'static str> {
    let body: Value = serde_json::from_slice(&reply.body).ok()?;
    ["TIMEOUT", "OOM", "UNSPECIFIED_CRASH"].into_iter().find(|cause| body["status"] == *cause)
}

fn unwelcome(reply: &Reply) -> Stall {
    let message =
        format!("{} answered {}, which is no result; check parse.tika and the server", reply.node, reply.status);
    Stall::new(Reason::TikaUnavailable, message)
}

fn as_ours(stall: Stall) -> Stall {
    match stall.reason {
        Reason::CredentialMissing | Reason::CredentialInvalid => stall,
        _ => Stall::new(Reason::TikaUnavailable, stall.message),
    }
}
