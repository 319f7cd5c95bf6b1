//! PostgreSQL with logical decoding, for whoever starts it.

use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use rustix::process::Signal;
use tempfile::TempDir;

use super::{Server, free_address};
use crate::folders;
use crate::prerequisites::is_root;
use crate::process::{Run, command};

pub const PASSWORD: &str = "postgres-secret";
const NOBODY: u32 = 65534;

/// The user and the database are both `postgres`.
pub struct Postgres {
    pub address: SocketAddr,
    server: Server,
    _folder: TempDir,
}

impl Postgres {
    pub fn start(host: IpAddr) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("weirgate-postgres-").tempdir()?;
        std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o777))?;
        let unprivileged = |name: &str, arguments: &str| {
            let mut program = Command::new(programs()?.join(name));
            program.args(arguments.split(' ')).current_dir(&folder);
            if is_root() {
                program.uid(NOBODY).gid(NOBODY);
            }
            anyhow::Ok(program)
        };
        folders::write(&folder.path().join("password"), PASSWORD)?;
        unprivileged("initdb", "-D data -U postgres --pwfile password --no-sync --no-locale -E UTF8")?.read()?;
        folders::write(&folder.path().join("data/pg_hba.conf"), "host all all 0.0.0.0/0 scram-sha-256\n")?;
        let address = free_address(host)?;
        let settings = "--wal_level=logical --fsync=off --unix_socket_directories=";
        let postgres = unprivileged("postgres", &format!("-D data -h {host} -p {} {settings}", address.port()))?;
        let mut server = Server::start(postgres, &folder.path().join("log"))?;
        server.wait_until(|| psql(address, "select 1").is_ok())?;
        Ok(Self { address, server, _folder: folder })
    }

    /// What the statements print: a line for each row.
    pub fn sql(&self, statements: &str) -> Result<String> {
        psql(self.address, statements)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // SIGTERM would wait for every client to leave.
        let _ = self.server.process.signal(Signal::QUIT);
    }
}

fn psql(address: SocketAddr, statements: &str) -> Result<String> {
    command(programs()?.join("psql"))
        .arg(format!("postgresql://postgres:{PASSWORD}@{address}/postgres"))
        .args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--command", statements])
        .read()
}

/// Debian keeps them off `PATH`, in a folder for each version.
fn programs() -> Result<PathBuf> {
    let versions = std::fs::read_dir("/usr/lib/postgresql").context("PostgreSQL is not installed")?;
    let folders = versions.flatten().map(|version| version.path().join("bin"));
    folders.filter(|folder| folder.join("initdb").exists()).max().context("PostgreSQL's server is not installed")
}
