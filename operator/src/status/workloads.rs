//! What Kubernetes says about a connector's Deployment or Job.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::DeploymentStatus;
use k8s_openapi::api::batch::v1::{Job, JobCondition};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use weirgate_crds::report::Counts;
use weirgate_crds::status::{CompletedRun, KafkaConnectorStatus};

use super::pods;
use crate::cache::Children;
use crate::cause::Cause;
use crate::connector::Connector;
use crate::names::{self, annotation};

/// How long to wait for the outcomes of a complete Job's pods, which come through another watch.
const OUTCOME_PATIENCE: SignedDuration = SignedDuration::from_secs(5);

const POD_PATIENCE: SignedDuration = SignedDuration::from_secs(15);

/// Only once its controller has seen this revision.
fn deployment_status<'a>(children: &'a Children, revision: &str) -> Option<&'a DeploymentStatus> {
    let deployment =
        children.deployments.iter().find(|it| annotation(&it.metadata, names::REVISION) == Some(revision))?;
    deployment.status.as_ref().filter(|status| status.observed_generation == deployment.metadata.generation)
}

fn job<'a>(children: &'a Children, revision: &str) -> Option<&'a Job> {
    children.jobs.iter().find(|job| annotation(&job.metadata, names::REVISION) == Some(revision)).map(|job| &**job)
}

fn job_condition<'a>(job: &'a Job, kind: &str) -> Option<&'a JobCondition> {
    job.status.as_ref()?.conditions.as_ref()?.iter().find(|it| it.type_ == kind && it.status == "True")
}

fn pods_of<'a>(children: &'a Children, job: &'a Job) -> impl Iterator<Item = &'a Pod> + Clone {
    let is_owned =
        |pod: &&Pod| pod.owner_references().iter().any(|owner| Some(&owner.uid) == job.metadata.uid.as_ref());
    children.pods.iter().map(|pod| &**pod).filter(is_owned)
}

/// Whether nothing of an earlier revision remains, or can come back.
pub fn has_rolled_out(children: &Children, revision: &str) -> bool {
    let is_current = |pod: &Pod| annotation(&pod.metadata, names::REVISION) == Some(revision);
    let is_alone =
        children.workloads().count() == 1 && children.pods.iter().all(|pod| is_current(pod) || pods::has_ended(pod));
    let is_updated =
        |status: &DeploymentStatus| status.replicas.is_some() && status.replicas == status.updated_replicas;
    is_alone && (job(children, revision).is_some() || deployment_status(children, revision).is_some_and(is_updated))
}

pub fn deployment_fault(children: &Children, revision: &str) -> Option<Cause> {
    let conditions = deployment_status(children, revision)?.conditions.as_ref()?;
    if let Some(refusal) = conditions.iter().find(|it| it.type_ == "ReplicaFailure" && it.status == "True") {
        return Some(Cause::new("PodRefused", refusal.message.clone().unwrap_or_default()));
    }
    conditions.iter().find(|it| it.reason.as_deref() == Some("ProgressDeadlineExceeded"))?;
    let unscheduled = children.pods.iter().find_map(|pod| pods::scheduling_fault(pod));
    unscheduled.or(Some(Cause::new("StartTimedOut", "no pod became ready in ten minutes; see `kubectl describe pod`")))
}

/// A Job, unlike a Deployment, does not say in its status that its pods are refused.
pub fn job_without_pods(children: &Children, revision: &str, now: Timestamp) -> Option<Cause> {
    let job = job(children, revision).filter(|job| pods_of(children, job).next().is_none())?;
    let has_tried = job.status.as_ref().is_some_and(|status| status.failed.or(status.succeeded).is_some());
    (!has_tried && now.duration_since(job.creation_timestamp()?.0) > POD_PATIENCE).then(|| {
        let name = job.name_any();
        Cause::new(
            "PodRefused",
            format!("the Job has no pod, as under a quota; `kubectl describe job {name}` says why"),
        )
    })
}

pub fn job_failure(children: &Children, revision: &str) -> Option<Cause> {
    let job = job(children, revision)?;
    let failed = job_condition(job, "Failed")?;
    let attempts =
        pods_of(children, job).filter_map(|pod| Some((pod.creation_timestamp(), pods::failure_of_run(pod)?)));
    let last = attempts.max_by(|a, b| a.0.cmp(&b.0)).map(|(_, cause)| cause);
    let cause = last.unwrap_or_else(|| Cause::new("PodFailed", failed.message.clone().unwrap_or_default()));
    Some(cause.and(&format!("To try again, edit the spec or delete the Job {}", job.name_any())))
}

/// The run that the spec asks for if it is complete, or else the last one that was. It is
/// forgotten with `until`, so that adding that again asks for a new one.
pub fn completed_run(
    connector: &Connector,
    children: &Children,
    previous: &KafkaConnectorStatus,
    now: Timestamp,
) -> Option<CompletedRun> {
    let id = connector.run_id()?;
    let just_completed = || {
        let mut jobs = children.jobs.iter().filter(|job| annotation(&job.metadata, names::RUN) == Some(&id));
        let job = jobs.find(|job| job_condition(job, "Complete").is_some())?;
        let completed_at = job.status.as_ref()?.completion_time.as_ref()?.0;
        let pods = pods_of(children, job);
        if !pods.clone().all(pods::has_ended) && now.duration_since(completed_at) < OUTCOME_PATIENCE {
            return None;
        }
        let outcomes: Vec<_> = pods.filter_map(pods::outcome).collect();
        let sum = |count: fn(&Counts) -> u64| {
            outcomes.iter().fold(0i64, |sum, outcome| sum.saturating_add_unsigned(count(&outcome.counts)))
        };
        Some(CompletedRun {
            id: id.clone(),
            replay_revision: connector.replay_revision(),
            completed_at,
            written: sum(|counts| counts.written),
            dead_lettered: sum(|counts| counts.dead_lettered),
            skipped: sum(|counts| counts.skipped),
            dropped: sum(|counts| counts.dropped),
        })
    };
    let is_known = previous.run.as_ref().is_some_and(|run| run.id == id);
    (!is_known).then(just_completed).flatten().or_else(|| previous.run.clone())
}

pub fn summary(run: &CompletedRun) -> Cause {
    let CompletedRun { written, dead_lettered, skipped, dropped, .. } = run;
    Cause::new(
        "Completed",
        format!("{written} written, {dead_lettered} dead-lettered, {skipped} skipped, {dropped} dropped"),
    )
}
