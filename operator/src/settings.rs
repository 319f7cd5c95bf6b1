//! What the cluster's administrator decides. The chart sets each of these.

use std::net::SocketAddr;
use std::num::NonZeroUsize;

use clap::Parser;
use weirgate_crds::spec::{Resources, Source};
use weirgate_crds::syntax::Interval;

/// Runs each KafkaConnector as its own Deployment, and reports where its data stands.
#[derive(Clone, Debug, Parser)]
#[command(name = "weirgate-operator", version)]
pub struct Settings {
    /// The image of the runners
    #[arg(long)]
    pub runner_image: String,
    /// The runners' image pull policy
    #[arg(long, default_value = "IfNotPresent", value_parser = ["Always", "IfNotPresent", "Never"])]
    pub runner_pull_policy: String,
    /// The runners' requests and limits, as JSON, where a connector sets none
    #[arg(long, value_parser = json, default_value = r#"{"requests":{"cpu":"10m","memory":"64Mi"},"limits":{"memory":"128Mi"}}"#)]
    pub runner_resources: Resources,
    /// The image with Java, for connectors that run a Kafka Connect plugin. Without it they are refused
    #[arg(long)]
    pub plugin_image: Option<String>,
    /// The requests and limits of those runners, as JSON, where a connector sets none
    #[arg(long, value_parser = json, default_value = r#"{"requests":{"cpu":"100m","memory":"384Mi"},"limits":{"memory":"512Mi"}}"#)]
    pub plugin_resources: Resources,
    /// A namespace to watch [default: all]
    #[arg(long = "namespace", value_name = "NAME")]
    pub namespaces: Vec<String>,
    /// Handle only the connectors that this label selector matches
    #[arg(long, default_value = "")]
    pub selector: String,
    /// Another image that `pod.image` may name. A final * matches any ending
    #[arg(long = "allow-image", value_name = "IMAGE")]
    pub allowed_images: Vec<String>,
    /// A service account that `pod.serviceAccountName` may name. A final * in either part matches any ending
    #[arg(long = "allow-service-account", value_name = "NAMESPACE/NAME")]
    pub allowed_service_accounts: Vec<String>,
    /// A kind of volume that `pod.volumes` may hold
    #[arg(long = "allow-volume", value_name = "KIND", value_parser = ["configMap", "emptyDir", "persistentVolumeClaim"])]
    pub allowed_volumes: Vec<String>,
    /// The least time between two writes of a status in which only figures changed
    #[arg(long, default_value = "10s")]
    pub status_interval: Interval,
    /// How many connectors roll at once after the operator or its settings changed
    #[arg(long, default_value = "3")]
    pub concurrent_upgrades: NonZeroUsize,
    /// The Lease, in the operator's namespace, that elects the leader
    #[arg(long, default_value = "weirgate-operator")]
    pub lease: String,
    /// This replica's name in the Lease
    #[arg(long, env = "HOSTNAME")]
    pub identity: String,
    /// Where to serve /healthz and /metrics. Runners listen on the same IP address
    #[arg(long, default_value = "0.0.0.0:8080")]
    pub listen: SocketAddr,
}

impl Settings {
    /// The image and resources of a connector whose `pod` names none.
    pub fn runner_for(&self, source: &Source) -> (&String, &Resources) {
        match self.plugin_image.as_ref().filter(|_| source.plugin().is_some()) {
            Some(image) => (image, &self.plugin_resources),
            None => (&self.runner_image, &self.runner_resources),
        }
    }
}

fn json(text: &str) -> serde_json::Result<Resources> {
    serde_json::from_str(text)
}
