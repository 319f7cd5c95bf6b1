//! Whatever a file does to a worker costs one record.

use rustix::process::{Pid, kill_process};
use weirgate_samples::archive::gzip;

use super::*;

#[test]
fn each_limit_costs_one_record_and_names_its_setting() {
    let text = |mebibytes: usize| gzip(&vec![b'a'; 1 << 20]).repeat(mebibytes);
    let entries: Vec<_> = (0..70).map(|number| (number.to_string(), gzip(&vec![0; 1 << 20]))).collect();
    let folder = Folder::with(&[
        ("large", &vec![b'a'; 1 << 20]),
        ("deep", &(0..4).fold(b"text".to_vec(), |inner, _| gzip(&inner))),
        ("expanding", &zip(&entries)),
        ("hungry", &text(48)),
        ("wordy", &zip(&[("a", text(4)), ("b", text(4))])),
        ("good", b"text"),
    ]);
    let (topic, out, dead) =
        (requests(&["large", "deep", "expanding", "hungry", "wordy", "good"]), Topic::new(1), Topic::new(1));
    let limits =
        json!({"workers": 1, "maxFileSize": "512Ki", "maxDepth": 3, "maxExpansion": "64Mi", "maxMemory": "30Mi"});
    to_topic(&topic, &out).with(folder.steps(limits)).with_dead_letters(&dead).catch_up();
    assert_eq!(published(&out), ["good text"]);
    let expected = [
        "512Ki; raise maxFileSize",
        "raise maxDepth",
        "64Mi; raise maxExpansion",
        "the 30Mi of a worker",
        "set writeLimit",
    ];
    assert_each_holds(&reasons(&dead), &expected);
}

#[test]
fn a_result_that_swells_in_the_runner_costs_one_record() {
    let entries: Vec<_> = (0..100).map(|number| (number.to_string(), "")).collect();
    let escaped = [vec![b'a'; 1 << 14], vec![1; 2 << 20]].concat();
    let folder = Folder::with(&[("many", &zip(&entries)), ("escaped", &escaped), ("good", b"text")]);
    let (topic, out, dead) = (Topic::new(1), Topic::new(1), Topic::new(1));
    let value = json!({"repeated": "a".repeat(100_000)}).to_string();
    topic.produce(["many", "escaped", "good"].map(|name| Record::new(value.clone()).key(name)));
    let connector = to_topic(&topic, &out).with_source(json!({"valueFormat": "json"}));
    connector.with(folder.steps(json!({"maxMemory": "32Mi"}))).with_dead_letters(&dead).catch_up();
    assert_eq!(published(&out), ["good text"]);
    assert_each_holds(&reasons(&dead), &["parses to more than 8Mi"; 2]);
}

#[test]
fn a_worker_that_dies_costs_the_file_that_it_had_and_none_when_it_was_idle() {
    let folder = Folder::with(&[("endless", &pdf::endless()), ("good", b"text")]);
    let (topic, out, dead) = (requests(&["endless", "good"]), Topic::new(1), Topic::new(1));
    let connector = to_topic(&topic, &out).with(folder.steps(json!({"workers": 1}))).with_dead_letters(&dead);
    let runner = connector.start();
    let kill_worker = || {
        let worker = eventually("a worker", || runner.children().pop().ok_or("none"));
        kill_process(Pid::from_raw(worker.cast_signed()).unwrap(), Signal::KILL).unwrap();
    };
    kill_worker();
    connector.group(&topic).wait_caught_up();
    kill_worker();
    topic.produce([Record::tombstone("good")]);
    connector.group(&topic).wait_caught_up();
    assert_eq!(published(&out), ["good text", "good text"]);
    assert_each_holds(&reasons(&dead), &["crashed or was killed (signal: 9"]);
}

#[test]
fn a_runner_that_is_killed_leaves_no_worker_behind() {
    let (folder, topic) = (Folder::with(&[("endless", &pdf::endless())]), requests(&["endless"]));
    let runner = Connector::to_stdout(&topic).with(folder.steps(json!({}))).start();
    let worker = eventually("a worker", || runner.children().pop().ok_or("none"));
    // It has confined itself by then.
    eventually_eq("the worker's standing", "1000\n".to_owned(), || {
        std::fs::read_to_string(format!("/proc/{worker}/oom_score_adj")).unwrap()
    });
    runner.signal(Signal::KILL);
    eventually_eq("the worker's program", None, || std::fs::read_link(format!("/proc/{worker}/exe")).ok());
}
