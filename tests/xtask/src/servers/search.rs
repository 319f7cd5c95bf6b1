//! One node of Elasticsearch or OpenSearch.

use std::net::{SocketAddr, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{Server, Tuning, curl};
use crate::prerequisites::is_root;
use crate::process::{Run, command, words};
use crate::{folders, packages};

const NOBODY: u32 = 65534;

/// A distribution of either server. They are set up alike, under different names.
pub struct Distribution {
    program: &'static str,
    variable_prefix: &'static str,
    home: PathBuf,
    java_home: PathBuf,
    default_settings: &'static str,
}

pub struct Search {
    pub server: Server,
    pub url: String,
    address: SocketAddr,
}

impl Distribution {
    pub fn elasticsearch() -> Result<Self> {
        Ok(Self {
            program: "elasticsearch",
            variable_prefix: "ES",
            home: packages::elasticsearch()?,
            java_home: java_home()?,
            default_settings: "xpack.security.enabled: false",
        })
    }

    pub fn opensearch() -> Result<Self> {
        let (home, java_home) = packages::opensearch()?;
        Ok(Self {
            program: "opensearch",
            variable_prefix: "OPENSEARCH",
            home,
            java_home,
            default_settings: "",
        })
    }

    /// Starts an empty node in `folder`, open to all, and returns before it is ready.
    pub fn start(
        &self,
        folder: &Path,
        log: &Path,
        address: SocketAddr,
        tuning: Tuning,
    ) -> Result<Search> {
        self.configure(folder, address, tuning, self.default_settings)?;
        Ok(Search {
            server: self.launch(folder, log)?,
            url: format!("http://{address}"),
            address,
        })
    }

    fn configure(
        &self,
        folder: &Path,
        address: SocketAddr,
        tuning: Tuning,
        settings: &str,
    ) -> Result<()> {
        folders::recreate(folder)?;
        folders::create(&folder.join("tmp"))?;
        words("cp -R")
            .arg(self.home.join("config"))
            .arg(folder)
            .run()?;
        let config = folder.join("config");
        let common = include_str!("../../config/search.yaml")
            .replace("{folder}", &folder.to_string_lossy())
            .replace("{host}", &address.ip().to_string())
            .replace("{port}", &address.port().to_string());
        folders::write(
            &config.join(format!("{}.yml", self.program)),
            common + settings,
        )?;

        // The tuning chooses heap and collector, and the log of collections is of no use here.
        let jvm_options = config.join("jvm.options");
        let shipped = folders::read(&jvm_options)?;
        let kept = shipped
            .lines()
            .filter(|line| !["-Xm", "-Xlog", "G1"].iter().any(|it| line.contains(it)));
        let options: Vec<_> = kept.chain(tuning.java_options().split(' ')).collect();
        folders::write(&jvm_options, options.join("\n"))
    }

    fn launch(&self, folder: &Path, log: &Path) -> Result<Server> {
        // Both servers refuse to run as root.
        if is_root() {
            words(&format!("chown -R {NOBODY}")).arg(folder).run()?;
        }
        Server::start(self.program(self.program, folder), log)
    }

    fn program(&self, name: &str, folder: &Path) -> Command {
        let variable = |name| format!("{}_{name}", self.variable_prefix);
        let mut program = command(self.home.join("bin").join(name));
        program
            .current_dir(folder)
            .env("TMPDIR", folder.join("tmp"))
            .env(variable("TMPDIR"), folder.join("tmp"))
            .env(variable("PATH_CONF"), folder.join("config"))
            .env(variable("JAVA_HOME"), &self.java_home);
        if is_root() {
            program.uid(NOBODY).gid(NOBODY);
        }
        program
    }
}

impl Search {
    pub fn wait_ready(&mut self) -> Result<()> {
        let health = format!("{}/_cluster/health?wait_for_status=yellow", self.url);
        self.server
            .wait_until(|| TcpStream::connect(self.address).is_ok() && curl(&health).succeeds())
    }
}

/// How many documents a search of `index` finds now.
pub fn count(url: &str, index: &str, curl: impl Fn(&str) -> Result<Command>) -> Result<u64> {
    curl(&format!("{url}/{index}/_refresh"))?.read()?;
    let reply = curl(&format!("{url}/{index}/_count"))?.read()?;
    let count = serde_json::from_str::<serde_json::Value>(&reply)?["count"].as_u64();
    count.with_context(|| format!("no count in {reply}"))
}

fn java_home() -> Result<PathBuf> {
    let settings = words("java -XshowSettings:properties -version")
        .output()?
        .stderr;
    String::from_utf8_lossy(&settings)
        .lines()
        .find_map(|line| line.trim().strip_prefix("java.home = "))
        .map(PathBuf::from)
        .context("`java -XshowSettings:properties -version` does not tell java.home")
}
