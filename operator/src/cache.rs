//! Watches connectors and their children, keeps what the operator reads of them, and says which
//! connector to look at again.

use std::fmt::Debug;
use std::sync::Arc;

use futures::StreamExt;
use futures::channel::mpsc::UnboundedSender;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::{Api, ObjectMeta, PartialObjectMeta};
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::watcher::{self, Event};
use kube::runtime::{WatchStreamExt, watcher::watcher};
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use tracing::warn;

use crate::connector::{Connector, Key};
use crate::names;
use crate::render::Kind;

/// Bounds the memory that a first listing takes.
const PAGE_SIZE: u32 = 50;

/// What exists of one connector. Only metadata and statuses are kept.
#[derive(Default)]
pub struct Children {
    pub configs: Vec<Arc<PartialObjectMeta<ConfigMap>>>,
    pub deployments: Vec<Arc<Deployment>>,
    pub jobs: Vec<Arc<Job>>,
    pub pods: Vec<Arc<Pod>>,
}

impl Children {
    pub fn workloads(&self) -> impl Iterator<Item = (Kind, &ObjectMeta)> {
        let deployments = self.deployments.iter().map(|it| (Kind::Deployment, &it.metadata));
        deployments.chain(self.jobs.iter().map(|it| (Kind::Job, &it.metadata)))
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<&ObjectMeta> {
        let configs = self.configs.iter().map(|it| (Kind::ConfigMap, &it.metadata));
        let mut all = self.workloads().chain(configs);
        all.find(|(its_kind, it)| *its_kind == kind && it.name.as_deref() == Some(name)).map(|(_, it)| it)
    }
}

pub struct Cache {
    pub connectors: Store<Connector>,
    configs: Store<PartialObjectMeta<ConfigMap>>,
    deployments: Store<Deployment>,
    jobs: Store<Job>,
    pods: Store<Pod>,
}

/// The connector to look at again, or `None` for all of them.
pub type Trigger = Option<Key>;

impl Cache {
    /// Returns once everything has been listed, since a child that is not seen would be made anew.
    pub async fn fill(
        client: &Client,
        namespace: Option<&str>,
        selector: &str,
        triggers: &UnboundedSender<Trigger>,
    ) -> anyhow::Result<Self> {
        let ours = format!("{}={}", names::MANAGED_BY, names::MANAGER);
        let watch = Watch { client, namespace, triggers };
        let cache = Self {
            connectors: watch.start(selector, |_| {}, connector_if_edited),
            configs: watch.start(&ours, |_| {}, connector_of_child),
            deployments: watch.start(&ours, |it: &mut Deployment| it.spec = None, connector_of_child),
            jobs: watch.start(&ours, |it: &mut Job| it.spec = None, connector_of_child),
            pods: watch.start(&ours, |it: &mut Pod| it.spec = None, connector_of_child),
        };
        cache.connectors.wait_until_ready().await?;
        cache.configs.wait_until_ready().await?;
        cache.deployments.wait_until_ready().await?;
        cache.jobs.wait_until_ready().await?;
        cache.pods.wait_until_ready().await?;
        Ok(cache)
    }

    pub fn children(&self, connector: &Connector) -> Children {
        let mut pods = self.pods.state_filter(|pod| is_pod_of(connector, pod));
        pods.sort_by(|a, b| a.metadata.name.cmp(&b.metadata.name));
        Children {
            configs: self.configs.state_filter(|it| connector.owns(&it.metadata)),
            deployments: self.deployments.state_filter(|it| connector.owns(&it.metadata)),
            jobs: self.jobs.state_filter(|it| connector.owns(&it.metadata)),
            pods,
        }
    }
}

/// Labels alone could be on anyone's pod, so its controller must be one of the connector's too.
fn is_pod_of(connector: &Connector, pod: &Pod) -> bool {
    let pod = &pod.metadata;
    pod.namespace == connector.metadata.namespace
        && names::annotation(pod, names::CONNECTOR) == Some(connector.name())
        && pod.owner_references.iter().flatten().any(|owner| owner.name.starts_with(&names::stem(connector.name())))
}

/// The operator's own writes of the status are no reason to look again.
fn connector_if_edited(before: Option<&ObjectMeta>, after: &ObjectMeta) -> Option<Key> {
    let is_same = before.is_some_and(|before| {
        (&before.uid, before.generation, &before.annotations) == (&after.uid, after.generation, &after.annotations)
    });
    (!is_same).then_some(Key::new(after.name.as_ref()?).within(after.namespace.as_ref()?))
}

fn connector_of_child(_: Option<&ObjectMeta>, child: &ObjectMeta) -> Option<Key> {
    Some(Key::new(names::annotation(child, names::CONNECTOR)?).within(child.namespace.as_ref()?))
}

struct Watch<'a> {
    client: &'a Client,
    namespace: Option<&'a str>,
    triggers: &'a UnboundedSender<Trigger>,
}

impl Watch<'_> {
    fn start<K>(
        &self,
        selector: &str,
        trim: fn(&mut K),
        affected: fn(Option<&ObjectMeta>, &ObjectMeta) -> Option<Key>,
    ) -> Store<K>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
        K: Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    {
        let api = match self.namespace {
            Some(namespace) => Api::namespaced(self.client.clone(), namespace),
            None => Api::all(self.client.clone()),
        };
        let config = watcher::Config::default().labels(selector).page_size(PAGE_SIZE);
        let mut events = Box::pin(watcher(api, config).default_backoff().modify(move |object: &mut K| {
            let metadata = object.meta_mut();
            metadata.managed_fields = None;
            if let Some(annotations) = &mut metadata.annotations {
                annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
            }
            trim(object);
        }));
        let (store, mut writer) = reflector::store::<K>();
        let (known, triggers) = (store.clone(), self.triggers.clone());
        tokio::spawn(async move {
            while let Some(event) = events.next().await {
                let event = match event {
                    Ok(event) => event,
                    Err(error) => {
                        warn!(%error, "cannot watch {}", K::plural(&()));
                        continue;
                    }
                };
                let trigger = match &event {
                    Event::Apply(object) => {
                        let before = known.get(&ObjectRef::from_obj(object));
                        affected(before.as_deref().map(K::meta), object.meta()).map(Some)
                    }
                    Event::Delete(object) => affected(None, object.meta()).map(Some),
                    // A listing enters the store only at its end.
                    Event::InitDone => Some(None),
                    Event::Init | Event::InitApply(_) => None,
                };
                writer.apply_watcher_event(&event);
                if trigger.is_some_and(|trigger| triggers.unbounded_send(trigger).is_err()) {
                    return;
                }
            }
        });
        store
    }
}
