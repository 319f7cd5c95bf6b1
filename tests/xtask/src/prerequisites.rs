//! What a task needs from the machine. Root on Debian or Ubuntu gets it installed.

use anyhow::{Result, bail};

use crate::process::{Run, announce, command, words};

pub struct Prerequisite {
    name: &'static str,
    /// A shell command that succeeds if it is there. Without one, `name` is looked for on `PATH`.
    probe: Option<&'static str>,
    debian_package: Option<&'static str>,
}

const fn program(name: &'static str, debian_package: &'static str) -> Prerequisite {
    Prerequisite { name, probe: None, debian_package: Some(debian_package) }
}

const fn probed(name: &'static str, probe: &'static str, debian_package: &'static str) -> Prerequisite {
    Prerequisite { name, probe: Some(probe), debian_package: Some(debian_package) }
}

/// To build the product.
pub const BUILD: &[Prerequisite] = &[
    program("cc", "gcc"),
    program("c++", "g++"),
    program("make", "make"),
    program("strip", "binutils"),
    program("pkg-config", "pkg-config"),
    probed("OpenSSL's headers", "pkg-config --exists openssl", "libssl-dev"),
];

/// To build the image for plugins.
pub const JAVA: &[Prerequisite] = &[JDK, MAVEN];

const JDK: Prerequisite = probed("a JDK, 17 or later", "javac --release 17 -version", "default-jdk-headless");
const MAVEN: Prerequisite = program("mvn", "maven");

/// To test Debezium.
pub const POSTGRES: &[Prerequisite] = &[probed("PostgreSQL", "ls /usr/lib/postgresql/*/bin/initdb", "postgresql")];

/// To run Kafka and Elasticsearch.
pub const SERVERS: &[Prerequisite] = &[JDK, MAVEN, program("curl", "curl"), program("unzip", "unzip")];

/// To run Kubernetes, and the rest of the stack beside [`SERVERS`].
pub const NODE: &[Prerequisite] = &[
    Prerequisite { name: "micromamba", probe: None, debian_package: None },
    program("etcd", "etcd-server"),
    program("containerd", "containerd"),
    program("runc", "runc"),
    probed("the CNI plugins", "test -x /usr/lib/cni/bridge", "containernetworking-plugins"),
    program("iptables", "iptables"),
    program("conntrack", "conntrack"),
    program("ip", "iproute2"),
    program("nsenter", "util-linux"),
    program("setpriv", "util-linux"),
    program("openssl", "openssl"),
    probed("Python, with venv", "python3 -c 'import ensurepip'", "python3-venv"),
];

/// To lint.
pub const LINTERS: &[Prerequisite] = &[
    program("shellcheck", "shellcheck"),
    program("luacheck", "lua-check"),
    program("git", "git"),
    Prerequisite {
        name: "rustfmt and clippy (rustup component add rustfmt clippy)",
        probe: Some("cargo fmt --version && cargo clippy --version"),
        debian_package: None,
    },
];

/// To test the chart's alerts.
pub const MONITORING: &[Prerequisite] = &[program("promtool", "prometheus")];

/// To produce records that the tests' own client cannot.
pub const CLIENTS: &[Prerequisite] = &[KCAT];

const KCAT: Prerequisite = program("kcat", "kcat");

/// To benchmark.
pub const BENCH: &[Prerequisite] = &[
    program("openssl", "openssl"),
    program("rsyslogd", "rsyslog"),
    probed("rsyslog's imkafka", "ls /usr/lib*/rsyslog /usr/lib/*/rsyslog | grep imkafka", "rsyslog-kafka"),
    probed(
        "rsyslog's omelasticsearch",
        "ls /usr/lib*/rsyslog /usr/lib/*/rsyslog | grep omelasticsearch",
        "rsyslog-elasticsearch",
    ),
];

impl Prerequisite {
    fn is_missing(&self) -> bool {
        let on_path = format!("command -v {}", self.name);
        !command("sh").args(["-c", self.probe.unwrap_or(&on_path)]).succeeds()
    }
}

/// Installs what is missing and can be installed, then names all that is still missing.
pub fn ensure(groups: &[&[Prerequisite]]) -> Result<()> {
    let mut missing: Vec<_> = groups.iter().copied().flatten().collect();
    missing.retain(|prerequisite| prerequisite.is_missing());
    let packages: Vec<_> = missing.iter().filter_map(|it| it.debian_package).collect();
    if !packages.is_empty() && is_root() && words("apt-get --version").succeeds() {
        if let Err(error) = install(&packages) {
            eprintln!("{error:#}");
        }
        missing.retain(|prerequisite| prerequisite.is_missing());
    }
    if missing.is_empty() {
        return Ok(());
    }
    let lines = missing.iter().map(|it| match it.debian_package {
        Some(package) => format!("\n  {} (Debian package {package})", it.name),
        None => format!("\n  {}", it.name),
    });
    bail!("install these and try again:{}", lines.collect::<String>())
}

fn install(packages: &[&str]) -> Result<()> {
    announce(&format!("Installing {}", packages.join(", ")));
    words("apt-get update").read()?;
    words("apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=300")
        .args(packages)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .read()?;
    Ok(())
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_message_names_all_that_is_missing_and_nothing_else() {
        let [first, present, second] =
            ["no-such-tool", "sh", "nor-this-one"].map(|name| Prerequisite { name, probe: None, debian_package: None });
        let error = ensure(&[&[first, present], &[second]]).unwrap_err();
        assert_eq!(error.to_string(), "install these and try again:\n  no-such-tool\n  nor-this-one");
    }
}
