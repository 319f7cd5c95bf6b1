//! Other projects' programs that judge Weirgate in the end-to-end tests.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::folders;
use crate::packages::{self, cached, conda};
use crate::prerequisites::{self, MONITORING, POSTGRES};
use crate::process::{Run, command};

const PROMETHEUS: &str = "2.34.0";
/// The version that Argo CD's interpreter implements.
const LUA: &str = "5.1.5";
const GO: &str = "1.26.3";

/// Debian's build cannot discover pods, and this one comes without `promtool`, so both are needed.
pub fn prometheus() -> Result<PathBuf> {
    Ok(programs_of("prometheus", PROMETHEUS)?.join("prometheus"))
}

pub fn lua() -> Result<PathBuf> {
    Ok(programs_of("lua", LUA)?.join("lua"))
}

/// The program in `tests/e2e/kstatus`, linted and built anew whenever it has changed.
pub fn kstatus() -> Result<PathBuf> {
    let source = folders::workspace().join("tests/e2e/kstatus");
    let mut hasher = DefaultHasher::new();
    for file in ["main.go", "go.mod"] {
        folders::read(&source.join(file))?.hash(&mut hasher);
    }
    let programs = programs_of("go-nocgo", GO)?;
    let folder = cached(&format!("kstatus-{:x}", hasher.finish()), |folder| {
        let run = |program: &str, arguments: &[&str]| {
            let mut tool = command(programs.join(program));
            tool.args(arguments).current_dir(&source).env("CGO_ENABLED", "0").env_remove("GOROOT").read()
        };
        ensure!(run("gofmt", &["-l", "."])?.is_empty(), "run gofmt in {}", source.display());
        run("go", &["build", "-buildvcs=false", "-o", &folder.join("kstatus").to_string_lossy()])?;
        run("go", &["vet"]).map(drop)
    })?;
    Ok(folder.join("kstatus"))
}

/// Installs them all, since the tests have no network to do so themselves.
pub fn install_all() -> Result<()> {
    prerequisites::ensure(&[MONITORING, POSTGRES])?;
    crate::packages::kafka_for_transactions()?;
    prometheus()?;
    lua()?;
    packages::tika_server()?;
    packages::seaweedfs()?;
    crate::java::install_all()?;
    kstatus().map(drop)
}

fn programs_of(package: &str, version: &str) -> Result<PathBuf> {
    Ok(cached(&format!("{package}-{version}"), |folder| conda(folder, &format!("{package}={version}")))?.join("bin"))
}
