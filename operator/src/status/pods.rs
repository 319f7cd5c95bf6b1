//! What Kubernetes says about a runner's pod.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod, PodCondition};
use kube::ResourceExt;
use weirgate_crds::report::Outcome;

use crate::cause::Cause;
use crate::names;

/// How long a kill for memory stays in the status after the restart, so that a loop does not
/// look healthy between its kills.
const KILL_MEMORY: SignedDuration = SignedDuration::from_secs(60);
/// How long after a pod's deadline a working kubelet may take to report its end.
const KILL_DELAY: SignedDuration = SignedDuration::from_secs(30);
const USUAL_START: SignedDuration = SignedDuration::from_secs(60);

pub fn container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|container| container.name == names::CONTAINER)
}

fn condition<'a>(pod: &'a Pod, kind: &str) -> Option<&'a PodCondition> {
    pod.status.as_ref()?.conditions.as_ref()?.iter().find(|condition| condition.type_ == kind)
}

fn phase(pod: &Pod) -> Option<&str> {
    pod.status.as_ref()?.phase.as_deref()
}

pub fn is_running(pod: &Pod) -> bool {
    !has_ended(pod) && container(pod).and_then(|container| container.state.as_ref()?.running.as_ref()).is_some()
}

pub fn is_ready(pod: &Pod) -> bool {
    condition(pod, "Ready").is_some_and(|ready| ready.status == "True")
}

pub fn has_succeeded(pod: &Pod) -> bool {
    phase(pod) == Some("Succeeded")
}

pub fn has_ended(pod: &Pod) -> bool {
    has_succeeded(pod) || phase(pod) == Some("Failed")
}

/// Its grace period is over, yet its node has not confirmed the end. Such a pod can linger for good.
pub fn is_overdue(pod: &Pod, now: Timestamp) -> bool {
    pod.metadata.deletion_timestamp.as_ref().is_some_and(|deadline| now.duration_since(deadline.0) > KILL_DELAY)
}

fn last_exit(pod: &Pod) -> Option<&ContainerStateTerminated> {
    let container = container(pod)?;
    [&container.state, &container.last_state].into_iter().find_map(|state| state.as_ref()?.terminated.as_ref())
}

/// What the runner wrote as it exited.
pub fn outcome(pod: &Pod) -> Option<Outcome> {
    serde_json::from_str(last_exit(pod)?.message.as_ref()?).ok()
}

pub fn scheduling_fault(pod: &Pod) -> Option<Cause> {
    let refusal = condition(pod, "PodScheduled").filter(|scheduled| scheduled.status == "False")?;
    Some(Cause::new("Unschedulable", refusal.message.clone().unwrap_or_default()))
}

/// The kubelet gives the cause, such as a volume that does not attach, only in events.
pub fn start_delay(pod: &Pod, now: Timestamp) -> Option<Cause> {
    let accepted = pod.status.as_ref()?.start_time.as_ref()?.0;
    (phase(pod) == Some("Pending") && now.duration_since(accepted) > USUAL_START).then(|| {
        let name = pod.name_any();
        Cause::new("StartDelayed", format!("pod {name} has not started in a minute; see `kubectl describe pod {name}`"))
    })
}

/// Why the runner in a pod that has not ended cannot run.
pub fn fault(pod: &Pod, now: Timestamp) -> Option<Cause> {
    let container = container(pod)?;
    let waiting = container.state.as_ref()?.waiting.as_ref();
    let detail = waiting.and_then(|waiting| waiting.message.as_deref()).unwrap_or_default();
    match waiting.and_then(|waiting| waiting.reason.as_deref()) {
        Some("ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull") => Some(Cause::new(
            "ImagePullFailed",
            format!("cannot pull {}; check the name and pod.imagePullSecrets", container.image),
        )),
        _ if is_about_memory(detail) => Some(out_of_memory(pod)),
        Some("CreateContainerConfigError" | "CreateContainerError" | "RunContainerError") => {
            Some(Cause::new("PodFailed", format!("pod {} cannot start: {detail}", pod.name_any())))
        }
        Some("CrashLoopBackOff") => last_exit(pod).map(|exit| explain(pod, exit)),
        _ => {
            let exit = last_exit(pod)?;
            let is_recent = exit.finished_at.as_ref().is_some_and(|at| now.duration_since(at.0) < KILL_MEMORY);
            let is_down = !is_running(pod) && container.restart_count > 0;
            ((is_recent && was_killed_for_memory(exit)) || is_down).then(|| explain(pod, exit))
        }
    }
}

/// Why the pod of a Job ended before its run did.
pub fn failure_of_run(pod: &Pod) -> Option<Cause> {
    last_exit(pod).filter(|_| phase(pod) == Some("Failed")).map(|exit| explain(pod, exit))
}

/// With a limit too low even to start, the container runtime is killed, and says so only in words.
fn is_about_memory(message: &str) -> bool {
    message.contains("OOM-killed")
}

fn was_killed_for_memory(exit: &ContainerStateTerminated) -> bool {
    exit.reason.as_deref() == Some("OOMKilled") || exit.message.as_deref().is_some_and(is_about_memory)
}

fn out_of_memory(pod: &Pod) -> Cause {
    let message = format!("pod {} was killed for memory; raise pod.resources.limits.memory", pod.name_any());
    Cause::new("OutOfMemory", message)
}

fn explain(pod: &Pod, exit: &ContainerStateTerminated) -> Cause {
    if was_killed_for_memory(exit) {
        return out_of_memory(pod);
    }
    outcome(pod).and_then(|outcome| outcome.failure).as_ref().map(Cause::from).unwrap_or_else(|| {
        let name = pod.name_any();
        Cause::new("PodFailed", format!("pod {name} exited with code {}; see `kubectl logs {name}`", exit.exit_code))
    })
}
