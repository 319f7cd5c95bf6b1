//! A one-process Apache Kafka cluster.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::credentials::{APP, NOBODY};
use super::{Server, Tuning, free_address};
use crate::process::{Run, command};
use crate::{folders, packages};

const CLUSTER_ID: &str = "V2VpcmdhdGVUZXN0cy0wMQ";

pub struct Broker {
    pub server: Server,
    pub address: SocketAddr,
}

/// Listeners beside the plain one, with the users and certificates of [`super::credentials`].
pub struct Security<'a> {
    pub pki: &'a Path,
    pub tls: SocketAddr,
    pub mutual_tls: SocketAddr,
    pub sasl: SocketAddr,
}

pub struct Settings<'a> {
    /// Holds the data, which a later broker on the same folder finds again.
    pub folder: &'a Path,
    pub log: &'a Path,
    pub address: SocketAddr,
    pub tuning: Tuning,
    pub security: Option<Security<'a>>,
    /// Lines of `server.properties`, which win over the defaults.
    pub properties: &'a str,
}

impl Broker {
    /// Starts a broker and returns before it is ready.
    pub fn start(settings: &Settings) -> Result<Self> {
        Self::start_from(&packages::kafka_classpath()?, settings)
    }

    fn start_from(classpath: &Path, settings: &Settings) -> Result<Self> {
        let properties = settings.folder.join("server.properties");
        folders::write(&properties, settings.server_properties()?)?;
        java(classpath, Tuning::Frugal)
            .args(["kafka.tools.StorageTool", "format", "--ignore-formatted", "--cluster-id", CLUSTER_ID, "--config"])
            .arg(&properties)
            .args(settings.security.iter().flat_map(|_| scram_users()))
            .read()?;
        let mut broker = java(classpath, settings.tuning);
        broker.args(["-Dlog4j2.level=WARN", "kafka.Kafka"]).arg(properties);
        Ok(Self { server: Server::start(broker, settings.log)?, address: settings.address })
    }

    /// On a ready broker with [`Security`], lets everyone but [`NOBODY`] do everything.
    pub fn grant_permissions(&self) -> Result<()> {
        let rules = format!(
            "--bootstrap-server {} --add --allow-principal User:* --deny-principal User:{}
             --operation All --cluster --topic * --group * --transactional-id *",
            self.address, NOBODY.name
        );
        tool("org.apache.kafka.tools.AclCommand")?.args(rules.split_whitespace()).read()?;
        Ok(())
    }

    pub fn wait_ready(&mut self) -> Result<()> {
        // Kafka opens its listeners last.
        self.server.wait_until(|| TcpStream::connect(self.address).is_ok())
    }
}

impl Settings<'_> {
    fn server_properties(&self) -> Result<String> {
        let controller = free_address(Ipv4Addr::LOCALHOST.into())?;
        let mut listeners = vec![("PLAINTEXT", "PLAINTEXT", self.address), ("CONTROLLER", "PLAINTEXT", controller)];
        let mut sections = vec![include_str!("../../config/kafka.properties").to_owned()];
        if self.tuning == Tuning::Frugal {
            sections.push(include_str!("../../config/kafka-frugal.properties").to_owned());
        }
        if let Some(security) = &self.security {
            listeners.extend([
                ("TLS", "SSL", security.tls),
                ("MTLS", "SSL", security.mutual_tls),
                ("SASL", "SASL_SSL", security.sasl),
            ]);
            sections.push(security.properties());
        }
        let (addresses, protocols): (Vec<_>, Vec<_>) = listeners
            .iter()
            .map(|(name, protocol, address)| (format!("{name}://{address}"), format!("{name}:{protocol}")))
            .unzip();
        sections.extend([
            format!("listeners={}", addresses.join(",")),
            format!("listener.security.protocol.map={}", protocols.join(",")),
            format!("controller.quorum.voters=1@{controller}"),
            format!("log.dirs={}", self.folder.join("data").display()),
            self.properties.to_owned(),
        ]);
        Ok(sections.join("\n"))
    }
}

impl Security<'_> {
    fn properties(&self) -> String {
        let users = [APP, NOBODY].map(|user| format!(r#"user_{}="{}""#, user.name, user.password));
        include_str!("../../config/kafka-secured.properties")
            .replace("{pki}", &self.pki.to_string_lossy())
            .replace("{plain_users}", &users.join(" "))
    }
}

fn scram_users() -> impl Iterator<Item = String> {
    [256, 512].into_iter().flat_map(|bits| {
        [APP, NOBODY]
            .map(|user| format!("--add-scram=SCRAM-SHA-{bits}=[name={},password={}]", user.name, user.password))
    })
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
        Self::start_from(&packages::kafka_classpath()?, host, properties)
    }

    /// The same, with another release of Kafka.
    pub fn start_from(classpath: &Path, host: IpAddr, properties: &[&str]) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("weirgate-kafka-").tempdir()?;
        // A restarted broker is refused until the session of the killed one has run out.
        let properties = format!("broker.session.timeout.ms=3000\n{}", properties.join("\n"));
        let mut broker = Broker::start_from(
            classpath,
            &Settings {
                folder: folder.path(),
                log: &folder.path().join("kafka.log"),
                address: free_address(host)?,
                tuning: Tuning::Frugal,
                security: None,
                properties: &properties,
            },
        )?;
        broker.wait_ready()?;
        Ok(Self { broker, _folder: folder })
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

/// The command that creates a topic.
pub fn create_topic(broker: SocketAddr, topic: &str, partitions: u32) -> Result<Command> {
    let mut create = tool("org.apache.kafka.tools.TopicCommand")?;
    create.args([
        "--bootstrap-server",
        &broker.to_string(),
        "--create",
        "--topic",
        topic,
        "--partitions",
        &partitions.to_string(),
    ]);
    Ok(create)
}

/// One of Kafka's own tools, such as `org.apache.kafka.tools.TopicCommand`.
pub fn tool(class: &str) -> Result<Command> {
    let mut tool = java(&packages::kafka_classpath()?, Tuning::Frugal);
    tool.arg(class);
    Ok(tool)
}

fn java(classpath: &Path, tuning: Tuning) -> Command {
    let mut java = command("java");
    java.args(tuning.java_options().split(' ')).arg("-cp").arg(classpath);
    java
}
