use weirgate_crds::report::Reason;

use super::*;

const PASSWORD: &str = "hunter2-hunter2";

#[test]
fn a_plugin_that_fails_is_restarted_from_its_offsets_and_the_cause_shows() {
    let upstream = Upstream::new(1, 10);
    let plugin = json!({"callTimeout": "10s", "secretConfig": {"password": {"value": PASSWORD}}});
    let runner = upstream.connector().with_plugin(plugin).start_plugin();
    let faults = [
        ("throw", "ConnectException: the password <hidden> is wrong"),
        ("exit", "exit status: 7"),
        ("hang", "poll() has not returned in 10 s, at example.ShardsTask.misbehave"),
        ("hoard", "out of memory"),
    ];
    for (fault, cause) in faults {
        let stored = format!(r#"{{"next":{}}}"#, upstream.state().records);
        runner.wait_for("the offset", |report| {
            report.plugin.iter().flat_map(|it| &it.offsets).any(|it| it.offset == stored)
        });
        upstream.state().fault = Some(fault);
        runner.wait_for(cause, |report| {
            report.stalls.iter().any(|stall| stall.reason == Reason::PluginFailed && stall.message.contains(cause))
        });
        upstream.state().records += 10;
    }
    upstream.wait_committed();
    runner.wait_unstalled();
    let exit = runner.stop();
    assert_eq!(exit.documents(), documents_of(0..1, 0..50));
    assert!(exit.stderr.contains("signing in with <hidden>") && !exit.stderr.contains(PASSWORD), "{}", exit.stderr);
    assert!(!exit.stderr.contains("JAVA_TOOL_OPTIONS"), "{}", exit.stderr);
}

#[test]
fn a_retriable_exception_shows_and_restarts_nothing() {
    let upstream = Upstream::new(1, 10);
    upstream.state().fault = Some("retry");
    let runner = upstream.connector().start_plugin();
    assert!(runner.wait_for_stall(Reason::PluginRetrying).message.contains("the upstream system is busy"));
    upstream.state().fault = None;
    upstream.wait_committed();
    runner.wait_unstalled();
    assert_eq!(upstream.calls("start").len(), 1);
}

#[test]
fn a_changed_secret_restarts_the_plugin_and_repeats_nothing() {
    let upstream = Upstream::new(1, 10);
    let secret = upstream.folder.path().join("password");
    std::fs::write(&secret, "first-password").unwrap();
    let runner =
        upstream.connector().with_plugin(json!({"secretConfig": {"password": {"file": secret}}})).start_plugin();
    upstream.wait_committed();
    std::fs::write(&secret, "second-password").unwrap();
    eventually_eq("the last start", "0 10 second-password".to_owned(), || {
        upstream.calls("start").pop().unwrap().join(" ")
    });
    assert_eq!(runner.stop().documents(), documents_of(0..1, 0..10));
    upstream.assert_no_shard_was_read_twice_at_once();
}
