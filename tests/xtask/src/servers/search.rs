//! One node of Elasticsearch or OpenSearch.

use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::credentials::APP;
use super::{Server, Tuning};
use crate::prerequisites::is_root;
use crate::process::{Run, command, words};
use crate::{folders, packages};

/// The user and group `nobody`.
const UNPRIVILEGED: u32 = 65534;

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
    pub client: Client,
}

/// Makes requests to one node.
#[derive(Clone)]
pub struct Client {
    pub url: String,
    curl_options: Vec<String>,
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
        Ok(Self { program: "opensearch", variable_prefix: "OPENSEARCH", home, java_home, default_settings: "" })
    }

    /// Starts an empty node in `folder`, open to all, and returns before it is ready.
    pub fn start(&self, folder: &Path, log: &Path, address: SocketAddr, tuning: Tuning) -> Result<Search> {
        self.configure(folder, address, tuning, self.default_settings)?;
        Ok(Search { server: self.launch(folder, log)?, client: Client::plain(address) })
    }

    /// Starts an empty Elasticsearch that takes only HTTPS and knows the superuser [`APP`], and
    /// returns before it is ready.
    pub fn start_secured(&self, folder: &Path, log: &Path, address: SocketAddr, pki: &Path) -> Result<Search> {
        self.configure(folder, address, Tuning::Frugal, include_str!("../../config/search-secured.yaml"))?;
        for file in ["ca.crt", "server.crt", "server.key"] {
            folders::copy(&pki.join(file), &folder.join("config").join(file))?;
        }
        self.program("elasticsearch-users", folder)?
            .args(["useradd", APP.name, "-p", APP.password, "-r", "superuser"])
            .read()?;
        let curl_options = vec![
            "--cacert".to_owned(),
            pki.join("ca.crt").display().to_string(),
            "--user".to_owned(),
            format!("{}:{}", APP.name, APP.password),
        ];
        let client = Client { url: format!("https://{address}"), curl_options };
        Ok(Search { server: self.launch(folder, log)?, client })
    }

    fn configure(&self, folder: &Path, address: SocketAddr, tuning: Tuning, settings: &str) -> Result<()> {
        folders::recreate(folder)?;
        folders::create(&folder.join("tmp"))?;
        words("cp -R").arg(self.home.join("config")).arg(folder).run()?;
        let config = folder.join("config");
        let common = include_str!("../../config/search.yaml")
            .replace("{folder}", &folder.to_string_lossy())
            .replace("{host}", &address.ip().to_string())
            .replace("{port}", &address.port().to_string());
        folders::write(&config.join(format!("{}.yml", self.program)), common + settings)?;

        // The tuning chooses heap and collector, and the log of collections is of no use here.
        let jvm_options = config.join("jvm.options");
        let shipped = folders::read(&jvm_options)?;
        let kept = shipped.lines().filter(|line| !["-Xm", "-Xlog", "G1"].iter().any(|it| line.contains(it)));
        let options: Vec<_> = kept.chain(tuning.java_options().split(' ')).collect();
        folders::write(&jvm_options, options.join("\n"))
    }

    fn launch(&self, folder: &Path, log: &Path) -> Result<Server> {
        Server::start(self.program(self.program, folder)?, log)
    }

    fn program(&self, name: &str, folder: &Path) -> Result<Command> {
        let variable = |name| format!("{}_{name}", self.variable_prefix);
        let mut program = command(self.home.join("bin").join(name));
        program
            .current_dir(folder)
            .env("TMPDIR", folder.join("tmp"))
            .env(variable("TMPDIR"), folder.join("tmp"))
            .env(variable("PATH_CONF"), folder.join("config"))
            .env(variable("JAVA_HOME"), &self.java_home);
        // Both servers refuse to run as root.
        if is_root() {
            words(&format!("chown -R {UNPRIVILEGED}:{UNPRIVILEGED}")).arg(folder).run()?;
            program.uid(UNPRIVILEGED).gid(UNPRIVILEGED);
        }
        Ok(program)
    }
}

impl Search {
    pub fn wait_ready(&mut self) -> Result<()> {
        let mut health = self.client.curl("/_cluster/health?wait_for_status=yellow");
        self.server.wait_until(|| health.succeeds())
    }
}

impl Client {
    pub fn plain(address: SocketAddr) -> Self {
        Self { url: format!("http://{address}"), curl_options: Vec::new() }
    }

    /// A request that fails unless the reply is a success.
    pub fn curl(&self, path: &str) -> Command {
        let mut curl = words("curl --silent --show-error --fail-with-body --noproxy * --max-time 120");
        curl.args(&self.curl_options).arg(format!("{}{path}", self.url));
        curl
    }
}

/// How many documents a search of `index` finds now. `get` requests a path from the server.
pub fn count(index: &str, get: impl Fn(&str) -> Result<String>) -> Result<u64> {
    get(&format!("/{index}/_refresh"))?;
    number_at("/count", &get(&format!("/{index}/_count"))?)
}

/// The number that a JSON pointer names in a reply.
pub fn number_at(pointer: &str, reply: &str) -> Result<u64> {
    let json: serde_json::Value = serde_json::from_str(reply)?;
    let number = json.pointer(pointer).and_then(serde_json::Value::as_u64);
    number.with_context(|| format!("no {pointer} in {reply}"))
}

fn java_home() -> Result<PathBuf> {
    let settings = words("java -XshowSettings:properties -version").output()?.stderr;
    String::from_utf8_lossy(&settings)
        .lines()
        .find_map(|line| line.trim().strip_prefix("java.home = "))
        .map(PathBuf::from)
        .context("`java -XshowSettings:properties -version` does not tell java.home")
}
