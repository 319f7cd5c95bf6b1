//! Asks a connector's pods, ready or not, for their reports.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use weirgate_crds::report::{self, Report};

use crate::names;
use crate::status::pods;

const TIMEOUT: Duration = Duration::from_millis(1500);
/// Room for about 20,000 partitions.
const MAX_REPORT_BYTES: usize = 4 << 20;

/// Of one connector's pods.
const AT_ONCE: usize = 32;

/// What a pod last said.
#[derive(Clone, Debug)]
pub struct Answer {
    pub report: Option<Report>,
    /// When it said so or, before its first answer, when it was first asked.
    pub at: Timestamp,
    /// Why the last question got no report.
    pub failure: Option<String>,
}

/// By the pod's name.
pub type Answers = HashMap<String, Answer>;

pub struct Collector(reqwest::Client);

impl Collector {
    pub fn new() -> Result<Self> {
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT)
            // A kept connection costs tens of kilobytes for every pod of the fleet.
            .pool_max_idle_per_host(0)
            // Pods are asked over plain HTTP, so the system's authorities need not be loaded.
            .tls_certs_only([]);
        Ok(Self(client.build()?))
    }

    /// A pod that fails to answer keeps its `earlier` answer, with that answer's time.
    pub async fn collect(&self, pods: &[Arc<Pod>], mut earlier: Answers) -> Answers {
        let running = pods.iter().filter(|pod| pods::is_running(pod));
        let questions: Vec<_> = running.map(|pod| async { (pod.name_any(), self.ask(pod).await) }).collect();
        let reports: Vec<_> = stream::iter(questions).buffer_unordered(AT_ONCE).collect().await;
        let answer = |(name, report): (String, Result<Report>)| {
            let failure = report.as_ref().err().map(|error| error.root_cause().to_string());
            let earlier = earlier.remove(&name).filter(|_| report.is_err());
            let answer = earlier.unwrap_or(Answer { report: report.ok(), at: Timestamp::now(), failure: None });
            (name, Answer { failure, ..answer })
        };
        reports.into_iter().map(answer).collect()
    }

    async fn ask(&self, pod: &Pod) -> Result<Report> {
        let ip: IpAddr = pod.status.as_ref().and_then(|status| status.pod_ip.as_deref()).unwrap_or_default().parse()?;
        let url = format!("http://{}{}", SocketAddr::new(ip, names::PORT), report::PATH);
        let mut response = self.0.get(url).send().await?.error_for_status()?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            ensure!(body.len() <= MAX_REPORT_BYTES, "the report is too long");
        }
        Ok(serde_json::from_slice(&body)?)
    }
}
