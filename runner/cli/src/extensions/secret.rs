use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use weirgate_connectors::credential;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::Credential;
use weirgate_engine::custom::SECRET_MARK;

/// A setting from `secretConfig`.
pub struct Secret {
    credential: Credential,
    last_read: Mutex<Option<(Instant, Arc<str>)>>,
}

impl Secret {
    /// Cheap enough for every record. It follows a change of the credential within a second.
    pub fn read(&self) -> Result<Arc<str>, Stall> {
        let mut last_read = self.last_read.lock().unwrap_or_else(PoisonError::into_inner);
        match &*last_read {
            Some((at, text)) if at.elapsed() < credential::REREAD_EVERY => Ok(text.clone()),
            _ => Ok(last_read.insert((Instant::now(), credential::read(&self.credential)?.into())).1.clone()),
        }
    }
}

impl<'de> Deserialize<'de> for Secret {
    /// The error never quotes the setting, which may be the secret itself.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let credential = Credential::deserialize(&Value::deserialize(deserializer)?[SECRET_MARK])
            .map_err(|_| de::Error::custom("this is a credential; move it to secretConfig"))?;
        Ok(Self { credential, last_read: Mutex::default() })
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.credential.fmt(formatter)
    }
}
