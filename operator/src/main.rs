use std::sync::Arc;

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::routing::get;
use clap::Parser;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use weirgate_operator::fleet::Fleet;
use weirgate_operator::leader::Election;
use weirgate_operator::settings::Settings;
use weirgate_operator::{controller, metrics};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let settings = Settings::parse();
    tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false).with_writer(std::io::stderr).init();
    #[expect(deprecated, reason = "the other provider is a large C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = kube::Client::try_default().await.context("cannot find the Kubernetes API")?;

    let fleet = Arc::new(Fleet::default());
    let listener =
        TcpListener::bind(settings.listen).await.with_context(|| format!("cannot listen on {}", settings.listen))?;
    let measured = fleet.clone();
    let routes = Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/metrics", get(async move || metrics::encode(&measured)));

    let mut terminate = signal(SignalKind::terminate())?;
    let election = Election::new(client.clone(), &settings.lease, &settings.identity);
    let lead = async {
        election.win().await;
        tokio::select! {
            ended = controller::run(client, settings, fleet) => ended,
            () = election.keep() => bail!("lost the Lease, so another replica may lead"),
        }
    };
    let ended = tokio::select! {
        ended = lead => ended,
        ended = axum::serve(listener, routes) => ended.context("cannot serve metrics"),
        _ = terminate.recv() => Ok(()),
        _ = tokio::signal::ctrl_c() => Ok(()),
    };
    election.resign().await;
    ended
}
