use super::*;

const TREE: &str = r#"syntax = "proto3"; package p;
    import "confluent/meta.proto";
    message Tree {
      int32 n = 1 [(confluent.field_meta) = { params: [{key: "connect.type", value: "int16"}] }];
      repeated sint32 list = 2; Tree next = 3; map<int32, Kind> kinds = 4;
      oneof choice { string a = 5; Tree b = 6; }
      google.protobuf.Value any = 7;
      enum Kind { NONE = 0; SOME = 1; }
    }"#;
/// After the indexes, which pick the first message.
const A_TREE: &[u8] =
    b"\0\x08\x01\x12\x02\x01\x02\x1a\x03\x2a\x01x\x22\x04\x08\x07\x10\x01\x3a\x06\x32\x04\x0a\x02\x20\x01";

fn reader(schema: &str) -> Reader {
    Reader::new(Format::Protobuf, OneSchema::new("PROTOBUF", schema))
}

fn tree(fields: &[u8]) -> serde_json::Value {
    serde_json::from_str(&reader(TREE).read(&[b"\0", fields].concat()).unwrap()).unwrap()
}

#[test]
fn damaged_records_and_schemas_give_errors_or_valid_json() {
    let inner = r#"{"n":0,"list":[],"next":null,"kinds":{},"a":"x","any":null}"#;
    let outer = format!(r#"{{"n":1,"list":[-1,1],"next":{inner},"kinds":{{"7":"SOME"}},"any":[true]}}"#);
    assert_eq!(reader(TREE).read(A_TREE).unwrap(), outer);
    reader(TREE).survives_damage_to(A_TREE);
    survives_damaged_schema(Format::Protobuf, "PROTOBUF", TREE, A_TREE);
}

#[test]
fn fields_that_come_twice_or_out_of_order_merge_as_protobuf_says() {
    let read = tree(b"\x10\x02\x1a\x02\x08\x05\x08\x01\x12\x01\x04\xf8\x01\x01\x1a\x02\x10\x02\x08\x02");
    assert_eq!([&read["n"], &read["list"][1], &read["next"]["n"], &read["next"]["list"][0]], [2, 2, 5, 1]);

    let read = tree(b"\x32\x02\x08\x05\x2a\x01x\x32\x02\x10\x02");
    assert_eq!((read.get("a"), read["b"]["n"].as_i64(), read["b"]["list"][0].as_i64()), (None, Some(0), Some(1)));
}

#[test]
fn hostile_records_are_refused() {
    let mut reader = reader(TREE);
    let nested = (0..2000).fold(Vec::new(), |inner, _| [vec![0x1a], varint(inner.len() as u64), inner].concat());
    for (fields, cause) in [
        (nested, "100 levels"),
        ([vec![0x1a], varint(u64::MAX)].concat(), "ends too early"),
        (b"\x7b".repeat(1_000_000), "ends too early"),
        (b"\x08\x01".repeat(600_000), "500,000 fields"),
        (b"\x0a\x01x".to_vec(), "another type"),
        (b"\x2a\x01\xff".to_vec(), "not UTF-8"),
    ] {
        assert_refused(reader.read(&[vec![0], fields].concat()), cause);
    }
    for indexes in [&[2, 2][..], &[1], &[4, 0, 0], &[0xfe, 0xff, 0xff, 0x7f, 0, 8]] {
        assert_refused(reader.read(indexes), "picks a message");
    }
}

#[test]
fn hostile_schemas_are_refused() {
    for opening in ["message M {", "message M { oneof o { group G = 1 {", "option (o) = { a: "] {
        assert_refused(reader(&opening.repeat(13_000)).read(b"\0"), "in line 1");
    }
    assert_refused(reader(&"message M {}".repeat(50_000)).read(b"\0"), "parts");
    assert_refused(reader(&"IgAiACIA".repeat(50_000)).read(b"\0"), "descriptors have over");
    assert_refused(reader("message M { optional Gone g = 1; }").read(b"\0"), "define the type Gone");
    assert_refused(reader("message M { option map_entry = true; }").read(b"\0"), "malformed");
}

#[test]
fn proto2_has_groups_and_leaves_absent_fields_null() {
    let schema =
        r#"message M { optional string s = 1 [default = "x"]; repeated group G = 2 { required int32 n = 3; } }"#;
    assert_eq!(reader(schema).read(b"\0\x13\x18\x01\x14").unwrap(), r#"{"s":null,"g":[{"n":1}]}"#);
}

#[test]
fn a_map_that_is_spelled_out_is_a_map() {
    let schema = r#"syntax = "proto3"; message M { repeated .M.E m = 1;
        message E { option map_entry = true; string key = 1; bool value = 2; } }"#;
    assert_eq!(reader(schema).read(b"\0\x0a\x03\x0a\x01k").unwrap(), r#"{"m":{"k":false}}"#);
}

#[test]
fn a_header_holds_the_indexes_too() {
    let header = [&[1; 17][..], &[2, 2]].concat();
    let read = reader("message A {} message B { optional bool b = 1; }")
        .read_with(b"\x08\x01", Some((b"__value_schema_id", Some(&header))));
    assert_eq!(read.unwrap(), r#"{"b":true}"#);
}
