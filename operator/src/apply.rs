//! Makes the cluster hold a connector's children, and no others of its own.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim};
use kube::Client;
use kube::api::{
    Api, ApiResource, DeleteParams, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams, Preconditions,
};
use serde_json::{Value, json};
use tracing::info;

use crate::cache::Children;
use crate::cause::Cause;
use crate::connector::Connector;
use crate::names;
use crate::render::{Child, Kind};

pub enum Error {
    /// Trying again will not help until someone changes something.
    Refused(Cause),
    Api(kube::Error),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match &error {
            kube::Error::Api(status) if matches!(status.code, 400 | 403 | 413 | 422) => {
                Self::Refused(Cause::new("ChildRefused", format!("Kubernetes refused a child: {}", status.message)))
            }
            _ => Self::Api(error),
        }
    }
}

/// The last write of each kind of child. While neither side has changed, there is nothing to send.
#[derive(Default)]
pub struct Receipts {
    children: HashMap<Kind, Receipt>,
    /// When the claim for offsets was last seen to be there.
    claim_seen: Option<Instant>,
}

struct Receipt {
    manifest_hash: String,
    uid: Option<String>,
    generation: Option<i64>,
}

pub struct Applier<'a> {
    pub client: &'a Client,
    pub connector: &'a Connector,
    pub children: &'a Children,
}

impl Applier<'_> {
    pub async fn apply(&self, child: &Child, receipts: &mut Receipts) -> Result<(), Error> {
        let api = self.api(child.kind);
        // The cache holds only what carries our label, so it cannot show that a name is free.
        let live = match self.children.find(child.kind, &child.name) {
            Some(cached) => Some(cached.clone()),
            None => api.get_metadata_opt(&child.name).await?.map(|live| live.metadata),
        };
        let manifest_hash = names::hash(&child.manifest);
        let mut manifest = child.manifest.clone();
        if let Some(live) = live {
            if !self.connector.owns(&live) {
                let message = format!(
                    "the {:?} `{}` exists and does not belong to this connector; delete it, or rename the connector",
                    child.kind, child.name
                );
                return Err(Error::Refused(Cause::new("NameTaken", message)));
            }
            let is_as_written = receipts.children.get(&child.kind).is_some_and(|receipt| {
                // The cache may not have seen the write yet, hence not ==.
                receipt.manifest_hash == manifest_hash
                    && receipt.uid == live.uid
                    && live.generation <= receipt.generation
            });
            let metadata = &manifest["metadata"];
            if is_as_written
                && holds(&live.labels, &metadata["labels"])
                && holds(&live.annotations, &metadata["annotations"])
            {
                return Ok(());
            }
            // The write fails if another object has taken the name meanwhile.
            manifest["metadata"]["uid"] = json!(live.uid);
        }
        let params = PatchParams::apply(names::MANAGER).force();
        let written = api.patch_metadata(&child.name, &params, &Patch::Apply(manifest)).await?.metadata;
        info!(namespace = self.connector.namespace(), kind = ?child.kind, name = child.name, "applied");
        receipts
            .children
            .insert(child.kind, Receipt { manifest_hash, uid: written.uid, generation: written.generation });
        Ok(())
    }

    /// Makes the claim if it is missing, and never changes or removes it.
    pub async fn ensure_claim(&self, manifest: Value, receipts: &mut Receipts) -> Result<(), Error> {
        const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(60);
        if receipts.claim_seen.is_some_and(|time| time.elapsed() < LOOK_AGAIN_AFTER) {
            return Ok(());
        }
        let claim: PersistentVolumeClaim = serde_json::from_value(manifest).map_err(kube::Error::SerdeError)?;
        let name = claim.metadata.name.as_deref().unwrap_or_default();
        let api = Api::<PersistentVolumeClaim>::namespaced(self.client.clone(), self.connector.namespace());
        match api.get_metadata_opt(name).await? {
            None => {
                api.create(&PostParams::default(), &claim).await?;
                info!(namespace = self.connector.namespace(), name, "claimed a volume");
            }
            Some(live) if names::annotation(&live.metadata, names::CONNECTOR) == Some(self.connector.name()) => {}
            Some(_) => {
                let (key, value) = (names::CONNECTOR, self.connector.name());
                let message = format!(
                    "the claim `{name}` was not made for this connector; rename the connector, or annotate the claim with {key}={value}"
                );
                return Err(Error::Refused(Cause::new("NameTaken", message)));
            }
        }
        receipts.claim_seen = Some(Instant::now());
        Ok(())
    }

    /// Their pods get SIGTERM, so they drain and commit.
    pub async fn remove_workloads(&self, keep: impl Fn(Kind, &ObjectMeta) -> bool) -> Result<(), Error> {
        for (kind, workload) in self.children.workloads() {
            if !keep(kind, workload) {
                self.remove(kind, workload).await?;
            }
        }
        Ok(())
    }

    /// Removes the configs that no pod mounts. Call it only when no old ReplicaSet can want a pod.
    pub async fn remove_unused_configs(&self, wanted: Option<&str>) -> Result<(), Error> {
        for config in &self.children.configs {
            let name = config.metadata.name.as_deref();
            let is_mounted =
                self.children.pods.iter().any(|pod| names::annotation(&pod.metadata, names::CONFIG) == name);
            if name != wanted && !is_mounted {
                self.remove(Kind::ConfigMap, &config.metadata).await?;
            }
        }
        Ok(())
    }

    async fn remove(&self, kind: Kind, child: &ObjectMeta) -> Result<(), Error> {
        if child.deletion_timestamp.is_some() {
            return Ok(());
        }
        let name = child.name.as_deref().unwrap_or_default();
        let this_one = Preconditions { uid: child.uid.clone(), resource_version: None };
        if self.api(kind).delete_opt(name, &DeleteParams::background().preconditions(this_one)).await?.is_some() {
            info!(namespace = self.connector.namespace(), ?kind, name, "removed");
        }
        Ok(())
    }

    fn api(&self, kind: Kind) -> Api<DynamicObject> {
        let resource = match kind {
            Kind::ConfigMap => ApiResource::erase::<ConfigMap>(&()),
            Kind::Deployment => ApiResource::erase::<Deployment>(&()),
            Kind::Job => ApiResource::erase::<Job>(&()),
        };
        Api::namespaced_with(self.client.clone(), self.connector.namespace(), &resource)
    }
}

fn holds(live: &Option<BTreeMap<String, String>>, wanted: &Value) -> bool {
    let mut wanted = wanted.as_object().into_iter().flatten();
    wanted.all(|(key, value)| live.as_ref().and_then(|live| live.get(key)).map(String::as_str) == value.as_str())
}
