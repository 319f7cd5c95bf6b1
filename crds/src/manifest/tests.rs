use super::parse;

const SMALLEST: &str = "\
apiVersion: weirgate.dev/v1alpha1
kind: KafkaConnector
metadata:
  name: logs
spec:
  kafka:
    bootstrapServers: kafka:9092
  source:
    kafka:
      topics: [logs]
  sink:
    elasticsearch:
      url: http://search:9200
      index: logs_index
";

fn problems(text: &str) -> Vec<String> {
    parse(text).unwrap_err().iter().map(|problem| format!("{}: {problem}", problem.line)).collect()
}

#[track_caller]
fn assert_refused(text: &str, start: &str) {
    let problems = problems(text);
    assert!(problems.len() == 1 && problems[0].starts_with(start), "{problems:#?}");
}

#[test]
fn a_misspelt_field_gets_its_line_and_the_nearest_name() {
    assert_eq!(
        problems(&SMALLEST.replace("bootstrapServers", "bootstrapServer").replace("index:", "indx:")),
        [
            "7: spec.kafka.bootstrapServer: unknown field; did you mean `bootstrapServers`?",
            "14: spec.sink.elasticsearch.indx: unknown field; did you mean `index`?",
        ]
    );
}

#[test]
fn a_wrong_value_gets_its_line_and_the_fix() {
    let with = |old: &str, new: &str| SMALLEST.replace(old, new);
    assert_refused(&with("[logs]", "logs"), "10: spec.source.kafka.topics: expected a list");
    assert_refused(&with("[logs]", "[a b]"), "10: spec.source.kafka.topics.0: must match");
    assert_refused(&with("http://", ""), "13: spec.sink.elasticsearch.url: not an HTTP URL");
    assert_refused(&with("logs_index", "Logs"), "14: spec.sink.elasticsearch.index: `Logs` cannot name an index");
    assert_refused(&with("KafkaConnector", "KafkaConector"), "2: kind: `KafkaConector` is not a choice here; did you");
    assert_refused(
        &with("[logs]", "[logs]\n      startFrom: Latest"),
        "11: spec.source.kafka.startFrom: `Latest` is not a choice here; did you mean `latest`?",
    );
    assert_refused(&with("[logs]", "[logs"), "1");
}

#[test]
fn a_broken_rule_blames_its_field() {
    assert_refused(
        &format!("{SMALLEST}      writeMethod: upsert\n"),
        "15: spec.sink.elasticsearch.writeMethod: upsert needs",
    );
    assert_refused(
        &format!("{SMALLEST}    file: {{path: x}}\n"),
        "11: spec.sink: set exactly one of custom, elasticsearch, file",
    );
    assert_refused(
        &SMALLEST.replace("9092\n", "9092\n    properties:\n      client.rak: a\n"),
        "9: spec.kafka.properties.client.rak: this property may not be set; did you mean `client.rack`?",
    );
}

#[test]
fn a_property_with_a_unit_gets_its_line() {
    assert_refused(
        &SMALLEST.replace("9092\n", "9092\n    properties:\n      session.timeout.ms: 30s\n"),
        "9: spec.kafka.properties.session.timeout.ms: expected a whole number",
    );
}

#[test]
fn a_password_in_the_wrong_shape_is_not_repeated() {
    let problems =
        problems(&format!("{SMALLEST}      auth: {{basic: {{username: {{value: a}}, password: hunter2}}}}\n"));
    assert!(
        problems[0].contains("one of configMapKeyRef, env, file") && !problems[0].contains("hunter2"),
        "{problems:?}"
    );
}

#[test]
fn a_file_as_editors_and_kubectl_save_it_reads_like_the_clean_one() {
    let clean = parse(SMALLEST).unwrap()[0].spec.hash();
    let listed = format!("kind: List\nitems:\n- {}", SMALLEST.replace('\n', "\n  "));
    for saved in [
        format!("\u{feff}{SMALLEST}"),
        SMALLEST.replace('\n', "\r\n\r\n"),
        format!("---\napiVersion: v1\nkind: Secret\n---\n{SMALLEST}status: {{lag: {{records: 1}}}}\n---\n"),
        format!("{SMALLEST}  replicas: 3\n  until:\n"),
        listed,
    ] {
        let hashes: Vec<_> = parse(&saved).unwrap().iter().map(|connector| connector.spec.hash()).collect();
        assert_eq!(hashes, [clean.as_str()], "{saved}");
    }
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(3);
    let (reader, mut refused) = (super::Reader::default(), 0);
    for _ in 0..1000 {
        let mut text = SMALLEST.to_owned();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..text.len());
            text.replace_range(at..=at, ["", "\n", ": ", "[", "{", "- ", "&a ", "*a", "1", "\t"][random.usize(..10)]);
        }
        refused += usize::from(reader.parse(&text).is_err());
    }
    assert!(refused > 500);
}
