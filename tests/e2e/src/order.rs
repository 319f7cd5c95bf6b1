//! An id's last record decides its document, whatever overtakes it on the way.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use weirgate_crds::report::Reason;

use crate::support::*;

const COUNTER_BITS: u32 = 20;

/// A connector with ids from keys, that writes through a fault proxy.
struct Keyed {
    topic: Topic,
    index: Index,
    proxy: FaultProxy,
    connector: Connector,
}

impl Keyed {
    fn new(search: &Search, partitions: i32, write_method: &str) -> Self {
        // Beyond `gc_deletes`, versions do not protect a delete; a busy machine must not get there.
        let index = search.new_index_with(json!({"settings": {"gc_deletes": "1h"}}));
        let (topic, proxy) = (Topic::new(partitions), FaultProxy::before(search));
        let connector = Connector::new(&topic, index.sink_at(&proxy.url))
            .with_id_from("key")
            .with_elasticsearch(json!({"writeMethod": write_method}));
        Self { topic, index, proxy, connector }
    }

    fn with_timeout(self, timeout: &str) -> Self {
        Self { connector: self.connector.with_elasticsearch(json!({"timeout": timeout})), ..self }
    }

    fn deliver(&self, records: impl IntoIterator<Item = Record>) {
        self.topic.produce(records);
        self.connector.group(&self.topic).wait_caught_up();
    }

    #[track_caller]
    fn assert_last_records_decide(&self) {
        Verdict::of(&self.topic, self.index.by_id()).assert_clean();
    }
}

#[test]
fn a_retried_item_never_overwrites_a_later_record() {
    Search::on_both(|search| {
        side_by_side(["index", "upsert"].map(|method| (method, method)), |method| {
            let keyed = Keyed::new(search, 2, method);
            keyed.topic.produce(Changes::seeded(2).take(2000));
            keyed.proxy.inject(Fault::overloaded_items(3));
            let _runner = keyed.connector.start();
            eventually("several retries", || accept(keyed.proxy.requests_seen(), |requests| *requests > 5));
            keyed.proxy.heal();
            keyed.deliver([]);
            keyed.assert_last_records_decide();
        });
    });
}

#[test]
fn a_request_applied_after_it_timed_out_changes_nothing() {
    Search::on_both(|search| {
        let keyed = Keyed::new(search, 1, "index").with_timeout("5s");
        keyed.proxy.inject(Fault::Hold);
        keyed.topic.produce([put("changed", 1), put("deleted", 1), Record::tombstone("revived")]);
        let _runner = keyed.connector.start();
        keyed.proxy.wait_until_holding();
        keyed.proxy.heal();
        keyed.deliver([put("changed", 2), Record::tombstone("deleted"), put("revived", 2)]);
        keyed.proxy.apply_held();
        assert_eq!(keyed.index.by_id(), numbers_by_id([("changed", 2), ("revived", 2)]));
    });
}

#[test]
fn an_id_has_one_upsert_in_flight() {
    let keyed = Keyed::new(&Search::opensearch(), 1, "upsert").with_timeout("10m");
    keyed.proxy.inject(Fault::Hold);
    keyed.topic.produce([put("a", 1)]);
    let runner = keyed.connector.start();
    keyed.proxy.wait_until_holding();
    keyed.proxy.heal();
    keyed.topic.produce([put("a", 2)]);
    runner.wait_for("the second record to be read", |report| report.counts.read == 2);
    stays("the number of writes", 0, || keyed.proxy.writes());
    keyed.proxy.apply_held();
    keyed.deliver([]);
    keyed.assert_last_records_decide();
}

#[test]
fn a_frozen_runner_that_wakes_up_undoes_no_document_and_no_offset() {
    let cases = [
        // It wakes to a timeout, to a version conflict, and to an acknowledgement.
        ("index", Fault::Hold, "5s"),
        ("index", Fault::Hold, "10m"),
        ("index", Fault::Slow(Duration::from_secs(2)), "10m"),
        // It wakes with a retry due. Upserts have no version, so only its silence protects them.
        ("upsert", Fault::Status(503), "10m"),
    ];
    Search::on_both(|search| {
        side_by_side(cases.map(|case| (format!("{case:?}"), case)), |(method, fault, timeout)| {
            let keyed = Keyed::new(search, 2, method).with_timeout(timeout);
            let group = keyed.connector.group(&keyed.topic);
            let puts = |number| (0..20).map(move |key| put(format!("k{key}"), number));
            let connector = keyed.connector.with_short_session();
            let frozen = connector.start();
            keyed.deliver(puts(0));

            keyed.proxy.inject(fault);
            let requests_before = keyed.proxy.requests_seen();
            keyed.topic.produce(puts(1));
            eventually("a request", || accept(keyed.proxy.requests_seen(), |count| *count > requests_before));
            if method == "upsert" {
                frozen.wait_for("a long back-off", |report| !report.stalls.is_empty());
            }
            frozen.signal(Signal::STOP);
            eventually_eq("the members, without the frozen runner", Vec::new(), || group.members());
            keyed.proxy.heal();
            let successor = connector.start();
            keyed.deliver(puts(2).chain([Record::tombstone("k0")]));

            keyed.proxy.apply_held();
            frozen.signal(Signal::CONT);
            let ends = keyed.topic.ends();
            stays("the committed offsets", ends.clone(), || group.offsets());
            frozen.wait_assigned(1);
            assert_adds_up(frozen.report().counts);
            frozen.stop();
            successor.stop();
            assert_eq!(group.offsets(), ends);
            keyed.assert_last_records_decide();
        });
    });
}

