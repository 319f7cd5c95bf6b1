use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Aws, Credential, Tls};
use crate::syntax::{Parsed, Urls};

/// The librdkafka properties that a spec may set. None can commit early, skip records, turn off
/// verification, read a file or run code.
pub const ALLOWED_PROPERTIES: &[&str] = &[
    "broker.address.family",
    "client.dns.lookup",
    "client.id",
    "client.rack",
    "connections.max.idle.ms",
    "fetch.max.bytes",
    "fetch.min.bytes",
    "fetch.wait.max.ms",
    "heartbeat.interval.ms",
    "max.partition.fetch.bytes",
    "max.poll.interval.ms",
    "reconnect.backoff.max.ms",
    "reconnect.backoff.ms",
    "session.timeout.ms",
    "socket.connection.setup.timeout.ms",
    "socket.receive.buffer.bytes",
    "socket.send.buffer.bytes",
    "socket.timeout.ms",
    "ssl.cipher.suites",
    "topic.metadata.refresh.interval.ms",
];

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaCluster {
    /// Brokers to contact first, as `host:port` with no scheme, separated by commas.
    #[schemars(pattern(r"^ *[^ ,/@]+( *, *[^ ,/@]+)* *$"))]
    pub bootstrap_servers: String,
    /// Turns TLS on; `{}` trusts the system's authorities. Certificates and host names are always
    /// verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// How to sign in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sasl: Option<Sasl>,
    /// Further client settings, by librdkafka's names, from an allowlist.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub properties: BTreeMap<String, IntOrString>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Sasl {
    /// `PLAIN` and the `SCRAM` ones take `username` and `password`, `OAUTHBEARER` takes `oauth`,
    /// and `AWS_MSK_IAM` takes `aws`.
    pub mechanism: Mechanism,
    /// The user's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub username: Option<Credential>,
    /// The user's password.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub password: Option<Credential>,
    /// Where to get tokens, by OAuth's client credentials grant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OAuth>,
    /// The AWS identity for MSK.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aws: Option<Aws>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum Mechanism {
    #[serde(rename = "PLAIN")]
    Plain,
    #[serde(rename = "SCRAM-SHA-256")]
    ScramSha256,
    #[serde(rename = "SCRAM-SHA-512")]
    ScramSha512,
    #[serde(rename = "OAUTHBEARER")]
    OAuthBearer,
    #[serde(rename = "AWS_MSK_IAM")]
    AwsMskIam,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OAuth {
    /// The token endpoint.
    pub url: Parsed<Urls>,
    /// Certificates for the token endpoint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    /// The client's id.
    pub client_id: Credential,
    /// The client's secret.
    pub client_secret: Credential,
    /// The scopes to ask for, separated by spaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
}

pub fn property_text(value: &IntOrString) -> String {
    match value {
        IntOrString::Int(number) => number.to_string(),
        IntOrString::String(text) => text.clone(),
    }
}

impl KafkaCluster {
    pub(super) fn credentials_mut(&mut self) -> Vec<&mut Credential> {
        let mut found: Vec<_> = self.tls.iter_mut().flat_map(Tls::credentials_mut).collect();
        if let Some(sasl) = &mut self.sasl {
            found.extend([&mut sasl.username, &mut sasl.password].into_iter().flatten());
            found.extend(sasl.aws.iter_mut().flat_map(Aws::credentials_mut));
            if let Some(oauth) = &mut sasl.oauth {
                found.extend([&mut oauth.client_id, &mut oauth.client_secret]);
                found.extend(oauth.tls.iter_mut().flat_map(Tls::credentials_mut));
            }
        }
        found
    }
}
