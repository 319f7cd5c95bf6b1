//! A slow file holds back only the commit.

use std::io::BufReader;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use super::*;

const IMAGE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\0";

/// A Tika server whose answers wait while the lock is held for writing.
fn gated_tika() -> (String, Arc<RwLock<()>>) {
    let gate = Arc::new(RwLock::new(()));
    let theirs = gate.clone();
    let address = listen(node_ip(), move |socket| {
        let mut stream = BufReader::new(socket);
        while let Some(request) = Request::read(&mut stream)? {
            let _open = (request.head.method == "PUT").then(|| theirs.read());
            Reply::json(200, r#"[{"tk:content": "scanned"}]"#).write(stream.get_ref())?;
        }
        Ok(())
    });
    (format!("http://{address}"), gate)
}

#[test]
fn a_file_that_outlasts_the_poll_interval_delays_none_behind_it() {
    const POLL_INTERVAL: Duration = Duration::from_secs(7);
    // Together they are several times the budget for unsettled records.
    const LATER: usize = 60;
    let folder = Folder::with(&[("endless", &pdf::endless()), ("quick", &vec![b'a'; 200_000])]);
    let (topic, out) = (requests(&[&["endless"][..], &["quick"; LATER]].concat()), Topic::new(1));
    let connector = to_topic(&topic, &out)
        .with(folder.steps(json!({"workers": 2, "maxMemory": "64Mi"})))
        .with_short_session()
        .with(json!({"kafka": {"properties": {"max.poll.interval.ms": POLL_INTERVAL.as_millis() as u64}}}));
    let (runner, group) = (connector.start_with(&["--memory-limit", "32Mi"]), connector.group(&topic));
    eventually_eq("the later files", vec![LATER as i64], || out.ends());
    let (member, since) = (group.members().remove(0).id, Instant::now());
    while since.elapsed() < POLL_INTERVAL {
        stays("the commit", vec![0], || group.offsets());
    }
    topic.produce([Record::tombstone("quick")]);
    eventually_eq("a file that came meanwhile", vec![LATER as i64 + 1], || out.ends());
    assert_eq!(group.members().remove(0).id, member);

    let counts = runner.stop().counts();
    assert_eq!((counts.written, counts.given_up, group.offsets()), (LATER as u64 + 1, 1, vec![0]));

    let impatient = connector.with(folder.steps(json!({"timeout": "1s"}))).until_caught_up();
    impatient.start().wait().expect_failure("offset 0: steps.1.parse: parsing took longer than 1s");
}

#[test]
fn a_later_record_of_a_slow_files_key_waits_for_it() {
    let ((tika, gate), folder) = (gated_tika(), Folder::with(&[("image", IMAGE), ("text", b"typed")]));
    let (topic, out, closed) = (Topic::new(1), Topic::new(1), gate.write().unwrap());
    topic.produce(
        [("a", "image"), ("a", "text"), ("b", "text")].map(|(key, name)| Record::new(json!(name).to_string()).key(key)),
    );
    let steps =
        json!([{"fetch": {"basePath": folder.0.path(), "field": "$value"}}, {"parse": {"tika": {"url": tika}}}]);
    let connector = to_topic(&topic, &out).with(json!({"steps": steps}));
    let _runner = connector.start();
    eventually_eq("the other key", vec!["b typed".to_owned()], || published(&out));
    drop(closed);
    connector.group(&topic).wait_caught_up();
    assert_eq!(published(&out), ["b typed", "a scanned", "a typed"]);
}

#[test]
fn exactly_once_parses_ahead_publishes_in_order_and_keeps_no_transaction_open() {
    const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(6);
    let ((tika, gate), folder) = (gated_tika(), Folder::with(&[("before", b"1"), ("image", IMAGE), ("after", b"2")]));
    let (topic, out, closed) = (requests(&["before", "image", "after"]), Topic::new(1), gate.write().unwrap());
    let properties = json!({"transaction.timeout.ms": TRANSACTION_TIMEOUT.as_millis() as u64});
    let connector = to_topic(&topic, &out)
        .with(folder.steps(json!({"tika": {"url": tika}})))
        .with(json!({"sink": {"kafka": {"exactlyOnce": true, "properties": properties}}}));
    let (runner, group) = (connector.start(), connector.group(&topic));
    group.wait_for_offsets(&[1]);
    let since = Instant::now();
    while since.elapsed() < TRANSACTION_TIMEOUT {
        stays("what is published", vec!["before 1".to_owned()], || published(&out));
    }
    // It has been parsed already.
    folder.put("after", b"changed");
    drop(closed);
    group.wait_caught_up();
    assert_eq!(published(&out), ["before 1", "image scanned", "after 2"]);
    assert_eq!(runner.stop().counts().given_up, 0);
}
