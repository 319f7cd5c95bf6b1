//! An S3 store and a Tika server, on loopback, which the tests that need them start.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::credentials::APP;
use super::{Server, Tuning, free_address};
use crate::process::{Run, command, words};
use crate::{folders, packages};

const HOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

fn curl(url: &str) -> std::process::Command {
    let mut curl = words("curl --silent --show-error --fail --max-time 20 --noproxy *");
    curl.arg(url);
    curl
}

/// SeaweedFS with one bucket. The access key is the user and password of [`APP`].
pub struct Store {
    pub bucket_url: String,
    pub server: Server,
    folder: TempDir,
}

impl Store {
    /// Waits until it takes objects.
    pub fn start() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("weirgate-s3-").tempdir()?;
        let key = json!({"accessKey": APP.name, "secretKey": APP.password});
        let users = json!({"identities": [{"name": APP.name, "credentials": [key], "actions": ["Admin", "Read", "List", "Write"]}]});
        folders::write(&folder.path().join("users.json"), users.to_string())?;
        let address = free_address(HOST)?;
        let mut weed = command(packages::seaweedfs()?);
        weed.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=users.json"]);
        weed.args([
            "-s3.port.iceberg=0",
            "-master.telemetry=false",
            "-master.volumeSizeLimitMB=16",
            "-volume.max=16",
            "-volume.preStopSeconds=0",
        ]);
        weed.arg(format!("-s3.port={}", address.port())).current_dir(&folder);
        for port in [
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
            "s3.port.grpc",
        ] {
            weed.arg(format!("-{port}={}", free_address(HOST)?.port()));
        }
        let server = Server::start(weed, &folder.path().join("weed.log"))?;
        let mut store = Self { bucket_url: format!("http://{address}/files"), server, folder };
        let mut create = signed(&store.bucket_url);
        create.arg("-XPUT");
        store.server.wait_until(|| create.read().is_ok())?;
        Ok(store)
    }

    /// `path` is as it stands in a URL.
    pub fn put(&self, path: &str, contents: &[u8]) -> Result<()> {
        let file = self.folder.path().join("upload");
        folders::write(&file, contents)?;
        signed(&format!("{}/{path}", self.bucket_url)).arg("--upload-file").arg(file).read().map(drop)
    }
}

fn signed(url: &str) -> std::process::Command {
    let mut curl = curl(url);
    curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--user"]);
    curl.arg(format!("{}:{}", APP.name, APP.password));
    curl
}

pub struct TikaServer {
    pub address: SocketAddr,
    _server: Server,
    _folder: TempDir,
}

impl TikaServer {
    /// Waits until it is ready.
    pub fn start() -> Result<Self> {
        let (address, folder) = (free_address(HOST)?, tempfile::Builder::new().prefix("weirgate-tika-").tempdir()?);
        let mut java = command("java");
        java.args(Tuning::Frugal.java_options().split(' ')).arg("-jar").arg(packages::tika_server()?);
        java.args(["--noFork", "--host", &HOST.to_string(), "--port", &address.port().to_string()]);
        let mut server = Server::start(java, &folder.path().join("tika.log"))?;
        server.wait_until(|| curl(&format!("http://{address}/version")).read().is_ok())?;
        Ok(Self { address, _server: server, _folder: folder })
    }
}
