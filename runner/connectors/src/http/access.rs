//! Builds a connection pool from a server's certificates and credentials, anew when they change.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, Identity, Proxy};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Auth, Basic, HttpServer};

use crate::credential::{read, read_optional};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Access {
    pub client: Client,
    made_from: Material,
}

/// Everything that credentials resolved to.
#[derive(PartialEq)]
struct Material {
    headers: Vec<(String, String)>,
    authorities: Option<String>,
    identity: Option<String>,
    proxy_login: Option<(String, String)>,
}

impl Access {
    /// `old` itself, with its open connections, if no credential has changed.
    pub fn current(spec: &HttpServer, old: Option<&Arc<Self>>) -> Result<Arc<Self>, Stall> {
        let material = Material::read(spec)?;
        match old.filter(|old| old.made_from == material) {
            Some(old) => Ok(old.clone()),
            None => Ok(Arc::new(Self { client: material.client(spec)?, made_from: material })),
        }
    }
}

impl Material {
    fn read(spec: &HttpServer) -> Result<Self, Stall> {
        let login = |basic: &Basic| Ok::<_, Stall>((read(&basic.username)?, read(&basic.password)?));
        let mut headers: Vec<_> = spec.headers.clone().into_iter().collect();
        for (name, value) in &spec.secret_headers {
            headers.push((name.clone(), read(value)?));
        }
        let authorization = match &spec.auth {
            Some(Auth::Basic(basic)) => {
                let (user, password) = login(basic)?;
                Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
            }
            Some(Auth::ApiKey(key)) => Some(format!("ApiKey {}", read(key)?)),
            Some(Auth::Bearer(token)) => Some(format!("Bearer {}", read(token)?)),
            Some(Auth::Aws(_)) | None => None,
        };
        headers.extend(authorization.map(|value| ("authorization".to_owned(), value)));
        let tls = spec.tls.clone().unwrap_or_default();
        let identity = read_optional(tls.certificate.as_ref())?.zip(read_optional(tls.key.as_ref())?);
        Ok(Self {
            headers,
            authorities: read_optional(tls.ca.as_ref())?,
            identity: identity.map(|(certificate, key)| format!("{certificate}\n{key}\n")),
            proxy_login: spec.proxy.as_ref().and_then(|proxy| proxy.basic.as_ref()).map(login).transpose()?,
        })
    }

    fn client(&self, spec: &HttpServer) -> Result<Client, Stall> {
        // It fails only if a provider is installed already.
        #[expect(deprecated, reason = "the other provider is a large C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = Client::builder()
            .user_agent(concat!("weirgate/", env!("CARGO_PKG_VERSION")))
            .default_headers(self.header_map()?)
            .connect_timeout(CONNECT_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy();
        let mut urls = spec.url.0.iter().chain(spec.proxy.iter().flat_map(|proxy| &proxy.url.0));
        if let Some(pem) = &self.authorities {
            let authorities = Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|found| !found.is_empty());
            builder = builder.tls_certs_only(authorities.ok_or_else(|| invalid("tls.ca holds no PEM certificate"))?);
        } else if urls.all(|url| url.scheme() == "http") {
            // Spares the time and memory of loading the system's authorities.
            builder = builder.tls_certs_only([]);
        }
        if let Some(pem) = &self.identity {
            let fault = "tls.certificate and tls.key must be a PEM certificate and its unencrypted PEM key";
            builder = builder.identity(Identity::from_pem(pem.as_bytes()).map_err(|_| invalid(fault))?);
        }
        if let Some(url) = spec.proxy.as_ref().and_then(|proxy| proxy.url.0.first()) {
            let proxy = Proxy::all(url.clone()).map_err(|_| invalid("proxy.url cannot serve as a proxy"))?;
            builder = builder.proxy(match &self.proxy_login {
                Some((user, password)) => proxy.basic_auth(user, password),
                None => proxy,
            });
        }
        builder.build().map_err(|error| {
            let cause = std::error::Error::source(&error).map(ToString::to_string).unwrap_or_default();
            invalid(&format!("tls cannot be used: {cause}"))
        })
    }

    fn header_map(&self) -> Result<HeaderMap, Stall> {
        let header = |(name, value): &(String, String)| {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) =
                parsed.ok_or_else(|| invalid(&format!("{name} header holds a line break or a control character")))?;
            value.set_sensitive(true);
            Ok((name, value))
        };
        self.headers.iter().map(header).collect()
    }
}

fn invalid(what: &str) -> Stall {
    Stall::new(Reason::CredentialInvalid, format!("the server's {what}"))
}
