//! HTTPS for the endpoint that accepts everything.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::serve::Listener;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

pub fn acceptor(pki: &Path) -> Result<TlsAcceptor> {
    let certificate = CertificateDer::from_pem_file(pki.join("server.crt"))?;
    let key = PrivateKeyDer::from_pem_file(pki.join("server.key"))?;
    let provider = CryptoProvider::get_default().context("TLS has no provider")?;
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(builder.with_no_client_auth().with_single_cert(vec![certificate], key)?).into())
}

pub struct Secured<Tcp> {
    pub tcp: Tcp,
    pub acceptor: TlsAcceptor,
}

impl<Tcp: Listener> Listener for Secured<Tcp> {
    type Io = TlsStream<Tcp::Io>;
    type Addr = Tcp::Addr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            let (socket, address) = self.tcp.accept().await;
            if let Ok(stream) = self.acceptor.accept(socket).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        self.tcp.local_addr()
    }
}
