//! The checker notices what it is there to notice. Each fault is planted from outside the runner.

use super::Scene;
use crate::support::*;

/// A runner has delivered the first changes, and has further ones in requests that the proxy holds.
fn scene_with_held_requests(changes: &mut Changes) -> (Scene, Runner) {
    let scene = Scene::new(None, &Search::elasticsearch(), "5s");
    let runner = scene.connector.start_with(&["--drain-timeout", "1s"]);
    scene.topic.produce(changes.take(2000));
    scene.connector.group(&scene.topic).wait_caught_up();
    scene.verdict().assert_clean();
    scene.proxy.inject(Fault::Hold);
    scene.topic.produce(changes.take(2000));
    scene.proxy.wait_until_holding();
    (scene, runner)
}

#[test]
fn the_checker_fails_on_an_early_commit() {
    let mut changes = Changes::seeded(1);
    let (scene, runner) = scene_with_held_requests(&mut changes);
    runner.stop();
    let group = scene.connector.group(&scene.topic);
    for (partition, end) in (0..).zip(scene.topic.ends()) {
        group.commit(partition, end, &group.metadata(partition).to_string());
    }
    scene.proxy.heal();
    scene.topic.produce(changes.take(2000));
    scene.connector.catch_up();
    let verdict = scene.verdict();
    assert!(!verdict.lost.is_empty(), "{verdict}");
}

#[test]
fn the_checker_fails_on_a_reorder() {
    let mut changes = Changes::seeded(1);
    let (scene, _runner) = scene_with_held_requests(&mut changes);
    scene.proxy.heal();
    scene.topic.produce(changes.take(2000));
    scene.connector.group(&scene.topic).wait_caught_up();
    scene.verdict().assert_clean();
    scene.proxy.apply_held_without_versions();
    let verdict = scene.verdict();
    assert!(!verdict.stale.is_empty(), "{verdict}");
}
