//! What each type becomes. Documents are compared as text, since a parser would round their numbers.

use super::*;

/// 2027-01-02T03:04:05Z
const SECONDS: i64 = 1_798_859_045;
/// Apicurio knows a JSON Schema by this.
const DRAFT: &str = "http://json-schema.org/draft-07/schema#";
const DAYS: i64 = SECONDS / 86_400;

fn read(serializer: &Serializer, values: impl IntoIterator<Item = Value>) -> Vec<String> {
    documents(serializer.values(values), |connector| connector.with_registry("string", serializer.format))
}

#[test]
fn avro_keeps_numbers_exact_and_gives_times_in_iso_8601() {
    let logical = |kind, name| json!({"type": kind, "logicalType": name});
    let debezium = |kind, name| json!({"type": kind, "connect.name": format!("io.debezium.time.{name}")});
    let variable =
        avro_record("io.debezium.data.VariableScaleDecimal", &[("scale", json!("int")), ("value", json!("bytes"))]);
    let wide = "-123456789012345678901234567890123456789012345678.90";
    let fields = [
        ("long", json!("long"), json!(i64::MIN)),
        ("float", json!("float"), json!(0.1)),
        ("text", json!("string"), json!("é\"\n")),
        ("bytes", json!("bytes"), json!({"$bytes": [255, 0]})),
        (
            "price",
            json!({"type": "bytes", "logicalType": "decimal", "precision": 50, "scale": 2}),
            json!({"$decimal": wide}),
        ),
        (
            "fixed",
            json!({"type": "fixed", "name": "F", "size": 8, "logicalType": "decimal", "precision": 9, "scale": 3}),
            json!({"$decimal": "-0.05"}),
        ),
        ("rate", variable, json!({"scale": 1, "value": {"$bytes": [1, 0]}})),
        ("date", logical("int", "date"), json!(DAYS)),
        ("time", logical("int", "time-millis"), json!(3_723_004)),
        ("at", logical("long", "timestamp-micros"), json!(SECONDS * 1_000_000 + 6)),
        ("local", logical("long", "local-timestamp-millis"), json!(-1)),
        ("born", debezium("int", "Date"), json!(-1)),
        ("seen", debezium("long", "NanoTimestamp"), json!(SECONDS * 1_000_000_000 + 7)),
        ("none", json!(["string", "null"]), json!(null)),
        ("either", json!(["null", "string", "long"]), json!(7)),
        ("state", json!({"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}), json!("PAID")),
        (
            "lists",
            json!({"type": "map", "values": {"type": "array", "items": "boolean"}}),
            json!({"a": [true, false], "b": []}),
        ),
    ];
    let mut schema = avro_record("Types", &fields.clone().map(|(name, kind, _)| (name, kind)));
    schema["fields"][13]["default"] = json!("a default must not replace null");
    let value = fields.into_iter().map(|(name, _, value)| (name, value)).collect();
    let expected = format!(
        r#"{{"long":-9223372036854775808, "float":0.1, "text":"é\"\n", "bytes":"/wA=", "price":{wide}, "fixed":-0.050,
        "rate":25.6, "date":"2027-01-02", "time":"01:02:03.004", "at":"2027-01-02T03:04:05.000006Z",
        "local":"1969-12-31T23:59:59.999", "born":"1969-12-31", "seen":"2027-01-02T03:04:05.000000007Z",
        "none":null, "either":7, "state":"PAID", "lists":{{"a":[true,false],"b":[]}}}}"#
    );
    assert_eq!(read(&Serializer::avro(schema), [value]), [squeezed(&expected)]);
}

#[test]
fn each_avro_record_is_read_with_its_own_schema_and_its_references() {
    let newer = Serializer::avro(avro_record("shop.Order", &[("n", json!("long")), ("by", json!("Customer"))]))
        .referring_to("geo.Town", avro_record("geo.Town", &[("name", json!("string"))]))
        .referring_to("shop.Customer", avro_record("shop.Customer", &[("town", json!("geo.Town"))]));
    let mut records = numbered_avro("Older", 0..2);
    records.splice(1..1, newer.values([json!({"n": 5, "by": {"town": {"name": "Ulm"}}})]));
    let read = documents(records, |connector| connector.with_registry("string", "avro"));
    assert_eq!(read, [&body(0), r#"{"n":5,"by":{"town":{"name":"Ulm"}}}"#, &body(1)]);
}

const CUSTOMER: &str = r#"syntax = "proto3"; package people; message Customer { string name = 1; }"#;
const ORDER: &str = r#"syntax = "proto3"; package shop;
    import "customer.proto";
    import "confluent/type/decimal.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    import "google/type/date.proto";
    import "google/type/money.proto";
    import "google/type/timeofday.proto";
    message Shop {
      map<string, string> labels = 1;
      message Order {
        enum State { NEW = 0; PAID = 1; }
        uint64 order_no = 1; int32 small = 2; sint64 signed = 3; sfixed32 fixed = 4; double real = 5; bytes raw = 6;
        State state = 7; repeated float sizes = 8; map<int64, string> notes = 9; optional string memo = 10;
        oneof payment { string card = 11; bool cash = 12; }
        people.Customer by = 13; confluent.type.Decimal price = 14; google.protobuf.Timestamp at = 15;
        google.protobuf.Duration took = 16; google.protobuf.Int64Value count = 17; google.protobuf.Struct extra = 18;
        google.type.Date day = 19; google.type.TimeOfDay opens = 20; google.type.Money tip = 21;
      }
    }"#;

#[test]
fn protobuf_is_read_whether_the_registry_has_text_or_a_descriptor() {
    let full = json!({
        "order_no": u64::MAX, "small": -1, "signed": i64::MIN, "fixed": -2, "real": "NaN", "raw": "/wA=",
        "state": "PAID", "sizes": [0.1, 2], "notes": {"-7": "x"}, "memo": "", "cash": false, "by": {"name": "é"},
        "price": {"value": "hQ==", "precision": 3, "scale": 2}, "at": "2027-01-02T03:04:05.060Z", "took": "-1.5s",
        "count": 0, "extra": {"a": [null, 1.5, {"b": "c"}]}, "day": {"year": 2027, "month": 1, "day": 2},
        "opens": {"hours": 9}, "tip": {"currency_code": "EUR", "units": 1},
    });
    let expected = [
        r#"{"order_no":18446744073709551615, "small":-1, "signed":-9223372036854775808, "fixed":-2, "real":"NaN",
        "raw":"/wA=", "state":"PAID", "sizes":[0.1,2.0], "notes":{"-7":"x"}, "memo":"", "cash":false, "by":{"name":"é"},
        "price":-1.23, "at":"2027-01-02T03:04:05.060Z", "took":"-PT1.500S", "count":0, "extra":{"a":[null,1.5,{"b":"c"}]},
        "day":"2027-01-02", "opens":"09:00:00", "tip":{"currency_code":"EUR","units":1,"nanos":0}}"#,
        r#"{"order_no":0, "small":0, "signed":0, "fixed":0, "real":0.0, "raw":"", "state":"NEW", "sizes":[], "notes":{},
        "memo":null, "by":null, "price":null, "at":null, "took":null, "count":null, "extra":null, "day":null,
        "opens":null, "tip":null}"#,
    ];
    let serializer = Serializer::protobuf(ORDER, "shop.Shop.Order").referring_to("customer.proto", CUSTOMER);
    let mut records = serializer.values([full, json!({})]);

    // The serializer registered a descriptor. Java's would register the text.
    let register = |subject: &str, schema: &str, references: Value| {
        let request = HTTP.post(format!("{}/subjects/{subject}/versions", registry_url()));
        let reply = request.json(&json!({"schemaType": "PROTOBUF", "schema": schema, "references": references})).send();
        reply.unwrap().error_for_status().unwrap().json::<Value>().unwrap()["id"].as_u64().unwrap() as u32
    };
    let subject = unique("customer");
    register(&subject, CUSTOMER, json!([]));
    let id = register(&unique("order"), ORDER, json!([{"name": "customer.proto", "subject": subject, "version": 1}]));
    records.extend_from_within(..);
    records[2..].iter_mut().for_each(|record| record.value.as_mut().unwrap()[1..5].copy_from_slice(&id.to_be_bytes()));

    let read = documents(records, |connector| connector.with_registry("string", "protobuf"));
    assert_eq!(read, [expected.map(squeezed), expected.map(squeezed)].concat());
}

#[test]
fn json_with_a_schema_keeps_its_text_apart_from_connects_named_types() {
    let schema = json!({"$schema": DRAFT, "type": "object", "properties": {"n": {"type": "integer"}, "day": {"$ref": "day.json"}}});
    let day = json!({"$schema": DRAFT, "type": "integer", "title": "org.apache.kafka.connect.data.Date"});
    let serializer = Serializer::json_schema(schema).referring_to("day.json", day);
    let read = read(&serializer, [json!({"day": DAYS, "n": u64::MAX})]);
    assert_eq!(read, [r#"{"day":"2027-01-02","n":18446744073709551615}"#]);
}

#[test]
fn a_key_gives_the_same_id_in_every_format_and_a_tombstone_deletes_it() {
    let line = |order: i64| json!({"order": order, "item": "a"});
    let proto = |fields| Serializer::protobuf(&format!("syntax = \"proto3\"; message Key {{ {fields} }}"), "Key");
    let by = |serializer: Serializer| Box::new(move |keys, records| serializer.keys(keys, records));
    let as_text = |wrap: fn(Value) -> Value| {
        let key = move |(key, record): (Value, Record)| record.key(wrap(key).to_string());
        Box::new(move |keys: [Value; 2], records: Vec<Record>| keys.into_iter().zip(records).map(key).collect())
    };
    type AddKeys = Box<dyn Fn([Value; 2], Vec<Record>) -> Vec<Record> + Send>;
    let envelope = |key| json!({"schema": {"type": "struct"}, "payload": key});
    let object = || Serializer::json_schema(json!({"$schema": DRAFT, "type": "object"}));
    let cases: [(&str, AddKeys, AddKeys); 5] = [
        ("json", as_text(|key| key), as_text(|key| key)),
        ("connectJson", as_text(envelope), as_text(envelope)),
        ("jsonSchema", by(object()), by(object())),
        ("protobuf", by(proto("int64 id = 1;")), by(proto("int64 order = 1; string item = 2;"))),
        (
            "avro",
            by(Serializer::avro(avro_record("One", &[("id", json!("long"))]))),
            by(Serializer::avro(avro_record("Two", &[("order", json!("long")), ("item", json!("string"))]))),
        ),
    ];
    let values = numbered_avro("Keyed", 0..2);
    side_by_side(cases.map(|case| (case.0, case)), |(format, single, compound)| {
        let (topic, index) = (Topic::new(1), Search::opensearch().new_index());
        let mut records = single([json!({"id": 0}), json!({"id": i64::MAX})], values.clone());
        records.extend(compound([line(1), line(2)], values.clone()));
        records.push(Record { value: None, ..records[3].clone() });
        topic.produce(records);
        Connector::new(&topic, index.sink()).with_registry(format, "avro").with_id_from("key").catch_up();
        let expected = [("0", 0), ("9223372036854775807", 1), (r#"{"item":"a","order":1}"#, 0)];
        assert_eq!(index.by_id(), expected.map(|(id, n)| (id.to_owned(), body(n))).into());
    });
}
