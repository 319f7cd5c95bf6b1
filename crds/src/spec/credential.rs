use std::fmt;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each Secret that a spec names is mounted in a folder of its own name under this one.
pub const SECRETS_DIR: &str = "/etc/weirgate/secrets";
/// The same for ConfigMaps.
pub const CONFIG_MAPS_DIR: &str = "/etc/weirgate/config-maps";

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Credential {
    /// The text itself. Whoever can read the resource can read it.
    Value(Inline),
    /// A key of a Secret in the resource's namespace. Reread when it changes.
    SecretKeyRef(KeyRef),
    /// A key of a ConfigMap in the resource's namespace. Reread when it changes.
    ConfigMapKeyRef(KeyRef),
    /// A file that holds the text. Reread when it changes.
    File(PathBuf),
    /// An environment variable that holds the text.
    Env(String),
}

#[derive(Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Inline(pub String);

impl fmt::Debug for Inline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<hidden>")
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct KeyRef {
    /// The object's name.
    #[schemars(length(max = 253), pattern(r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"))]
    pub name: String,
    /// The key within it.
    #[schemars(length(max = 253), pattern(r"^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$"))]
    pub key: String,
}

impl KeyRef {
    pub fn path_under(&self, mounts: &str) -> PathBuf {
        Path::new(mounts).join(&self.name).join(&self.key)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Tls {
    /// PEM certificates to trust, in place of the system's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca: Option<Credential>,
    /// The client's PEM certificate chain, for mutual TLS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Credential>,
    /// The client's PEM private key, not encrypted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Credential>,
}

impl Tls {
    pub(super) fn credentials_mut(&mut self) -> impl Iterator<Item = &mut Credential> {
        [&mut self.ca, &mut self.certificate, &mut self.key].into_iter().flatten()
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Aws {
    /// The region to sign for, such as `eu-west-1`.
    #[schemars(pattern(r"^[a-z0-9-]+$"))]
    pub region: String,
    /// An access key. Without one, the pod's own AWS identity is used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access_key_id: Option<Credential>,
    /// The access key's secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_access_key: Option<Credential>,
    /// The session token of a temporary key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_token: Option<Credential>,
}

impl Aws {
    pub(super) fn credentials_mut(&mut self) -> impl Iterator<Item = &mut Credential> {
        [&mut self.access_key_id, &mut self.secret_access_key, &mut self.session_token].into_iter().flatten()
    }
}
