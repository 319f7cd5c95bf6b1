use super::*;

const ENVELOPE: &str = r#"{"schema":{"type":"struct","fields":[
    {"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
    {"field":"note","type":"string","optional":true,"default":"x"},
    {"field":"rate","type":"struct","name":"io.debezium.data.VariableScaleDecimal"},
    {"field":"days","type":"map","keys":{"type":"int32","name":"org.apache.kafka.connect.data.Date"},
        "values":{"type":"array","items":{"type":"int64","name":"io.debezium.time.MicroTime"}}}]},
  "payload":{"price":"hQ==","note":null,"rate":{"scale":1,"value":"AQA="},"days":[[1,[1,null]]],"more":[
    1.0e400]}}"#;

const LINKED: &str = r##"{"type":"object","properties":{
    "at":{"oneOf":[{"type":"null"},{"$ref":"#/definitions/at"}]},"circle":{"$ref":"#/properties/circle"},
    "next":{"$ref":"#"}},
  "definitions":{"at":{"type":"integer","title":"org.apache.kafka.connect.data.Timestamp"}}}"##;

fn connect(record: &[u8]) -> Result<String, String> {
    Reader::new(Format::ConnectJson, Arc::default()).read_with(record, None)
}

#[test]
fn an_envelope_gives_its_payload_with_named_types_rewritten() {
    let days = r#"[["1970-01-02",["00:00:00.000001",null]]]"#;
    let expected = format!(r#"{{"price":-1.23,"note":null,"rate":25.6,"days":{days},"more":[    1.0e400]}}"#);
    assert_eq!(connect(ENVELOPE.as_bytes()).unwrap(), expected);
    let numeric = ENVELOPE.replace(r#""hQ==""#, "12345678901234567890.10");
    assert_eq!(connect(numeric.as_bytes()).unwrap(), expected.replace("-1.23", "12345678901234567890.10"));

    let mut random = fastrand::Rng::with_seed(5);
    assert!((0..5000).filter(|_| connect(&damaged(ENVELOPE.as_bytes(), &mut random)).is_ok()).count() > 0);
}

#[test]
fn what_is_no_envelope_is_refused_and_not_quoted() {
    for record in [
        r#"{"secret":1}"#,
        r#"{"schema":null,"payload":1,"secret":1}"#,
        "[null,1]",
        r#"{"schema":"secret","payload":1}"#,
    ] {
        assert!(!connect(record.as_bytes()).unwrap_err().contains("secret"));
    }
    let bloated = format!(r#"{{"schema":{{"type":"int8","a":[{}0]}},"payload":1}}"#, r#"{"":0},"#.repeat(100_000));
    assert_refused(connect(bloated.as_bytes()), "too large");
    assert_eq!(connect(br#"{"schema":null,"payload":null}"#).unwrap(), "null");
}

#[test]
fn a_json_schema_may_refer_to_itself() {
    let mut reader = Reader::new(Format::JsonSchema, OneSchema::new("JSON", LINKED));
    let record = br#"{"at":null,"circle":1,"next":{"\u0061t":1}}"#;
    assert_eq!(reader.read(record).unwrap(), r#"{"at":null,"circle":1,"next":{"\u0061t":"1970-01-01T00:00:00.001Z"}}"#);
    reader.survives_damage_to(record);
    survives_damaged_schema(Format::JsonSchema, "JSON", LINKED, record);
    assert_refused(reader.read((r#"{"next":"#.repeat(1000) + "1" + &"}".repeat(1000)).as_bytes()), "100 levels");
}
