//! The `fetch` and `parse` steps.
//!
//! ```text
//! folder or bucket ─bytes─▶ worker process ─documents─▶ Tika server, for the rest ─▶ drafts
//! ```
//!
//! Unlike other steps these block, so a pipeline with them runs on threads of its own, each with one
//! worker. A file streams through the runner, which holds only what it parses to.

mod blocking;
mod fetch;
mod folder;
mod parse;
mod tika;
mod worker;

use weirgate_connectors::s3::Bucket;
use weirgate_connectors::tika::TikaServer;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::report::Stall;
use weirgate_crds::spec::IdFrom;
use weirgate_crds::syntax::Place;
use weirgate_engine::Overtaking;

pub use parse::ParseStep;

/// Tries the worker's program, the store and the Tika server, and returns what is wrong.
pub async fn check(spec: &KafkaConnectorSpec) -> Vec<Stall> {
    let Some(parse) = spec.parse() else { return Vec::new() };
    let mut results = vec![worker::program().map(drop)];
    if let Some(base) = spec.fetch().and_then(|fetch| fetch.base_path.clone()) {
        // A volume that hangs must not take the runner's endpoints with it.
        results.extend(tokio::task::spawn_blocking(move || folder::check(&base)).await);
    }
    if let Some(s3) = spec.fetch().and_then(|fetch| fetch.s3.as_ref()) {
        results.push(Bucket::new(s3).check().await);
    }
    if let Some(server) = &parse.tika {
        results.push(TikaServer::new(server).check().await);
    }
    results.into_iter().filter_map(Result::err).collect()
}

/// A transaction publishes in offset order. Otherwise order is kept for each record's key, which is
/// not enough if the sink's key or id is another.
pub fn overtaking(spec: &KafkaConnectorSpec, is_transactional: bool) -> Overtaking {
    let changes_key =
        spec.steps.iter().flat_map(|step| step.reach().writes).any(|place| matches!(place, Place::Key(_)));
    if is_transactional || spec.id.from == IdFrom::Field || changes_key {
        Overtaking::Never
    } else {
        Overtaking::OtherKeys
    }
}
