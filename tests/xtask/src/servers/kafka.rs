//! A one-process Apache Kafka cluster.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::{Server, Tuning, free_address};
use crate::process::{Run, command};
use crate::{folders, packages};

const CLUSTER_ID: &str = "V2VpcmdhdGVUZXN0cy0wMQ";

pub struct Broker {
    pub server: Server,
    pub address: SocketAddr,
}

/// A listener beside the plain one.
pub struct Listener {
    pub name: &'static str,
    pub protocol: &'static str,
    pub address: SocketAddr,
}

pub struct Settings<'a> {
    /// Holds the data, which a later broker on the same folder finds again.
    pub folder: &'a Path,
    pub log: &'a Path,
    pub address: SocketAddr,
    pub tuning: Tuning,
    pub listeners: &'a [Listener],
    /// Lines of `server.properties`, which win over the defaults.
    pub properties: &'a str,
}

impl Broker {
    /// Starts a broker and returns before it is ready.
    pub fn start(settings: &Settings) -> Result<Self> {
        let properties = settings.folder.join("server.properties");
        folders::write(&properties, settings.server_properties()?)?;
        tool("kafka.tools.StorageTool")?
            .args([
                "format",
                "--ignore-formatted",
                "--cluster-id",
                CLUSTER_ID,
                "--config",
            ])
            .arg(&properties)
            .read()?;
        let mut broker = java(settings.tuning)?;
        broker
            .args(["-Dlog4j2.level=WARN", "kafka.Kafka"])
            .arg(properties);
        Ok(Self {
            server: Server::start(broker, settings.log)?,
            address: settings.address,
        })
    }

    pub fn wait_ready(&mut self) -> Result<()> {
        // Kafka opens its listeners last.
        self.server
            .wait_until(|| TcpStream::connect(self.address).is_ok())
    }
}

impl Settings<'_> {
    fn server_properties(&self) -> Result<String> {
        let controller = free_address(Ipv4Addr::LOCALHOST.into())?;
        let own =
            [("PLAINTEXT", self.address), ("CONTROLLER", controller)].map(|(name, address)| {
                Listener {
                    name,
                    protocol: "PLAINTEXT",
                    address,
                }
            });
        let list = |entry: fn(&Listener) -> String| {
            own.iter()
                .chain(self.listeners)
                .map(entry)
                .collect::<Vec<_>>()
                .join(",")
        };
        let frugal = match self.tuning {
            Tuning::Frugal => include_str!("../../config/kafka-frugal.properties"),
            Tuning::Throughput => "",
        };
        Ok([
            include_str!("../../config/kafka.properties"),
            frugal,
            &format!("log.dirs={}", self.folder.join("data").display()),
            &format!("controller.quorum.voters=1@{controller}"),
            &format!(
                "listeners={}",
                list(|it| format!("{}://{}", it.name, it.address))
            ),
            &format!(
                "listener.security.protocol.map={}",
                list(|it| format!("{}:{}", it.name, it.protocol))
            ),
            self.properties,
        ]
        .join("\n"))
    }
}

/// A broker for one test to kill and restart. Dropping it removes the process and the data.
pub struct PrivateBroker {
    broker: Broker,
    _folder: TempDir,
}

impl PrivateBroker {
    /// Starts a broker on a free port of `host` and waits until it is ready. `properties` are
    /// further lines of `server.properties`.
    pub fn start(host: IpAddr, properties: &[&str]) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("weirgate-kafka-")
            .tempdir()?;
        // A restarted broker is refused until the session of the killed one has run out.
        let properties = format!("broker.session.timeout.ms=3000\n{}", properties.join("\n"));
        let mut broker = Broker::start(&Settings {
            folder: folder.path(),
            log: &folder.path().join("kafka.log"),
            address: free_address(host)?,
            tuning: Tuning::Frugal,
            listeners: &[],
            properties: &properties,
        })?;
        broker.wait_ready()?;
        Ok(Self {
            broker,
            _folder: folder,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.broker.address
    }

    /// The current process, for sending it other signals.
    pub fn pid(&self) -> u32 {
        self.broker.server.pid()
    }

    /// Sends SIGKILL and waits for the end.
    pub fn kill(&mut self) -> Result<()> {
        self.broker.server.kill()
    }

    /// Starts it again on the same address and data, killing it first if it runs, and waits until
    /// it is ready.
    pub fn restart(&mut self) -> Result<()> {
        self.broker.server.restart()?;
        self.broker.wait_ready()
    }
}

impl Drop for PrivateBroker {
    fn drop(&mut self) {
        // Quicker than a clean stop, which follows if this fails.
        let _ = self.kill();
    }
}

/// One of Kafka's own tools, such as `org.apache.kafka.tools.TopicCommand`.
pub fn tool(class: &str) -> Result<Command> {
    let mut tool = java(Tuning::Frugal)?;
    tool.arg(class);
    Ok(tool)
}

fn java(tuning: Tuning) -> Result<Command> {
    let mut java = command("java");
    java.args(tuning.java_options().split(' '))
        .arg("-cp")
        .arg(packages::kafka_classpath()?);
    Ok(java)
}
