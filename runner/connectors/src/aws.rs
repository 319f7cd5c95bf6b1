//! AWS Signature Version 4, for OpenSearch Service, MSK and S3.

mod identity;
mod platform;

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::request::Parts;
use reqsign_aws_v4::{Credential, PayloadHash, PercentEncodingMode, RequestSigner};
use reqsign_core::{Context, SignRequest};
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{Aws, AwsService};

use identity::Identity;

const S3: &str = "s3";
/// The longest that MSK takes.
const MSK_TOKEN_LIFE: Duration = Duration::from_secs(900);

pub struct AwsSigner {
    region: String,
    identity: Identity,
    context: Context,
}

impl AwsSigner {
    pub fn new(spec: &Aws) -> Self {
        Self { region: spec.region.clone(), identity: Identity::new(spec), context: platform::context() }
    }

    /// Signs the request's URL, headers and body, which must not change afterwards.
    pub async fn sign(&self, request: &mut reqwest::Request, service: AwsService) -> Result<(), Stall> {
        let service = match service {
            AwsService::Es => "es",
            AwsService::Aoss => "aoss",
        };
        self.sign_for(service, request).await
    }

    /// For a request without a body.
    pub async fn sign_for_s3(&self, request: &mut reqwest::Request) -> Result<(), Stall> {
        let empty = http::HeaderValue::from_static(reqsign_aws_v4::EMPTY_STRING_SHA256);
        request.headers_mut().insert("x-amz-content-sha256", empty);
        self.sign_for(S3, request).await
    }

    async fn sign_for(&self, service: &str, request: &mut reqwest::Request) -> Result<(), Stall> {
        // In AWS's own spelling, so that what is sent is what was signed however it is read.
        let query = request.url().query().map(|query| query.replace('+', "%20").replace('*', "%2A"));
        request.url_mut().set_query(query.as_deref());
        let mut head = head(request.url().as_str())?;
        (head.method, head.headers) = (request.method().clone(), request.headers().clone());
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        let key = self.identity.key(&self.context).await?;
        self.add_signature(&mut head, body, service, key, None).await?;
        *request.headers_mut() = head.headers;
        Ok(())
    }

    /// A token for SASL and its expiry. It is a presigned URL, which the broker has AWS verify.
    pub async fn msk_token(&self) -> Result<(String, SystemTime), Stall> {
        let mut head = head(&format!("https://kafka.{}.amazonaws.com/?Action=kafka-cluster%3AConnect", self.region))?;
        let key = self.identity.key(&self.context).await?;
        let expiry = identity::expiry(&key).into_iter().fold(SystemTime::now() + MSK_TOKEN_LIFE, SystemTime::min);
        self.add_signature(&mut head, b"", "kafka-cluster", key, Some(MSK_TOKEN_LIFE)).await?;
        let url = format!("{}&User-Agent=weirgate%2F{}", head.uri, env!("CARGO_PKG_VERSION"));
        Ok((BASE64_URL_SAFE_NO_PAD.encode(url), expiry))
    }

    /// With a `life` the signature goes in the URL, and without one in the headers.
    async fn add_signature(
        &self,
        head: &mut Parts,
        body: &[u8],
        service: &str,
        key: Credential,
        life: Option<Duration>,
    ) -> Result<(), Stall> {
        let digest = ring::digest::digest(&ring::digest::SHA256, body);
        head.extensions.insert(PayloadHash::new(hex::encode(digest)).map_err(unsignable)?);
        let encoding = if service == S3 { PercentEncodingMode::Single } else { PercentEncodingMode::Double };
        let signer = RequestSigner::new(service, &self.region).with_percent_encoding_mode(encoding);
        // reqsign refuses a key that expires before the signature does, though AWS takes it until then.
        let key = Credential { expires_in: None, ..key };
        signer.sign_request(&self.context, head, Some(&key), life).await.map_err(unsignable)
    }
}

fn head(url: &str) -> Result<Parts, Stall> {
    Ok(http::Request::get(url).body(()).map_err(unsignable)?.into_parts().0)
}

fn unsignable(cause: impl std::error::Error) -> Stall {
    Stall::new(Reason::CredentialInvalid, format!("cannot sign for AWS: {cause}; check the key and the url"))
}
