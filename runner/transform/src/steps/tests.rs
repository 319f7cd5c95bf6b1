//! The examples in `docs/steps.md`, and jq, are tested end to end. These are the edges.

use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_crds::manifest;
use weirgate_engine::{BatchBuilder, Budget, Claim, ClaimId, Document, Documents, MemoryPlan};

use crate::format::tests::OneSchema;
use crate::{Formats, Pipeline};

fn manifest(spec: &str) -> String {
    format!(
        "{{apiVersion: weirgate.dev/v1alpha1, kind: KafkaConnector, metadata: {{name: a}}, spec: {{{spec}, \
         kafka: {{bootstrapServers: k}}, source: {{kafka: {{topics: [t]}}}}, \
         sink: {{elasticsearch: {{url: 'http://s', index: i}}}}}}}}"
    )
}

struct Subject(Pipeline);

impl Subject {
    fn new(spec: &str) -> Self {
        thread_local!(static READER: manifest::Reader = manifest::Reader::default());
        let spec = &READER.with(|reader| reader.parse(&manifest(spec))).unwrap()[0].spec;
        let formats = Formats::new(spec, Arc::new(OneSchema::default()));
        Self(Pipeline::new(spec, formats, MemoryPlan::for_limit(0)).unwrap())
    }

    /// What `show` says of each document of a record with the key `k`, or the record's error.
    fn show(&mut self, value: Option<&str>, show: impl Fn(Document<'_>) -> String) -> Result<String, String> {
        let mut builder = BatchBuilder::default();
        let headers = [(&b"h"[..], Some(&b"old"[..])), (b"h", Some(b"new"))];
        builder.push(7, 86_400_000, Some(b"k"), value.map(str::as_bytes), headers.into_iter());
        let batch = builder.finish(Claim { id: ClaimId(1), topic: "t".into(), partition: 2, redrive: false }, 8);
        let (documents, _) = Documents::prepare(1, batch, &mut self.0, &Budget::new(0));
        let outcome = documents.by_record().next().unwrap().1.map_err(|error| error.summary.clone())?;
        Ok(outcome.into_iter().map(show).collect::<Vec<_>>().join(" "))
    }
}

fn body(document: Document<'_>) -> String {
    String::from_utf8(document.body.unwrap_or(b"delete").to_vec()).unwrap()
}

fn run(steps: &str, value: &str) -> Result<String, String> {
    Subject::new(&format!("steps: [{steps}]")).show(Some(value), body)
}

/// The ids, with a minus before a delete's, and the route after an `@`.
fn ids(spec: &str, value: Option<&str>) -> Result<String, String> {
    Subject::new(spec).show(value, |document| {
        let sign = if document.body.is_none() { "-" } else { "" };
        let route = document.route().map(|route| format!("@{route}")).unwrap_or_default();
        format!("{sign}{}{route}", document.id.unwrap())
    })
}

#[track_caller]
fn assert_gives(cases: &[(&str, &str, &str)]) {
    for (steps, value, expected) in cases {
        assert_eq!(run(steps, value).as_deref(), Ok(*expected), "{steps} on {value}");
    }
}

#[test]
fn what_no_step_touches_keeps_its_bytes_and_its_order() {
    const REST: &str = r#""n":18446744073709551616.10e+1,"s":"\u00e9\/\ud800","o":{ "z" : [1, -0] , "a":{} }"#;
    let value = format!(r#"{{"x":1,{REST},"y":2}}"#);
    let spaced = r#" { "a" : { "b" : 1 } } "#;
    assert_gives(&[
        ("{rename: {x: w}}, {remove: [y, o.q]}, {set: {v: 3}}", &value, &format!(r#"{{"w":1,{REST},"v":3}}"#)),
        ("{remove: [a.c]}, {cast: {a.b: integer}}", spaced, spaced.trim()),
    ]);
}

#[test]
fn the_pairs_of_a_step_take_effect_at_once() {
    assert_gives(&[
        ("{rename: {a: b, b: a}}", r#"{"a":1,"b":2}"#, r#"{"b":1,"a":2}"#),
        ("{rename: {a: b, b: c}}", r#"{"a":1,"b":2}"#, r#"{"b":1,"c":2}"#),
        ("{copy: {a: b, b: c}}", r#"{"a":1,"b":2}"#, r#"{"a":1,"b":1,"c":2}"#),
        ("{rename: {a: x, a.b: y}}", r#"{"a":{"b":1,"c":2}}"#, r#"{"x":{"c":2},"y":1}"#),
        ("{rename: {a: a.b}}", r#"{"a":1}"#, r#"{"a":{"b":1}}"#),
        ("{rename: {$value: line}}", "[1]", r#"{"line":[1]}"#),
    ]);
}

#[test]
fn no_copy_of_a_removed_or_masked_field_stays_behind() {
    let value = r#"{"u":[{"p":1,"\u0070":2},[{"p":3}],7],"u":{"p":4}}"#;
    assert_gives(&[
        ("{remove: [u.p]}", value, r#"{"u":[{},[{}],7],"u":{}}"#),
        ("{mask: {fields: [u.p]}}", value, r#"{"u":[{"p":0,"\u0070":0},[{"p":0}],7],"u":{"p":0}}"#),
        ("{keep: [u.q]}", value, r#"{"u":[{},[{}]],"u":{}}"#),
        ("{set: {u: 0}}", value, r#"{"u":0}"#),
        ("{keep: [a]}", r#""secret""#, "{}"),
    ]);
}

#[test]
fn names_and_texts_from_the_spec_stay_text() {
    assert_gives(&[
        (r#"{set: {'a\b': "\"}"}}, {rename: {'a\b': '"c.d"'}}"#, "{}", r#"{"c.d":"\"}"}"#),
        (r#"{flatten: {separator: '"'}}"#, r#"{"a":{"b":1}}"#, r#"{"a\"b":1}"#),
        ("{parseJson: {field: a}}", r#"{"a":"\n[1,\n2]"}"#, r#"{"a":[1, 2]}"#),
    ]);
}

#[test]
fn a_cast_loses_no_digit() {
    let cast = |kind: &str, json: &str| run(&format!("{{cast: {{$value: {kind}}}}}"), json);
    assert_eq!(
        cast("integer", r#"[" +007 ",-1.9,1.5e3,"9007199254740993",true,null,1e-9]"#).unwrap(),
        "[7,-1,1500,9007199254740993,1,null,0]"
    );
    assert_eq!(
        cast("number", r#"[".50","1.","-0.1e-2",12345678901234567890.10]"#).unwrap(),
        "[0.50,1,-0.1e-2,12345678901234567890.10]"
    );
    assert_eq!(cast("boolean", r#"["TRUE","0",0.0,2]"#).unwrap(), "[true,false,false,true]");
    assert_eq!(cast("string", r#"[1.10,{"a":"b"}]"#).unwrap(), r#"["1.10","{\"a\":\"b\"}"]"#);
    for bad in [r#""""#, r#""1e""#, r#""NaN""#, "1e99", "1e99999999999", "{}"] {
        assert!(cast("integer", bad).is_err(), "{bad}");
    }
}

#[test]
fn dates_are_read_and_written_in_their_zone() {
    let date = |settings: &str, json: &str| run(&format!("{{date: {{field: $value, {settings}}}}}"), json).unwrap();
    assert_eq!(
        date("", r#"["2027-01-01T01:00:00+01:00","2027-01-01",1500]"#),
        r#"["2027-01-01T00:00:00Z","2027-01-01T00:00:00Z","1970-01-01T00:00:01.5Z"]"#
    );
    assert_eq!(date("timeZone: Europe/Paris", r#""2027-07-01 12:00""#), r#""2027-07-01T10:00:00Z""#);
    assert_eq!(date("from: [unixSeconds], format: unixMicros", "-1.000001"), "-1000001");
    assert_eq!(date("from: [unixDays], format: '%F %H', timeZone: Asia/Tokyo", "1"), r#""1970-01-02 09""#);
    assert_eq!(
        date("from: ['%d/%b/%Y:%T %z', '%Y%m%d']", r#"["01/Jan/2027:00:00:00 -0100",20270102]"#),
        r#"["2027-01-01T01:00:00Z","2027-01-02T00:00:00Z"]"#
    );
    assert_eq!(
        date("", r#"["2027-01-02T03:04[Europe/Paris]","20270102"]"#),
        r#"["2027-01-02T02:04:00Z","2027-01-02T00:00:00Z"]"#
    );
    assert_eq!(
        date(
            "from: ['%F %R', '%F %R %Q', '%s'], timeZone: America/New_York",
            r#"["2027-03-14 02:30","2027-01-01 09:00 Asia/Tokyo",1]"#
        ),
        r#"["2027-03-14T07:30:00Z","2027-01-01T00:00:00Z","1970-01-01T00:00:01Z"]"#
    );
}

#[test]
fn the_last_day_of_9999_is_a_date() {
    assert_gives(&[
        ("{date: {field: $value}}", "253402300799000", r#""9999-12-31T23:59:59Z""#),
        ("{date: {field: $value, format: unixDays}}", r#""9999-12-31T23:59:59Z""#, "2932896"),
        (
            "{date: {field: $value, format: '%F %R %z', timeZone: Asia/Tokyo}}",
            r#""9999-12-31T12:00""#,
            r#""9999-12-31 12:00 +0900""#,
        ),
    ]);
}

#[test]
fn a_date_format_that_can_read_nothing_is_refused() {
    for format in ["%F %T %Z", "%b %d %T"] {
        let text = manifest(&format!("steps: [{{date: {{field: a, from: ['{format}']}}}}]"));
        let refusal = crate::check_steps(&manifest::Reader::default().parse(&text).unwrap()[0].spec).unwrap_err();
        assert!(refusal.to_string().starts_with("spec.steps.0.date: no date can be read"), "{refusal}");
    }
}

#[test]
fn a_pattern_that_reads_the_text_again_for_each_match_costs_only_its_record() {
    let value = json!({"a": "x".repeat(50_000)}).to_string();
    for step in ["{replace: {field: a, pattern: 'x*y|x', with: z}}", "{split: {field: a, pattern: 'x*y|x'}}"] {
        assert!(run(step, &value).unwrap_err().contains("CPU time"));
    }
}

#[test]
fn conditions_look_at_fields_headers_and_the_topic() {
    let value = r#"{"n":1.50,"s":"007","none":null,"tags":["a","b"],"items":[{"k":1},{"k":2}]}"#;
    let holds = |when: &str| run(&format!("{{drop: {{}}, when: {{{when}}}}}"), value).unwrap().is_empty();
    for when in [
        "field: n, equals: 1.5",
        "field: n, in: [x, '15e-1']",
        "field: tags, equals: b",
        "field: items.k, equals: 2",
        "field: none, exists: true",
        "field: gone, equals: x, not: true",
        "header: h, matches: ^ne, topic: 't|u', tombstone: false",
        "all: [{field: $key, equals: k}, {any: [{topic: u}, {field: $offset, equals: 7}]}]",
    ] {
        assert!(holds(when), "{when}");
    }
    for when in ["field: s, equals: 7", "field: n, equals: 15", "field: none, equals: 'null'", "header: h, equals: old"]
    {
        assert!(!holds(when), "{when}");
    }
}

#[test]
fn a_tombstone_passes_filters_on_fields_and_is_never_sent_to_the_wrong_place() {
    let tombstone = |steps: &str| ids(&format!("id: {{from: key}}, steps: [{steps}]"), None);
    assert_eq!(tombstone("{drop: {}, when: {field: ok, exists: false}}, {set: {a: 1}}").unwrap(), "-k");
    assert_eq!(tombstone("{compose: {a: '{field:b}'}}, {route: '{topic}-x'}").unwrap(), "-k@t-x");
    assert_eq!(tombstone("{drop: {}, when: {tombstone: true}}").unwrap(), "");
    assert_eq!(tombstone("{copy: {id: $key}, when: {tombstone: false}}").unwrap(), "-k");
    for steps in ["{copy: {id: $key}}", "{route: '{date:%Y}'}", "{route: x, when: {field: a, equals: b}}"] {
        assert!(tombstone(steps).unwrap_err().contains("a tombstone has neither"), "{steps}");
    }
    assert_eq!(ids("steps: [{route: '{field:a}'}]", None).unwrap(), "");
    assert_eq!(ids("id: {from: key}, steps: [{rename: {after: $value}}]", Some(r#"{"after":null}"#)).unwrap(), "-k");
}

#[test]
fn ids_are_made_after_the_steps_and_children_are_numbered() {
    const CHUNK: &str = "{chunk: {field: a, size: 1}}";
    let value = Some(r#"{"a":"x y z","no":5}"#);
    assert_eq!(ids("id: {from: field, field: id}, steps: [{rename: {no: id}}, {delete: {}}]", value).unwrap(), "-5");
    assert_eq!(
        ids(&format!("id: {{from: key}}, steps: [{{copy: {{no: $key}}}}, {CHUNK}]"), value).unwrap(),
        "5 5#1 5#2"
    );
    assert_eq!(ids(&format!("id: {{from: field, field: a}}, steps: [{CHUNK}]"), value).unwrap(), "x y z");
    let bounded = |most: u8| format!("id: {{from: key, maxChildren: {most}}}, steps: [{{route: r}}, {CHUNK}]");
    assert_eq!(ids(&bounded(3), value).unwrap(), "k@r k#1@r k#2@r -k#3@r");
    assert_eq!(ids(&bounded(1), None).unwrap(), "-k@r -k#1@r");
    assert!(ids(&bounded(1), value).unwrap_err().contains("id.maxChildren"));
}

#[test]
fn an_error_names_its_step_and_quotes_nothing() {
    for (step, name) in [
        ("cast: {a: integer}", "cast"),
        ("set: {a.b: 1}", "set"),
        ("date: {field: a}", "date"),
        ("parseJson: {field: a}", "parseJson"),
        ("flatten: {}", "flatten"),
        ("route: '{field:b}'", "route"),
        ("debezium: {ignoreDeletes: true}", "debezium"),
    ] {
        let value = r#"{"a":"secret","b":{"secret":1},"b.secret":2,"op":"secret"}"#;
        let error = run(&format!("{{trim: [a]}}, {{{step}}}"), value).unwrap_err();
        assert!(error.starts_with(&format!("steps.1.{name}: ")) && !error.contains("secret"), "{error}");
    }
}

#[test]
fn a_record_that_would_swell_or_overflow_the_stack_is_bad() {
    let deep = |open: &str, close: &str| format!(r#"{{"a":{}1{}}}"#, open.repeat(20_000), close.repeat(20_000));
    let members: Vec<_> = (0..200).map(|number| format!(r#""{number}":0"#)).collect();
    let wide = format!(r#"{{"{}":{{{}}},"a":"{}"}}"#, "k".repeat(100_000), members.join(","), "x".repeat(3000));
    let replace = format!("{{replace: {{field: a, pattern: x, with: {}}}}}", "y".repeat(4000));
    for (step, value) in [
        ("{remove: [a.b]}", &deep("[", "]")),
        ("{keep: [a.b]}", &deep("[", "]")),
        ("{flatten: {}}", &deep(r#"{"a":"#, "}")),
        ("{flatten: {}}", &wide),
        ("{chunk: {field: a, size: 1}}", &wide),
        (&replace, &wide),
    ] {
        assert!(run(step, value).unwrap_err().starts_with("steps.0."), "{step:.40}");
    }
}

#[test]
fn a_bad_step_is_refused_with_its_place() {
    for (step, expected) in [
        ("renam: {a: b}", "spec.steps.0.renam: unknown field; did you mean `rename`?"),
        ("drop: {}, trim: [a]", "spec.steps.0: set exactly one of"),
        ("rename: {a: x, b: x.y}", "spec.steps.0.rename: `x` and `x.y` overlap"),
        ("rename: {$ofset: x}", "spec.steps.0.rename: `$ofset` is unknown"),
        ("set: {$topic: x}", "spec.steps.0.set: $topic cannot be written"),
        ("set: {a: null}", "spec.steps.0.set: it names no path"),
        ("set: {$headers.a: x}", "spec.steps.0.set: this sink has no use for $headers.a"),
        ("copy: {a: $key}", "spec.steps.0.copy: nothing uses the new key"),
        ("delete: {}", "spec.steps.0.delete: a delete needs"),
        ("replace: {field: a, pattern: '(', with: x}", "spec.steps.0.replace: not a regular expression"),
        ("replace: {field: a, pattern: '(a)', with: $1_x}", "spec.steps.0.replace: the pattern has no group `1_x`"),
        ("date: {field: a, timeZone: Paris}", "spec.steps.0.date: `Paris` is not a time zone"),
        ("drop: {}, when: {}", "spec.steps.0.when: a condition needs"),
        ("drop: {}, when: {field: a}", "spec.steps.0.when: field or header goes with exactly one"),
    ] {
        let problem = manifest::parse(&manifest(&format!("steps: [{{{step}}}]"))).unwrap_err()[0].to_string();
        assert!(problem.starts_with(expected), "{step}: {problem}");
    }
}

fn random_value(random: &mut fastrand::Rng, depth: u8) -> Value {
    let count = random.usize(..4);
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => Value::Null,
        1 => json!(random.i8(..)),
        2 => (0..count * 4).map(|_| ['"', '\\', '}', ']', ',', 'é', 'x'][random.usize(..7)]).collect::<String>().into(),
        3 => (0..count).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..count).map(|_| (["a", "b", "c", "\""][random.usize(..4)], random_value(random, depth - 1))).collect(),
    }
}

#[test]
fn steps_agree_with_the_same_edits_of_a_full_parse() {
    let mut subject = Subject::new("steps: [{copy: {v.a.b: copy}}, {remove: [v.b.c]}, {rename: {v.c: moved.c}}]");
    let mut random = fastrand::Rng::with_seed(11);
    fn remove(value: &mut Value, path: &[&str]) {
        match (value, path) {
            (Value::Array(items), _) => items.iter_mut().for_each(|item| remove(item, path)),
            (Value::Object(members), [name]) => drop(members.remove(*name)),
            (Value::Object(members), [name, rest @ ..]) => {
                members.get_mut(*name).into_iter().for_each(|it| remove(it, rest))
            }
            _ => {}
        }
    }
    for _ in 0..5000 {
        let mut value = json!({"v": random_value(&mut random, 4)});
        let text = if random.bool() { value.to_string() } else { format!("{value:#}") };
        if let Some(found) = value.pointer("/v/a/b").cloned() {
            value["copy"] = found;
        }
        remove(&mut value, &["v", "b", "c"]);
        if let Some(found) = value["v"].as_object_mut().and_then(|members| members.remove("c")) {
            value["moved"] = json!({"c": found});
        }
        let result = subject.show(Some(&text), body).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&result).unwrap(), value, "{text}");
    }
}
