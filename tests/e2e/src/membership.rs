//! Who may share a consumer group, and what a runner that does not deliver does in it.

use serde_json::json;
use weirgate_crds::report::{Phase, Reason};

use crate::support::*;

#[test]
fn a_runner_stays_out_of_a_group_that_another_program_uses() {
    side_by_side(["classic", "consumer"].map(|protocol| (protocol, protocol)), |protocol| {
        let topic = Topic::new(2);
        topic.produce(numbered(0..10));
        let connector = Connector::to_stdout(&topic);
        let stranger = Stranger::join(&connector.name, &topic, protocol);
        let runner = connector.start();
        assert!(runner.wait_for_stall(Reason::GroupInUse).message.contains(Stranger::CLIENT_ID));
        stays("the runner's place", (Phase::Joining, 0, 200), || {
            let report = runner.report();
            (report.phase, report.counts.read, runner.get("/readyz").0)
        });
        assert_eq!(stranger.assigned(), 2);

        drop(stranger);
        connector.group(&topic).wait_caught_up();
        runner.wait_unstalled();
        assert_eq!(runner.stop().documents(), bodies(0..10));
    });
}

#[test]
fn a_runner_leaves_a_group_that_another_program_joins() {
    let topic = Topic::new(2);
    let connector = Connector::to_stdout(&topic);
    let runner = connector.start();
    runner.wait_assigned(2);
    let stranger = Stranger::join(&connector.name, &topic, "classic");
    runner.wait_for_stall(Reason::GroupInUse);
    eventually_eq("the other program's partitions", 2, || stranger.assigned());
    drop(stranger);
    runner.wait_assigned(2);
}

#[test]
fn a_changed_spec_waits_for_the_old_runners_to_leave() {
    let topic = Topic::new(2);
    topic.produce(numbered(0..10));
    let old = Connector::to_stdout(&topic).with(json!({"kafka": {"properties": {"client.id": "billing"}}}));
    let group = old.group(&topic);
    let old_runner = old.start();
    group.wait_caught_up();
    let (hash, members) = (old_runner.report().spec_hash, group.members());
    let client_id = &members[0].client_id;
    assert!(!hash.is_empty() && client_id.starts_with("billing") && client_id.ends_with(&hash), "{client_id}");

    let new_runner = old.with(json!({"replay": {"revision": 1, "position": "earliest"}})).start();
    new_runner.wait_for_stall(Reason::GroupInUse);
    topic.produce(numbered(10..20));
    group.wait_caught_up();
    assert_eq!(group.members(), members);
    assert_eq!(old_runner.stop().documents(), bodies(0..20));
    new_runner.wait_for("the replay", |report| report.counts.written == 20);
}

#[test]
fn a_paused_runner_stays_in_the_group_and_measures_lag_even_with_a_broken_sink() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    let connector = Connector::new(&topic, sink.sink());
    let group = connector.group(&topic);
    topic.produce(numbered(0..10));
    connector.catch_up();

    sink.inject(Fault::Status(401));
    let runner = connector.with(json!({"state": "Paused"})).start();
    topic.produce(numbered(10..25));
    runner.wait_for_lag("the new records as lag", |lag| lag.records == 15);
    runner.wait_for("the pause", |report| report.phase == Phase::Paused);
    eventually_eq("the number of members", 1, || group.members().len());
    assert_eq!(runner.get("/readyz").0, 200);
    assert_eq!(runner.stop().counts().read, 0);
    assert_eq!(group.offsets(), [10]);

    connector.with(json!({"state": "Stopped"})).run();
    sink.assert_written_once(0..10);
}
