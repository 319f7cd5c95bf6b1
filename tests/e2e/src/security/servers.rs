//! Small servers that stand in for an issuer or for AWS, or stand before a real server.

use std::io::{self, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::pki_path;
use crate::support::*;

pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// Shows the stack's server certificate, which names the node's address.
pub fn accept_tls(socket: TcpStream) -> impl Read + Write {
    let certificate = CertificateDer::from_pem_file(pki_path("server.crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(pki_path("server.key")).unwrap();
    #[expect(deprecated, reason = "the tests need no post-quantum key exchange")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(vec![certificate], key).unwrap();
    StreamOwned::new(ServerConnection::new(Arc::new(config)).unwrap(), socket)
}

/// Answers with the status and body that `answer` gives.
pub fn serve_http(stream: impl Read + Write, answer: impl Fn(Request) -> (u16, String)) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    while let Some(request) = Request::read(&mut stream)? {
        let (status, body) = answer(request);
        let reply = format!("HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        stream.get_mut().write_all(reply.as_bytes())?;
    }
    Ok(())
}

pub fn pipe(client: &TcpStream, upstream: &str) -> io::Result<()> {
    let server = TcpStream::connect(upstream)?;
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Both)
    };
    std::thread::scope(|scope| {
        scope.spawn(|| copy(&server, client));
        copy(client, &server)
    })
}

/// The same server, at an address that its certificate does not name.
pub fn under_another_name(upstream: String) -> SocketAddr {
    listen(LOOPBACK, move |socket| pipe(&socket, &upstream))
}

/// An address that refuses connections for as long as this is kept.
pub fn closed_port() -> FaultProxy {
    let proxy = FaultProxy::accept_all();
    proxy.inject(Fault::Down);
    proxy
}

/// A request or response of Kafka's protocol.
pub fn read_frame(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut frame).map(|()| frame)
}

pub fn write_frame(stream: &mut impl Write, frame: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat())
}

/// What a server has received.
pub struct Seen<T>(Mutex<Vec<T>>);

impl<T> Seen<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    pub fn add(&self, item: T) {
        self.0.lock().unwrap().push(item);
    }

    pub fn all(&self) -> Vec<T>
    where
        T: Clone,
    {
        self.0.lock().unwrap().clone()
    }
}
