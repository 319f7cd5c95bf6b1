//! Lends `reqsign` the HTTP client and the cryptography that the runner has already.

use bytes::Bytes;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, Error, FileRead, HttpSend, OsEnv, Result};
use ring::{digest, hmac};

use crate::http::Errand;

pub fn context() -> Context {
    Context::new().with_env(OsEnv).with_file_read(Platform).with_http_send(Platform).with_crypto(Platform)
}

#[derive(Debug)]
struct Platform;

impl FileRead for Platform {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        std::fs::read(path).map_err(|error| Error::unexpected(format!("cannot read {path}")).with_source(error))
    }
}

impl HttpSend for Platform {
    async fn http_send(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        let (head, body) = request.into_parts();
        let errand = Errand {
            service: "the identity service",
            url: &head.uri.to_string(),
            tls: None,
            method: head.method,
            headers: head.headers,
            body: body.into(),
        };
        let reply = errand.run().await.map_err(|stall| Error::unexpected(stall.message))?;
        let mut response = http::Response::new(reply.body.into());
        *response.status_mut() = reply.status;
        Ok(response)
    }
}

impl CryptoProvider for Platform {
    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        array(digest::digest(&digest::SHA256, input).as_ref())
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input).as_ref())
    }

    fn sha1(&self, _: &[u8]) -> Result<[u8; 20]> {
        Err(Error::unexpected("Signature Version 4 uses no SHA-1"))
    }

    fn hmac_sha1(&self, _: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        self.sha1(input)
    }
}

fn array(bytes: &[u8]) -> Result<[u8; 32]> {
    bytes.try_into().map_err(|_| Error::unexpected("a SHA-256 digest has 32 bytes"))
}
