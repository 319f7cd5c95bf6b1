//! The runner's HTTP endpoints: probes, metrics, and what the operator asks.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use weirgate_crds::report::{self, Phase};
use weirgate_engine::{Monitor, Reader};

use crate::metrics;
use crate::parts::Parts;

/// Far above the longest wait for any server, so that only a hang gets a pod restarted.
const HUNG_AFTER: Duration = Duration::from_secs(180);

type Served = State<(Arc<Monitor>, Arc<dyn Reader>)>;

pub async fn start(address: SocketAddr, parts: &Parts) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind(address).await?;
    tracing::info!(address = %listener.local_addr()?, "listening");
    let routes = Router::new()
        .route("/healthz", get(alive))
        .route("/readyz", get(ready))
        .route(
            "/metrics",
            get(async |State((monitor, _)): Served| {
                ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics::render(&monitor))
            }),
        )
        .route(report::PATH, get(async |State((monitor, _)): Served| Json(monitor.report())))
        .route("/offsets/{unix_ms}", get(offsets))
        .with_state((parts.monitor.clone(), parts.source.clone()));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

async fn alive(State((monitor, _)): Served) -> impl IntoResponse {
    if monitor.longest_silence() < HUNG_AFTER {
        (StatusCode::OK, "alive\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "hung\n")
    }
}

/// Later stalls show in the report. A pod that turned unready for them would only block rollouts.
async fn ready(State((monitor, _)): Served) -> impl IntoResponse {
    let report = monitor.report();
    if report.phase == Phase::Preflight {
        (StatusCode::SERVICE_UNAVAILABLE, report.stalls.iter().map(|stall| format!("{stall}\n")).collect())
    } else {
        (StatusCode::OK, "ready\n".to_owned())
    }
}

async fn offsets(State((_, source)): Served, Path(unix_ms): Path<i64>) -> impl IntoResponse {
    source.offsets_at(unix_ms).await.map(Json).map_err(|stall| (StatusCode::SERVICE_UNAVAILABLE, stall.to_string()))
}
