//! The leader's work: one queue of connectors for the cluster, or one for each watched namespace.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::channel::mpsc;
use futures::{StreamExt, future, stream};
use kube::Client;
use kube::runtime::controller::{self, Action, applier};
use tokio::sync::Semaphore;
use tracing::{info, warn};

use crate::cache::Cache;
use crate::collect::Collector;
use crate::connector::{Connector, Key};
use crate::fleet::Fleet;
use crate::reconcile::{Context, reconcile};
use crate::settings::Settings;
use crate::upgrades::Upgrades;

/// How many connectors may be talking to the API server at once.
const WRITERS: usize = 16;
const RETRY: Duration = Duration::from_secs(3);

pub async fn run(client: Client, settings: Settings, fleet: Arc<Fleet>) -> Result<()> {
    fleet.start_leading();
    let context = Arc::new(Context {
        collector: Collector::new()?,
        upgrades: Upgrades::new(settings.concurrent_upgrades.get()),
        writers: Semaphore::new(WRITERS),
        client,
        settings,
        fleet,
    });
    let scopes = match &context.settings.namespaces[..] {
        [] => vec![None],
        namespaces => namespaces.iter().map(|namespace| Some(namespace.as_str())).collect(),
    };
    future::try_join_all(scopes.into_iter().map(|namespace| run_in(namespace, &context))).await?;
    Ok(())
}

async fn run_in(namespace: Option<&str>, context: &Arc<Context>) -> Result<()> {
    let (sender, triggers) = mpsc::unbounded();
    let cache = Arc::new(Cache::fill(&context.client, namespace, &context.settings.selector, &sender).await?);
    info!(namespace, connectors = cache.connectors.len(), "watching");

    let all = || cache.connectors.state().iter().map(|connector| connector.key()).collect();
    let queue = triggers.flat_map(|trigger| stream::iter(trigger.map_or_else(all, |key| vec![key])));
    let retry = |connector: Arc<Connector>, error: &_, _| {
        warn!(namespace = connector.namespace(), connector = connector.name(), %error, "will try again");
        context.fleet.count_failure();
        Action::requeue(RETRY)
    };
    // No limit here: a connector that waits for its pods must not hold up another.
    let results = applier(
        |connector, context| Box::pin(reconcile(connector, cache.clone(), context)),
        retry,
        context.clone(),
        cache.connectors.clone(),
        queue.map(Ok::<Key, Infallible>),
        controller::Config::default().debounce(Duration::from_millis(20)),
    );
    let mut results = Box::pin(results);
    while let Some(result) = results.next().await {
        if let Err(controller::Error::ObjectNotFound(gone)) = result {
            context.fleet.forget(&Key::new(&gone.name).within(gone.namespace.as_deref().unwrap_or_default()));
        }
    }
    bail!("the watches ended")
}
