//! Finds the key to sign with: the spec's, or else the pod's own.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider as WebIdentity, Credential, ECSCredentialProvider as Container,
    EnvCredentialProvider as Environment,
};
use reqsign_core::{Context, ProvideCredential};
use tokio::sync::Mutex;
use weirgate_crds::report::{Reason, Stall};
use weirgate_crds::spec::Aws;

use crate::credential::{read, read_optional};

const RETRY_AFTER: Duration = Duration::from_secs(30);

pub struct Identity {
    spec: Aws,
    /// The pod's key, and when to ask for the next.
    own: Mutex<Option<(Credential, SystemTime)>>,
}

impl Identity {
    pub fn new(spec: &Aws) -> Self {
        Self { spec: spec.clone(), own: Mutex::new(None) }
    }

    pub async fn key(&self, context: &Context) -> Result<Credential, Stall> {
        let Some((id, secret)) = self.spec.access_key_id.as_ref().zip(self.spec.secret_access_key.as_ref()) else {
            return self.own_key(context).await;
        };
        Ok(Credential {
            access_key_id: read(id)?,
            secret_access_key: read(secret)?,
            session_token: read_optional(self.spec.session_token.as_ref())?,
            expires_in: None,
        })
    }

    /// Renewed halfway through its life. While that fails, the old one serves until it expires.
    async fn own_key(&self, context: &Context) -> Result<Credential, Stall> {
        let mut own = self.own.lock().await;
        own.take_if(|(key, _)| expiry(key).is_some_and(|expiry| expiry <= SystemTime::now()));
        if let Some((key, _)) = own.as_ref().filter(|(_, renew_at)| SystemTime::now() < *renew_at) {
            return Ok(key.clone());
        }
        let (key, keep_for) = match (self.discover(context).await, own.take()) {
            (Ok(key), _) => {
                let life = expiry(&key).and_then(|expiry| expiry.duration_since(SystemTime::now()).ok());
                (key, life.unwrap_or(RETRY_AFTER) / 2)
            }
            (Err(stall), Some((old, _))) => {
                tracing::warn!("keeping the AWS key until it expires: {}", stall.message);
                (old, RETRY_AFTER)
            }
            (Err(stall), None) => return Err(stall),
        };
        *own = Some((key.clone(), SystemTime::now() + keep_for));
        Ok(key)
    }

    /// The first that the environment sets up, even if it then fails. The node's own role is not
    /// among them: whoever may create a connector must not gain it.
    async fn discover(&self, context: &Context) -> Result<Credential, Stall> {
        let web_identity = WebIdentity::new().with_region(self.spec.region.clone()).with_regional_sts_endpoint();
        let mut found = Environment::new().provide_credential(context).await;
        if matches!(found, Ok(None)) && context.env_var("AWS_WEB_IDENTITY_TOKEN_FILE").is_some() {
            found = web_identity.provide_credential(context).await;
        }
        if matches!(found, Ok(None)) {
            found = Container::new().provide_credential(context).await;
        }
        let missing = "this process has no AWS identity; give its service account a role, or set aws.accessKeyId \
                       and aws.secretAccessKey";
        found.map_err(explain)?.ok_or_else(|| Stall::new(Reason::CredentialMissing, missing))
    }
}

pub fn expiry(key: &Credential) -> Option<SystemTime> {
    key.expires_in.map(|at| at.as_system_time())
}

/// A parser's error is left out, since it may quote a reply that holds the key.
fn explain(error: reqsign_core::Error) -> Stall {
    let cause = error.source().and_then(|source| source.downcast_ref::<reqsign_core::Error>());
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    Stall::new(Reason::CredentialMissing, format!("cannot get this process's AWS key: {error}{cause}"))
}
