//! One look at one connector.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::Client;
use kube::api::ObjectMeta;
use kube::runtime::controller::Action;
use tokio::sync::Semaphore;
use weirgate_crds::KafkaConnectorSpec;
use weirgate_crds::status::{ConditionType, KafkaConnectorStatus};

use crate::apply::{self, Applier, Receipts};
use crate::cache::{Cache, Children};
use crate::cause::Cause;
use crate::collect::{Answers, Collector};
use crate::connector::Connector;
use crate::fleet::{Fleet, Member};
use crate::names::{self, Role};
use crate::publish::Publisher;
use crate::render::{Kind, Rendered, render, writes_to_a_claim};
use crate::settings::Settings;
use crate::status::{self, Observation, Target, pods, workloads};
use crate::upgrades::Upgrades;
use crate::validate::validate;

const API_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Context {
    pub client: Client,
    pub settings: Settings,
    pub fleet: Arc<Fleet>,
    pub collector: Collector,
    pub upgrades: Upgrades,
    pub writers: Semaphore,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("the API server did not answer in time")]
    Timeout(#[from] tokio::time::error::Elapsed),
}

/// What one look leaves for the next. It saves work and smooths the status; after a restart the
/// operator converges without it.
#[derive(Default)]
pub struct Memory {
    uid: Option<String>,
    validated: Option<(i64, Result<KafkaConnectorSpec, Cause>)>,
    receipts: Receipts,
    answers: Answers,
    handover_seen: Option<Timestamp>,
    /// The last status computed, which is newer than the last one written.
    status: Option<KafkaConnectorStatus>,
    publisher: Publisher,
}

pub async fn reconcile(connector: Arc<Connector>, cache: Arc<Cache>, context: Arc<Context>) -> Result<Action, Error> {
    let key = connector.key();
    let remembered = context.fleet.take_memory(&key).filter(|memory| memory.uid == connector.metadata.uid);
    let mut memory =
        remembered.unwrap_or_else(|| Box::new(Memory { uid: connector.metadata.uid.clone(), ..Memory::default() }));
    if connector.metadata.deletion_timestamp.is_some() {
        context.fleet.forget(&key);
        return Ok(Action::await_change());
    }
    let pods = cache.children(&connector).pods;
    memory.answers = context.collector.collect(&pods, std::mem::take(&mut memory.answers)).await;

    let _turn = context.writers.acquire().await;
    let look = Look { connector: &connector, children: cache.children(&connector), context: &context };
    // Boxed, so that the connectors that wait for their turn stay small.
    let result = Box::pin(tokio::time::timeout(API_TIMEOUT, look.run(&mut memory))).await;
    context.fleet.keep_memory(key, memory);
    Ok(Action::requeue(result??))
}

struct Look<'a> {
    connector: &'a Connector,
    children: Children,
    context: &'a Context,
}

