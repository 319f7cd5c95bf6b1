//! One request, on a connection of its own, to a service that hands out credentials.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderMap;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Compression, HttpServer, Tls};

use super::{Access, Reply, exchange, explain};

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Errand<'a> {
    /// What messages call the service.
    pub service: &'a str,
    pub url: &'a str,
    pub tls: Option<&'a Tls>,
    pub method: Method,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Errand<'_> {
    pub async fn run(self) -> Result<Reply, Stall> {
        let Self { service, url, tls, method, headers, body } = self;
        let invalid = |fault| Stall::new(Reason::CredentialInvalid, format!("{service}'s url: {fault}"));
        let server = HttpServer {
            url: url.parse().map_err(invalid)?,
            tls: tls.cloned(),
            auth: None,
            headers: Default::default(),
            secret_headers: Default::default(),
            proxy: None,
            compression: Compression::None,
            timeout: None,
        };
        let client = &Access::current(&server, None)?.client;
        let url = &server.url.0[0];
        let node = url.origin().ascii_serialization();
        let request = client.request(method, url.clone()).timeout(TIMEOUT).headers(headers).body(body).build();
        exchange(client, request.map_err(|error| explain(service, &node, error))?, service, node).await
    }
}
