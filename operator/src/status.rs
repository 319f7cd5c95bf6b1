//! A connector's status, as a pure function of what was observed.

pub mod columns;
mod health;
mod plugin;
pub mod pods;
mod position;
pub(crate) mod warnings;
pub(crate) mod workloads;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use weirgate_crds::report::{GroupLag, Report};
use weirgate_crds::status::{CompletedRun, ConditionType, KafkaConnectorStatus};

use crate::cache::Children;
use crate::cause::Cause;
use crate::collect::Answers;
use crate::connector::Connector;
use crate::names::{self, Role};
use health::Health;

/// How long a report, or the lag in it, counts as current. Runners measure every 2 s.
const FRESH: SignedDuration = SignedDuration::from_secs(12);

/// What the operator has asked of the cluster.
#[derive(Debug)]
pub(crate) enum Target {
    Pods {
        role: Role,
        revision: String,
    },
    Stopped,
    Completed,
    /// The spec cannot be put into effect, so the children are as they were.
    Refused(Cause),
}

impl Target {
    pub fn is_met_by(&self, pod: &Pod) -> bool {
        matches!(self, Self::Pods { revision, .. } if names::annotation(&pod.metadata, names::REVISION) == Some(revision))
            && pod.metadata.deletion_timestamp.is_none()
    }
}

pub(crate) struct Observation<'a> {
    pub connector: &'a Connector,
    pub children: &'a Children,
    pub answers: &'a Answers,
    pub target: Target,
    pub run: Option<CompletedRun>,
    /// When a pod that is on its way out was last seen running.
    pub handover_seen: Option<Timestamp>,
    /// The other connectors in the same consumer group, once that is known.
    pub rivals: Option<Vec<String>>,
    pub previous: &'a KafkaConnectorStatus,
    pub now: Timestamp,
}

impl Observation<'_> {
    fn is_fresh(&self, time: Timestamp) -> bool {
        self.now.duration_since(time) < FRESH
    }

    /// The pods that have not ended.
    fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.children
            .pods
            .iter()
            .map(|pod| &**pod)
            .filter(|pod| !pods::has_ended(pod) && !pods::is_overdue(pod, self.now))
    }

    fn current_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods().filter(|pod| self.target.is_met_by(pod))
    }

    fn runners(&self) -> impl Iterator<Item = &Pod> {
        self.pods().filter(|pod| Role::Runner.is_on(&pod.metadata))
    }

    fn report(&self, pod: &Pod) -> Option<&Report> {
        self.answers.get(pod.metadata.name.as_ref()?).filter(|answer| self.is_fresh(answer.at))?.report.as_ref()
    }

    fn current_reports(&self) -> impl Iterator<Item = &Report> {
        self.current_pods().filter_map(|pod| self.report(pod))
    }

    /// Any pod measures the whole group. One of this spec is preferred, as topics may have changed.
    pub fn fresh_lag(&self) -> Option<&GroupLag> {
        let group_id = self.connector.group_id();
        let measured =
            self.pods().filter_map(|pod| Some((self.target.is_met_by(pod), self.report(pod)?.lag.as_ref()?)));
        measured
            .filter(|(_, lag)| lag.group_id == group_id && self.is_fresh(lag.observed_at))
            .max_by_key(|(is_current, lag)| (*is_current, lag.observed_at))
            .map(|(_, lag)| lag)
    }

    fn rate(&self) -> Option<i64> {
        let rates = self.runners().filter(|pod| pods::is_ready(pod)).map(|pod| self.report(pod).map(|it| it.rate));
        rates.sum::<Option<f64>>().map(|rate| rate.round() as i64)
    }

    fn condition(&self, kind: ConditionType, status: &str, cause: Cause) -> Condition {
        let unchanged = self.previous.condition(kind).filter(|before| before.status == status);
        let now = Time(Timestamp::from_second(self.now.as_second()).unwrap_or(self.now));
        Condition {
            type_: kind.name(),
            status: status.to_owned(),
            reason: cause.reason,
            message: cause.message,
            observed_generation: Some(self.connector.generation()),
            last_transition_time: unchanged.map_or(now, |before| before.last_transition_time.clone()),
        }
    }
}

pub(crate) fn compute(seen: &Observation) -> KafkaConnectorStatus {
    let runners = || seen.runners().filter(|pod| pod.metadata.deletion_timestamp.is_none());
    let (lag, partitions) = position::lag(seen);
    let mut status = KafkaConnectorStatus {
        observed_generation: Some(seen.connector.generation()),
        conditions: conditions(seen),
        replicas: runners().count() as i32,
        ready_replicas: runners().filter(|pod| pods::is_ready(pod)).count() as i32,
        selector: Some(names::scale_selector(seen.connector.name())),
        lag,
        rate: seen.rate(),
        partitions,
        plugin: plugin::status(seen),
        replay: position::last_replay(seen),
        run: seen.run.clone(),
        columns: None,
    };
    let delivers = seen.connector.role() == Some(Role::Runner) && !matches!(seen.target, Target::Completed);
    status.columns = Some(columns::of(&status, if delivers { seen.connector.replicas() } else { 0 }, seen.now));
    status
}

fn conditions(seen: &Observation) -> Vec<Condition> {
    use ConditionType::{Completed, Ready, Reconciling, Stalled};

    let (ready, cause, also) = match health::of(seen) {
        Health::Working(cause) => ("True", cause, health::missing_pods(seen).map(|cause| (Reconciling, cause))),
        Health::Progressing(cause) => ("False", cause.clone(), Some((Reconciling, cause))),
        Health::Stuck(cause) => ("False", cause, None),
        Health::Failed(cause) => ("False", cause.clone(), Some((Stalled, cause))),
        Health::Unknown(cause) => ("Unknown", cause, None),
    };
    let mut conditions = vec![seen.condition(Ready, ready, cause.clone())];
    if let Some(id) = seen.connector.run_id() {
        conditions.push(match seen.run.as_ref().filter(|run| run.id == id) {
            Some(run) => seen.condition(Completed, "True", workloads::summary(run)),
            None => seen.condition(Completed, "False", cause),
        });
    }
    conditions
        .extend(also.into_iter().chain(warnings::all(seen)).map(|(kind, cause)| seen.condition(kind, "True", cause)));
    conditions
}

#[cfg(test)]
mod tests;
