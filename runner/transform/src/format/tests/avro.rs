use super::*;

const TREE: &str = r#"{"type":"record","name":"Tree","namespace":"n","fields":[
    {"name":"name","type":"string"},
    {"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},
    {"name":"kind","type":{"type":"enum","name":"Kind","symbols":["A","B"]}},
    {"name":"sums","type":{"type":"map","values":{"type":"bytes","logicalType":"decimal","scale":1}}},
    {"name":"next","type":["null",{"type":"array","items":"Tree"}]}]}"#;
const TWO_TREES: &[u8] = b"\x02a\x02\x02\x02\x02k\x02\x85\0\x02\x02\x02b\0\0\0\0\0";

fn reader(schema: &str) -> Reader {
    Reader::new(Format::Avro, OneSchema::new("AVRO", schema))
}

fn long(number: i64) -> Vec<u8> {
    varint((number << 1 ^ number >> 63) as u64)
}

#[test]
fn damaged_records_and_schemas_give_errors_or_valid_json() {
    let inner = r#"{"name":"b","at":"1970-01-01T00:00:00Z","kind":"A","sums":{},"next":null}"#;
    let outer = format!(
        r#"{{"name":"a","at":"1970-01-01T00:00:00.000001Z","kind":"B","sums":{{"k":-12.3}},"next":[{inner}]}}"#
    );
    assert_eq!(reader(TREE).read(TWO_TREES).unwrap(), outer);
    reader(TREE).survives_damage_to(TWO_TREES);
    survives_damaged_schema(Format::Avro, "AVRO", TREE, TWO_TREES);
}

#[test]
fn lengths_and_counts_are_not_believed() {
    assert_refused(reader(r#""string""#).read(&long(i64::MAX)), "ends too early");
    assert_refused(reader(r#""bytes""#).read(&long(-1)), "negative");
    assert_refused(reader(r#""long""#).read(&[0xff; 11]), "over 64 bits");
    assert_refused(reader(r#""long""#).read(&[2, 2]), "left over");
    for items in [r#""null""#, r#"{"type":"fixed","name":"F","size":0}"#, r#"{"type":"record","name":"R","fields":[]}"#]
    {
        assert_refused(reader(&format!(r#"{{"type":"array","items":{items}}}"#)).read(&long(i64::MAX)), "too large");
    }
    let huge = [long(2000), vec![1; 2000]].concat();
    assert_refused(reader(r#"{"type":"bytes","logicalType":"decimal"}"#).read(&huge), "over 1,024 bytes");
}

#[test]
fn recursion_ends_in_an_error() {
    let holding = |kind| reader(&format!(r#"{{"type":"record","name":"R","fields":[{{"name":"r","type":{kind}}}]}}"#));
    assert_refused(holding(r#""R""#).read(b""), "100 levels");
    assert_refused(holding(r#"["null","R"]"#).read(&[2; 100_000]), "100 levels");
    assert_refused(reader(&("[".repeat(30_000) + &"]".repeat(30_000))).read(b""), "not valid JSON");
}

#[test]
fn a_schema_that_doubles_at_each_level_is_stopped() {
    let doubling = (1..30).fold(r#"{"type":"record","name":"R0","fields":[]}"#.to_owned(), |inner, level| {
        let fields = format!(r#"{{"name":"a","type":{inner}}},{{"name":"b","type":"R{}"}}"#, level - 1);
        format!(r#"{{"type":"record","name":"R{level}","fields":[{fields}]}}"#)
    });
    assert_refused(reader(&doubling).read(b""), "too large");
}

#[test]
fn blocks_that_tell_their_size_are_read() {
    assert_eq!(reader(r#"{"type":"array","items":"int"}"#).read(&[3, 4, 2, 4, 2, 6, 0]).unwrap(), "[1,2,3]");
}

#[test]
fn the_rarer_logical_types_have_their_forms() {
    let read = |schema: &str, data: &[u8]| reader(schema).read(data).unwrap();
    let fixed = |size, logical| format!(r#"{{"type":"fixed","name":"F","size":{size},"logicalType":"{logical}"}}"#);
    assert_eq!(read(&fixed(16, "uuid"), &[0xab; 16]), r#""abababab-abab-abab-abab-abababababab""#);
    assert_eq!(read(&fixed(12, "duration"), &[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]), r#""P1M2DT0.003S""#);
    assert_eq!(read(&fixed(1, "uuid"), &[0xff]), r#""/w==""#);
    assert_eq!(read(r#"{"type":"bytes","logicalType":"big-decimal"}"#, &[6, 2, 123, 4]), "1.23");
    assert_eq!(read(r#""double""#, &f64::NEG_INFINITY.to_le_bytes()), r#""-Infinity""#);
}
