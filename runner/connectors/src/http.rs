//! A client for one HTTP service: its nodes, certificates, credentials and proxy.

mod access;
mod errand;
mod nodes;
mod reply;
mod sink;

use std::error::Error;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Method;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use url::Url;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Auth, AwsService, Compression, HttpServer};

use crate::aws::AwsSigner;
use crate::credential;
use access::Access;
pub use errand::Errand;
use nodes::Nodes;
pub use reply::{Reply, excerpt, reason_for};
pub use sink::Endpoint;

const SINK: &str = "the sink";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 32 * 1024 * 1024;

pub struct HttpClient {
    spec: HttpServer,
    /// What messages call the service.
    service: &'static str,
    nodes: Nodes,
    access: Mutex<Option<(Instant, Arc<Access>)>>,
    aws: Option<(AwsSigner, AwsService)>,
}

/// Path segments and query values are escaped, so any text may go in them.
pub struct Call<'a> {
    pub method: Method,
    pub path: &'a [&'a str],
    pub query: &'a [(&'a str, &'a str)],
    /// The content type and the bytes.
    pub body: Option<(&'static str, Vec<u8>)>,
}

impl HttpClient {
    pub fn new(spec: &HttpServer) -> Self {
        let aws = match &spec.auth {
            Some(Auth::Aws(aws)) => Some((AwsSigner::new(&aws.identity), aws.service)),
            _ => None,
        };
        Self { spec: spec.clone(), service: SINK, nodes: Nodes::new(&spec.url.0), access: Mutex::new(None), aws }
    }

    pub fn named(self, service: &'static str) -> Self {
        Self { service, ..self }
    }

    /// Repeats `probe` until it passes, at most once for each node.
    pub async fn on_any_node<F: Future<Output = Result<(), Stall>>>(&self, probe: impl Fn() -> F) -> Result<(), Stall> {
        for _ in 1..self.spec.url.0.len() {
            if probe().await.is_ok() {
                return Ok(());
            }
        }
        probe().await
    }

    /// One attempt, on the next node that has not failed lately.
    pub async fn send(&self, call: Call<'_>) -> Result<Reply, Stall> {
        let access = self.access()?;
        let node = self.nodes.pick();
        let timeout = self.spec.timeout.as_ref().map_or(DEFAULT_TIMEOUT, |timeout| timeout.0);
        let mut request = access.client.request(call.method, url(node, call.path, call.query)).timeout(timeout);
        if let Some((content_type, body)) = call.body {
            request = request.header(CONTENT_TYPE, content_type);
            request = match self.spec.compression {
                Compression::None => request.body(body),
                Compression::Gzip => request.header(CONTENT_ENCODING, "gzip").body(gzip(&body)),
            };
        }
        let origin = node.origin().ascii_serialization();
        let mut request = request.build().map_err(|error| explain(self.service, &origin, error))?;
        if let Some((signer, service)) = &self.aws {
            signer.sign(&mut request, *service).await?;
        }
        let reply = exchange(&access.client, request, self.service, origin).await;
        if !reply.as_ref().is_ok_and(|reply| !reply.status.is_server_error()) {
            self.nodes.pass_over(node);
        }
        reply
    }

    /// Tells that the node which gave `reply` is of no use for now, whatever its status was.
    pub fn distrust(&self, reply: &Reply) {
        let nodes = self.spec.url.0.iter().filter(|node| node.origin().ascii_serialization() == reply.node);
        nodes.for_each(|node| self.nodes.pass_over(node));
    }

    /// For a caller that makes its own requests, with this server's certificates and proxy.
    pub fn pool(&self) -> Result<reqwest::Client, Stall> {
        Ok(self.access()?.client.clone())
    }

    fn access(&self) -> Result<Arc<Access>, Stall> {
        let mut cached = self.access.lock().unwrap_or_else(PoisonError::into_inner);
        let access = match &*cached {
            Some((read_at, access)) if read_at.elapsed() < credential::REREAD_EVERY => return Ok(access.clone()),
            old => Access::current(&self.spec, old.as_ref().map(|(_, access)| access))?,
        };
        *cached = Some((Instant::now(), access.clone()));
        Ok(access)
    }
}

fn url(node: &Url, path: &[&str], query: &[(&str, &str)]) -> Url {
    let mut url = node.clone();
    if !path.is_empty()
        && let Ok(mut segments) = url.path_segments_mut()
    {
        segments.pop_if_empty().extend(path);
    }
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}

fn gzip(body: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::with_capacity(body.len() / 4), flate2::Compression::fast());
    encoder.write_all(body).and_then(|()| encoder.finish()).expect("a Vec takes any write")
}

async fn exchange(
    client: &reqwest::Client,
    request: reqwest::Request,
    service: &str,
    node: String,
) -> Result<Reply, Stall> {
    let mut response = client.execute(request).await.map_err(|error| explain(service, &node, error))?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| explain(service, &node, error))? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Stall::new(
                Reason::SinkBadReply,
                format!("{node} sent a reply of over {MAX_REPLY_BYTES} bytes"),
            ));
        }
        body.extend_from_slice(&chunk);
    }
    let retry_after = reply::retry_after(response.headers(), jiff::Timestamp::now());
    Ok(Reply { status: response.status(), body, node, retry_after })
}

pub fn explain(service: &str, node: &str, error: reqwest::Error) -> Stall {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last().unwrap_or(&error);
    let cause = root.to_string();
    // rustls's errors reach us inside an io::Error, which hides their type.
    let is_tls = ["certificate", "fatal alert", "corrupt message", "peer is incompatible"]
        .iter()
        .any(|sign| cause.contains(sign));
    let (reason, advice) = if is_tls {
        (Reason::SinkTlsFailed, format!("check {service}'s tls, and that its url has the right scheme and host name"))
    } else if cause.contains("proxy authorization required") {
        (Reason::SinkAuthenticationFailed, format!("check {service}'s proxy.basic"))
    } else if error.is_timeout() && !error.is_connect() {
        (Reason::SinkTimeout, format!("check the server's load, and {service}'s timeout if it has one"))
    } else if error.is_body() || error.is_decode() {
        (Reason::SinkBadReply, "the reply was cut short; check any proxy in between".to_owned())
    } else {
        (Reason::SinkUnreachable, format!("check the server, and {service}'s url with its http or https"))
    };
    Stall::new(reason, format!("{node}: {cause}; {advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text_in_a_url() {
        let node = "http://search:9200/prefix/".parse().unwrap();
        assert_eq!(
            url(&node, &["a/b?%2e", "_bulk"], &[("pipeline", "x&refresh=true#")]).as_str(),
            "http://search:9200/prefix/a%2Fb%3F%252e/_bulk?pipeline=x%26refresh%3Dtrue%23"
        );
    }
}
