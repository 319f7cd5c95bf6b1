//! Finds the host, or builds it from the sources that this program carries.

use std::env::{home_dir, var_os};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache;

pub const ADVICE: &str = "plugins need Java 17 or later on PATH or in JAVA_HOME";

const JARS: &str = include_str!("../../host/jars.txt");

macro_rules! sources {
    ($($class:literal)*) => {
        &[$((concat!($class, ".java"), include_str!(concat!("../../host/", $class, ".java")))),*]
    };
}

const SOURCES: &[(&str, &str)] = sources!(
    "BadRecord" "ConnectorRun" "Encoder" "Frame" "Gauges" "Host" "JsonWriter" "Link" "Log" "Main" "Offsets" "Plugin"
    "Shipper" "Shortcut" "TaskRun" "Times" "Transforms" "Unsettled" "Watchdog"
);

pub fn java() -> PathBuf {
    jdk_program("java")
}

fn jdk_program(name: &str) -> PathBuf {
    var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin")).unwrap_or_default().join(name)
}

/// The folder of the host's classes and jars: the one that the image brings, or one in the cache.
pub fn locate() -> io::Result<PathBuf> {
    if let Some(folder) = var_os("WEIRGATE_PLUGIN_HOST") {
        return Ok(folder.into());
    }
    let everything: String = SOURCES.iter().map(|(_, text)| *text).chain([JARS]).collect();
    cache::folder(&format!("host-{:.16}", cache::digest(everything.as_bytes())?), |folder| {
        tracing::info!("building the host for plugins, once");
        install(folder)
    })
    .map_err(|error| io::Error::other(format!("cannot build the host for plugins: {error}")))
}

/// Fills `folder` with Kafka Connect's jars and the host's classes.
pub fn install(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for (coordinates, sha256) in JARS.lines().filter(|line| !line.starts_with('#')).filter_map(|it| it.split_once(' '))
    {
        let jar = fetch(coordinates, folder)?;
        if cache::sha256(&jar)? != sha256 {
            return Err(io::Error::other(format!("the copy of {coordinates} is not the published one; delete it")));
        }
    }
    let sources = tempfile::tempdir_in(folder)?;
    let mut javac = Command::new(jdk_program("javac"));
    javac.args(["--release", "17", "-proc:none", "-nowarn", "-cp"]).arg(folder.join("*"));
    javac.arg("-d").arg(folder.join("classes"));
    for (name, text) in SOURCES {
        fs::write(sources.path().join(name), text)?;
        javac.arg(sources.path().join(name));
    }
    run(&mut javac, "install a JDK, 17 or later")
}

/// Copies a jar into `folder`: from a folder of jars, from Maven's local repository, or through Maven.
fn fetch(coordinates: &str, folder: &Path) -> io::Result<PathBuf> {
    let [group, artifact, version] = coordinates.split(':').collect::<Vec<_>>()[..] else {
        return Err(io::Error::other(format!("{coordinates} names no jar")));
    };
    let name = format!("{artifact}-{version}.jar");
    let in_repository =
        |home: PathBuf| home.join(format!(".m2/repository/{}/{artifact}/{version}", group.replace('.', "/")));
    let places = var_os("WEIRGATE_CONNECT_JARS").map(PathBuf::from).into_iter().chain(home_dir().map(in_repository));
    match places.map(|place| place.join(&name)).find(|jar| jar.is_file()) {
        Some(jar) => drop(fs::copy(jar, folder.join(&name))?),
        None => run(
            Command::new("mvn")
                .args(["--quiet", "--batch-mode", "dependency:copy", "-DoutputDirectory=."])
                .arg(format!("-Dartifact={coordinates}"))
                .current_dir(folder),
            &format!("install Maven, or put {name} in a folder and name that in WEIRGATE_CONNECT_JARS"),
        )?,
    }
    Ok(folder.join(name))
}

fn run(command: &mut Command, advice: &str) -> io::Result<()> {
    let cause = match command.output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).replace('\n', " "),
        Err(error) => error.to_string(),
    };
    Err(io::Error::other(format!("{}: {cause:.300}; {advice}", command.get_program().display())))
}
