//! A schema registry, which the tests that need it start.

use std::net::{Ipv4Addr, TcpStream};
use std::sync::mpsc::channel;

use anyhow::Result;

use super::{Server, Tuning, free_address};
use crate::packages;
use crate::process::words;

/// Starts an empty Apicurio Registry on loopback, and returns the URL of its Confluent API once it
/// is ready. It keeps its data in memory, and ends with this process.
pub fn start() -> Result<String> {
    let (address, folder) = (free_address(Ipv4Addr::LOCALHOST.into())?, tempfile::tempdir()?);
    let mut java = words("setpriv --pdeathsig KILL java");
    java.args(Tuning::Frugal.java_options().split(' '))
        .arg(format!("-Djava.io.tmpdir={}", folder.path().display()))
        .args([format!("-Dquarkus.http.host={}", address.ip()), format!("-Dquarkus.http.port={}", address.port())])
        .arg("-jar")
        .arg(packages::apicurio()?);
    let (tell, started) = channel();
    // The signal comes when the thread that started the server ends, so this one never does.
    std::thread::spawn(move || {
        let server = Server::start(java, &folder.path().join("registry.log"))
            .and_then(|mut server| server.wait_until(|| TcpStream::connect(address).is_ok()).map(|()| server));
        drop(folder);
        let _ = tell.send(server.map(std::mem::forget));
        loop {
            std::thread::park();
        }
    });
    started.recv()??;
    Ok(format!("http://{address}/apis/ccompat/v7"))
}
