//! Schemas that the spec gives, with no registry.

use weirgate_crds::report::Reason;

use super::*;

pub fn unframed(mut records: Vec<Record>, prefix: usize) -> Vec<Record> {
    records.iter_mut().for_each(|record| record.value = record.value.take().map(|value| value[prefix..].to_vec()));
    records
}

fn reading(connector: &Connector, format: &str, schema: Value) -> Connector {
    connector.with_source(json!({"valueFormat": format, "valueSchema": schema}))
}

#[test]
fn framing_says_whether_records_start_with_an_id() {
    let (topic, schema) = (Topic::new(1), avro_record("Given", &[("n", json!("long"))]).to_string());
    let records = numbered_avro("Given", 0..2);
    topic.produce([&records[..1], &unframed(records[1..].to_vec(), 5)].concat());
    for (framing, expected) in [("confluent", 0), ("none", 1)] {
        let skipping = Connector::to_stdout(&topic).with(json!({"onRecordError": {"action": "skip"}}));
        let exit = reading(&skipping, "avro", json!({"definition": {"value": schema}, "framing": framing})).catch_up();
        assert_eq!((exit.documents(), exit.counts().skipped), (vec![body(expected)], 1));
    }
}

#[test]
fn a_schema_that_does_not_compile_fails_check_offline() {
    let check = |definition| {
        let connector = reading(&Connector::to_stdout(&Topic::new(1)), "protobuf", json!({"definition": definition}));
        Runner::spawn(&connector.manifest().to_string(), &["check"], &[]).wait()
    };
    let exit = check(json!({"value": "message A {\n  optional int32 n 1;\n}"})).expect_code(2);
    assert!(exit.stderr.contains("spec.source.kafka.valueSchema") && exit.stderr.contains("line 2"), "{}", exit.stderr);
    check(json!({"configMapKeyRef": {"name": "schemas", "key": "a.proto"}})).expect_code(0);
}

#[test]
fn routing_by_a_keys_raw_bytes_fails_check() {
    let sink = json!({"elasticsearch": {"url": "http://search", "index": "orders", "routing": "{key}"}});
    let connector = Connector::new(&Topic::new(1), sink).with_source(json!({"keyFormat": "connectJson"}));
    let exit = Runner::spawn(&connector.manifest().to_string(), &["check"], &[]).wait().expect_code(2);
    assert!(exit.stderr.contains("raw text"), "{}", exit.stderr);
}

#[test]
fn a_file_that_breaks_stalls_until_it_is_mended() {
    let (topic, sink, folder) = (Topic::new(1), FaultProxy::accept_all(), tempfile::tempdir().unwrap());
    let file = folder.path().join("a.avsc");
    let mend = || std::fs::write(&file, avro_record("Mended", &[("n", json!("long"))]).to_string()).unwrap();
    let connector = reading(&Connector::new(&topic, sink.sink()), "avro", json!({"definition": {"file": file}}));
    let runner = connector.start();
    runner.wait_for_stall(Reason::CredentialMissing);
    mend();
    runner.wait_assigned(1);

    std::fs::write(&file, "{").unwrap();
    topic.produce(unframed(numbered_avro("Mended", 0..3), 5));
    runner.wait_for_stall(Reason::SchemaInvalid);
    mend();
    connector.group(&topic).wait_for_offsets(&[3]);
    sink.assert_written_once(0..3);
}

#[test]
fn records_that_swell_stay_within_the_memory_limit() {
    let (topic, sink) = (Topic::new(1), FaultProxy::accept_all());
    let schema = avro_record("Swelling", &[("nulls", json!({"type": "array", "items": "null"}))]).to_string();
    // Four bytes ask for 49,152 nulls, and the whole topic for 250 MB of them.
    topic.produce(std::iter::repeat_n(Record::new([0x80, 0x80, 0x06, 0]), 1000));
    let connector = reading(&Connector::new(&topic, sink.sink()), "avro", json!({"definition": {"value": schema}}));
    let runner = connector.start();
    connector.group(&topic).wait_for_offsets(&[1000]);
    assert!(runner.peak_memory() < 100 << 20, "{} bytes", runner.peak_memory());
    assert_eq!(sink.writes(), 1000);
}
