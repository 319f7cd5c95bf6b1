//! The servers' distributions, installed into the cache on first use.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::folders;
use crate::process::{Run, announce, command, words};

const KAFKA: &str = "4.3.1";
const KAFKA_FOR_TRANSACTIONS: &str = "4.2.2";
const LOG4J: &str = "2.25.5";
const ELASTICSEARCH: &str = "8.19.21";
const OPENSEARCH: &str = "3.5.0";
const SOLR: &str = "9.10.1";
const APICURIO: &str = "2.6.13.Final";
const TIKA: &str = "3.3.3";
const TIKA_SERVER: &str = "3.3.2";
const SEAWEEDFS: &str = "4.18";
const HELM: &str = "4.2.0";
const BOTOCORE: &str = "1.45.11";
const MSK_SIGNER: &str = "1.0.2";
const CONFLUENT_PYTHON: &str = "confluent-kafka[avro,json,protobuf]==2.16.2 grpcio-tools==1.86.1 \
    ruff==0.17.8 mypy==2.5.0 types-protobuf==7.37.0.20261227";
pub const KUBERNETES: &str = "1.34.3";

/// The Java class path of Kafka's broker, its tools and Kafka Connect.
pub fn kafka_classpath() -> Result<PathBuf> {
    let folder = cached(&format!("kafka-{KAFKA}"), |folder| {
        let kafka =
            ["kafka_2.13", "kafka-tools", "connect-runtime", "connect-json", "connect-transforms", "connect-file"]
                .map(|artifact| maven_dependency("org.apache.kafka", artifact, KAFKA));
        let logging = maven_dependency("org.apache.logging.log4j", "log4j-slf4j-impl", LOG4J);
        jars(folder, &(kafka.concat() + &logging))
    })?;
    Ok(folder.join("*"))
}

/// The class path of a broker that can be killed in a transaction. Since 4.3.0 a broker drops the
/// markers of partitions that have no leader at that moment (KAFKA-20734), and they hang for good.
pub fn kafka_for_transactions() -> Result<PathBuf> {
    let broker = maven_dependency("org.apache.kafka", "kafka_2.13", KAFKA_FOR_TRANSACTIONS)
        + &maven_dependency("org.apache.logging.log4j", "log4j-slf4j-impl", LOG4J);
    Ok(cached(&format!("kafka-broker-{KAFKA_FOR_TRANSACTIONS}"), |folder| jars(folder, &broker))?.join("*"))
}

/// The folder of MirrorMaker 2's connectors, as a plugin of Kafka Connect.
pub fn mirror_maker() -> Result<PathBuf> {
    cached(&format!("mirror-maker-{KAFKA}"), |folder| {
        ["connect-mirror", "connect-mirror-client"]
            .iter()
            .try_for_each(|jar| maven(folder, &format!("dependency:copy -Dartifact=org.apache.kafka:{jar}:{KAFKA}")))
    })
}

/// The Java class path of Solr, with the classes that start a cluster in one process.
pub fn solr_classpath() -> Result<PathBuf> {
    let dependency = maven_dependency("org.apache.solr", "solr-test-framework", SOLR);
    Ok(cached(&format!("solr-{SOLR}"), |folder| jars(folder, &dependency))?.join("*"))
}

/// The JAR that holds Tika with all its parsers.
pub fn tika() -> Result<PathBuf> {
    tika_jar("tika-app", TIKA)
}

pub fn tika_server() -> Result<PathBuf> {
    tika_jar("tika-server-standard", TIKA_SERVER)
}

fn tika_jar(artifact: &str, version: &str) -> Result<PathBuf> {
    let name = format!("{artifact}-{version}");
    let goal = format!("dependency:copy -Dartifact=org.apache.tika:{artifact}:{version}");
    Ok(cached(&name, |folder| maven(folder, &goal))?.join(name + ".jar"))
}

/// The program of SeaweedFS, which speaks S3's API.
pub fn seaweedfs() -> Result<PathBuf> {
    let folder = cached(&format!("seaweedfs-{SEAWEEDFS}"), |folder| conda(folder, &format!("seaweedfs={SEAWEEDFS}")))?;
    Ok(folder.join("bin/weed"))
}

pub(crate) fn jars(folder: &Path, dependencies: &str) -> Result<()> {
    folders::write(&folder.join("pom.xml"), include_str!("../config/pom.xml").replace("{dependencies}", dependencies))?;
    maven(folder, "dependency:copy-dependencies -DincludeScope=runtime")
}

/// Elasticsearch's home folder.
pub fn elasticsearch() -> Result<PathBuf> {
    let name = format!("elasticsearch-{ELASTICSEARCH}");
    let folder = cached(&format!("{name}-api-keys"), |folder| {
        let artifact = format!("org.elasticsearch.distribution.integ-test-zip:elasticsearch:{ELASTICSEARCH}:zip");
        maven(folder, &format!("dependency:copy -Dartifact={artifact}"))?;
        let archive = folder.join(format!("{name}.zip"));
        words("unzip -q").arg(&archive).current_dir(folder).run()?;
        std::fs::remove_file(archive)?;
        add_analyzer_names(&folder.join(&name), &folder.join("plugin"))
    })?;
    Ok(folder.join(name))
}

