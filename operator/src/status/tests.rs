//! The cases that a real cluster is too slow or too orderly to show.

use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::collect::Answer;
use crate::fixtures::connector;

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn ago(seconds: i64) -> Timestamp {
    NOW - SignedDuration::from_secs(seconds)
}

/// One ready runner, which gave `report` at `answered`.
struct Scene {
    report: Value,
    answered: Timestamp,
    handover_seen: Option<Timestamp>,
    previous: KafkaConnectorStatus,
}

impl Scene {
    fn reporting(report: Value) -> Self {
        Self { report, answered: NOW, handover_seen: None, previous: KafkaConnectorStatus::default() }
    }

    fn measuring(partitions: Vec<Value>, observed_at: Timestamp) -> Self {
        let records: i64 = partitions.iter().filter_map(|it| it["lag"].as_i64()).sum();
        let lag =
            json!({"observedAt": observed_at, "groupId": "team-a.logs", "records": records, "partitions": partitions});
        Self::reporting(json!({"phase": "Running", "lag": lag}))
    }

    fn status(self) -> KafkaConnectorStatus {
        let pod = json!({
            "metadata": {"name": "pod", "labels": {names::ROLE: "runner"}, "annotations": {names::REVISION: "new"}},
            "status": {"conditions": [{"type": "Ready", "status": "True"}]},
        });
        let answer =
            Answer { report: Some(serde_json::from_value(self.report).unwrap()), at: self.answered, failure: None };
        compute(&Observation {
            connector: &connector(json!({})),
            children: &Children { pods: vec![Arc::new(serde_json::from_value(pod).unwrap())], ..Children::default() },
            answers: &Answers::from([("pod".to_owned(), answer)]),
            target: Target::Pods { role: Role::Runner, revision: "new".to_owned() },
            run: None,
            handover_seen: self.handover_seen,
            rivals: None,
            previous: &self.previous,
            now: NOW,
        })
    }
}

fn ready(status: &KafkaConnectorStatus) -> (&str, &str) {
    let ready = status.condition(ConditionType::Ready).unwrap();
    (&ready.status, &ready.reason)
}

#[test]
fn a_group_in_use_is_progress_only_while_old_pods_may_be_in_it() {
    let waiting = || Scene::reporting(json!({"phase": "Joining", "stalls": [{"reason": "GroupInUse", "message": ""}]}));
    assert!(Scene { handover_seen: Some(ago(10)), ..waiting() }.status().is_true(ConditionType::Reconciling));
    assert_eq!(ready(&Scene { handover_seen: Some(ago(30)), ..waiting() }.status()), ("False", "GroupInUse"));
}

#[test]
fn a_silent_pod_makes_health_unknown_and_the_lag_stale_but_never_zero() {
    let measuring = |time| Scene::measuring(vec![json!({"topic": "logs", "lag": 7})], time);
    let previous = measuring(ago(1)).status();
    let status = Scene { answered: ago(60), previous, ..measuring(ago(60)) }.status();
    assert_eq!(ready(&status), ("Unknown", "RunnerUnreachable"));
    assert_eq!(status.lag.map(|lag| (lag.records, lag.stale)), Some((7, true)));
    assert_eq!((status.rate, status.columns.unwrap().lag), (None, "stale".to_owned()));
}

#[test]
fn of_many_partitions_the_worst_are_listed_and_all_are_counted() {
    let partitions = (0..100).map(|number| json!({"topic": "logs", "partition": number, "lag": number})).collect();
    let status = Scene::measuring(partitions, NOW).status();
    assert_eq!(status.partitions.iter().map(|it| it.partition).collect::<Vec<_>>(), (68..100).collect::<Vec<_>>());
    assert_eq!(status.lag.map(|lag| (lag.records, lag.partitions)), Some((4950, 100)));
}

#[test]
fn a_step_back_is_a_loss_of_offsets_unless_a_replay_explains_it() {
    let at = |committed: i64, replay: Value| vec![json!({"topic": "logs", "committed": committed, "replay": replay})];
    let mut previous = Scene::measuring(at(50, Value::Null), ago(5)).status();
    previous.lag.as_mut().unwrap().stale = true;
    let is_lost = |partitions| {
        Scene { previous: previous.clone(), ..Scene::measuring(partitions, NOW) }
            .status()
            .is_true(ConditionType::OffsetsLost)
    };
    assert!(is_lost(at(0, Value::Null)));
    assert!(!is_lost(at(0, json!({"revision": 1, "from": 50, "to": 0}))));
    assert!(!is_lost(at(50, Value::Null)));
}

#[test]
fn a_replay_that_goes_forward_says_how_many_records_it_passed_over() {
    let moved = |partition: i32, to: i64| json!({"topic": "logs", "partition": partition, "replay": {"revision": 1, "from": 20, "to": to}});
    let replay = Scene::measuring(vec![moved(0, 15), moved(1, 38)], NOW).status().replay.unwrap();
    assert_eq!((replay.records, replay.skipped), (5, 18));
}

#[test]
fn a_loss_is_forgotten_after_a_day_even_if_nothing_measures() {
    let is_shown = |seconds_ago| {
        let lost = json!({"type": "RecordsLost", "status": "True", "reason": "", "message": "", "lastTransitionTime": ago(seconds_ago)});
        let previous = serde_json::from_value(json!({"conditions": [lost]})).unwrap();
        Scene { previous, ..Scene::reporting(json!({})) }.status().is_true(ConditionType::RecordsLost)
    };
    assert!(is_shown(3600) && !is_shown(90_000));
}
