//! Reads connectors, and reaches their pods through the API server's proxy.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::future::join_all;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use weirgate_crds::report::{self, GroupLag, Report};
use weirgate_operator::connector::Connector;
use weirgate_operator::names;
use weirgate_operator::status::pods;

const POD_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Access {
    /// The connector's namespace [default: the context's]
    #[arg(short, long, global = true)]
    namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true)]
    context: Option<String>,
    /// The kubeconfig file to use
    #[arg(long, global = true)]
    kubeconfig: Option<PathBuf>,
}

pub struct Cluster(Client);

pub struct Runner {
    pub pod: Pod,
    pub report: Result<Report>,
}

impl Cluster {
    pub async fn connect(access: Access) -> Result<Self> {
        let options = KubeConfigOptions { context: access.context, ..KubeConfigOptions::default() };
        let mut config = match access.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None if options.context.is_some() => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await?,
        };
        config.default_namespace = access.namespace.unwrap_or(config.default_namespace);
        // A runner's 503 is an answer, which waiting would not improve.
        config.default_retry = false;
        Ok(Self(config.try_into()?))
    }

    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::default_namespaced(self.0.clone())
    }

    pub async fn connector(&self, name: &str) -> Result<Connector> {
        let found = self.api().get_opt(name).await.map_err(plainly)?;
        found.with_context(|| format!("no KafkaConnector `{name}` in the namespace `{}`", self.0.default_namespace()))
    }

    pub async fn runners(&self, connector: &Connector) -> Result<Vec<Runner>> {
        let selector = format!("{}={}", names::CONNECTOR, names::stem(connector.name()));
        let pods = self.api::<Pod>().list(&ListParams::default().labels(&selector)).await.map_err(plainly)?;
        let ask = async |pod: Pod| match pods::is_running(&pod) {
            true => Runner { report: self.ask(&pod, report::PATH).await, pod },
            false => Runner { report: Err(anyhow!("not running")), pod },
        };
        Ok(join_all(pods.into_iter().map(ask)).await)
    }

    pub async fn ask<T: DeserializeOwned>(&self, pod: &Pod, path: &str) -> Result<T> {
        let url = format!("{}/{}:{}/proxy{path}", self.api::<Pod>().resource_url(), pod.name_any(), names::PORT);
        let request = axum::http::Request::get(url).body(Vec::new())?;
        tokio::time::timeout(POD_TIMEOUT, self.0.request(request)).await.context("no answer")?.map_err(plainly)
    }
}

/// The newest measurement of the connector's group, and the pod that made it.
pub fn newest_lag<'a>(connector: &Connector, runners: &'a [Runner]) -> Option<(&'a Pod, &'a GroupLag)> {
    let measured = runners.iter().filter_map(|runner| Some((&runner.pod, runner.report.as_ref().ok()?.lag.as_ref()?)));
    measured.filter(|(_, lag)| lag.group_id == connector.group_id()).max_by_key(|(_, lag)| lag.observed_at)
}

/// The API server's own words, without the structure around them.
pub fn plainly(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!("{}", status.message.trim()),
        other => other.into(),
    }
}
