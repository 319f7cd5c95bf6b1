use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Aws, Credential, Tls};
use crate::syntax::{Interval, Parsed, Urls};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HttpServer {
    /// The server's URL. Separate several nodes with commas: they share the requests, and one
    /// that fails is passed over.
    pub url: Parsed<Urls>,
    /// Certificates for `https`. Certificates and host names are always verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// How to sign in. Exactly one member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
    /// Headers to add to every request.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Headers whose values are credentials.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secret_headers: BTreeMap<String, Credential>,
    /// An HTTP proxy to go through. Proxy settings in the environment are not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<Proxy>,
    /// How request bodies are compressed.
    #[serde(default)]
    pub compression: Compression,
    /// How long to wait for a reply before trying again. `30s` unless set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Parsed<Interval>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Auth {
    /// A user and password.
    Basic(Basic),
    /// An Elasticsearch API key, in its `encoded` form.
    ApiKey(Credential),
    /// A bearer token.
    Bearer(Credential),
    /// AWS Signature Version 4.
    Aws(AwsAuth),
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Basic {
    /// The user's name.
    pub username: Credential,
    /// The user's password.
    pub password: Credential,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct AwsAuth {
    #[serde(flatten)]
    pub identity: Aws,
    /// `es` for an OpenSearch Service domain, `aoss` for a serverless collection.
    #[serde(default)]
    pub service: AwsService,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum AwsService {
    #[default]
    Es,
    Aoss,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Proxy {
    /// The proxy's URL.
    pub url: Parsed<Urls>,
    /// The user and password that the proxy asks for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basic: Option<Basic>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Compression {
    #[default]
    None,
    Gzip,
}

impl HttpServer {
    pub(super) fn credentials_mut(&mut self) -> Vec<&mut Credential> {
        let mut found: Vec<_> = self.tls.iter_mut().flat_map(Tls::credentials_mut).collect();
        found.extend(self.secret_headers.values_mut());
        match &mut self.auth {
            Some(Auth::Basic(basic)) => found.extend([&mut basic.username, &mut basic.password]),
            Some(Auth::ApiKey(token) | Auth::Bearer(token)) => found.push(token),
            Some(Auth::Aws(aws)) => found.extend(aws.identity.credentials_mut()),
            None => {}
        }
        if let Some(Proxy { basic: Some(basic), .. }) = &mut self.proxy {
            found.extend([&mut basic.username, &mut basic.password]);
        }
        found
    }
}
