//! The delivery promise, stated once for every sink.
//!
//! A sink joins by implementing [`Destination`] and naming its promises in [`conforms`].

mod file;
mod http;
mod kafka;
mod search;
mod solr;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::*;

/// A new, empty place for a sink to write to.
trait Destination {
    /// The `sink` of a spec that writes here.
    fn sink(&self) -> Value;

    /// Makes writing fail, at least for runners that start from now on.
    fn break_down(&self);

    fn repair(&self);

    /// Every document that is there, repeats included, sorted.
    fn arrived(&self) -> Vec<String>;
}

/// A destination that keeps one document for each id.
trait KeyedDestination: Destination {
    fn by_id(&self) -> BTreeMap<String, String>;
}

/// Makes a module with one test for each promise: those that every sink keeps, and any others named.
macro_rules! conforms {
    ($sink:ident, $destination:expr $(, $further:ident)*) => {
        conforms!(@tests $sink, $destination,
            a_stall_is_shown_and_nothing_unwritten_is_committed,
            a_killed_runner_loses_nothing,
            clean_stops_and_rebalances_write_nothing_twice,
            a_bad_record_is_dead_lettered_and_its_neighbours_arrive
            $(, $further)*);
    };
    (@tests $sink:ident, $destination:expr, $($promise:ident),+) => {
        mod $sink {
            use super::*;
            $(#[test]
            fn $promise() {
                super::$promise(&$destination);
            })+
        }
    };
}

conforms!(elasticsearch, search::ProxiedIndex::on(&Search::elasticsearch()), the_last_record_of_an_id_decides);
conforms!(opensearch, search::ProxiedIndex::on(&Search::opensearch()), the_last_record_of_an_id_decides);
conforms!(solr_cloud, solr::ProxiedCollection::new(), the_last_record_of_an_id_decides);
conforms!(http_batches, http::Service::taking("jsonLines"));
conforms!(http_single, http::Service::taking("single"));
conforms!(kafka_topic, kafka::OutputTopic::new());
conforms!(kafka_exactly_once, kafka::OutputTopic::exactly_once());
conforms!(json_lines, file::JsonLines::new());

fn arrived_at_least_once(destination: &impl Destination) -> Vec<String> {
    let mut arrived = destination.arrived();
    arrived.dedup();
    arrived
}

fn wait_until_writing(runner: &Runner) {
    let before = runner.report().counts.written;
    runner.wait_for("more writes", |report| report.counts.written > before);
}

fn a_stall_is_shown_and_nothing_unwritten_is_committed(destination: &impl Destination) {
    let topic = Topic::new(2);
    let connector = Connector::new(&topic, destination.sink());
    let group = connector.group(&topic);
    topic.produce(numbered(0..100));
    connector.catch_up();

    destination.break_down();
    topic.produce(numbered(100..200));
    let start_stalled = || {
        let runner = connector.start();
        runner.wait_for("a stall, with its lag", |report| {
            !report.stalls.is_empty() && report.lag.as_ref().is_some_and(|lag| lag.records == 100)
        });
        runner
    };
    assert_eq!(start_stalled().stop().counts().written, 0);
    let runner = start_stalled();
    assert_eq!(group.offsets(), [50, 50]);

    destination.repair();
    runner.wait_for_lag("no lag", |lag| lag.records == 0);
    runner.wait_unstalled();
    assert_same(&arrived_at_least_once(destination), &bodies(0..200));
}

fn a_killed_runner_loses_nothing(destination: &impl Destination) {
    let topic = Topic::new(2);
    let connector = Connector::new(&topic, destination.sink()).with_short_session();
    let (survivor, victim) = (connector.start(), connector.start());
    let produced = while_producing(&topic, || {
        [&survivor, &victim].into_iter().for_each(|runner| runner.wait_assigned(1));
        wait_until_writing(&victim);
        victim.signal(Signal::KILL);
        wait_until_writing(&survivor);
    });
    connector.group(&topic).wait_caught_up();
    assert_same(&arrived_at_least_once(destination), &bodies(0..produced));
}

fn clean_stops_and_rebalances_write_nothing_twice(destination: &impl Destination) {
    let topic = Topic::new(4);
    let connector = Connector::new(&topic, destination.sink()).with_id_from("none");
    let mut written = 0;
    let produced = while_producing(&topic, || {
        let first = connector.start();
        wait_until_writing(&first);
        let second = connector.start();
        second.wait_assigned(2);
        wait_until_writing(&second);
        written += first.stop().counts().written;
        second.wait_assigned(4);
        wait_until_writing(&second);
        written += second.stop().counts().written;
    });
    written += connector.catch_up().counts().written;
    assert_same(&destination.arrived(), &bodies(0..produced));
    assert_eq!(written, produced);
}

fn a_bad_record_is_dead_lettered_and_its_neighbours_arrive(destination: &impl Destination) {
    let (topic, dead_letters) = (Topic::new(1), Topic::new(1));
    topic.produce(numbered(0..5).chain([Record::new("{broken")]).chain(numbered(5..10)));
    let connector = Connector::new(&topic, destination.sink()).with_dead_letters(&dead_letters);
    connector.catch_up();
    assert_eq!(destination.arrived(), bodies(0..10));
    let values: Vec<_> = dead_letters.read().into_iter().filter_map(|letter| letter.value).collect();
    assert_eq!(values, [b"{broken"]);
    assert_eq!(connector.group(&topic).offsets(), [11]);
}

fn the_last_record_of_an_id_decides(destination: &impl KeyedDestination) {
    let topic = Topic::new(3);
    let connector = Connector::new(&topic, destination.sink()).with_id_from("key");
    let mut changes = Changes::seeded(1);
    topic.produce(changes.by_ref().take(2000));
    let runner = connector.start();
    wait_until_writing(&runner);

    destination.break_down();
    topic.produce(changes.take(2000));
    runner.wait_for("a stall", |report| !report.stalls.is_empty());
    destination.repair();
    connector.group(&topic).wait_caught_up();
    Verdict::of(&topic, destination.by_id()).assert_clean();
}
