//! Reads what a credential names. Callers read again now and then, which is how rotation works.

use std::path::Path;
use std::time::Duration;

use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::{CONFIG_MAPS_DIR, Credential, KeyRef, SECRETS_DIR};

pub const REREAD_EVERY: Duration = Duration::from_secs(1);

/// The text without the byte order mark and final line break that editors and `echo` add.
pub fn read(credential: &Credential) -> Result<String, Stall> {
    let text = match credential {
        Credential::Value(value) => Ok(value.0.clone()),
        Credential::SecretKeyRef(key) => read_mounted("Secret", key, SECRETS_DIR),
        Credential::ConfigMapKeyRef(key) => read_mounted("ConfigMap", key, CONFIG_MAPS_DIR),
        Credential::File(path) => {
            std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
        }
        Credential::Env(name) => {
            std::env::var(name).map_err(|_| format!("the environment variable {name} is not set to any text"))
        }
    };
    let text = text.map_err(|message| Stall::new(Reason::CredentialMissing, message))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

pub fn read_optional(credential: Option<&Credential>) -> Result<Option<String>, Stall> {
    credential.map(read).transpose()
}

fn read_mounted(kind: &str, key_ref: &KeyRef, mounts: &str) -> Result<String, String> {
    let KeyRef { name, key } = key_ref;
    std::fs::read_to_string(key_ref.path_under(mounts)).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound if Path::new(mounts).exists() => {
            format!("the {kind} {name} does not exist or has no key {key}; create it in the connector's namespace")
        }
        std::io::ErrorKind::NotFound => {
            format!("the {kind} {name} is not mounted; outside Kubernetes, use `file` or `env` in its place")
        }
        _ => format!("cannot read the key {key} of the {kind} {name}: {error}"),
    })
}