#[test]
fn an_epoch_is_committed_before_the_first_write_and_outranks_a_clock_that_ran_ahead() {
    Search::on_both(|search| {
        let keyed = Keyed::new(search, 1, "index");
        let group = keyed.connector.group(&keyed.topic);
        let written_epoch = || keyed.index.documents()[0].version >> COUNTER_BITS;
        let started = Timestamp::now().as_millisecond() as u64;
        keyed.proxy.inject(Fault::Hold);
        keyed.topic.produce([put("a", 1)]);
        let runner = keyed.connector.start_with(&["--drain-timeout", "1s"]);
        keyed.proxy.wait_until_holding();
        let mut metadata = group.metadata(0);
        keyed.proxy.apply_held();
        assert!((started..=metadata["epoch"].as_u64().unwrap()).contains(&written_epoch()), "{metadata}");
        runner.stop();

        let tomorrow = started + 86_400_000;
        metadata["epoch"] = tomorrow.into();
        group.commit(0, 0, &metadata.to_string());
        keyed.proxy.heal();
        keyed.connector.catch_up();
        assert!(written_epoch() > tomorrow);
    });
}

#[test]
fn a_version_conflict_is_never_taken_for_success() {
    Search::on_both(|search| {
        let keyed = Keyed::new(search, 1, "index");
        let write_with_version = |version: i64| {
            search.put(&keyed.index.path(&format!("/_doc/a?version_type=external&version={version}")), json!({}));
        };
        let runner = keyed.connector.start();
        keyed.deliver([put("a", 1)]);
        // The highest version of tomorrow's epoch.
        write_with_version(((Timestamp::now().as_millisecond() + 86_400_000) << COUNTER_BITS) - 1);
        keyed.deliver([put("a", 2)]);
        keyed.assert_last_records_decide();
        assert!(runner.metrics().sum("sink_errors_total", &[("reason", "VersionConflict")]) > Some(0.0));

        write_with_version(i64::MAX);
        keyed.topic.produce([put("a", 3)]);
        runner.wait_for_stall(Reason::VersionConflict);
        assert_eq!(keyed.connector.group(&keyed.topic).offsets(), [2]);

        // One such document must not use up the versions of all the others.
        keyed.index.search.remove(&keyed.index.path(""));
        keyed.deliver([put("b", 4)]);
        runner.stop();
        keyed.topic.produce([put("b", 5)]);
        keyed.connector.catch_up();
        keyed.assert_last_records_decide();
    });
}

#[test]
fn a_key_that_moves_to_a_lower_offset_of_another_partition_still_updates() {
    Search::on_both(|search| {
        let keyed = Keyed::new(search, 2, "index");
        let runners = [keyed.connector.start(), keyed.connector.start()];
        runners.iter().for_each(|runner| runner.wait_assigned(1));
        for (number, partition, repeats) in [(1, 0, 90), (2, 1, 1), (3, 0, 1)] {
            keyed.deliver(vec![put("a", number).partition(partition); repeats]);
            assert_eq!(keyed.index.by_id(), numbers_by_id([("a", number)]));
        }
    });
}

#[test]
fn ids_that_occur_in_several_partitions_neither_stall_nor_crawl() {
    Search::on_both(|search| {
        let keyed = Keyed::new(search, 4, "index");
        let runners = [keyed.connector.start(), keyed.connector.start()];
        runners.iter().for_each(|runner| runner.wait_assigned(2));
        let key_of = |number: u64| format!("k{}", number / 4 % 5);
        keyed.deliver((0..10_000).map(|number| put(key_of(number), number).partition(number as i32 % 4)));

        let mut last_in_a_partition = BTreeMap::<_, BTreeSet<_>>::new();
        (9980..10_000)
            .for_each(|number| _ = last_in_a_partition.entry(key_of(number)).or_default().insert(body(number)));
        let found = keyed.index.by_id();
        assert!(last_in_a_partition.iter().all(|(id, allowed)| allowed.contains(&found[id])), "{found:?}");
        let requests = keyed.proxy.requests_seen();
        assert!(requests < 500, "{requests} requests for 10,000 records");
    });
}

#[test]
fn a_replay_ends_with_the_last_records_and_restores_what_was_changed() {
    Search::on_both(|search| {
        let keyed = Keyed::new(search, 2, "index");
        keyed.topic.produce(Changes::seeded(3).take(1000).chain([put("a", 1)]));
        keyed.connector.catch_up();
        search.put(&keyed.index.path("/_doc/a"), json!({"changed": "by hand"}));
        let replay = keyed.connector.with(json!({"replay": {"revision": 1, "position": "earliest"}}));
        assert_eq!(replay.catch_up().counts().read, 1001);
        keyed.assert_last_records_decide();
    });
}
