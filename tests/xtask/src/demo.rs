//! `cargo xtask demo`: the smallest connector moves a topic into an index, on servers of its own.

use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::events::{self, Events};
use crate::prerequisites::{self, BUILD, NODE, SERVERS};
use crate::process::{Run, announce, command, wait_until, words};
use crate::servers::kafka::{self, PrivateBroker};
use crate::servers::search::{self, Client, Distribution};
use crate::servers::{Tuning, free_address};
use crate::stack::Stack;
use crate::{folders, image, node};

const EXAMPLE: &str = "examples/logs-to-elasticsearch.yaml";
const CONNECTOR: &str = "logs";
const TOPIC: &str = "logs";
const INDEX: &str = "logs_index";
const EVENTS: u64 = 200_000;
const PATIENCE: Duration = Duration::from_secs(300);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

pub fn run() -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("weirgate-demo-").tempdir()?;
    // Elasticsearch may run as another user.
    fs::set_permissions(&scratch, Permissions::from_mode(0o755))?;
    match node::ensure_possible() {
        Ok(()) => on_kubernetes(scratch.path()),
        Err(reason) => {
            announce(&format!("Using `weirgate run` in place of Kubernetes, because {reason}"));
            without_kubernetes(scratch.path())
        }
    }
}

fn on_kubernetes(scratch: &Path) -> Result<()> {
    prerequisites::ensure(&[BUILD, SERVERS, NODE])?;
    let image = image::build()?;
    let stack = Stack::at(folders::cache()?.join("demo"));
    // A demo that was killed has left its stack running.
    stack.stop()?;
    let _running = stack.borrow()?;
    stack.deploy(&image)?;
    let servers = Servers { kafka: node::KAFKA, search: Client::plain(node::ELASTICSEARCH), stack: Some(&stack) };
    let kubectl = |arguments: &str| stack.inside(&words(&format!("kubectl {arguments}")));

    servers.create_topic()?;
    announce(&format!("kubectl apply -f {EXAMPLE}"));
    kubectl("apply -f")?.arg(servers.write_example(scratch)?).run()?;
    kubectl(&format!("wait kconn/{CONNECTOR} --for condition=Ready --timeout 2m"))?.read()?;
    servers.produce()?;

    announce("kubectl get kconn");
    let mut shown = "get kconn";
    wait_until("the lag to reach 0", PATIENCE, || {
        std::thread::sleep(LOOK_INTERVAL);
        let lag = kubectl(&format!("get kconn/{CONNECTOR} -o jsonpath={{.status.lag.records}}"))?.read()?;
        kubectl(shown)?.run()?;
        shown = "get kconn --no-headers";
        Ok(lag == "0" && servers.indexed() >= EVENTS)
    })?;
    servers.show_search()
}

fn without_kubernetes(scratch: &Path) -> Result<()> {
    prerequisites::ensure(&[BUILD, SERVERS])?;
    image::build_programs()?;
    announce("Starting Kafka and Elasticsearch");
    let loopback = Ipv4Addr::LOCALHOST.into();
    let mut search = Distribution::elasticsearch()?.start(
        &scratch.join("elasticsearch"),
        &scratch.join("elasticsearch.log"),
        free_address(loopback)?,
        Tuning::Frugal,
    )?;
    let broker = PrivateBroker::start(loopback, &[])?;
    search.wait_ready()?;
    let servers = Servers { kafka: broker.address(), search: search.client.clone(), stack: None };

    servers.create_topic()?;
    servers.produce()?;
    announce(&format!("weirgate run {EXAMPLE}"));
    let mut runner =
        command(folders::release_program("weirgate")).arg("run").arg(servers.write_example(scratch)?).start()?;
    wait_until("every event to be indexed", PATIENCE, || {
        std::thread::sleep(LOOK_INTERVAL);
        ensure!(runner.0.try_wait()?.is_none(), "weirgate ended early");
        Ok(servers.indexed() >= EVENTS)
    })?;
    let status = runner.stop()?;
    ensure!(status.success(), "weirgate did not stop cleanly ({status})");
    servers.show_search()
}

struct Servers<'a> {
    kafka: SocketAddr,
    search: Client,
    /// The stack that they run in, unless they are on loopback.
    stack: Option<&'a Stack>,
}

impl Servers<'_> {
    fn beside(&self, command: Command) -> Result<Command> {
        match self.stack {
            Some(stack) => stack.inside(&command),
            None => Ok(command),
        }
    }

    /// Writes the example with these servers' addresses.
    fn write_example(&self, folder: &Path) -> Result<PathBuf> {
        let mut example = folders::read(&folders::workspace().join(EXAMPLE))?;
        for (name, address) in [("kafka:9092", &self.kafka.to_string()), ("http://search:9200", &self.search.url)] {
            ensure!(example.contains(name), "{EXAMPLE} does not name {name}");
            example = example.replace(name, address);
        }
        let file = folder.join("connector.yaml");
        folders::write(&file, example)?;
        Ok(file)
    }

    fn create_topic(&self) -> Result<()> {
        self.beside(kafka::create_topic(self.kafka, TOPIC, 3)?)?.read()?;
        Ok(())
    }

    fn produce(&self) -> Result<()> {
        announce(&format!("Producing {EVENTS} events to the topic {TOPIC}"));
        let mut producer = kafka::tool("org.apache.kafka.tools.ConsoleProducer")?;
        producer.args(["--bootstrap-server", &self.kafka.to_string(), "--topic", TOPIC]);
        Events::of_size(events::TYPICAL_BYTES).feed(EVENTS, &mut self.beside(producer)?)
    }

    fn get(&self, path: &str) -> Result<String> {
        self.beside(self.search.curl(path))?.read()
    }

    /// The documents that a search finds, which is none until the index exists.
    fn indexed(&self) -> u64 {
        search::count(INDEX, |path| self.get(path)).unwrap_or(0)
    }

    fn show_search(&self) -> Result<()> {
        let indexed = self.indexed();
        ensure!(indexed == EVENTS, "{INDEX} holds {indexed} documents, not {EVENTS}");
        let search = format!("/{INDEX}/_search?q=level:error+AND+service:checkout&size=1");
        announce(&format!("{INDEX} holds all {indexed} events. GET {search}"));
        print!("{}", self.get(&format!("{search}&pretty&filter_path=hits.total,hits.hits"))?);
        Ok(())
    }
}
