//! A SolrCloud of two nodes, which the tests that need it start.

use anyhow::Result;

use super::credentials::APP;
use super::{Server, Tuning};
use crate::process::{Run, command, words};
use crate::{folders, packages};

const FILES: [(&str, &str); 4] = [
    ("Cloud.java", include_str!("../../config/solr/Cloud.java")),
    ("security.json", include_str!("../../config/solr/security.json")),
    ("conf/schema.xml", include_str!("../../config/solr/schema.xml")),
    ("conf/solrconfig.xml", include_str!("../../config/solr/solrconfig.xml")),
];

/// It has the config set `documents` and no collection. Only a collection named `secured` asks for
/// a user. The cluster ends with this process, and removes its data, so it may be kept in a static.
pub struct SolrCloud {
    /// Each node's base URL, on loopback.
    pub urls: Vec<String>,
    _server: Server,
}

impl SolrCloud {
    /// Waits until it is ready.
    pub fn start() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("weirgate-solr-").tempdir()?.keep();
        for (name, text) in FILES {
            folders::write(&folder.join(name), text)?;
        }
        let classpath = format!("{}:.", packages::solr_classpath()?.display());
        words("javac --release 17 -Xlint:all,-classfile,-path -Werror -proc:none Cloud.java -cp")
            .arg(&classpath)
            .current_dir(&folder)
            .read()?;
        let mut java = command("java");
        java.args(Tuning::Frugal.java_options().split(' ')).args(["-cp", &classpath, "Cloud", APP.password]);
        java.current_dir(&folder);
        let mut server = Server::start(java, &folder.join("solr.log"))?;
        let urls = folder.join("urls");
        server.wait_until(|| urls.exists())?;
        Ok(Self { urls: folders::read(&urls)?.lines().map(str::to_owned).collect(), _server: server })
    }
}
