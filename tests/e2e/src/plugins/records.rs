use super::*;

const TYPED: &str = concat!(
    r#"{"price":12345678901234567890.10,"day":"1970-01-02","time":"01:02:03.500","at":"1969-12-31T23:59:59.999Z","#,
    r#""micros":"1970-01-01T00:00:01.000001Z","large":9223372036854775807,"ratio":0.1,"blob":"AP8=","unset":null,"#,
    r#""pairs":[[1,["a\n\""]]]}"#
);

fn transform(class: &str) -> String {
    format!("org.apache.kafka.connect.transforms.{class}")
}

#[test]
fn logical_types_are_exact() {
    let upstream = Upstream::new(1, 1);
    assert_eq!(take(&upstream.connector().with_plugin(json!({"config": {"typed": "typed"}})), 1).documents(), [TYPED]);
}

#[test]
fn transforms_run_behind_their_predicates_and_what_they_filter_is_committed() {
    let upstream = Upstream::new(2, 10);
    let config = json!({
        "transforms": "only,rename",
        "transforms.only.type": transform("Filter"),
        "transforms.only.predicate": "first",
        "transforms.only.negate": "true",
        "transforms.rename.type": transform("ReplaceField$Value"),
        "transforms.rename.renames": "id:name",
        "predicates": "first",
        "predicates.first.type": transform("predicates.TopicNameMatches"),
        "predicates.first.pattern": "shard-0",
    });
    let runner = upstream.connector().with_plugin(json!({"config": config})).start_plugin();
    upstream.wait_committed();
    let renamed: Vec<_> = documents_of(0..1, 0..10).iter().map(|it| it.replace("id", "name")).collect();
    assert_eq!(runner.stop().documents(), renamed);
}

#[test]
fn a_record_that_a_transform_refuses_halts_its_task_or_becomes_a_dead_letter() {
    let (upstream, dead) = (Upstream::new(2, 10), Topic::new(1));
    let config = json!({
        "transforms": "pick",
        "transforms.pick.type": transform("ExtractField$Value"),
        "transforms.pick.field": "absent",
        "transforms.pick.predicate": "second",
        "predicates": "second",
        "predicates.second.type": transform("predicates.TopicNameMatches"),
        "predicates.second.pattern": "shard-1",
    });
    let connector = upstream.connector().with_plugin(json!({"config": config}));
    let halted = connector.with(json!({"until": {"idle": "5s"}})).start_plugin().wait();
    assert_eq!(halted.expect_failure("the transform pick threw").documents(), documents_of(0..1, 0..10));
    assert_eq!(upstream.last("commitRecord"), [("0".to_owned(), 10)].into());

    let connector = connector.with(json!({"kafka": {"bootstrapServers": dead.kafka.address}})).with_dead_letters(&dead);
    assert_eq!(take(&connector, 10).counts().dead_lettered, 10);
    let letters = dead.read();
    assert_eq!(
        sorted(letters.iter().map(|it| String::from_utf8(it.value.clone().unwrap()).unwrap())),
        documents_of(1..2, 0..10)
    );
    assert!(letters[0].header("weirgate.reason").unwrap().contains("absent"));
}

#[test]
fn a_malformed_url_is_the_records_fault_and_its_dead_letter_holds_no_secret() {
    let (upstream, dead) = (Upstream::new(1, 1), Topic::new(1));
    let connector = upstream.connector().with_plugin(json!({
        "config": {"transforms": "link", "transforms.link.type": "example.Links"},
        "secretConfig": {"transforms.link.token": {"value": "hunter2"}},
    }));
    take(&connector.with(json!({"kafka": {"bootstrapServers": dead.kafka.address}})).with_dead_letters(&dead), 1);
    let letters = dead.read();
    let reason = letters[0].header("weirgate.reason").unwrap();
    assert!(reason.contains("token=<hidden>") && !reason.contains("hunter2"), "{reason}");
}

#[test]
fn a_records_topic_partition_timestamp_and_headers_reach_kafka_with_or_without_steps() {
    let (upstream, topic) = (Upstream::new(1, 1), Topic::new(3));
    let into_kafka = json!({"kafka": {"bootstrapServers": topic.kafka.address}, "sink": {"file": null, "kafka": {}}});
    let connector = upstream.connector().with(into_kafka).with_plugin(json!({"config": {"typed": topic.name}}));
    take(&connector, 1);
    upstream.state().records = 2;
    take(&connector.with(json!({"steps": [{"rename": {"price": "cost"}}]})), 1);
    let records = topic.read();
    let headers = ["test", "2"].map(|value| ("origin".to_owned(), Some(value.into())));
    for (record, (key, field)) in records.iter().zip([(r#""0-0""#, "price"), (r#""0-1""#, "cost")]) {
        assert_eq!((record.partition, record.timestamp, &record.headers[..]), (2, 1_700_000_000_000, &headers[..]));
        assert_eq!(record.key.as_deref(), Some(key.as_bytes()));
        let value = String::from_utf8_lossy(record.value.as_ref().unwrap());
        assert!(value.contains(&format!(r#""{field}":12345678901234567890.10"#)), "{value}");
    }
    assert_eq!(records.len(), 2);
}

#[test]
fn the_shortcut_around_the_json_converter_writes_the_converters_bytes() {
    let (upstream, topic) = (Upstream::new(1, 1), Topic::new(3));
    let into_kafka = json!({"kafka": {"bootstrapServers": topic.kafka.address}, "sink": {"file": null, "kafka": {}}});
    let config = json!({
        "typed": topic.name,
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable": "false",
        "transforms": "scalars",
        "transforms.scalars.type": transform("ReplaceField$Value"),
    });
    // The shortcut takes the first, and hands the second over halfway through.
    for exclude in ["blob,pairs", "blob"] {
        // Any further setting has the converter itself do the work.
        for cache in [json!(null), json!(10)] {
            let changes = json!({"transforms.scalars.exclude": exclude, "value.converter.schemas.cache.size": cache});
            let connector = upstream.connector().with(into_kafka.clone()).with_plugin(json!({"config": config}));
            take(&connector.with_plugin(json!({"config": changes})), 1);
        }
    }
    let values: Vec<_> = topic.read().into_iter().map(|it| String::from_utf8(it.value.unwrap()).unwrap()).collect();
    assert_eq!((&values[0], &values[2]), (&values[1], &values[3]));
    assert!(values[0].contains(r#""day":1,"time":3723500,"at":-1"#) && values[2].contains("pairs"), "{values:?}");
}
