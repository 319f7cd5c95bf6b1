use super::*;

#[test]
fn a_plugin_hears_of_no_record_before_the_sink_has_it_and_is_slowed_by_the_sink() {
    let (upstream, index) = (Upstream::new(1, 20), Search::opensearch().new_index());
    let proxy = FaultProxy::before(&Search::opensearch());
    let runner = upstream.connector().keyed_into(index.sink_at(&format!("http://{}", proxy.address()))).start_plugin();
    upstream.wait_committed();

    proxy.inject(Fault::Status(503));
    upstream.state().records = 30;
    runner.wait_for("the records to be read", |report| report.counts.read == 30);
    upstream.state().records = u64::from(u32::MAX);
    // Polling ends for good once commit() is due, so this also spans a commit() that came too soon.
    let mut polls = (0, std::time::Instant::now());
    eventually("the polling to stand still", || {
        let now = upstream.state().polls;
        polls = if now == polls.0 { polls } else { (now, std::time::Instant::now()) };
        accept(polls, |(_, since)| since.elapsed().as_secs() > 5)
    });
    assert_eq!((upstream.last("commitRecord")["0"], upstream.last("commit")["0"]), (20, 20));
    assert_eq!(runner.report().plugin.unwrap().offsets[0].offset, r#"{"next":20}"#);
    assert!(runner.report().counts.read < 50_000);

    upstream.state().records = 0;
    proxy.heal();
    eventually("commit() to follow the sink", || {
        accept((upstream.last("commit")["0"], index.count()), |(committed, written)| {
            *committed > 20 && committed == written
        })
    });
    let metrics = runner.metrics();
    assert_eq!(metrics.sum("plugin_metric", &[("name", "shards"), ("tags", "task=0")]), Some(1.0));
    assert!(metrics.sum("last_record_age_seconds", &[]).is_some() && metrics.sum("lag_records", &[]).is_none());
}