/// Builds, in `scratch`, the plugin without which this distribution cannot store API keys.
fn add_analyzer_names(home: &Path, scratch: &Path) -> Result<()> {
    let plugin = home.join("plugins/analyzer-names");
    let descriptor = include_str!("../config/plugin-descriptor.properties").replace("{version}", ELASTICSEARCH);
    folders::write(&plugin.join("plugin-descriptor.properties"), descriptor)?;
    folders::write(&scratch.join("AnalyzerNames.java"), include_str!("../config/AnalyzerNames.java"))?;
    words("javac --release 17 -Xlint:all,-classfile,-path -Werror -proc:none AnalyzerNames.java")
        .args(["-d", "classes", "-cp"])
        .arg(home.join("lib/*"))
        .current_dir(scratch)
        .run()?;
    words("jar --create --file")
        .arg(plugin.join("analyzer-names.jar"))
        .args(["-C", "classes", "."])
        .current_dir(scratch)
        .run()
}

/// OpenSearch's home folder, and the home of the Java that came with it.
pub fn opensearch() -> Result<(PathBuf, PathBuf)> {
    const HOME: &str = "libexec/opensearch";
    let folder = cached(&format!("opensearch-{OPENSEARCH}"), |folder| {
        conda(folder, &format!("opensearch={OPENSEARCH}"))?;
        folders::create(&folder.join(HOME).join("plugins"))
    })?;
    Ok((folder.join(HOME), folder.join("lib/jvm")))
}

/// The folder of Kubernetes' programs and Helm.
pub fn kubernetes() -> Result<PathBuf> {
    let folder = cached(&format!("kubernetes-{KUBERNETES}-helm-{HELM}"), |folder| {
        let parts = ["server", "node", "client"].map(|part| format!("kubernetes-{part}={KUBERNETES}"));
        conda(folder, &format!("{} kubernetes-helm={HELM}", parts.join(" ")))
    })?;
    Ok(folder.join("bin"))
}

/// A Python with AWS's own signers, which ours are compared with.
pub fn aws_python() -> Result<PathBuf> {
    let folder = cached(&format!("botocore-{BOTOCORE}-msk-signer-{MSK_SIGNER}"), |folder| {
        pip(folder, &format!("botocore=={BOTOCORE} aws-msk-iam-sasl-signer-python=={MSK_SIGNER}"))
    })?;
    Ok(folder.join("bin/python"))
}

/// The programs of a Python with Confluent's own serializers, and with the linters for its scripts.
pub fn confluent_python() -> Result<PathBuf> {
    let versions: Vec<_> = CONFLUENT_PYTHON.split(' ').filter_map(|package| package.rsplit("==").next()).collect();
    Ok(cached(&format!("confluent-python-{}", versions.join("-")), |folder| pip(folder, CONFLUENT_PYTHON))?.join("bin"))
}

fn pip(folder: &Path, packages: &str) -> Result<()> {
    words("python3 -m venv").arg(folder).run()?;
    command(folder.join("bin/pip"))
        .args(["install", "--quiet", "--disable-pip-version-check"])
        .args(packages.split(' '))
        .run()
}

/// The jar that starts Apicurio Registry.
pub fn apicurio() -> Result<PathBuf> {
    let name = format!("apicurio-registry-app-{APICURIO}");
    let folder = cached(&name, |folder| {
        maven(folder, &format!("dependency:copy -Dartifact=io.apicurio:apicurio-registry-app:{APICURIO}:tar.gz:all"))?;
        let archive = folder.join(format!("{name}-all.tar.gz"));
        words("tar --no-same-owner -xzf").arg(&archive).current_dir(folder).run()?;
        Ok(std::fs::remove_file(archive)?)
    })?;
    Ok(folder.join(format!("{name}-runner.jar")))
}

/// Installs all that the stack runs, which has no network to do so itself.
pub fn install_all() -> Result<()> {
    kubernetes()?;
    kafka_classpath()?;
    opensearch()?;
    elasticsearch()?;
    solr_classpath()?;
    aws_python()?;
    apicurio()?;
    confluent_python()?;
    Ok(())
}

pub(crate) fn cached(name: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = folders::cache()?.join("packages").join(name);
    fill_once(&folder, |folder| {
        announce(&format!("Installing {name}"));
        install(folder)
    })?;
    Ok(folder)
}

/// Has `fill` fill `folder`, unless that once ran to its end. A marker records this, rather than
/// a rename, because a conda environment cannot be moved.
pub fn fill_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let marker = folder.join(".complete");
    let _lock = folders::lock(&folder.with_added_extension("lock"))?;
    if !marker.exists() {
        folders::recreate(folder)?;
        fill(folder)?;
        folders::write(&marker, "")?;
    }
    Ok(())
}

pub(crate) fn maven_dependency(group: &str, artifact: &str, version: &str) -> String {
    format!(
        "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version></dependency>"
    )
}

pub(crate) fn maven(folder: &Path, goal: &str) -> Result<()> {
    words(&format!("mvn --quiet --batch-mode {goal}"))
        .arg(format!("-DoutputDirectory={}", folder.display()))
        .current_dir(folder)
        .read()?;
    Ok(())
}

pub(crate) fn conda(folder: &Path, packages: &str) -> Result<()> {
    // micromamba wants to make the folder itself.
    folders::remove(folder)?;
    words("micromamba create --yes --quiet --override-channels --channel conda-forge --prefix")
        .arg(folder)
        .args(packages.split(' '))
        .read()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_install_that_broke_off_is_redone_and_a_complete_one_is_kept() {
        let cache = tempfile::tempdir().unwrap();
        let folder = cache.path().join("server-1.0");
        let broken = fill_once(&folder, |folder| {
            folders::write(&folder.join("half"), "")?;
            anyhow::bail!("the download ended early")
        });
        assert!(broken.is_err());

        fill_once(&folder, |folder| folders::write(&folder.join("whole"), "")).unwrap();
        fill_once(&folder, |_| anyhow::bail!("installed twice")).unwrap();
        assert!(folder.join("whole").exists());
        assert!(!folder.join("half").exists());
    }
}
