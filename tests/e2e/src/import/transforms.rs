//! Kafka's own transforms, against the steps that they are imported as.

use std::process::Command;

use super::*;

/// Chains of `Class option=value ...`. `if=` names one of the predicates below.
const CHAINS: &[&str] = &[
    "Cast$Value spec=n:string,digits:int32,price:int64,ok:int8,at:float64",
    "Cast$Value spec=n:boolean,a.b:string",
    "DropHeaders headers=source | Filter if=header",
    "ExtractField$Value field=user",
    "ExtractField$Value field=user.home field.syntax.version=V2",
    "ExtractField$Key field=id",
    "Filter if=header",
    "Filter if=topic negate=true",
    "Filter if=tombstone",
    "Flatten$Value",
    "Flatten$Value delimiter=_",
    "HeaderFrom$Value fields=n headers=source operation=move | InsertField$Value static.field=s static.value=v if=header",
    "HoistField$Value field=all",
    "InsertField$Value topic.field=t partition.field=p! offset.field=o? timestamp.field=ms",
    "InsertHeader header=source value.literal=x | Filter if=header negate=true",
    "MaskField$Value fields=n,digits,ok,tags,user",
    "MaskField$Value fields=digits replacement=***",
    "MaskField$Value fields=n,digits replacement=7",
    "RegexRouter regex=shop\\.(.*) replacement=$1_x",
    "RegexRouter regex=shop replacement=never",
    "RegexRouter regex=(.*) replacement=Old-$1 if=header | InsertField$Value topic.field=t",
    "RegexRouter regex=logs replacement=shop.logs | Filter if=topic negate=true",
    "ReplaceField$Value exclude=user,tags renames=n:number,a.b:ab",
    "ReplaceField$Value include=n,ok renames=n:ok,ok:n",
    "TimestampConverter$Value field=at target.type=string format=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "TimestampConverter$Value field=day target.type=unix format=dd/MM/yyyy unix.precision=seconds",
    "TimestampRouter",
    "TimestampRouter topic.format=${timestamp}.${topic} timestamp.format=yyyy.MM | RegexRouter regex=20(.*) replacement=y$1",
    "ValueToKey fields=digits | ExtractField$Key field=digits",
    "ValueToKey fields=n | ExtractField$Key field=n | Cast$Key spec=string",
];

fn config(chain: &str) -> Value {
    const PACKAGE: &str = "org.apache.kafka.connect.transforms";
    let mut config = json!({
        "name": "chain",
        "connector.class": SINK_CLASS,
        "connection.url": "http://127.0.0.1:1",
        "consumer.override.bootstrap.servers": "127.0.0.1:1",
        "topics": "shop.orders,logs",
        "key.ignore": !chain.contains("$Key"),
        "key.converter": JSON_CONVERTER,
        "key.converter.schemas.enable": false,
        "value.converter": JSON_CONVERTER,
        "value.converter.schemas.enable": false,
        "predicates": "header,topic,tombstone",
        "predicates.header.type": format!("{PACKAGE}.predicates.HasHeaderKey"),
        "predicates.header.name": "source",
        "predicates.topic.type": format!("{PACKAGE}.predicates.TopicNameMatches"),
        "predicates.topic.pattern": "shop.*",
        "predicates.tombstone.type": format!("{PACKAGE}.predicates.RecordIsTombstone"),
    });
    let mut aliases = Vec::new();
    for (position, transform) in chain.split(" | ").enumerate() {
        for word in format!("type={PACKAGE}.{transform}").replace(" if=", " predicate=").split(' ') {
            let (option, value) = word.split_once('=').unwrap();
            config[format!("transforms.t{position}.{option}")] = json!(value);
        }
        aliases.push(format!("t{position}"));
    }
    config["transforms"] = json!(aliases.join(","));
    config
}

/// JSON does not tell 1.0 from 1.
fn with_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), with_floats(value))).collect(),
        Value::Array(items) => items.iter().map(with_floats).collect(),
        other => other.clone(),
    }
}

#[test]
fn each_transform_gives_the_documents_ids_and_indexes_that_kafkas_own_gives() {
    let record = |topic: &str, n: u64, headers: Value| {
        let value = json!({"n": n, "digits": format!("4{n}"), "price": 2.75, "ok": true, "a.b": 1, "tags": ["x"],
            "at": 1_798_761_600_123_u64, "day": "02/01/2027", "user": {"name": "Åda", "home": {"city": "Oslo"}}});
        let key = json!({"id": n});
        json!({"topic": topic, "offset": n, "timestamp": 1_798_761_600_000_u64, "headers": headers, "key": key, "value": value})
    };
    let records = [record("shop.orders", 0, json!({"source": "web"})), record("logs", 5, json!({}))];
    let configs: Vec<_> = CHAINS.iter().map(|chain| config(chain)).collect();
    let input = tempfile::NamedTempFile::new().unwrap();
    folders::write(input.path(), json!({"configs": configs, "records": records}).to_string()).unwrap();
    let mut java = Command::new("java");
    java.arg("-cp").arg(packages::kafka_classpath().unwrap());
    let output =
        java.arg(folders::workspace().join("tests/e2e/import/Transforms.java")).arg(input.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let results: Vec<Vec<Value>> = printed.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    assert_eq!(results.len(), CHAINS.len());

    let samples: String = records.iter().map(|record| format!("{record}\n")).collect();
    for ((chain, config), results) in CHAINS.iter().zip(&configs).zip(results) {
        let as_the_sink_writes = |result: &Value| {
            let topic = result["topic"].as_str().unwrap();
            let coordinates = json!(format!("{topic}+0+{}", result["offset"]));
            let id = if config["key.ignore"] == true { &coordinates } else { &result["key"] };
            json!([id, topic.to_lowercase(), with_floats(&result["value"])])
        };
        let manifest = imported(&config.to_string(), &[]).manifest().to_string();
        let tried = Runner::spawn_fed(&manifest, &["try", "--records"], &[], &samples).wait().expect_code(0);
        let lines = tried.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let written = lines.filter(|line| line["dropped"] != true);
        let written: Vec<_> =
            written.map(|it| json!([it["id"], it["destination"], with_floats(&it["document"])])).collect();
        assert_eq!(written, results.iter().map(as_the_sink_writes).collect::<Vec<_>>(), "{chain}\n{manifest}");
    }
}
