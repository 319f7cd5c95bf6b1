//! Keyed puts and deletes flow into a real index while things break. [`Verdict`] then compares the
//! index with the topic.
//!
//! `CHAOS_SEED`, `CHAOS_RECORDS` and `CHAOS_FAULTS` choose the run. The seed fixes the records and
//! the faults, though not their timing.

mod exactly_once;
mod fleet;
mod plan;
mod planted;

use std::collections::{BTreeMap, HashMap};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;
use weirgate_crds::report::Reason;
use xtask::servers::kafka::PrivateBroker;

use self::fleet::Fleet;
use self::plan::{Event, Plan};
use crate::support::*;

/// Everything that the faults act on.
struct Scene {
    fleet: Fleet,
    connector: Connector,
    proxy: FaultProxy,
    index: Index,
    topic: Topic,
    broker: Option<PrivateBroker>,
}

impl Scene {
    fn new(broker: Option<PrivateBroker>, search: &Search, sink_timeout: &str) -> Self {
        let kafka = broker.as_ref().map_or_else(Kafka::shared, |broker| Kafka::at(broker.address()));
        let topic = kafka.topic(&unique("chaos"));
        topic.create(6, &[]);
        // Versions protect a delete only for `gc_deletes`, and requests are held for longer here.
        let settings = json!({"gc_deletes": "1h", "refresh_interval": "30s"});
        let index = search.new_index_with(json!({"settings": settings, "mappings": {"dynamic": false}}));
        let proxy = FaultProxy::before(search);
        let connector = Connector::new(&topic, index.sink_at(&proxy.url))
            .with_id_from("key")
            .with_elasticsearch(json!({"timeout": sink_timeout}));
        Self { fleet: Fleet::default(), connector, proxy, index, topic, broker }
    }

    /// Sends a share of the records with each fault, so that every fault meets records on their way.
    fn play(&mut self, plan: &Plan) -> Verdict {
        let start = Instant::now();
        let producer = Producer::new(&self.topic, &[("compression.type", "lz4")]);
        let mut random = fastrand::Rng::with_seed(plan.seed);
        let mut changes = Changes::seeded(plan.seed).take(plan.records);
        let share = plan.records.div_ceil(plan.events.len());
        (0..2).for_each(|_| self.fleet.add(&self.connector));

        for (number, event) in plan.events.iter().enumerate() {
            self.wait_until_committed((number.saturating_sub(2) * share).min(plan.records));
            let requests_before = self.proxy.requests_seen();
            let mut records = changes.by_ref().take(share);
            producer.send(records.by_ref().take(share / 2));
            self.wait_for_request_after(requests_before);
            eprintln!("{:6.1} s  {number}: {event:?}", start.elapsed().as_secs_f64());
            std::thread::scope(|scope| {
                scope.spawn(|| producer.send(records));
                self.strike(*event, &mut random);
            });
        }
        self.wait_until_committed(plan.records);
        self.fleet.stop_all();
        self.proxy.apply_held();

        let (seconds, verdict) = (start.elapsed().as_secs(), self.verdict());
        let mut kinds = BTreeMap::<_, u32>::new();
        plan.events.iter().for_each(|event| *kinds.entry(event.kind()).or_default() += 1);
        eprintln!("seed {}, {seconds} s, {} writes at the proxy, faults {kinds:?}", plan.seed, self.proxy.writes());
        eprintln!("{verdict}");
        assert_eq!(verdict.records, plan.records);
        verdict
    }

    fn strike(&mut self, event: Event, random: &mut fastrand::Rng) {
        match event {
            Event::Kill | Event::Restart | Event::Freeze | Event::Scale => {
                self.fleet.strike(event, random, &self.connector)
            }
            Event::RestartBroker => self.broker.as_mut().unwrap().restart().unwrap(),
            Event::Sink(fault) => {
                self.proxy.inject(fault);
                self.wait_for_request_after(self.proxy.requests_seen());
                sleep(Duration::from_millis(random.u64(100..600)));
                self.proxy.heal();
            }
            Event::ApplyLate => {
                self.proxy.apply_held();
                self.strike(Event::Sink(Fault::Hold), random);
            }
        }
    }

    /// Gives up after a while, since every partition may be with a dead or frozen runner.
    fn wait_for_request_after(&self, requests_before: usize) {
        let start = Instant::now();
        while self.proxy.requests_seen() == requests_before && start.elapsed() < Duration::from_secs(2) {
            sleep(Duration::from_millis(5));
        }
    }

    fn wait_until_committed(&mut self, records: usize) {
        self.fleet.wait_until_committed(&self.connector.group(&self.topic), records);
    }

    fn verdict(&self) -> Verdict {
        Verdict::of(&self.topic, self.index.by_id())
    }
}

fn private_broker() -> PrivateBroker {
    PrivateBroker::start(node_ip(), &[]).unwrap()
}

#[test]
fn no_document_is_lost_or_stale_after_every_kind_of_fault() {
    let mut scene = Scene::new(Some(private_broker()), &Search::elasticsearch(), "8s");
    scene.connector = scene.connector.with_short_session();
    scene.play(&Plan::of_every_fault()).assert_clean();
}

#[test]
fn nothing_is_written_twice_when_every_stop_is_clean() {
    let mut scene = Scene::new(None, &Search::opensearch(), "2m");
    scene.proxy.inject(Fault::Slow(Duration::from_millis(100)));
    scene.play(&Plan::of_clean_stops()).assert_clean();

    // Every put is unique, while an id may have several tombstones.
    let (mut tombstones, mut written_twice) = (HashMap::<_, u32>::new(), 0);
    scene.topic.scan(|record| match record.value {
        Some(value) => written_twice += u32::from(scene.proxy.times_written(&value) > 1),
        None => *tombstones.entry(record.key.unwrap()).or_default() += 1,
    });
    let deleted_twice = tombstones.iter().filter(|(id, count)| scene.proxy.times_written(id) > **count).count();
    assert_eq!((written_twice, deleted_twice), (0, 0));
}

#[test]
fn a_broker_outage_is_shown_and_the_last_lag_is_kept_with_its_time() {
    let mut broker = private_broker();
    let (topic, sink) = (Kafka::at(broker.address()).topic("outage"), FaultProxy::accept_all());
    topic.create(1, &[]);
    topic.produce(numbered(0..10));
    sink.inject(Fault::overloaded_items(1));
    let connector = Connector::new(&topic, sink.sink());
    let runner = connector.start();
    runner.wait_for("lag", |report| report.counts.read == 10 && report.lag.as_ref().is_some_and(|it| it.records == 10));

    broker.kill().unwrap();
    runner.wait_for_stall(Reason::KafkaUnreachable);
    sink.heal();
    let last = runner.report().lag;
    assert_eq!(last.as_ref().map(|lag| lag.records), Some(10));
    stays("the last lag", (last, 200), || (runner.report().lag, runner.get("/healthz").0));

    broker.restart().unwrap();
    runner.wait_for_lag("no lag", |lag| lag.records == 0);
    runner.wait_unstalled();
}
