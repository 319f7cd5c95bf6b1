use xtask::folders;

use super::*;

#[test]
fn each_example_in_the_manual_gives_what_it_shows() {
    let page = folders::read(&folders::workspace().join("docs/steps.md")).unwrap();
    let shown: Vec<_> = page.split("```text\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    let examples = yaml_blocks(&page);
    assert!(examples.len() == shown.len() && shown.len() > 5);
    for (example, shown) in examples.into_iter().zip(shown) {
        const REST: &str = r#""key":"k","offset":7,"timestamp":1798761600000,"headers":{"source":"web"}"#;
        let values = shown.lines().filter_map(|line| line.strip_prefix(" in "));
        let input: String = values.map(|value| format!("{{\"value\":{value},{REST}}}\n")).collect();
        let exit = try_out(&offline(example["spec"].clone()), &["--records"], &input).expect_code(0);
        let describe = |line: &str| {
            let members: Value = serde_json::from_str(line).unwrap();
            match (example["spec"].get("id"), members["id"].as_str(), members["destination"].as_str()) {
                (Some(_), Some(id), Some(destination)) => format!("{id} in {destination}: {}", outcome(line)),
                _ => outcome(line),
            }
        };
        let expected: Vec<_> = shown.lines().filter_map(|line| line.strip_prefix("out ")).collect();
        assert_eq!(exit.stdout.lines().map(describe).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn samples_may_be_lines_or_pretty_json_and_a_bad_one_fails_the_command() {
    let outcomes = |exit: Exit| exit.stdout.lines().map(outcome).collect::<Vec<_>>();
    let connector = offline(json!({}));
    let pretty = try_out(&connector, &[], "\u{feff}{\n\"a\":1\n}\r\n\n{}").expect_code(0);
    assert_eq!(outcomes(pretty), [r#"{ "a":1 }"#, "{}"]);

    let mixed = outcomes(try_out(&connector, &[], "{}\nword\n[1]\n").expect_failure("2 of 3 records are bad"));
    assert!(mixed[0] == "{}" && mixed[1].contains("not valid JSON") && mixed[2].contains("must be a JSON object"));

    let text = connector.with_source(json!({"valueFormat": "string"}));
    assert_eq!(outcomes(try_out(&text, &[], "1 2\r\n").expect_code(0)), [r#"{"message":"1 2"}"#]);
    let file = outcomes(try_out(&connector, &["--value-file", MANIFEST_FILE], "").expect_code(0));
    assert_eq!(file, [connector.manifest().to_string()]);
}

#[test]
fn what_cannot_be_sent_to_solr_is_shown_as_bad() {
    let sink = json!({"elasticsearch": null, "solr": {"url": "http://127.0.0.1:1", "collection": "shop"}});
    let exit = try_out(&offline(json!({"sink": sink})), &[], "{}\n[1]\n{\"_childDocuments_\":1}\n");
    exit.expect_failure("2 of 3 records are bad");
}

#[test]
fn the_latest_records_are_tried_without_a_write_or_a_group() {
    let (topic, index) = (Topic::new(3), Search::opensearch().new_index());
    let connector = Connector::new(&topic, index.sink()).with(json!({"steps": [{"copy": {"$offset": "at"}}]}));
    try_out(&connector, &[], "").expect_failure("the topic has no records");

    let record = |number: i64| Record::new("{}").partition(number as i32 % 2).timestamp(1000 + number);
    topic.produce((0..40).map(record));
    let exit = try_out(&connector, &["--latest", "3"], "").expect_code(0);
    assert_eq!(exit.stdout.lines().map(outcome).collect::<Vec<_>>(), [r#"{"at":18}"#, r#"{"at":19}"#, r#"{"at":19}"#]);
    let first: Value = serde_json::from_str(exit.stdout.lines().next().unwrap()).unwrap();
    assert_eq!(
        (&first["id"], &first["destination"]),
        (&json!(format!("{}+1+18+1037", topic.name)), &json!(index.name))
    );
    assert_eq!(try_out(&connector, &[], "").expect_code(0).documents().len(), 5);

    let group = connector.group(&topic);
    assert!(
        index.count() == 0 && group.members().is_empty() && group.offsets() == [0; 3] && group.metadata(0).is_null()
    );
}
