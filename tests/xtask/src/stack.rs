//! The stack as seen from outside: start it, deploy to it, run commands in it, stop it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::image::Image;
use crate::node::{self, cgroups};

use crate::process::{Run, announce, cargo, forget_interrupt, process_ids, wait_until, words};
use crate::servers::{START_PATIENCE, log_tail};
use crate::{folders, packages, tools};

const STOP_PATIENCE: Duration = Duration::from_secs(60);

/// One instance of the stack, known by its state folder. It may or may not be running.
pub struct Stack {
    folder: PathBuf,
}

impl Stack {
    /// The instance that the environment names. It fails where no stack can run.
    pub fn locate() -> Result<Self> {
        node::ensure_possible()?;
        let default = folders::cache()?.join("stack");
        Ok(Self::at(folders::from_environment("WEIRGATE_STATE").unwrap_or(default)))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// All that is removed when the stack stops.
    pub(crate) fn data(&self) -> PathBuf {
        self.folder.join("node-data")
    }

    /// The logs, which stay until the next start.
    pub fn logs(&self) -> PathBuf {
        self.folder.join("node-logs")
    }

    pub(crate) fn log(&self, name: &str) -> PathBuf {
        self.logs().join(format!("{name}.log"))
    }

    pub(crate) fn kubeconfig(&self) -> PathBuf {
        self.data().join("kubeconfig")
    }

    pub(crate) fn pki(&self) -> PathBuf {
        self.data().join("pki")
    }

    pub(crate) fn cgroup_list(&self) -> PathBuf {
        self.data().join("cgroups")
    }

    pub(crate) fn ready_marker(&self) -> PathBuf {
        self.data().join("ready")
    }

    fn pid_file(&self) -> PathBuf {
        self.data().join("pid")
    }

    fn image_file(&self) -> PathBuf {
        self.data().join("image")
    }

    /// Keeps other tasks from starting, stopping or deploying meanwhile.
    fn lock(&self) -> Result<File> {
        folders::lock(&self.folder.join("tasks.lock"))
    }

    /// Records the calling process as the node's first. The lock on the file shows that it lives,
    /// which its id alone would not, since ids are reused.
    pub(crate) fn claim(&self) -> Result<File> {
        // `/proc` is still the host's here, so this is the id that the host knows.
        let pid = fs::read_link("/proc/self")?;
        let lock = folders::lock(&self.pid_file())?;
        folders::write(&self.pid_file(), pid.as_os_str().as_encoded_bytes())?;
        Ok(lock)
    }

    fn init_process(&self) -> Option<Pid> {
        File::open(self.pid_file()).ok()?.try_lock_shared().err()?;
        Pid::from_raw(fs::read_to_string(self.pid_file()).ok()?.parse().ok()?)
    }

    pub fn is_up(&self) -> bool {
        self.init_process().is_some() && self.ready_marker().exists()
    }

    /// Starts Kubernetes and the servers, unless they are up. They outlive this process.
    pub fn start(&self) -> Result<()> {
        let _lock = self.lock()?;
        if self.is_up() {
            return Ok(());
        }
        self.tear_down()?;
        packages::install_all()?;
        announce("Starting Kubernetes, Kafka, OpenSearch and Elasticsearch");
        self.boot().or_else(|error| {
            forget_interrupt();
            self.tear_down()?;
            Err(error)
        })
    }

    /// Starts the stack for as long as the result is kept. One that was up already stays up.
    pub fn borrow(&self) -> Result<Loan<'_>> {
        let loan = Loan { to_stop: (!self.is_up()).then_some(self) };
        self.start()?;
        Ok(loan)
    }

