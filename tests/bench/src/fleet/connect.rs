//! Kafka Connect's side: one distributed worker. Its connectors are file sinks, the lightest that it
//! comes with.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::json;
use xtask::process::{Run, announce, words};
use xtask::servers::Server;
use xtask::stack::Stack;
use xtask::{folders, node};

use super::{Platform, TOPIC, json_from};
use crate::program::connect_worker;

pub struct Worker<'a> {
    stack: &'a Stack,
    folder: PathBuf,
    server: Server,
}

impl<'a> Worker<'a> {
    pub fn start(stack: &'a Stack, folder: &Path) -> Result<Self> {
        announce("Starting Kafka Connect");
        let folder = folder.join("connect");
        folders::recreate(&folder)?;
        let settings = include_str!("../../config/connect.properties").replace("{kafka}", &node::KAFKA.to_string());
        folders::write(&folder.join("worker.properties"), settings)?;
        let mut java = connect_worker("ConnectDistributed")?;
        java.arg("worker.properties").current_dir(&folder);
        let mut server = Server::start(stack.inside(&java)?, &folder.join("worker.log"))?;
        let mut health = stack.inside(&curl("/health"))?;
        server.wait_until(|| health.succeeds())?;
        Ok(Self { stack, folder, server })
    }
}

fn curl(path: &str) -> Command {
    words(&format!("curl --silent --show-error --fail-with-body http://127.0.0.1:8083{path}"))
}

impl Platform for Worker<'_> {
    fn create(&self, names: &[String], run: bool) -> Result<()> {
        for name in names {
            let connector = json!({
                "name": name,
                "initial_state": if run { "RUNNING" } else { "STOPPED" },
                "config": {"connector.class": "FileStreamSink", "topics": TOPIC, "file": name},
            });
            let mut post = curl("/connectors");
            // It answers 409 or 500 during a rebalance.
            post.args(["--retry", "20", "--retry-all-errors", "--retry-delay", "1", "--json", &connector.to_string()]);
            self.stack.inside(&post)?.read()?;
        }
        Ok(())
    }

    fn has_delivered(&self, name: &str) -> Result<bool> {
        Ok(self.folder.join(name).metadata().is_ok_and(|file| file.len() > 0))
    }

    fn reconciled(&self) -> Result<usize> {
        let statuses = json_from(self.stack, &curl("/connectors?expand=status"))?;
        Ok(statuses.as_object().map_or(0, |statuses| statuses.len()))
    }

    fn workers(&self) -> Result<Vec<u32>> {
        Ok(vec![self.server.pid()])
    }

    fn manager(&self) -> Result<u32> {
        Ok(self.server.pid())
    }
}
