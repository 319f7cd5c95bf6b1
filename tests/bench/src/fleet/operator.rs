//! Weirgate's side: a pod for each connector, which writes to Elasticsearch.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use xtask::process::{Run, container_process, words};
use xtask::servers::search::{Client, number_at};
use xtask::stack::Stack;
use xtask::{folders, node};

use super::{Platform, TOPIC, json_from};

pub struct Operator<'a> {
    pub stack: &'a Stack,
    pub folder: &'a Path,
}

impl Operator<'_> {
    fn kubectl(&self, arguments: &str) -> Result<String> {
        self.stack.inside(&words(&format!("kubectl {arguments}")))?.read()
    }

    fn processes(&self, pods: &str) -> Result<Vec<u32>> {
        let containers = self.kubectl(&format!("get {pods} -o jsonpath={{..containerStatuses[0].containerID}}"))?;
        containers.split_whitespace().map(|id| Ok(container_process(id)?.as_raw_pid().unsigned_abs())).collect()
    }
}

impl Platform for Operator<'_> {
    fn create(&self, names: &[String], run: bool) -> Result<()> {
        let connector = |name: &String| {
            json!({
                "apiVersion": "weirgate.dev/v1alpha1",
                "kind": "KafkaConnector",
                "metadata": {"name": name},
                "spec": {
                    "kafka": {"bootstrapServers": node::KAFKA},
                    "source": {"kafka": {"topics": [TOPIC]}},
                    "id": {"from": "connectCoordinates", "prefix": format!("{name}-")},
                    "sink": {"elasticsearch": {"url": format!("http://{}", node::ELASTICSEARCH), "index": TOPIC}},
                    "pod": if run { json!({}) } else { json!({"nodeSelector": {"no": "such-node"}}) },
                },
            })
        };
        let file = self.folder.join("connectors.json");
        let list =
            json!({"apiVersion": "v1", "kind": "List", "items": names.iter().map(connector).collect::<Vec<_>>()});
        folders::write(&file, list.to_string())?;
        self.stack.inside(words("kubectl apply --server-side -f").arg(file))?.read().map(drop)
    }

    fn has_delivered(&self, name: &str) -> Result<bool> {
        let get = Client::plain(node::ELASTICSEARCH).curl(&format!("/{TOPIC}/_doc/{name}-{TOPIC}%2B0%2B0"));
        Ok(self.stack.inside(&get)?.read().is_ok_and(|reply| number_at("/_version", &reply).is_ok()))
    }

    fn reconciled(&self) -> Result<usize> {
        let generations = self.kubectl("get kconn -o jsonpath={.items[*].status.observedGeneration}")?;
        Ok(generations.split_whitespace().filter(|generation| *generation == "1").count())
    }

    fn workers(&self) -> Result<Vec<u32>> {
        self.processes("pods --selector weirgate.dev/connector")
    }

    fn manager(&self) -> Result<u32> {
        let lease = json_from(self.stack, &words("kubectl get lease weirgate-operator -n weirgate-system -o json"))?;
        let leader = lease["spec"]["holderIdentity"].as_str().context("no operator leads")?;
        let pod = format!("pod {leader} -n weirgate-system");
        anyhow::ensure!(
            self.kubectl(&format!("get {pod} -o jsonpath={{..restartCount}}"))? == "0",
            "the operator restarted during the run"
        );
        self.processes(&pod)?.pop().context("the leader has no process")
    }
}