    fn boot(&self) -> Result<()> {
        folders::recreate(&self.logs())?;
        let log = self.log("node");
        let output = File::create(&log)?;
        let mut node =
            node::start_command(self)?.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).spawn()?;
        let booted = wait_until("the stack", 2 * START_PATIENCE, || {
            if node.try_wait()?.is_some() {
                bail!("the stack did not start. {}", log_tail(&log));
            }
            Ok(self.is_up())
        });
        if booted.is_err() {
            node.kill()?;
        }
        booted
    }

    pub fn import(&self, image: &Image) -> Result<()> {
        let mut archives = [&image.archive].into_iter().chain(&image.with_java);
        archives.try_for_each(|archive| node::import_image(self.enter("--mount", &words("ctr"))?, archive))
    }

    /// Gives the node `image`, and installs or upgrades the chart with it.
    pub fn deploy(&self, image: &Image) -> Result<()> {
        let _lock = self.lock()?;
        announce(&format!("Installing the chart with {}", image.name()));
        self.import(image)?;
        folders::write(&self.image_file(), image.name())?;

        let mut helm = words("helm upgrade --install weirgate charts/weirgate");
        helm.current_dir(folders::workspace())
            .args(["--namespace", "weirgate-system", "--create-namespace", "--wait"])
            .arg(format!("--set-string=image.repository={}", image.repository))
            .arg(format!("--set-string=image.tag={}", image.tag));
        // A test may have scaled or patched what the chart owns.
        helm.arg("--force-conflicts");
        let values = folders::workspace().join("tests/xtask/chart-values.yaml");
        if values.exists() {
            helm.arg("--values").arg(values);
        }
        self.inside(&helm)?.read()?;
        Ok(())
    }

    /// `command`, run in the node's network, with the servers' addresses in its environment.
    /// Its files, processes and working folder are the caller's.
    pub fn inside(&self, command: &Command) -> Result<Command> {
        if command.get_program() == "cargo" {
            // It could not download anything from in there.
            cargo("fetch --target host-tuple").read()?;
            tools::install_all()?;
        }
        let mut command = self.enter("--net", command)?;
        command.envs(self.client_environment()?).envs([
            ("NODE_IP", node::IP.to_string()),
            ("KAFKA", node::KAFKA.to_string()),
            ("KAFKA_TLS", node::KAFKA_TLS.to_string()),
            ("KAFKA_MTLS", node::KAFKA_MTLS.to_string()),
            ("KAFKA_SASL", node::KAFKA_SASL.to_string()),
            ("SEARCH", format!("http://{}", node::OPENSEARCH)),
            ("ELASTICSEARCH", format!("http://{}", node::ELASTICSEARCH)),
            ("SECURE_SEARCH", format!("https://{}", node::SECURE_SEARCH)),
        ]);
        command
            .env("PKI", self.pki())
            .env("AWS_PYTHON", packages::aws_python()?)
            .env("KAFKA_CLASSPATH", packages::kafka_classpath()?)
            .env("WEIRGATE_BIN", folders::release_program("weirgate"));
        if let Ok(image) = fs::read_to_string(self.image_file()) {
            command.env("WEIRGATE_IMAGE", image);
        }
        Ok(command)
    }

    /// What `kubectl` and `helm` need.
    pub(crate) fn client_environment(&self) -> Result<[(&'static str, OsString); 4]> {
        let mut path = packages::kubernetes()?.into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        // The caller's proxy cannot be reached from the node.
        let direct = OsString::from("*");
        Ok([
            ("PATH", path),
            ("KUBECONFIG", self.kubeconfig().into()),
            ("NO_PROXY", direct.clone()),
            ("no_proxy", direct),
        ])
    }

    fn enter(&self, namespace: &str, inner: &Command) -> Result<Command> {
        let init = self.init_process().filter(|_| self.is_up());
        let init = init.context("the stack is not up; start it with `cargo xtask up`")?;
        let mut command = words(&format!("nsenter --target {init} {namespace} --"));
        command.arg(inner.get_program()).args(inner.get_args());
        command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        if let Some(folder) = inner.get_current_dir() {
            command.current_dir(folder);
        }
        Ok(command)
    }

    /// Ends the stack and the commands that run in it, and removes its data.
    pub fn stop(&self) -> Result<()> {
        let _lock = self.lock()?;
        self.tear_down()
    }

    /// Also clears away what a stack that was killed left behind.
    fn tear_down(&self) -> Result<()> {
        if let Some(init) = self.init_process() {
            announce("Stopping the stack");
            let network = |pid: Pid| fs::read_link(Path::new("/proc").join(pid.to_string()).join("ns/net")).ok();
            let inside = network(init);
            ensure!(inside != network(getpid()), "the stack cannot be stopped from inside `cargo xtask exec`");
            let members: Vec<_> = process_ids()?.filter(|pid| inside.is_some() && network(*pid) == inside).collect();
            for pid in members {
                // It may have ended with the first process already.
                let _ = kill_process(pid, Signal::KILL);
            }
        }
        wait_until("the stack's processes to end", STOP_PATIENCE, || Ok(cgroups::remove(&self.cgroup_list()).is_ok()))?;
        folders::remove(&self.data())
    }
}

/// The use of a running stack. See [`Stack::borrow`].
pub struct Loan<'a> {
    to_stop: Option<&'a Stack>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        forget_interrupt();
        if let Some(Err(error)) = self.to_stop.map(Stack::stop) {
            eprintln!("cannot stop the stack: {error:#}");
        }
    }
}
