//! The inside of the stack: Kubernetes and the servers, in namespaces with no route out.
//!
//! [`start_command`] makes the namespaces and [`init`] is their first process, so killing that one
//! process ends every server and pod, and undoes every mount and network setting.

pub mod cgroups;
mod isolation;
mod kubernetes;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use rustix::process::{Pid, WaitOptions, waitpid};

pub use self::kubernetes::import_image;
use crate::folders;
use crate::prerequisites::is_root;
use crate::process::{Run, process_ids, words};
use crate::servers::kafka::{Broker, Security, Settings};
use crate::servers::search::Distribution;
use crate::servers::{Server, Tuning, credentials};
use crate::stack::Stack;

/// The task that runs [`enter_cgroups`].
const ENTER_CGROUPS: &str = "__enter-cgroups";
/// The task that runs [`init`].
const INIT: &str = "__init-node";

/// The node's address on the pods' network. It exists only inside the node's namespace.
pub const IP: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 88, 0, 1));
const POD_NETWORK: &str = "10.88.0.0/24";
const SERVICE_NETWORK: &str = "10.96.0.0/24";
const NAME: &str = "node";
const BRIDGE: &str = "pods";

pub const KAFKA: SocketAddr = SocketAddr::new(IP, 9092);
pub const KAFKA_TLS: SocketAddr = SocketAddr::new(IP, 9093);
pub const KAFKA_MTLS: SocketAddr = SocketAddr::new(IP, 9094);
pub const KAFKA_SASL: SocketAddr = SocketAddr::new(IP, 9095);
pub const OPENSEARCH: SocketAddr = SocketAddr::new(IP, 9200);
pub const ELASTICSEARCH: SocketAddr = SocketAddr::new(IP, 9201);
pub const SECURE_SEARCH: SocketAddr = SocketAddr::new(IP, 9202);

/// Fails, with the reason, where no node can be started.
pub fn ensure_possible() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the Kubernetes node needs Linux");
    ensure!(is_root(), "the Kubernetes node needs root");
    ensure!(
        words("unshare --mount true").succeeds(),
        "the Kubernetes node needs namespaces, which root may not make here"
    );
    Ok(())
}

/// The command that starts a node, detached from the terminal.
pub fn start_command(stack: &Stack) -> Result<Command> {
    let mut command = words("setsid unshare --mount --net --uts --ipc --pid --fork --kill-child");
    command.arg(std::env::current_exe()?).arg(ENTER_CGROUPS).arg(stack.folder());
    Ok(command)
}

/// A node starts by running the current program again, so any program that starts a stack calls
/// this first. `None` means that this run is not such a step.
pub fn continue_start() -> Option<Result<()>> {
    let mut arguments = std::env::args_os().skip(1);
    let (step, stack) = (arguments.next()?, Stack::at(arguments.next()?.into()));
    match step.to_str()? {
        ENTER_CGROUPS => Some(enter_cgroups(&stack)),
        INIT => Some(init(&stack)),
        _ => None,
    }
}

/// Enters new cgroups and becomes [`init`], in a cgroup namespace whose root they are.
fn enter_cgroups(stack: &Stack) -> Result<()> {
    cgroups::enter_new(&stack.cgroup_list())?;
    Err(words("unshare --cgroup").arg(std::env::current_exe()?).arg(INIT).arg(stack.folder()).exec().into())
}

/// Starts everything and keeps it running.
fn init(stack: &Stack) -> Result<()> {
    let _alive = stack.claim()?;
    isolation::isolate(&stack.data())?;

    let (data, pki) = (stack.data(), stack.pki());
    credentials::make_certificates(&pki, IP)?;
    let search = |distribution: Distribution, name, address| {
        distribution.start(&data.join(name), &stack.log(name), address, Tuning::Frugal)
    };
    let mut searches = [
        search(Distribution::opensearch()?, "opensearch", OPENSEARCH)?,
        search(Distribution::elasticsearch()?, "elasticsearch", ELASTICSEARCH)?,
        Distribution::elasticsearch()?.start_secured(
            &data.join("secure-search"),
            &stack.log("secure-search"),
            SECURE_SEARCH,
            &pki,
        )?,
    ];
    let mut kafka = Broker::start(&Settings {
        folder: &data.join("kafka"),
        log: &stack.log("kafka"),
        address: KAFKA,
        tuning: Tuning::Frugal,
        security: Some(Security { pki: &pki, tls: KAFKA_TLS, mutual_tls: KAFKA_MTLS, sasl: KAFKA_SASL }),
        properties: "",
    })?;
    let mut servers = kubernetes::start(stack)?;
    kafka.wait_ready()?;
    kafka.grant_permissions()?;
    for search in &mut searches {
        search.wait_ready()?;
    }
    servers.push(kafka.server);
    servers.extend(searches.map(|search| search.server));

    folders::write(&stack.ready_marker(), "")?;
    supervise(&mut servers)
}

/// Restarts servers that end, and collects orphans as a first process must.
fn supervise(servers: &mut [Server]) -> Result<()> {
    loop {
        std::thread::sleep(Duration::from_secs(1));
        for server in servers.iter_mut() {
            if let Err(error) = server.ensure_running() {
                eprintln!("restarting: {error:#}");
                server.restart()?;
            }
        }
        // Waiting for "any child" would take the servers' exit codes too.
        let others = process_ids()?.filter(|pid| servers.iter().all(|it| Pid::from_child(&it.process.0) != *pid));
        for pid in others {
            // This fails for a process that is not our child, which is then not ours to collect.
            let _ = waitpid(Some(pid), WaitOptions::NOHANG);
        }
    }
}
