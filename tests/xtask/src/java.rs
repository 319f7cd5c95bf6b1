//! The Java around Kafka Connect plugins: the host's jars and runtime, the tests' plugins, and the linters.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::folders;
use crate::packages::{cached, jars, maven, maven_dependency};
use crate::process::{Run, command, words};

const CHECKSTYLE: &str = "10.26.1";
pub const DEBEZIUM: &str = "3.7.1.Final";
const HOST: &str = "runner/plugins/host";
const TEST_PLUGIN: &str = "tests/e2e/plugin";
/// Java SE, and the parts of the JDK that drivers commonly use.
const MODULES: &str = "java.se,jdk.charsets,jdk.crypto.ec,jdk.httpserver,jdk.management,jdk.naming.dns,jdk.net,\
                       jdk.security.auth,jdk.security.jgss,jdk.unsupported,jdk.zipfs";

/// The folder of the jars that the host runs on.
pub fn host_jars() -> Result<PathBuf> {
    let list = folders::workspace().join(HOST).join("jars.txt");
    cached(&format!("host-jars-{}", hash(std::slice::from_ref(&list))?), |folder| {
        let list = folders::read(&list)?;
        let coordinates = list.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split(' ').next());
        let parts: Vec<Vec<_>> = coordinates.map(|it| it.split(':').collect()).collect();
        let dependencies: String = parts.iter().map(|it| maven_dependency(it[0], it[1], it[2])).collect();
        jars(folder, &dependencies)
    })
}

/// Debezium's own archive of its connector for PostgreSQL.
pub fn debezium() -> Result<PathBuf> {
    let folder = cached(&format!("debezium-{DEBEZIUM}"), |folder| {
        let artifact = format!("io.debezium:debezium-connector-postgres:{DEBEZIUM}:tar.gz:plugin");
        maven(folder, &format!("dependency:copy -Dartifact={artifact}"))
    })?;
    Ok(folder.join(format!("debezium-connector-postgres-{DEBEZIUM}-plugin.tar.gz")))
}

/// The JAR of the plugin in `tests/e2e/plugin`, built anew whenever it has changed.
pub fn test_plugin() -> Result<PathBuf> {
    let folder = cached(&format!("test-plugin-{}", hash(&sources(TEST_PLUGIN)?)?), |folder| {
        compile(TEST_PLUGIN, &folder.join("classes"))?;
        words("jar --create --file shards.jar -C classes .").current_dir(folder).run()
    })?;
    Ok(folder.join("shards.jar"))
}

/// A Java runtime for the image, cut from this machine's JDK.
pub fn runtime() -> Result<PathBuf> {
    let version = words("jlink --version").read()?;
    let folder = cached(&format!("jre-{}", version.trim()), |folder| {
        let home = folder.join("jre");
        words(&format!("jlink --no-header-files --no-man-pages --add-modules {MODULES} --output")).arg(&home).run()?;
        // Shared class data halves the time that the JVM takes to start.
        command(home.join("bin/java")).arg("-Xshare:dump").read()?;
        // A distribution's modules may lack the authorities that it installs beside them.
        let jlink = std::fs::canonicalize(words("which jlink").read()?.trim())?;
        let jdk = jlink.ancestors().nth(2).context("jlink is not in a JDK")?;
        folders::copy(&jdk.join("lib/security/cacerts"), &home.join("lib/security/cacerts"))
    })?;
    Ok(folder.join("jre"))
}

pub fn install_all() -> Result<()> {
    debezium()?;
    test_plugin().map(drop)
}

/// Compiles with every warning as an error, and runs Checkstyle.
pub fn lint() -> Result<()> {
    compile(HOST, tempfile::tempdir()?.path())?;
    let checkstyle = cached(&format!("checkstyle-{CHECKSTYLE}"), |folder| {
        jars(folder, &maven_dependency("com.puppycrawl.tools", "checkstyle", CHECKSTYLE))
    })?;
    words("java -cp")
        .arg(checkstyle.join("*"))
        .args(["com.puppycrawl.tools.checkstyle.Main", "-c", "tests/xtask/config/checkstyle.xml", HOST, TEST_PLUGIN])
        .arg("tests/e2e/import")
        .current_dir(folders::workspace())
        .read()
        .map(drop)
}

fn compile(folder: &str, classes: &Path) -> Result<()> {
    words("javac --release 17 -Xlint:all -Werror -proc:none -cp")
        .arg(host_jars()?.join("*"))
        .arg("-d")
        .arg(classes)
        .args(sources(folder)?)
        .run()
}

fn sources(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files: Vec<_> =
        std::fs::read_dir(folders::workspace().join(folder))?.flatten().map(|it| it.path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "java"));
    files.sort();
    Ok(files)
}

fn hash(files: &[PathBuf]) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in files {
        folders::read(file)?.hash(&mut hasher);
    }
    Ok(format!("{:x}", hasher.finish()))
}
