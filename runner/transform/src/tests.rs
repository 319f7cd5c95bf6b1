use weirgate_engine::{BatchBuilder, Budget, Claim, ClaimId, Documents};

use super::*;

/// The id and body of a record's document, or the summary of its error.
fn run(formats: &str, id: &str, key: Option<&[u8]>, value: Option<&[u8]>) -> Result<Option<String>, String> {
    let manifest = format!(
        "{{apiVersion: weirgate.dev/v1alpha1, kind: KafkaConnector, metadata: {{name: a}}, spec: {{id: {{{id}}}, \
         kafka: {{bootstrapServers: k}}, source: {{kafka: {{topics: [t], {formats}}}}}, \
         sink: {{elasticsearch: {{url: 'http://s', index: i}}}}}}}}"
    );
    let spec = &weirgate_crds::manifest::parse(&manifest).unwrap()[0].spec;
    let mut pipeline = Pipeline::new(
        spec,
        Formats::new(spec, std::sync::Arc::new(format::tests::OneSchema::default())),
        MemoryPlan::for_limit(0),
    )
    .unwrap();
    let mut builder = BatchBuilder::default();
    builder.push(7, 1_700_000_000_000, key, value, std::iter::empty());
    let batch = builder.finish(Claim { id: ClaimId(1), topic: "t".into(), partition: 2, redrive: false }, 8);
    let (documents, _) = Documents::prepare(1, batch, &mut pipeline, &Budget::new(0));
    if let Some(error) = documents.rejected().next() {
        return Err(error.summary.clone());
    }
    Ok(documents.indices().next().map(|index| {
        let document = documents.get(index);
        format!("{} {}", document.id.unwrap_or("-"), String::from_utf8_lossy(document.body.unwrap_or(b"delete")))
    }))
}

fn body(format: &str, value: &[u8]) -> Result<String, String> {
    run(&format!("valueFormat: {format}"), "from: none", None, Some(value)).map(|line| line.unwrap()[2..].to_owned())
}

fn id(formats: &str, id: &str, key: &[u8]) -> Result<String, String> {
    let value = br#"{"a":{"b.c":12345678901234567890123},"empty":"","nothing":null}"#;
    run(formats, id, Some(key), Some(value)).map(|line| line.unwrap().split(' ').next().unwrap().to_owned())
}

#[test]
fn json_keeps_its_bytes_and_loses_only_line_breaks() {
    let exact = r#"{ "n":18446744073709551615, "f":1.2e+31, "s":"é\n" }"#;
    assert_eq!(body("json", exact.as_bytes()).unwrap(), exact);
    assert_eq!(body("json", "\u{feff}{\r\n\"a\":1\n}\n".as_bytes()).unwrap(), "{  \"a\":1 }");
}

#[test]
fn a_value_that_is_not_one_json_text_is_a_bad_record_and_is_not_quoted() {
    for bad in [&b""[..], b"secret", b"{\"secret\":1}\n{\"delete\":{}}", b"{\"secret\":\"\xff\"}", b"{\"secret\":NaN}"]
    {
        assert!(!body("json", bad).unwrap_err().contains("secret"));
    }
}

#[test]
fn strings_and_bytes_are_wrapped_in_an_object() {
    assert_eq!(body("string", b"a \"b\"\n").unwrap(), r#"{"message":"a \"b\"\n"}"#);
    assert_eq!(body("bytes", b"\xff\x00").unwrap(), r#"{"data":"/wA="}"#);
}

#[test]
fn each_kind_of_id_has_its_form() {
    assert_eq!(id("", "", b"k").unwrap(), "t+2+7+1700000000000");
    assert_eq!(id("", "from: connectCoordinates, prefix: p-", b"k").unwrap(), "p-t+2+7");
    assert_eq!(id("", "from: key", b"\"k\"").unwrap(), "\"k\"");
    assert_eq!(id("keyFormat: json", "from: key", b" \"k\"").unwrap(), "k");
    assert_eq!(id("keyFormat: bytes", "from: key", b"\xff\xfe").unwrap(), "__4");
    assert_eq!(id("", r#"from: field, field: 'a."b.c"'"#, b"").unwrap(), "12345678901234567890123");
}

#[test]
fn a_record_that_cannot_give_an_id_is_a_bad_record() {
    for (formats, spec, key) in [
        ("", "from: key, prefix: p", &b""[..]),
        ("", "from: key", b"\xff"),
        ("keyFormat: json", "from: key", b"{}"),
        ("", "from: field, field: missing", b"k"),
        ("", "from: field, field: empty", b"k"),
        ("", "from: field, field: nothing", b"k"),
        ("", "from: field, field: a", b"k"),
    ] {
        assert!(id(formats, spec, key).unwrap_err().starts_with("no id can be made"), "{spec}");
    }
}

#[test]
fn a_tombstone_deletes_with_ids_from_keys_and_is_dropped_otherwise() {
    assert_eq!(run("", "from: key", Some(b"k"), None), Ok(Some("k delete".to_owned())));
    assert_eq!(run("", "", Some(b"k"), None), Ok(None));
}