impl Look<'_> {
    /// Returns how long to wait for the next look.
    async fn run(&self, memory: &mut Memory) -> kube::Result<Duration> {
        let (connector, context) = (self.connector, self.context);
        let now = Timestamp::now();
        let previous = memory.status.as_ref().unwrap_or(&connector.status);
        memory.validated.take_if(|(generation, _)| *generation != connector.generation());
        let (_, spec) =
            memory.validated.get_or_insert_with(|| (connector.generation(), validate(connector, &context.settings)));

        let run = workloads::completed_run(connector, &self.children, previous, now);
        let is_complete = run.as_ref().is_some_and(|run| Some(&run.id) == connector.run_id().as_ref());
        let target = match self.converge(spec.as_ref(), is_complete, &mut memory.receipts).await {
            Ok(target) => target,
            Err(apply::Error::Refused(cause)) => Target::Refused(cause),
            Err(apply::Error::Api(error)) => return Err(error),
        };
        let mut running = self.children.pods.iter().filter(|pod| pods::is_running(pod) && !pods::is_overdue(pod, now));
        if running.any(|pod| !target.is_met_by(pod)) {
            memory.handover_seen = Some(now);
        }
        let observation = Observation {
            connector,
            children: &self.children,
            answers: &memory.answers,
            target,
            run,
            handover_seen: memory.handover_seen,
            rivals: context.fleet.rivals(connector),
            previous,
            now,
        };
        let status = status::compute(&observation);
        context.fleet.update(connector.key(), Member::new(connector, &status, observation.fresh_lag()));
        let is_changing = status.is_true(ConditionType::Reconciling);
        let status = memory.status.insert(status);
        memory.publisher.publish(&context.client, connector, status, context.settings.status_interval.0).await?;

        Ok(Duration::from_secs(match (memory.answers.is_empty(), is_changing) {
            (false, true) => 1,
            (false, false) => 2,
            (true, _) => 10,
        }))
    }

    async fn converge(
        &self,
        spec: Result<&KafkaConnectorSpec, &Cause>,
        is_complete: bool,
        receipts: &mut Receipts,
    ) -> Result<Target, apply::Error> {
        let applier = Applier { client: &self.context.client, connector: self.connector, children: &self.children };
        let role = self.connector.role();
        // First of all, so that no fault of the spec or the cluster keeps a connector from pausing.
        if role != Some(Role::Runner) {
            applier.remove_workloads(|_, workload| role.is_some_and(|role| role.is_on(workload))).await?;
        }
        if role.is_none() {
            applier.remove_unused_configs(None).await?;
        }
        let spec = spec.map_err(|cause| apply::Error::Refused(cause.clone()))?;
        let Some(role) = role else { return Ok(Target::Stopped) };
        if role == Role::Runner && is_complete {
            // Its Job stays, for the logs, but is not made again.
            applier.remove_workloads(|kind, job| kind == Kind::Job && self.is_this_run(job)).await?;
            applier.remove_unused_configs(None).await?;
            return Ok(Target::Completed);
        }

        let rendered = render(self.connector, spec, role, &self.context.settings);
        if let Some(revision) = self.revision_to_keep(&rendered) {
            return Ok(Target::Pods { role, revision: revision.to_owned() });
        }
        let Rendered { config, claim, workload, revision } = rendered;
        if let Some(claim) = claim {
            applier.ensure_claim(claim, receipts).await?;
        }
        applier.apply(&config, receipts).await?;
        applier.apply(&workload, receipts).await?;
        // A Job has no rollout of its own, so a working Deployment stays until the Job has passed preflight.
        let is_ready = |pod: &Arc<Pod>| {
            pods::is_ready(pod) && names::annotation(&pod.metadata, names::REVISION) == Some(&revision)
        };
        let awaits_job =
            workload.kind == Kind::Job && !self.children.pods.iter().any(is_ready) && !writes_to_a_claim(spec);
        let keep = |kind, it: &ObjectMeta| {
            (kind == workload.kind && it.name.as_ref() == Some(&workload.name))
                || (awaits_job && kind == Kind::Deployment && Role::Runner.is_on(it) && self.has_ready_pod())
        };
        applier.remove_workloads(keep).await?;
        if workloads::has_rolled_out(&self.children, &revision) {
            applier.remove_unused_configs(Some(&config.name)).await?;
            self.context.upgrades.end_turn(&self.connector.key());
        }
        Ok(Target::Pods { role, revision })
    }

    fn has_ready_pod(&self) -> bool {
        self.children.pods.iter().any(|pod| pods::is_ready(pod))
    }

    fn is_this_run(&self, job: &ObjectMeta) -> bool {
        names::annotation(job, names::RUN) == self.connector.run_id().as_deref()
    }

    /// When the same generation now renders differently, it is the operator that changed. A Job
    /// then finishes as it began, and a Deployment with working pods waits for its turn.
    fn revision_to_keep(&self, rendered: &Rendered) -> Option<&str> {
        let generation = self.connector.generation().to_string();
        let (kind, live) = self.children.workloads().find(|(kind, live)| {
            *kind == rendered.workload.kind && names::annotation(live, names::GENERATION) == Some(&generation)
        })?;
        let revision = names::annotation(live, names::REVISION).filter(|live| *live != rendered.revision)?;
        let keep = match kind {
            Kind::Job => self.is_this_run(live),
            _ => self.has_ready_pod() && !self.context.upgrades.take_turn(self.connector.key()),
        };
        keep.then_some(revision)
    }
}
