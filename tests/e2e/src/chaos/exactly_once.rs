//! A topic is copied exactly once while things break, and Java's consumer is the judge.

use std::time::Instant;

use serde_json::json;
use xtask::process::Run;
use xtask::servers::kafka::{PrivateBroker, tool};

use super::fleet::Fleet;
use super::plan::{Event, Plan};
use crate::support::*;

const BROKEN_ONE_IN: u64 = 997;

fn value(number: u64) -> String {
    if number.is_multiple_of(BROKEN_ONE_IN) { format!("broken {number}") } else { body(number) }
}

/// Each partition's values, as Java's read-committed consumer sees them.
fn read_with_java(topic: &Topic) -> Vec<Vec<String>> {
    topic.wait_for_open_transactions();
    let mut count = 0;
    topic.scan(|_| count += 1);
    let mut java = tool("org.apache.kafka.tools.consumer.ConsoleConsumer").unwrap();
    java.args([
        "--bootstrap-server",
        &topic.kafka.address,
        "--topic",
        &topic.name,
        "--max-messages",
        &count.to_string(),
    ]);
    java.args("--from-beginning --isolation-level read_committed --timeout-ms 60000 --formatter-property print.partition=true".split(' '));
    let mut partitions = vec![Vec::new(); topic.partitions() as usize];
    for (partition, value) in
        java.read().unwrap().lines().filter_map(|line| line.strip_prefix("Partition:")?.split_once('\t'))
    {
        partitions[partition.parse::<usize>().unwrap()].push(value.to_owned());
    }
    partitions
}

#[test]
fn a_java_consumer_sees_each_record_once_and_in_order_after_every_kind_of_fault() {
    let plan = Plan::of_faults_without_a_proxy();
    let mut broker =
        PrivateBroker::start_from(&xtask::packages::kafka_for_transactions().unwrap(), node_ip(), &[]).unwrap();
    let [source, out, dead] = ["source", "out", "dead"].map(|name| Kafka::at(broker.address()).topic(name));
    [&source, &out, &dead].into_iter().for_each(|topic| topic.create(6, &[]));
    let connector =
        Connector::new(&source, out.sink_with(exactly_once())).with_dead_letters(&dead).with_short_session();
    let producer = Producer::new(&source, &[("compression.type", "lz4"), ("partitioner", "murmur2")]);
    let (mut fleet, mut random, start) = (Fleet::default(), fastrand::Rng::with_seed(plan.seed), Instant::now());
    (0..2).for_each(|_| fleet.add(&connector));

    let share = plan.records.div_ceil(plan.events.len());
    let mut records = (0..plan.records as u64).map(|number| Record::new(value(number)).key((number % 101).to_string()));
    for (number, event) in plan.events.iter().enumerate() {
        fleet.wait_until_committed(&connector.group(&source), (number.saturating_sub(1) * share).min(plan.records));
        let (ends, mut records) = (out.ends(), records.by_ref().take(share));
        // The first records go at once, and the next ones into a transaction that stays open for a while.
        producer.send(records.by_ref().take(share / 4));
        let sent = Instant::now();
        while out.ends() == ends && sent.elapsed().as_secs() < 2 {}
        producer.send(records.by_ref().take(share / 4));
        eprintln!("{:6.1} s  {number}: {event:?}", start.elapsed().as_secs_f64());
        std::thread::scope(|scope| {
            scope.spawn(|| producer.send(records));
            match event {
                Event::RestartBroker => broker.restart().unwrap(),
                _ => fleet.strike(*event, &mut random, &connector),
            }
        });
    }
    fleet.wait_until_committed(&connector.group(&source), plan.records);
    fleet.stop_all();

    let (mut good, mut broken) = (vec![Vec::new(); 6], vec![Vec::new(); 6]);
    source.scan(|record| {
        let value = String::from_utf8(record.value.unwrap()).unwrap();
        (if value.starts_with('{') { &mut good } else { &mut broken })[record.partition as usize].push(value);
    });
    assert_eq!(good.iter().chain(&broken).map(Vec::len).sum::<usize>(), plan.records);
    for (topic, expected) in [(&out, good), (&dead, broken)] {
        read_with_java(topic).iter().zip(&expected).for_each(|(seen, expected)| assert_same(seen, expected));
    }
    let offsets: i64 = out.ends().iter().sum();
    let seconds = start.elapsed().as_secs();
    eprintln!("{}", json!({"seed": plan.seed, "seconds": seconds, "records": plan.records, "offsetsUsed": offsets}));
}
