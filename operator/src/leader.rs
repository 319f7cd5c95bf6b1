//! Elects one leader among the operator's replicas, through a Lease.
//!
//! Every write names the version that was read, so only one of two rivals succeeds. Expiry is
//! measured on each replica's own clock, so clocks need not agree.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{Api, ObjectMeta, PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::{info, warn};

/// How long a Lease must stay unchanged before another replica takes it.
const DURATION: Duration = Duration::from_secs(15);
/// How long a leader goes on without a renewal. Shorter, so that it stops before the next starts.
const RENEW_DEADLINE: Duration = Duration::from_secs(12);
const RETRY: Duration = Duration::from_secs(2);

pub struct Election {
    leases: Api<Lease>,
    name: String,
    identity: String,
}

impl Election {
    pub fn new(client: kube::Client, name: &str, identity: &str) -> Self {
        Self { leases: Api::default_namespaced(client), name: name.to_owned(), identity: identity.to_owned() }
    }

    /// Returns once this replica leads.
    pub async fn win(&self) {
        let mut seen = (None, Instant::now());
        loop {
            let has_expired = |lease: &Lease| {
                if lease.metadata.resource_version != seen.0 {
                    seen = (lease.metadata.resource_version.clone(), Instant::now());
                }
                seen.1.elapsed() > DURATION
            };
            match timeout(RETRY, self.claim(has_expired)).await {
                Ok(Ok(true)) => return info!(identity = self.identity, "leading"),
                Ok(Ok(false)) => {}
                Ok(Err(error)) => warn!(%error, "cannot take the Lease"),
                Err(_) => warn!("cannot take the Lease: the API server is slow"),
            }
            sleep(RETRY).await;
        }
    }

    /// Renews the Lease, and returns once this replica must stop leading.
    pub async fn keep(&self) {
        let mut renewed = Instant::now();
        loop {
            sleep(RETRY).await;
            let asked = Instant::now();
            match timeout_at(renewed + RENEW_DEADLINE, self.claim(|_| false)).await {
                Ok(Ok(true)) => renewed = asked,
                Ok(Err(error)) if renewed.elapsed() < RENEW_DEADLINE => warn!(%error, "cannot renew the Lease"),
                _ => return,
            }
        }
    }

    /// Lets another replica lead without waiting for the expiry.
    pub async fn resign(&self) {
        let release = async {
            let mut lease = self.leases.get(&self.name).await?;
            let holder = &mut lease.spec.get_or_insert_default().holder_identity;
            if holder.take_if(|holder| *holder == self.identity).is_some() {
                self.leases.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            kube::Result::<()>::Ok(())
        };
        if !matches!(timeout(RETRY, release).await, Ok(Ok(()))) {
            warn!("cannot release the Lease; it will expire");
        }
    }

    async fn claim(&self, has_expired: impl FnOnce(&Lease) -> bool) -> kube::Result<bool> {
        let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
        let mut lease = self.leases.get_opt(&self.name).await?.unwrap_or(Lease { metadata, spec: None });
        let has_expired = has_expired(&lease);
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));
        match spec.holder_identity.as_deref() {
            Some(holder) if holder == self.identity => {}
            Some(holder) if !holder.is_empty() && !has_expired => return Ok(false),
            _ => {
                spec.holder_identity = Some(self.identity.clone());
                spec.acquire_time = now.clone();
                spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
            }
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(DURATION.as_secs() as i32);
        match lease.metadata.resource_version {
            Some(_) => self.leases.replace(&self.name, &PostParams::default(), &lease).await?,
            None => self.leases.create(&PostParams::default(), &lease).await?,
        };
        Ok(true)
    }
}
