//! How a record becomes a document and gets its id.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn json_passes_byte_for_byte_but_for_line_breaks() {
    let values = [
        r#"{"n":18446744073709551615,"m":-123456789012345678901234567890}"#,
        r#"{"n":1.2e+31,"zero":-0.0,"price":12345678901234567890.10}"#,
        r#"{"z":1,  "a" : [null,true,{}],"text":"\u00e9 é 😀 \ud83d\ude00 \" \\ \/ \n"}"#,
        "{}",
        "{\n  \"pretty\": {\r\n\t\"delete\": 1\n  }\n}",
    ];
    let expected = sorted(values.map(|value| value.replace(['\n', '\r'], " ")));
    let topic = Topic::new(1);
    topic.produce(values.map(Record::new));
    assert_eq!(Connector::to_stdout(&topic).catch_up().documents(), expected);
    Search::on_both(|search| {
        let index = search.new_index();
        Connector::new(&topic, index.sink()).catch_up();
        assert_eq!(index.bodies(), expected);
    });
}

#[test]
fn string_and_bytes_values_are_wrapped() {
    let text = "a \"quoted\" \\ line\nwith \u{0} and é";
    let cases = [
        ("string", [text.as_bytes(), b""], [json!({"message": text}), json!({"message": ""})]),
        ("bytes", [b"\xff\xfe\x00a", b""], [json!({"data": "//4AYQ=="}), json!({"data": ""})]),
    ];
    side_by_side(cases.map(|case| (case.0, case)), |(format, values, expected)| {
        let topic = Topic::new(1);
        topic.produce(values.map(Record::new));
        Search::on_both(|search| {
            let index = search.new_index();
            Connector::new(&topic, index.sink()).with_source(json!({"valueFormat": format})).catch_up();
            let found: Vec<Value> = index.by_id().values().map(|text| serde_json::from_str(text).unwrap()).collect();
            assert_eq!(found, expected);
        });
    });
}

#[test]
fn every_kind_of_id_is_as_documented() {
    let values = [
        r#"{"order":{"no":"a\"\u00e9"},"labels":{"app.io/name":"x"}}"#,
        r#"{"labels":{"no":0,"app.io/name":"y"},"order":{"no":18446744073709551615}}"#,
    ];
    let topic = Topic::new(2);
    let keys = [r#""k\u00e9>""#, "42"];
    topic.produce([0, 1].map(|at| Record::new(values[at]).key(keys[at]).partition(1).timestamp(1000 + at as i64)));
    let name = &topic.name;
    let key_as = |format: &str| json!({"id": {"from": "key"}, "source": {"kafka": {"keyFormat": format}}});
    let cases = [
        (json!({}), [format!("{name}+1+0+1000"), format!("{name}+1+1+1001")]),
        (json!({"id": {"prefix": "p\"-"}}), [format!("p\"-{name}+1+0+1000"), format!("p\"-{name}+1+1+1001")]),
        (json!({"id": {"from": "connectCoordinates"}}), [format!("{name}+1+0"), format!("{name}+1+1")]),
        (json!({"id": {"from": "key", "prefix": "o-"}}), keys.map(|key| format!("o-{key}"))),
        (key_as("json"), ["ké>", "42"].map(String::from)),
        (json!({"id": {"from": "field", "field": "order.no"}}), ["a\"é", "18446744073709551615"].map(String::from)),
        (json!({"id": {"from": "field", "field": "labels.\"app.io/name\""}}), ["x", "y"].map(String::from)),
    ];
    Search::on_both(|search| {
        let index = search.new_index();
        side_by_side(cases.iter().map(|(patch, _)| (patch, patch)), |patch| {
            Connector::new(&topic, index.sink()).with(patch.clone()).catch_up();
        });
        let expected = cases.iter().flat_map(|(_, ids)| ids.clone().into_iter().zip(values.map(String::from)));
        assert_eq!(index.by_id(), expected.collect::<BTreeMap<_, _>>());
    });
}

#[test]
fn binary_keys_get_distinct_ids() {
    let topic = Topic::new(1);
    topic.produce([Record::new(body(0)).key(*b"\xff\xff\xfe"), Record::new(body(1)).key(*b"\xfb\xff\xff")]);
    Search::on_both(|search| {
        let index = search.new_index();
        Connector::new(&topic, index.sink()).with_id_from("key").with_source(json!({"keyFormat": "bytes"})).catch_up();
        assert_eq!(index.by_id(), numbers_by_id([("___-", 0), ("-___", 1)]));
    });
}

#[test]
fn a_record_read_again_keeps_its_default_id_but_not_with_none() {
    let topic = Topic::new(2);
    topic.produce(numbered(0..10));
    Search::on_both(|search| {
        side_by_side([("coordinates", ("coordinates", 10)), ("none", ("none", 20))], |(from, count)| {
            let index = search.new_index();
            for _new_group in 0..2 {
                Connector::new(&topic, index.sink()).with_id_from(from).catch_up();
            }
            assert_eq!(index.count(), count);
        });
    });
}
