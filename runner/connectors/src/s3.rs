//! Reads objects from S3, or from storage that speaks its API.

use std::fmt::Write;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::LAST_MODIFIED;
use reqwest::{Response, StatusCode};
use tokio::time::timeout;
use url::Url;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::S3;

use crate::aws::AwsSigner;
use crate::http::{HttpClient, explain};

const SERVICE: &str = "the store";
/// For each piece of a reply, so that a large object may take as long as it needs.
const SILENCE: Duration = Duration::from_secs(30);
const LONGEST_KEY: usize = 1024;

pub struct Bucket {
    base: Url,
    http: HttpClient,
    signer: Option<AwsSigner>,
}

pub enum Object {
    Found(Download),
    /// Why this one object cannot be had, though the store works.
    Unavailable(&'static str),
}

pub struct Download {
    pub length: u64,
    pub modified: Option<Timestamp>,
    response: Response,
}

impl Bucket {
    pub fn new(spec: &S3) -> Self {
        let signer = spec.auth.as_ref().map(|auth| AwsSigner::new(&auth.aws));
        Self { base: spec.url.0[0].clone(), http: HttpClient::new(&spec.server()), signer }
    }

    /// Asks for an object that is not there, which takes the bucket and every right that reading needs.
    pub async fn check(&self) -> Result<(), Stall> {
        self.get("weirgate-preflight").await.map(drop)
    }

    pub async fn get(&self, key: &str) -> Result<Object, Stall> {
        let Some(url) = url_of(&self.base, key) else {
            return Ok(Object::Unavailable(
                "its name is too long, is a folder's, or holds a NUL, or . or .. between its slashes",
            ));
        };
        let client = self.http.pool()?;
        let mut request = reqwest::Request::new(reqwest::Method::GET, url);
        if let Some(signer) = &self.signer {
            signer.sign_for_s3(&mut request).await?;
        }
        let mut response = patiently(&self.base, client.execute(request)).await?;
        if let (StatusCode::OK, Some(length)) = (response.status(), response.content_length()) {
            let modified = response.headers().get(LAST_MODIFIED);
            let modified = modified.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
            return Ok(Object::Found(Download { length, modified, response }));
        }
        let mut body = Vec::new();
        while let Some(chunk) = patiently(&self.base, response.chunk()).await?.filter(|_| body.len() < 4096) {
            body.extend(chunk);
        }
        let (code, status) = (error_code(&body), response.status());
        let (reason, advice) = match (code, status.as_u16()) {
            ("NoSuchKey", _) => return Ok(Object::Unavailable("there is no such file")),
            ("KeyTooLongError" | "InvalidObjectName" | "XMinioInvalidObjectName" | "InvalidURI", _) | (_, 414) => {
                return Ok(Object::Unavailable("the store refuses its name"));
            }
            ("InvalidObjectState", _) => return Ok(Object::Unavailable("it is archived; restore it first")),
            (_, 401 | 403) => {
                (Reason::FileStoreAccessDenied, "check s3.auth, and grant s3:GetObject and s3:ListBucket")
            }
            (_, 429 | 500..) => (Reason::FileStoreUnavailable, "check the store"),
            _ => (Reason::FileStoreUnavailable, "check the bucket and the region in s3.url"),
        };
        let store = self.base.origin().ascii_serialization();
        Err(Stall::new(reason, format!("{store} answered {status} {code}; {advice}")))
    }
}

impl Download {
    pub async fn next_piece(&mut self) -> Result<Option<impl AsRef<[u8]> + use<>>, Stall> {
        let url = self.response.url().clone();
        patiently(&url, self.response.chunk()).await
    }
}

async fn patiently<T>(url: &Url, call: impl Future<Output = reqwest::Result<T>>) -> Result<T, Stall> {
    let store = || url.origin().ascii_serialization();
    let message = match timeout(SILENCE, call).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(error)) => explain(SERVICE, &store(), error).message,
        Err(_) => format!("{} has been silent for {SILENCE:?}; check the store and the network", store()),
    };
    Err(Stall::new(Reason::FileStoreUnavailable, message))
}

/// `None` for a key whose dots would climb out of `base`, or that a store may answer with a listing or an error.
fn url_of(base: &Url, key: &str) -> Option<Url> {
    let key = key.strip_prefix('/').unwrap_or(key);
    let names_no_file = key.is_empty() || key.ends_with('/') || key.contains('\0') || key.len() > LONGEST_KEY;
    if names_no_file || key.split(['/', '\\']).any(|step| step == "." || step == "..") {
        return None;
    }
    let mut path = format!("{}/", base.path().trim_end_matches('/'));
    for byte in key.bytes() {
        match byte {
            b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => path.push(byte.into()),
            _ => write!(path, "%{byte:02X}").ok()?,
        }
    }
    let mut url = base.clone();
    url.set_path(&path);
    Some(url)
}

/// The rest of an error may quote the key, and so stays out of messages.
fn error_code(body: &[u8]) -> &str {
    let text = body.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>")).map(|(code, _)| code);
    code.filter(|code| code.len() <= 64 && code.bytes().all(|byte| byte.is_ascii_alphanumeric())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_stays_text_and_stays_below_the_base() {
        let url = |key| url_of(&"http://store/bucket/in/".parse().unwrap(), key).map(String::from);
        assert_eq!(url("a b/+?#%2e%2e/é").unwrap(), "http://store/bucket/in/a%20b/%2B%3F%23%252e%252e/%C3%A9");
        assert_eq!([url("../x"), url("a/../../x"), url("..\\x"), url("")], [None, None, None, None]);
        assert_eq!([url("//"), url("folder/"), url("a\0b")], [None, None, None]);
    }
}
