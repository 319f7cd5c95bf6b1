//! The producer's properties.

use std::process::Command;

use serde_json::{Value, json};
use xtask::process::Run;

use crate::support::*;

#[test]
fn a_property_that_cannot_hold_fails_in_check_with_the_reason() {
    let source = Topic::new(1);
    let with = |properties: Value| json!({"properties": properties});
    let once_with = |properties: Value| json!({"exactlyOnce": true, "properties": properties});
    let cases = [
        (with(json!({"acks": 0})), "committed before the broker has"),
        (with(json!({"acks": 1})), "idempotent"),
        (with(json!({"max.in.flight.requests.per.connection": 6})), "idempotent"),
        (with(json!({"max.in.flight.requests.per.connection": 0})), "max.in.flight"),
        (with(json!({"retries": 0})), "idempotent"),
        (with(json!({"linger.ms": 5000, "request.timeout.ms": 30000, "delivery.timeout.ms": 31000})), "raise it"),
        (with(json!({"linger.ms": "soon"})), "whole numbers"),
        (with(json!({"compression.type": "brotli"})), "compression"),
        (with(json!({"interceptor.classes": "a.B"})), "no Java class"),
        (with(json!({"key.serializer": "a.B"})), "no Java class"),
        (with(json!({"value.serializer": "a.B"})), "no Java class"),
        (with(json!({"buffer.memory": 1})), "memory limit"),
        (with(json!({"max.block.ms": 1})), "pauses the reading"),
        (with(json!({"max.request.size": 1})), "message.max.bytes"),
        (with(json!({"metadata.max.age.ms": 1})), "topic.metadata.refresh.interval.ms"),
        (with(json!({"plugin.library.paths": "x"})), "only these properties"),
        (with(json!({"transactional.id": "x"})), "exactlyOnce: true"),
        (once_with(json!({"enable.idempotence": "false"})), "needs an idempotent"),
        (json!({"exactlyOnce": true, "cluster": {"bootstrapServers": "other:9092"}}), "two clusters"),
    ];
    for (sink, reason) in cases {
        let exit = Connector::new(&source, Kafka::shared().topic("out").sink_with(sink.clone()))
            .check_offline()
            .expect_code(2);
        assert!(exit.stderr.contains("spec.sink.kafka") && exit.stderr.contains(reason), "{sink}: {}", exit.stderr);
    }
}

#[test]
fn every_property_that_is_allowed_delivers() {
    let source = Topic::new(1);
    source.produce(padded(0..5000, 1000));
    let all = json!({
        "acks": "all", "batch.size": 16384, "client.id": "emitter", "compression.level": 1, "compression.type": "zstd",
        "connections.max.idle.ms": 540000, "delivery.timeout.ms": 120000, "enable.idempotence": "true", "linger.ms": 5000,
        "max.in.flight.requests.per.connection": 5, "message.max.bytes": 1048576, "request.timeout.ms": 30000,
        "retries": 2147483647, "retry.backoff.max.ms": 1000, "retry.backoff.ms": 100,
        "topic.metadata.refresh.interval.ms": 300000, "transaction.timeout.ms": 60000, "transactional.id": "emitter",
    });
    assert_eq!(sorted(all.as_object().unwrap().keys()), weirgate_crds::spec::PRODUCER_PROPERTIES);
    let cases = [
        ("all", json!({"exactlyOnce": true, "properties": all})),
        ("leader", json!({"properties": {"acks": 1, "enable.idempotence": "false", "compression.type": "gzip"}})),
        ("snappy", json!({"properties": {"compression.type": "snappy"}})),
        ("plain", json!({"properties": {"compression.type": "none"}})),
    ];
    side_by_side(cases, |sink| {
        let out = Topic::new(1);
        Connector::new(&source, out.sink_with(sink)).catch_up();
        assert!(out.values() == source.values());
    });
}

#[test]
fn batches_are_compressed_with_lz4_and_a_set_size_limit_holds() {
    let (source, out, dead) = (Topic::new(1), Topic::new(1), Topic::new(1));
    source.produce(padded(0..10, 500).chain(padded(10..11, 5000)));
    let sink = out.sink_with(json!({"properties": {"message.max.bytes": 4000}}));
    Connector::new(&source, sink).with_dead_letters(&dead).catch_up();
    assert_eq!((out.values().len(), dead.values().len()), (10, 1));

    let mut kcat = Command::new("sh");
    let read = format!("kcat -C -b {} -t {} -e -f '' -d msg,fetch 2>&1", out.kafka.address, out.name);
    let log = kcat.args(["-c", &read]).read().unwrap();
    assert!(log.contains("lz4"), "{log}");
}
