//! Whether data moves, and if not, why.

use jiff::SignedDuration;
use kube::ResourceExt;
use weirgate_crds::report::{Phase, Reason, Stall};
use weirgate_crds::spec::State;

use super::{Observation, Target, pods, workloads};
use crate::cause::Cause;
use crate::names::{self, Role};

/// How long a pod that is gone can remain in the group: a session timeout, and a little more.
const HANDOVER: SignedDuration = SignedDuration::from_secs(20);

pub enum Health {
    /// The spec is in effect.
    Working(Cause),
    /// On the way, with nothing wrong so far.
    Progressing(Cause),
    /// The spec is in effect, but records do not move.
    Stuck(Cause),
    /// The spec cannot be put into effect.
    Failed(Cause),
    Unknown(Cause),
}

pub fn of(seen: &Observation) -> Health {
    let draining =
        || Health::Progressing(Cause::new("Draining", "waiting for the pods to deliver what they read and end"));
    match (&seen.target, &seen.run) {
        (Target::Refused(cause), _) => failed(seen, cause.clone()),
        (Target::Completed, Some(run)) => Health::Working(workloads::summary(run)),
        (Target::Pods { role: Role::Runner, revision }, _) => running(seen, revision),
        (Target::Pods { role: Role::Idle, revision }, _) if seen.runners().next().is_none() => idle(seen, revision),
        (Target::Stopped, _) if seen.pods().next().is_none() => Health::Working(Cause::new("Stopped", "no pod runs")),
        _ => draining(),
    }
}

fn failed(seen: &Observation, cause: Cause) -> Health {
    let old = seen.runners().filter(|pod| !seen.target.is_met_by(pod) && pod.metadata.deletion_timestamp.is_none());
    Health::Failed(match old.filter(|pod| pods::is_ready(pod)).count() {
        0 => cause,
        _ => cause.and("The pods of the previous spec keep running"),
    })
}

/// The pause is in effect once the runners are gone. An idle pod that cannot start is a warning.
fn idle(seen: &Observation, revision: &str) -> Health {
    if !has_pod_in(seen, Phase::Paused) && obstacle(seen, revision).is_none() {
        return silence(seen)
            .unwrap_or(Health::Progressing(Cause::new("Starting", "starting the pod that measures lag")));
    }
    let reason = if seen.connector.state() == State::Paused { "Paused" } else { "ScaledToZero" };
    let message = match obstacle(seen, revision) {
        None => "nothing is read; one idle pod keeps the offsets and measures lag".to_owned(),
        Some(cause) => format!("nothing is read, and the idle pod is held up by {}", cause.reason),
    };
    Health::Working(Cause::new(reason, message))
}

fn running(seen: &Observation, revision: &str) -> Health {
    if let Some(cause) = workloads::job_failure(seen.children, revision) {
        return Health::Failed(cause);
    }
    let has_passed_preflight = seen.current_pods().any(pods::is_ready)
        || seen.current_reports().any(|report| report.phase != Phase::Preflight);
    if let Some(cause) = fault(seen) {
        return if has_passed_preflight { Health::Stuck(cause) } else { failed(seen, cause) };
    }
    if let Some(unknown) = silence(seen) {
        return unknown;
    }
    let has_old_pods = seen.pods().any(|pod| names::annotation(&pod.metadata, names::REVISION) != Some(revision));
    let mut attempts = seen.children.pods.iter().filter(|pod| seen.target.is_met_by(pod));
    // The last pod of a Job ends a moment before the Job does.
    let is_finishing = seen.connector.run_id().is_some()
        && (attempts.clone().any(|pod| pods::has_succeeded(pod)) || has_pod_in(seen, Phase::Draining));
    if (has_pod_in(seen, Phase::Running) || is_finishing) && !has_old_pods {
        return Health::Working(Cause::new("Delivering", "records are delivered as they come"));
    }
    let refusal = workloads::job_without_pods(seen.children, revision, seen.now);
    if let Some(cause) = refusal.or_else(|| workloads::deployment_fault(seen.children, revision)) {
        return failed(seen, cause);
    }
    if !has_passed_preflight && let Some(cause) = attempts.find_map(|pod| pods::failure_of_run(pod)) {
        return Health::Stuck(cause.and("The Job tries again"));
    }
    Health::Progressing(delay(seen).unwrap_or_else(|| match has_old_pods {
        true => Cause::new("RollingOut", "replacing the pods of the previous spec"),
        false => Cause::new("Starting", "waiting for a pod to pass its preflight and join the group"),
    }))
}

/// Data moves, but not yet through as many pods as were asked for.
pub fn missing_pods(seen: &Observation) -> Option<Cause> {
    let Target::Pods { role: Role::Runner, revision } = &seen.target else { return None };
    let (ready, wanted) = (seen.current_pods().filter(|pod| pods::is_ready(pod)).count(), seen.connector.replicas());
    (seen.connector.run_id().is_none() && ready != wanted as usize).then(|| {
        let known = delay(seen).or_else(|| workloads::deployment_fault(seen.children, revision));
        known.unwrap_or_else(|| Cause::new("Scaling", format!("{ready} pods are ready, and {wanted} are wanted")))
    })
}

pub fn has_pod_in(seen: &Observation, phase: Phase) -> bool {
    seen.current_pods().any(|pod| pods::is_ready(pod) && seen.report(pod).is_some_and(|report| report.phase == phase))
}

/// Anything that keeps a pod of this spec from joining the group.
pub fn obstacle(seen: &Observation, revision: &str) -> Option<Cause> {
    fault(seen).or_else(|| delay(seen)).or_else(|| workloads::deployment_fault(seen.children, revision))
}

/// The cause nearest the root, among the pods of this spec.
fn fault(seen: &Observation) -> Option<Cause> {
    let is_handing_over = seen.handover_seen.is_some_and(|time| seen.now.duration_since(time) < HANDOVER);
    let is_progress =
        |stall: &Stall| is_handing_over && matches!(stall.reason, Reason::GroupInUse | Reason::NotAssigned);
    let stalls = seen.current_reports().flat_map(|report| &report.stalls).filter(|stall| !is_progress(stall));
    let of_pod = seen.current_pods().find_map(|pod| pods::fault(pod, seen.now));
    of_pod.or_else(|| stalls.min_by_key(|stall| stall.reason).map(Cause::from))
}

/// Why a pod has not started, where waiting may still help.
fn delay(seen: &Observation) -> Option<Cause> {
    seen.current_pods().find_map(|pod| pods::scheduling_fault(pod).or_else(|| pods::start_delay(pod, seen.now)))
}

fn silence(seen: &Observation) -> Option<Health> {
    let mut names = seen.current_pods().map(ResourceExt::name_any);
    let silent = names.find(|name| seen.answers.get(name).is_some_and(|answer| !seen.is_fresh(answer.at)))?;
    let message = format!(
        "pod {silent} does not answer the operator on port {} ({}); a NetworkPolicy may be in the way, or the pod is frozen",
        names::PORT,
        seen.answers[&silent].failure.as_deref().unwrap_or("no reply")
    );
    Some(Health::Unknown(Cause::new("RunnerUnreachable", message)))
}
