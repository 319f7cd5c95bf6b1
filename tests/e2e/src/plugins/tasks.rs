use super::*;

fn tasks(runner: &Runner) -> Vec<usize> {
    runner.report().plugin.unwrap_or_default().tasks
}

#[test]
fn a_reconfiguration_restarts_only_the_changed_tasks_and_offsets_follow_their_partitions() {
    let upstream = Upstream::new(1, 10);
    let runner = upstream.connector().with_plugin(json!({"tasksMax": 3})).start_plugin();
    let starts = |shard: &str| upstream.calls("start").iter().filter(|call| call[0] == shard).count();
    for (shards, running) in [(1, 1), (3, 3), (4, 3), (2, 2), (4, 3)] {
        upstream.state().shards = shards;
        upstream.state().records += 10;
        upstream.wait_committed();
        eventually_eq("the tasks", (0..running).collect(), || tasks(&runner));
    }
    // Task 0 had shard 3 beside its own twice, and task 2 was idle for a while.
    assert_eq!(["0", "1", "2", "3"].map(starts), [4, 1, 2, 2]);
    assert_eq!(runner.stop().documents(), documents_of(0..4, 0..60));
    upstream.assert_no_shard_was_read_twice_at_once();
}

#[test]
fn runners_share_the_tasks_hand_them_over_and_take_over_from_one_that_is_killed() {
    const PASSWORD: &str = "hunter2-hunter2";
    let (upstream, offsets) = (Upstream::new(4, 10), Kafka::shared().topic(&unique("offsets")));
    let plugin = json!({"tasksMax": 4, "secretConfig": {"password": {"value": PASSWORD}}});
    let connector = upstream.connector().with_offsets_in(&offsets.name).with_short_session().with_plugin(plugin);
    let advance = |runners: [&Runner; 2], shares: [usize; 2]| {
        eventually_eq("the runners' shares", shares.to_vec(), || {
            let mut shares = runners.map(|runner| tasks(runner).len());
            shares.sort_unstable();
            shares.to_vec()
        });
        upstream.state().records += 10;
        upstream.wait_committed();
    };
    let (first, second) = (connector.start_plugin(), connector.start_plugin());
    advance([&first, &second], [2, 2]);
    upstream.state().shards = 1;
    advance([&first, &second], [0, 1]);
    upstream.state().shards = 6;
    advance([&first, &second], [2, 2]);

    let (mut documents, third) = (first.stop().documents(), connector.start_plugin());
    advance([&second, &third], [2, 2]);
    upstream.assert_no_shard_was_read_twice_at_once();
    second.wait_for("every offset", |report| {
        report.plugin.iter().flat_map(|it| &it.offsets).filter(|it| it.offset == r#"{"next":50}"#).count() == 6
    });
    third.signal(Signal::KILL);
    documents.extend(third.wait().documents());
    upstream.state().records += 10;
    upstream.wait_committed();
    documents.extend(second.stop().documents());
    assert_eq!(sorted(documents), documents_of(0..6, 0..60));

    assert!(upstream.calls("start").iter().all(|call| call[2] == PASSWORD));
    assert!(offsets.read().iter().flat_map(|row| &row.value).all(|it| !String::from_utf8_lossy(it).contains(PASSWORD)));
}
